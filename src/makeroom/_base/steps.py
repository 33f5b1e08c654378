"""Logic written once, as generators that yield effects, and the two thin loops that run them."""

import contextvars
import functools
import os
import queue
import threading
import time
from collections.abc import Awaitable, Callable, Generator, Sequence
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias, TypeVar

import anyio

# Imported where it is used, since it would be a third of the start-up time of a sync program.
if TYPE_CHECKING:
    import asyncio

T = TypeVar("T")


class Interrupted(BaseException):
    """Ends the steps of a caller who has pressed Ctrl-C. No handler of ordinary errors catches it."""


class Effect(Protocol):
    """Something that waits, in a sync and an async way."""

    def run(self) -> Any: ...

    async def arun(self) -> Any: ...


Steps: TypeAlias = Generator[Effect, Any, T]


def run(steps: Steps[T]) -> T:
    """Run `steps` on this thread."""
    try:
        effect = next(steps)
        while True:
            try:
                value = effect.run()
            except BaseException as error:
                effect = steps.throw(error)
            else:
                effect = steps.send(value)
    except StopIteration as stop:
        return stop.value  # type: ignore[no-any-return]


async def arun(steps: Steps[T]) -> T:
    """Run `steps` without blocking the event loop. Cancellation is thrown into them like any error."""
    try:
        effect = next(steps)
        while True:
            try:
                value = await effect.arun()
            except BaseException as error:
                effect = steps.throw(error)
            else:
                effect = steps.send(value)
    except StopIteration as stop:
        return stop.value  # type: ignore[no-any-return]


class Invoke:
    """Call a function that does I/O. Either loop can call either kind of function."""

    def __init__(self, function: Callable[[], Any], asynchronous: bool = False) -> None:
        self._function = function
        self._asynchronous = asynchronous

    def run(self) -> Any:
        if self._asynchronous:
            import asyncio

            return asyncio.run_coroutine_threadsafe(self.arun(), _side_loop(os.getpid())).result()
        return self._function()

    async def arun(self) -> Any:
        if self._asynchronous:
            return await self._function()
        return await anyio.to_thread.run_sync(self._function, abandon_on_cancel=True)


def compute(function: Callable[[], T]) -> Steps[T]:
    """Do work that may take long. An async caller does it on a thread, so that its loop goes on serving others."""
    return (yield Invoke(function))  # type: ignore[no-any-return]


class Sleep:
    def __init__(self, seconds: float) -> None:
        self._seconds = seconds

    def run(self) -> None:
        time.sleep(self._seconds)

    async def arun(self) -> None:
        await anyio.sleep(self._seconds)


class Within:
    """Run steps, and stop waiting for them with a `TimeoutError` after `seconds`."""

    def __init__(self, seconds: float, steps: Steps[Any]) -> None:
        self._seconds = seconds
        self._steps = steps

    def run(self) -> Any:
        outcome: queue.SimpleQueue[tuple[Any, BaseException | None]] = queue.SimpleQueue()
        start_thread(lambda: outcome.put(run(_caught(self._steps))))
        try:
            value, error = outcome.get(timeout=self._seconds)
        except queue.Empty:
            raise TimeoutError from None
        if error:
            raise error
        return value

    async def arun(self) -> Any:
        with anyio.fail_after(self._seconds):
            return await arun(self._steps)


class _Together:
    def __init__(self, workers: Sequence[Steps[None]]) -> None:
        self._workers = workers

    def run(self) -> None:
        for thread in [start_thread(functools.partial(run, worker)) for worker in self._workers]:
            thread.join()

    async def arun(self) -> None:
        async with anyio.create_task_group() as group:
            for worker in self._workers:
                group.start_soon(arun, worker)


def gather(jobs: Sequence[Steps[T]], at_once: int) -> Steps[list[T]]:
    """Run jobs concurrently, with a bound. After a failure no further job starts, and the failure is raised."""
    waiting = iter(list(enumerate(jobs)))
    results: dict[int, T] = {}
    errors: list[BaseException] = []

    def work() -> Steps[None]:
        for index, job in waiting:
            if errors:
                return
            results[index], error = yield from _caught(job)
            if error:
                errors.append(error)

    yield _Together([work() for _ in range(min(at_once, len(jobs)))])
    if errors:
        raise errors[0]
    return [results[index] for index in range(len(jobs))]


def start_thread(function: Callable[[], Any]) -> threading.Thread:
    """Start a daemon thread that sees the caller's context, so that traces stay connected."""
    thread = threading.Thread(target=contextvars.copy_context().run, args=(function,), name="makeroom", daemon=True)
    thread.start()
    return thread


_detached: "set[asyncio.Future[Any]]" = set()


def detach(awaitable: Awaitable[Any]) -> "asyncio.Future[Any] | None":
    """Let an awaitable finish by itself. If a loop is running, it does so there, and its task is returned."""
    import asyncio

    try:
        task = asyncio.ensure_future(awaitable, loop=asyncio.get_running_loop())
    except RuntimeError:
        _side_loop(os.getpid()).call_soon_threadsafe(detach, awaitable)
        return None
    _detached.add(task)  # A loop holds its tasks weakly.
    task.add_done_callback(_detached.discard)
    return task


def _caught(steps: Steps[Any]) -> Steps[tuple[Any, BaseException | None]]:
    try:
        return (yield from steps), None
    except (Exception, Interrupted) as error:
        return None, error


@functools.cache
def _side_loop(process: int) -> "asyncio.AbstractEventLoop":
    """One lasting loop per process for sync callers, since an async client's connections belong to one loop."""
    import asyncio

    loop = asyncio.new_event_loop()
    start_thread(loop.run_forever)
    return loop
