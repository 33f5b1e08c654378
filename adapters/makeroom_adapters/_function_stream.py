"""The stream that a chat function returns, handed on as the same object while a watcher follows it."""

from collections.abc import AsyncIterator, Iterator
from typing import Any, Self

import wrapt

from makeroom._base.steps import Steps, arun, run
from makeroom._formats import CHAT
from makeroom._models.connection import ReplyWatcher, Sent
from makeroom_adapters._tap import END, Tap, as_data


def is_stream(result: Any) -> bool:
    return isinstance(result, Iterator | AsyncIterator)


def watch_stream(stream: Any, watcher: ReplyWatcher, asynchronous: bool) -> Steps[Sent]:
    """Read a stream as far as its first content. An error before that goes to the watcher, and later to the caller."""
    is_sync, is_async = isinstance(stream, Iterator), isinstance(stream, AsyncIterator)

    def decode(chunk: Any) -> list[Any]:
        event = as_data(chunk) if watcher.wants_all or _has_usage(chunk) or CHAT.stopped_at_window(chunk) else None
        if not isinstance(event, dict):  # Text, say, which the caller must get without delay.
            watcher.opening = False
            return []
        return [event]

    tap = Tap(stream, decode, watcher, asynchronous=is_async and (asynchronous or not is_sync))
    yield from tap.read_ahead()
    if tap.failure:
        watcher.see_event({"error": tap.failure})
    proxy = _EitherStream if is_sync and is_async else _SyncStream if is_sync else _AsyncStream
    return Sent(proxy(stream, tap), tap.closing, tap.failure.add_note if tap.failure else None)


def _has_usage(chunk: Any) -> bool:
    return bool(chunk.get("usage") if isinstance(chunk, dict) else getattr(chunk, "usage", None))


class _Stream(wrapt.BaseObjectProxy[Any]):
    def __init__(self, stream: Any, tap: Tap) -> None:
        super().__init__(stream)
        self._self_tap = tap


class _SyncStream(_Stream):
    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Any:
        if (chunk := run(self._self_tap.next())) is END:
            raise StopIteration
        return chunk

    def __enter__(self) -> Self:
        self.__wrapped__.__enter__()
        return self


class _AsyncStream(_Stream):
    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> Any:
        if (chunk := await arun(self._self_tap.next())) is END:
            raise StopAsyncIteration
        return chunk

    async def __aenter__(self) -> Self:
        await self.__wrapped__.__aenter__()
        return self


class _EitherStream(_SyncStream, _AsyncStream):
    """LiteLLM's streams can be read in both ways."""
