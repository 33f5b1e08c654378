"""The lines of a transcript. docs/sessions.md describes them, and a change in their meaning needs a new version."""

import dataclasses
import functools
import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Annotated, Any, Literal, TypeAlias, get_args

from pydantic import AwareDatetime, Field, TypeAdapter

from makeroom._base.errors import MakeroomError
from makeroom._base.json import Json, plain
from makeroom._formats import FORMATS

VERSION = 1

FormatName: TypeAlias = Annotated[str, Field(pattern=f"^({'|'.join(FORMATS)})$")]


class TranscriptError(MakeroomError):
    """A session's files are damaged, missing or too new, or what is needed to write them is not installed."""


class NewerVersionError(ValueError):
    pass


def _now() -> datetime:
    return datetime.now(UTC)


@dataclass(frozen=True, slots=True, kw_only=True)
class Header:
    type: Literal["session"] = "session"
    version: int = VERSION
    time: AwareDatetime = field(default_factory=_now)
    key: str
    identity: str | None = None
    """The same in all files of a session. It tells a session from a deleted one that had the same key."""
    first: int = 1
    """The number of the file in which this conversation began."""
    messages: int = 0
    compactions: int = 0
    carried_bytes: int = 0


@dataclass(frozen=True, slots=True, kw_only=True)
class Context:
    """What surrounds the conversation, and may change from call to call."""

    type: Literal["context"] = "context"
    format: FormatName
    model: str
    options: Json
    system: list[Json]
    options_withheld: list[str] | None = None
    """The names of the call's own headers, query parameters and keys, whose values are not written down."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Message:
    type: Literal["message"] = "message"
    time: AwareDatetime = field(default_factory=_now)
    id: str
    parent: str | None = None
    format: FormatName
    message: Json | None = None
    same_as: str | None = None
    text_of: list[str] | None = None
    carried: bool | None = None

    def __post_init__(self) -> None:
        if self.message is None and not (self.same_as or self.text_of):
            raise ValueError("a message entry has no content")


@dataclass(frozen=True, slots=True, kw_only=True)
class Carried:
    """All that was remembered of the dropped messages, of which the frame shows a share."""

    first_request: str
    rules: list[tuple[str, float]]
    facts: list[list[Any]]
    said: list[list[Any]] | None = None
    """The user's messages. Where they are given, `first_request` and `rules` only repeat a part of them."""
    secret_marks: list[int] | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Compacted:
    type: Literal["compaction"] = "compaction"
    time: AwareDatetime = field(default_factory=_now)
    id: str
    number: int
    previous: str | None = None
    manual: bool
    after: str
    """The last message that is summarised."""
    first_kept: str | None = None
    kept: list[str]
    sealed: str | None = None
    tokens_before: int
    tokens_after: int
    summary: str
    frame: str
    apart: bool
    state: Carried


@dataclass(frozen=True, slots=True, kw_only=True)
class Position:
    """Only this moves the conversation on, so that a write which is cut short leaves it where it was."""

    type: Literal["call", "reply", "position"] = "position"
    time: AwareDatetime = field(default_factory=_now)
    head: str | None = None
    compaction: str | None = None
    tokens: int | None = None
    recalled: dict[str, list[tuple[int, int, int, int]]] | None = None
    """For a reply: by the id of each message that had quotes ahead of it, their places."""
    sealed: str | None = None
    """For a reply: the last message whose thinking was removed, if that is later than the compaction says."""


Entry: TypeAlias = Header | Context | Message | Compacted | Position

_FIELD_NAMES = {kind: [each.name for each in dataclasses.fields(kind)] for kind in (*get_args(Entry), Carried)}


def encode(entries: Iterable[Entry]) -> bytes:
    """Not orjson, which refuses lone surrogates and rounds huge integers. Messages must come back as they were."""
    write = json.JSONEncoder(default=_plain, ensure_ascii=False, separators=(",", ":")).encode
    return "".join(f"{write(entry)}\n" for entry in entries).encode(errors="backslashreplace")


def copied(entries: Iterable[Entry]) -> list[Entry]:
    """The entries as they would be read back. They share nothing with the caller's messages, which may change."""
    return [decode(line) for line in encode(entries).splitlines()]


def decode(line: bytes) -> Entry:
    """Raises ValueError."""
    try:
        data = json.loads(line.decode("utf-8-sig" if line[:1] == b"\xef" else "utf-8"))
    except RecursionError:
        raise ValueError("nested too deeply") from None
    version = data.get("version") if isinstance(data, dict) and data.get("type") == "session" else VERSION
    if version != VERSION:
        raise NewerVersionError(version) if isinstance(version, int) and version > VERSION else ValueError("version")
    return _reader().validate_python(data)


@functools.cache
def _reader() -> TypeAdapter[Entry]:
    return TypeAdapter(Annotated[Entry, Field(discriminator="type")])


def _plain(value: Any) -> Any:
    if names := _FIELD_NAMES.get(type(value)):
        return {name: inner for name in names if (inner := getattr(value, name)) is not None}
    return value.isoformat(timespec="milliseconds") if isinstance(value, datetime) else plain(value)
