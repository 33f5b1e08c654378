"""Saved conversations: found in a file, checked, and written back in the file's own shape."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from makeroom._base.json import Json
from makeroom._formats import ANTHROPIC, CHAT, FORMATS, OLLAMA, RESPONSES, Format
from makeroom._formats.reading import detect
from makeroom.cli._failure import CommandError
from makeroom.cli._json_text import JsonText, Place
from makeroom.cli._saved_checks import EXPECTED, describe, message_fault
from makeroom.cli._terminal import as_json

_HISTORY_KEYS = tuple(dict.fromkeys(form.history_key for form in FORMATS.values()))
# Where the Batch APIs of OpenAI, Anthropic, Gemini and Bedrock put a request, and Anthropic's its list of them.
_ENVELOPE_KEYS = ("body", "params", "request", "modelInput", "requests")
_SERVER_HISTORY_KEYS = ("previous_response_id", "conversation")


@dataclass(frozen=True)
class Conversation:
    messages: list[Json]
    format: Format
    body: Json
    """The request around the messages. Empty for a bare list."""


@dataclass(frozen=True)
class SavedFile:
    documents: list[Any]
    """The file's JSON values. Each conversation's `messages` is a list inside them, or the list of them itself."""
    conversations: list[Conversation]
    indent: int | None = None

    def rewrite(self, histories: Sequence[list[Json]]) -> bytes:
        """Put these histories in the place of the conversations' messages, and give the file's new content."""
        for conversation, history in zip(self.conversations, histories, strict=True):
            conversation.messages[:] = history
        return b"".join(as_json(document, self.indent) for document in self.documents)


class _Fault(Exception):
    def __init__(self, place: Place, cause: str) -> None:
        self.place = place
        self.cause = cause


def read_saved(file: str, form: Format | None = None) -> SavedFile:
    source = JsonText.read(file)
    values = list(source.values())
    if not values:
        raise CommandError(f"{source.name}: empty; {EXPECTED}")
    documents = [value.data for value in values]
    if _is_our_transcript(documents[0]):
        raise CommandError(f"{source.name}: a session's transcript; compact it with /compact or session.compact()")
    try:
        conversations = list(_find(documents, (), form))
    except _Fault as fault:
        number, *inside = fault.place
        raise source.fault(source.locate(values[int(number)], inside).start, fault.cause) from None
    if not conversations:
        raise source.fault(values[0].start, '"input" is not a list of messages')
    first = source.text[values[0].start : values[0].end]
    is_indented = not _is_message(documents[0]) and ("\n" in first or "\r" in first)
    return SavedFile(documents, conversations, indent=2 if is_indented else None)


def _find(data: Any, place: Place, form: Format | None) -> Iterator[Conversation]:
    """The conversations in a list of messages, a request, an envelope around one, or a list of any of those."""
    if isinstance(data, list) and (not data or _is_message(data[0])):
        yield _checked(data, {}, place, form)
    elif isinstance(data, list):
        for index, inner in enumerate(data):
            yield from _find(inner, (*place, index), form)
    elif key := _first_key(data, _HISTORY_KEYS):
        if key == RESPONSES.history_key and isinstance(data[key], str):
            return  # A single prompt, which stays as it is.
        if not isinstance(data[key], list):
            raise _Fault(place, f'"{key}" is not a list of messages')
        if key == RESPONSES.history_key and any(map(data.get, _SERVER_HISTORY_KEYS)):
            raise _Fault(place, "the server holds the start of this conversation; expected a request with all of it")
        yield _checked(data[key], data, (*place, key), form)
    elif (key := _first_key(data, _ENVELOPE_KEYS)) and data[key] and isinstance(data[key], dict | list):
        yield from _find(data[key], (*place, key), form)
    else:
        raise _Fault(place, f"found {describe(data)}; {EXPECTED}")


def _checked(messages: list[Any], body: Json, place: Place, form: Format | None) -> Conversation:
    form = form or _format_of([message for message in messages if isinstance(message, dict)], body)
    for index, message in enumerate(messages):
        if fault := message_fault(message, form):
            raise _Fault((*place, index), f"message {index + 1} {fault}")
    return Conversation(messages, form, body)


def _format_of(messages: list[Json], body: Json) -> Format:
    key = _first_key(body, _HISTORY_KEYS)
    if key and key != CHAT.history_key:
        return next(form for form in FORMATS.values() if form.history_key == key)
    # A saved Anthropic reply has "type": "message", which by itself is the mark of Responses.
    if any(detect([message]) is ANTHROPIC for message in messages):
        return ANTHROPIC
    usual = ANTHROPIC if "system" in body else OLLAMA if "options" in body else CHAT
    only_messages = body and all("role" in message for message in messages)
    return detect(messages, [usual, *(form for form in FORMATS.values() if not (only_messages and form is RESPONSES))])


def _first_key(data: Any, keys: Sequence[str]) -> str | None:
    return next((key for key in keys if key in data), None) if isinstance(data, dict) else None


def _is_message(data: Any) -> bool:
    is_request = isinstance(data, dict) and any(isinstance(data.get(key), list) for key in _HISTORY_KEYS)
    return not is_request and _first_key(data, ("role", "type", "parts", "content")) is not None


def _is_our_transcript(first: Any) -> bool:
    return isinstance(first, dict) and first.get("type") == "session" and "key" in first
