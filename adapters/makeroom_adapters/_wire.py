"""Turns the bytes of a streamed reply into events, beside the SDK's own decoding."""

import base64
import re
from collections.abc import Callable, Iterator
from typing import Any

import orjson

from makeroom._base.json import Json
from makeroom._formats.base import WINDOW_STOPS
from makeroom._models.connection import ReplyWatcher

_USAGE_OR_WINDOW_STOP = re.compile("|".join(('_tokens"', *WINDOW_STOPS)).encode())


class ServerSentEvents:
    def __init__(self, watcher: ReplyWatcher) -> None:
        self._watcher = watcher
        self._partial = bytearray()

    def __call__(self, chunk: bytes) -> Iterator[Json]:
        self._partial += chunk
        if self._watcher.opening and self._partial.startswith(b"{") and self._partial.rstrip().endswith(b"}"):
            # Some gateways answer a request for a stream with a plain error body.
            yield from _parse(self._partial, self._watcher)
        if b"\n" not in chunk:
            return
        *lines, self._partial = self._partial.split(b"\n")
        for line in lines:
            if line.startswith(b"data:") and _matters(line, self._watcher):
                yield from _parse(line[5:], self._watcher)


class AmazonEvents:
    """Bedrock's binary framing."""

    def __init__(self, watcher: ReplyWatcher) -> None:
        from botocore.eventstream import EventStreamBuffer  # type: ignore[import-untyped]

        self._watcher = watcher
        self._buffer = EventStreamBuffer()

    def __call__(self, chunk: bytes) -> Iterator[Json]:
        self._buffer.add_data(chunk)
        for message in self._buffer:
            for payload in _parse(message.payload, self._watcher):
                if "bytes" not in payload:
                    yield {"error": payload}
                elif _matters(data := base64.b64decode(payload["bytes"]), self._watcher):
                    yield from _parse(data, self._watcher)


def decoder_for(response: Any, watcher: ReplyWatcher) -> Callable[[bytes], Iterator[Json]]:
    binary = "amazon.eventstream" in response.headers.get("content-type", "")
    return AmazonEvents(watcher) if binary else ServerSentEvents(watcher)


def _matters(data: bytes | bytearray, watcher: ReplyWatcher) -> bool:
    """Whether an event is worth decoding. Most of a stream is not."""
    return watcher.wants_all or _USAGE_OR_WINDOW_STOP.search(data) is not None


def _parse(data: bytes | bytearray, watcher: ReplyWatcher) -> Iterator[Json]:
    """Data that is no JSON object, such as [DONE], is the SDK's to judge: nothing more is held back after it."""
    try:
        event = orjson.loads(data)
    except ValueError:
        event = None
    if isinstance(event, dict):
        yield event
    elif data.strip():
        watcher.opening = False
