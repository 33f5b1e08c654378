"""Reads a stream ahead as far as its first content, then hands it on unchanged while a watcher follows it."""

from collections import deque
from collections.abc import AsyncIterator, Callable, Iterable, Iterator
from typing import Any

from makeroom._base.json import Json, plain
from makeroom._base.steps import Invoke, Steps, arun, run
from makeroom._formats import Format
from makeroom._models.connection import ReplyWatcher

_END = object()


def read_whole(form: Format, stream: Any) -> Steps[Json]:
    """The reply that an SDK's stream of events amounts to, or the first event that holds an error."""

    async def collect() -> list[Any]:
        return [event async for event in stream]

    read = Invoke(collect, asynchronous=True) if hasattr(stream, "__aiter__") else Invoke(lambda: list(stream))
    events = [plain(event) for event in (yield read)]
    return next((event for event in events if form.error(event)), None) or form.assemble(events)


class Tap:
    """`decode` turns a chunk into the events that it completes."""

    def __init__(self, chunks: Any, decode: Callable[[Any], Iterable[Json]], watcher: ReplyWatcher) -> None:
        self._chunks = chunks
        self._decode = decode
        self._watcher = watcher
        self._asynchronous = hasattr(chunks, "__anext__")
        self._held: deque[Any] = deque()
        self.failure: Exception | None = None
        """An error met while reading ahead. It is raised where the caller would have met it."""

    def read_ahead(self) -> Steps[None]:
        try:
            while self._watcher.opening and not (self._held and self._held[-1] is _END):
                self._held.append((yield from self._read()))
        except Exception as error:
            self.failure = error

    def close(self) -> Steps[None]:
        yield Invoke(self._chunks.aclose if self._asynchronous else self._chunks.close, self._asynchronous)

    def replay(self) -> Any:
        """An iterator of the same kind as the chunks."""
        return self._areplay() if self._asynchronous else self._replay()

    def _replay(self) -> Iterator[Any]:
        try:
            while (chunk := run(self._next())) is not _END:
                yield chunk
        finally:
            run(self.close())

    async def _areplay(self) -> AsyncIterator[Any]:
        try:
            while (chunk := await arun(self._next())) is not _END:
                yield chunk
        finally:
            await arun(self.close())

    def _next(self) -> Steps[Any]:
        if not self._held and self.failure:
            raise self.failure
        chunk = self._held.popleft() if self._held else (yield from self._read())
        yield from self._watcher.settle()
        return chunk

    def _read(self) -> Steps[Any]:
        advance = anext if self._asynchronous else next
        chunk = yield Invoke(lambda: advance(self._chunks, _END), self._asynchronous)
        for event in () if chunk is _END else self._decode(chunk):
            self._watcher.see_event(event)
        return chunk
