"""Saved conversations: found in a file, checked, and written back in the file's own shape."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from makeroom._base.errors import HistoryError
from makeroom._base.json import Json
from makeroom._formats import ANTHROPIC, CHAT, OLLAMA, RESPONSES, Format
from makeroom._formats.reading import MOST_NESTING, detect, plain_items
from makeroom.cli._failure import CommandError
from makeroom.cli._json_text import JsonText, Value
from makeroom.cli._terminal import as_json, excerpt

_ROLES = ("system", "developer", "user", "assistant", "tool", "function")
_HISTORY_KEYS = ("messages", "input")
_EXPECTED = 'expected a list of messages, a request body with "messages" or "input", or one message a line'


@dataclass(frozen=True)
class Conversation:
    messages: list[Json]
    format: Format
    body: Json
    """The request around the messages. Empty for a bare list."""

    def around(self, messages: list[Json]) -> Any:
        return self.body | {_history_key(self.body): messages} if self.body else messages


@dataclass(frozen=True)
class SavedFile:
    conversations: list[Conversation]
    message_a_line: bool = False
    indent: int | None = None

    def rewritten(self, histories: Sequence[list[Json]]) -> bytes:
        documents = [old.around(new) for old, new in zip(self.conversations, histories, strict=True)]
        return b"".join(as_json(value, self.indent) for value in (documents[0] if self.message_a_line else documents))


def read_saved(file: str, form: Format | None = None) -> SavedFile:
    source = JsonText.read(file)
    values = list(source.values())
    if not values:
        raise CommandError(f"{source.name}: empty; {_EXPECTED}")
    if isinstance(values[0].data, dict) and values[0].data.get("type") == "session":
        raise CommandError(f"{source.name}: a session's transcript; compact it with /compact or session.compact()")
    if _is_message(values[0].data):
        return SavedFile([_from_lines(source, values, form)], message_a_line=True)
    spans_lines = source.text.find("\n", values[0].start, values[0].end) >= 0
    return SavedFile([_from_value(source, value, form) for value in values], indent=2 if spans_lines else None)


def _is_message(data: Any) -> bool:
    return isinstance(data, dict) and ("role" in data or "type" in data) and "messages" not in data


def _history_key(body: Json) -> str:
    return next((key for key in _HISTORY_KEYS if key in body), "")


def _from_lines(source: JsonText, values: list[Value], form: Format | None) -> Conversation:
    messages = [value.data for value in values]
    if fault := _first_fault(messages):
        raise source.fault(values[fault[0]].start, fault[1])
    return Conversation(messages, form or _format_of(messages, {}), {})


def _from_value(source: JsonText, value: Value, form: Format | None) -> Conversation:
    body = value.data if isinstance(value.data, dict) else {}
    key = _history_key(body)
    messages = body[key] if key else value.data
    if not isinstance(messages, list):
        raise source.fault(value.start, f'"{key}" is not a list of messages' if key else _EXPECTED)
    if _too_deep(body | {key: None}):
        raise source.fault(value.start, f"nested more than {MOST_NESTING} levels deep")
    if fault := _first_fault(messages):
        raise source.fault(source.item(source.field(value, key) if key else value, fault[0]).start, fault[1])
    return Conversation(messages, form or _format_of(messages, body), body)


def _format_of(messages: list[Json], body: Json) -> Format:
    if _history_key(body) == "input":
        return RESPONSES
    # A saved Anthropic reply has "type": "message", which by itself is the mark of Responses.
    if "system" in body or any(detect([message]) is ANTHROPIC for message in messages):
        return ANTHROPIC
    return detect(messages, (OLLAMA if "options" in body else CHAT, CHAT, OLLAMA, *([] if body else [RESPONSES])))


def _first_fault(messages: list[Any]) -> tuple[int, str] | None:
    faults = ((index, _fault(message)) for index, message in enumerate(messages))
    return next(((index, f"message {index + 1} {fault}") for index, fault in faults if fault), None)


def _fault(message: Any) -> str:
    """Stricter than the library, which leaves that to the server: here nobody else would notice a misreading."""
    if not isinstance(message, dict):
        return "is not a JSON object"
    if _too_deep(message):
        return f"is nested more than {MOST_NESTING} levels deep"
    if "role" not in message and not _is_responses_item(message):
        return 'has no "role"'
    if message.get("role", "user") not in _ROLES:
        return f"has the role {excerpt(repr(message['role']), 40)}; expected one of {', '.join(_ROLES)}"
    if not isinstance(message.get("content"), str | list | None):
        return 'has a "content" that is neither text nor a list'
    if message.get("role") == "user" and not message.keys() & {"content", "images"}:
        return 'has no "content"'
    return "" if _readable(message) else "has a field of the wrong type"


def _is_responses_item(item: Json) -> bool:
    kind = item.get("type")
    return item.keys() == {"id"} or (isinstance(kind, str) and ("_" in kind or kind in ("reasoning", "compaction")))


def _too_deep(data: Json) -> bool:
    try:
        plain_items([data | {"role": "any"}])
    except HistoryError:
        return True
    return False


def _readable(message: Json) -> bool:
    try:
        for form in (RESPONSES, ANTHROPIC, OLLAMA):
            form.kind(message)
            form.pieces(message)
    except (AttributeError, KeyError, TypeError):
        return False
    return True
