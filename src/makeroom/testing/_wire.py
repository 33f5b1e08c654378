"""Bytes on the wire: JSON bodies and the three framings of a stream."""

from __future__ import annotations

import base64
import json
import struct
import zlib
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from ._replies import Reply, ToolCall
from ._requests import Json, Request
from ._thinking import Binding

# What a stream has delivered by the time of a "late" error.
PARTIAL_TEXT = "Let me see"
WINDOW_STOP = "model_context_window_exceeded"


@dataclass
class Wire:
    """An HTTP response that belongs to no HTTP library."""

    status: int
    headers: dict[str, str]
    chunks: list[bytes]
    delay: float = 0.0


@dataclass(frozen=True)
class Exchange:
    """All that a format needs to spell out an answer."""

    request: Request
    serial: int
    reply: Reply = field(default_factory=Reply)
    output_tokens: int = 0
    at_window: bool = False
    """Whether it is the window that cut the reply off."""
    dialect: str | None = None
    binding: Binding = field(default_factory=Binding)

    def calls(self, prefix: str) -> list[tuple[str, ToolCall]]:
        numbered = enumerate(self.reply.tool_calls)
        return [(call.id or f"{prefix}_sim{self.serial}n{index}", call) for index, call in numbered]

    def thinking(self, *, wanted: bool) -> str | None:
        return self.reply.thinking or ("Working out what to do next." if wanted else None)


def halves(text: str) -> list[str]:
    """Streams deliver text in two deltas, so that a reader that keeps only one is caught."""
    middle = len(text) // 2
    return [part for part in (text[:middle], text[middle:]) if part]


def as_json(body: Any, status: int = 200) -> Wire:
    if isinstance(body, str):
        return Wire(status, {"content-type": "text/plain"}, [body.encode()])
    return Wire(status, {"content-type": "application/json"}, [json.dumps(body).encode()])


def as_lines(events: Iterable[Json]) -> Wire:
    return Wire(200, {"content-type": "application/x-ndjson"}, [f"{json.dumps(event)}\n".encode() for event in events])


def as_data_events(events: Iterable[Json], *, done: bool = True) -> Wire:
    payloads = [*map(json.dumps, events), *(["[DONE]"] if done else [])]
    return Wire(200, {"content-type": "text/event-stream"}, [f"data: {data}\n\n".encode() for data in payloads])


def as_named_events(events: Iterable[Json]) -> Wire:
    chunks = [f"event: {event.get('type', 'error')}\ndata: {json.dumps(event)}\n\n".encode() for event in events]
    return Wire(200, {"content-type": "text/event-stream"}, chunks)


def as_aws_events(events: Iterable[Json]) -> Wire:
    return Wire(200, {"content-type": "application/vnd.amazon.eventstream"}, [_aws_event(event) for event in events])


def _aws_event(event: Json) -> bytes:
    if isinstance(error := event.get("error"), dict):
        kind = "validationException" if error.get("type") == "invalid_request_error" else "internalServerException"
        return _aws_frame({":message-type": "exception", ":exception-type": kind}, {"message": error.get("message")})
    payload = {"bytes": base64.b64encode(json.dumps(event).encode()).decode()}
    return _aws_frame({":message-type": "event", ":event-type": "chunk"}, payload)


def _aws_frame(headers: dict[str, str], payload: Json) -> bytes:
    pairs = {**headers, ":content-type": "application/json"}.items()
    head = b"".join(_aws_header(name.encode(), value.encode()) for name, value in pairs)
    body = json.dumps(payload).encode()
    # Two lengths and two checksums, of four bytes each, surround the headers and the body.
    prelude = struct.pack(">II", 16 + len(head) + len(body), len(head))
    frame = prelude + struct.pack(">I", zlib.crc32(prelude)) + head + body
    return frame + struct.pack(">I", zlib.crc32(frame))


def _aws_header(name: bytes, value: bytes) -> bytes:
    string_type = 7
    return bytes([len(name)]) + name + struct.pack(">BH", string_type, len(value)) + value
