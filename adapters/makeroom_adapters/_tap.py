"""Reads a stream ahead as far as its first content, then hands it on unchanged while a watcher follows it."""

import weakref
from collections import deque
from collections.abc import AsyncIterator, Callable, Iterable, Iterator
from typing import Any

from makeroom._base.json import Json
from makeroom._base.steps import Invoke, Steps, arun, run
from makeroom._events.receipts import pass_on
from makeroom._formats import Format
from makeroom._models.connection import ReplyWatcher

END = object()
_REPLY_DEPTH = 8
"""Deep enough for the arguments of a tool call. An object that is no reply may refer to itself."""


class Tap:
    """`decode` turns a chunk into the events that it completes."""

    def __init__(
        self, chunks: Any, decode: Callable[[Any], Iterable[Json]], watcher: ReplyWatcher, asynchronous: bool
    ) -> None:
        self._chunks = chunks
        self._decode = decode
        self._watcher = watcher
        self._asynchronous = asynchronous
        self.on_chunk: Callable[[Any], None] = watcher.receipt.attach
        """Sees each chunk as it is handed on."""
        self._held: deque[Any] = deque()
        self.failure: Exception | None = None
        """An error met while reading ahead. It is raised where the caller would have met it."""

    def read_ahead(self) -> Steps[None]:
        try:
            while self._watcher.opening and not (self._held and self._held[-1] is END):
                self._held.append((yield from self._read()))
        except Exception as error:
            self.failure = error

    @property
    def closing(self) -> Invoke:
        """Closes the chunks, if they can be closed."""
        names = ("aclose", "close") if self._asynchronous else ("close",)
        close = next((getattr(self._chunks, name) for name in names if hasattr(self._chunks, name)), None)
        return Invoke(close, self._asynchronous) if close else Invoke(lambda: None)

    def next(self) -> Steps[Any]:
        """The next chunk, or `END`."""
        if not self._held and self.failure:
            raise self.failure
        chunk = self._held.popleft() if self._held else (yield from self._read())
        yield from self._watcher.settle()
        self.on_chunk(chunk)
        return chunk

    def replay(self) -> Any:
        """An iterator of the same kind as the chunks."""
        return self._areplay() if self._asynchronous else self._replay()

    def _replay(self) -> Iterator[Any]:
        try:
            while (chunk := run(self.next())) is not END:
                yield chunk
        finally:
            self.closing.run()

    async def _areplay(self) -> AsyncIterator[Any]:
        try:
            while (chunk := await arun(self.next())) is not END:
                yield chunk
        finally:
            await self.closing.arun()

    def _read(self) -> Steps[Any]:
        advance = anext if self._asynchronous else next
        chunk = yield Invoke(lambda: advance(self._chunks, END), self._asynchronous)
        for event in () if chunk is END else self._decode(chunk):
            self._watcher.see_event(event)
        return chunk


def lazy_stream(steps: Steps[Any]) -> Iterator[Any]:
    """The stream that `steps` return. Like the generator that it stands for, it sends nothing until it is read."""

    def relay() -> Iterator[Any]:
        parts = run(steps)
        pass_on(parts, itself())
        yield from parts

    itself = weakref.ref(stream := relay())
    return stream


def lazy_astream(steps: Steps[Any]) -> AsyncIterator[Any]:
    async def relay() -> AsyncIterator[Any]:
        parts = await arun(steps)
        pass_on(parts, itself())
        try:
            async for part in parts:
                yield part
        finally:
            await parts.aclose()

    itself = weakref.ref(stream := relay())
    return stream


def read_whole(form: Format, stream: Any, asynchronous: bool = False) -> Steps[Json]:
    """The reply that a stream of events amounts to, or the first event that holds an error."""

    async def collect() -> list[Any]:
        return [event async for event in stream]

    awaits = isinstance(stream, AsyncIterator) and (asynchronous or not isinstance(stream, Iterator))
    events = list(map(as_data, (yield Invoke(collect if awaits else lambda: list(stream), awaits))))
    return next((event for event in events if form.error(event)), None) or form.assemble(events)


def as_data(reply: Any, depth: int = _REPLY_DEPTH) -> Any:
    """A reply or an event as plain data, whether it is made of dicts, pydantic models or simple objects."""
    if isinstance(reply, str) or not depth:
        return reply
    if hasattr(reply, "model_dump"):
        return reply.model_dump(mode="json", exclude_none=True, warnings=False)
    if isinstance(reply, list | tuple):
        return [as_data(part, depth - 1) for part in reply]
    fields = reply if isinstance(reply, dict) else getattr(reply, "__dict__", None)
    return reply if fields is None else {name: as_data(value, depth - 1) for name, value in fields.items()}
