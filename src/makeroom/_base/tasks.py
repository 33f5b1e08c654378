"""Work that outlives its caller's patience, and the deadline that bounds a call."""

import contextvars
import math
import sys
import threading
import time
from typing import Generic, TypeVar

import anyio

from makeroom._base.steps import Interrupted, Steps, arun, detach, run, start_thread

T = TypeVar("T")

_LEAST_SECONDS = 0.001

_interrupted: contextvars.ContextVar[threading.Event | None] = contextvars.ContextVar("makeroom_task", default=None)


def check_interrupted() -> None:
    """Raise `Interrupted` inside a task whose caller was interrupted."""
    if (event := _interrupted.get()) and event.is_set():
        raise Interrupted


class Deadline:
    """When a call must be over. With no seconds, never."""

    __slots__ = ("_start", "seconds")

    def __init__(self, seconds: float | None = None) -> None:
        self.seconds = seconds or math.inf
        self._start = time.monotonic()

    @property
    def spent(self) -> float:
        return time.monotonic() - self._start

    @property
    def left(self) -> float:
        """Never zero, which some clients read as no timeout."""
        return max(self.seconds - self.spent, _LEAST_SECONDS)

    @property
    def spare(self) -> float:
        """How long makeroom's own work may still take. The second half of the time is the request's."""
        return max(self.seconds / 2 - self.spent, _LEAST_SECONDS)


class Task(Generic[T]):
    """An effect that starts steps, and waits up to `seconds` for their result. It gives None if they are not done.

    They go on after a timeout or a cancellation, so that what they pay for is not wasted. Ctrl-C stops them at their
    next `check_interrupted`. They never keep the process from exiting.
    """

    def __init__(self, steps: Steps[T], seconds: float) -> None:
        self._steps = steps
        self._seconds = None if seconds == math.inf else seconds
        self._interrupted = threading.Event()
        self._result: T | None = None
        self._error: Exception | None = None

    def run(self) -> T | None:
        done = threading.Event()

        def work() -> None:
            try:
                run(self._work())
            finally:
                done.set()

        try:
            start_thread(work)
            done.wait(self._seconds)
        except BaseException:
            self._interrupted.set()
            raise
        return self._outcome()

    async def arun(self) -> T | None:
        with anyio.move_on_after(self._seconds):
            if self._seconds == 0:
                detach(arun(self._work()))
            elif _on_asyncio():
                await sys.modules["asyncio"].shield(detach(arun(self._work())))
            else:  # Trio lets no task outlive its parent.
                await arun(self._work())
        return self._outcome()

    def _work(self) -> Steps[None]:
        _interrupted.set(self._interrupted)
        try:
            self._result = yield from self._steps
        except Interrupted:
            return
        except Exception as error:
            self._error = error

    def _outcome(self) -> T | None:
        if self._error:
            raise self._error
        return self._result


def _on_asyncio() -> bool:
    try:
        return bool(sys.modules["asyncio"].get_running_loop())
    except (KeyError, RuntimeError):
        return False
