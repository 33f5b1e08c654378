"""Whether a saved message would be read whole, and what a file holds instead of a conversation.

The library leaves such checks to the server. A file has no server, so nobody else would notice a misreading.
"""

import re
from typing import Any

from makeroom._base.json import Json
from makeroom._formats import GEMINI, RESPONSES, Format
from makeroom._formats.content import TEXT_TYPES, blocks
from makeroom.cli._terminal import excerpt

EXPECTED = (
    'expected a list of messages, a request body with "messages", "input" or "contents", '
    "a Batch API request, or a list of those"
)

_ROLES = ("system", "developer", "user", "assistant", "tool", "function")
_GEMINI_ROLES = ("user", "model")
_RESPONSES_ITEM = re.compile(
    r"\w+_(call|output)|mcp_\w+|reasoning(_deadline)?|compaction(_trigger)?|item_reference|additional_tools|program"
    r"|configuration_update|current_time_reminder"
)
_BLOCKS_WITHOUT_WORDS = frozenset(
    {"thinking", "redacted_thinking", "refusal", "compaction", "container_upload", "tool_addition", "tool_removal"}
)
_SPEAKING_KEYS = frozenset({"content", "images", "tool_calls", "function_call", "refusal", "audio", "thinking"})
# Where other programs keep a message's words and calls.
_FOREIGN_TEXT_KEYS = ("text", "value", "message")
_FOREIGN_KEYS = ("parts", "toolCalls", "toolCallId", "toolInvocations", "functionCall")
_KNOWN_FILES = {
    "a ChatGPT export": {"mapping"},
    "a Claude export": {"chat_messages"},
    "ShareGPT data": {"conversations", "from"},
    "an agent's own session log": {"payload", "cwd", "parentUuid", "sessionId", "session_id", "leafUuid", "trajectory"},
    "a model's reply": {"choices", "candidates", "response"},
}
_JSON_NAMES = {str: "a string", int: "a number", float: "a number"}
_EXCERPT_CHARS = 80


def describe(data: Any) -> str:
    """What a value is that is no conversation."""
    if not isinstance(data, dict):
        return _JSON_NAMES.get(type(data), "true, false or null")
    return _known_file(data) or (f"an object with the keys {_quoted(*data)}" if data else "an empty object")


def message_fault(message: Any, form: Format) -> str:
    """What keeps `form` from reading a message, worded to follow "message 3". Empty if nothing does."""
    if not isinstance(message, dict):
        return "is not a JSON object"
    try:
        form.kind(message)
        form.pieces(message)
        return _gemini_fault(message) if form is GEMINI else _fault(message, form)
    except (AttributeError, KeyError, TypeError):
        return "has a field of the wrong type"


def _fault(message: Json, form: Format) -> str:
    if form is RESPONSES and (message.keys() == {"id"} or _RESPONSES_ITEM.fullmatch(str(message.get("type")))):
        return _text_fault(message.get("output"))
    if "role" not in message:
        return f'has no "role": found {describe(message)}; {EXPECTED}'
    if message["role"] not in _ROLES:
        return _wrong_role(message, _ROLES)
    if not isinstance(message.get("content"), str | list | None):
        return 'has a "content" that is neither text nor a list'
    foreign = _FOREIGN_KEYS if message.get("content") else (*_FOREIGN_KEYS, *_FOREIGN_TEXT_KEYS)
    if key := next(filter(message.get, foreign), None):
        return f"has {_quoted(key)}, which the {form.name} format does not have"
    if not message.keys() & _SPEAKING_KEYS and (message["role"] == "user" or message.keys() - {"role", "tool_name"}):
        return 'has no "content"'
    if not any(piece.kind == "text" for piece in form.pieces({**message, "role": "user", "content": "."})):
        return f"has the type {_quoted(message.get('type'))}, which no message has"
    return _calls_fault(message, form) or _content_fault(message, form)


def _calls_fault(message: Json, form: Format) -> str:
    if not message.get("tool_calls"):
        return ""
    calls = [piece for piece in form.pieces(message) if piece.kind == "call"]
    if len(calls) < len(message["tool_calls"]):
        return f'has "tool_calls" that are not in the {form.name} format'
    return "" if all(call.tool for call in calls) else 'has a tool call with no "name" under "function"'


def _content_fault(message: Json, form: Format) -> str:
    content = message.get("content")
    for block in content if isinstance(content, list) else ():
        if not isinstance(block, dict) or "type" not in block:
            return f'has a block with no "type": found {describe(block)}'
        is_read = any(piece.kind != "hidden" for piece in form.pieces({"role": "user", "content": [block]}))
        if not is_read and block["type"] not in _BLOCKS_WITHOUT_WORDS:
            return f"has a block of the type {_quoted(block['type'])}, which the {form.name} format does not have"
    return _text_fault(content)


def _text_fault(content: Any) -> str:
    for block in blocks(content):
        if block.get("type") in TEXT_TYPES and not isinstance(block.get("text"), str):
            return f'has a text block with no string under "text": found {describe(block)}'
        if fault := _text_fault(block.get("content")):
            return fault
    return ""


def _gemini_fault(message: Json) -> str:
    if message.get("role", "user") not in _GEMINI_ROLES:
        return _wrong_role(message, _GEMINI_ROLES)
    if not isinstance(message.get("parts"), list):
        return 'has no list of "parts"'
    for part in message["parts"]:
        pieces = GEMINI.pieces({"parts": [part]})
        if not pieces or "type" in part or (pieces[0].kind == "hidden" and pieces[0].text and not part.get("thought")):
            return f"has a part that the gemini format does not have: found {describe(part)}"
    return ""


def _wrong_role(message: Json, roles: tuple[str, ...]) -> str:
    return f"has the role {excerpt(repr(message['role']), _EXCERPT_CHARS)}; expected one of {', '.join(roles)}"


def _known_file(data: Json) -> str | None:
    return next((name for name, keys in _KNOWN_FILES.items() if keys & data.keys()), None)


def _quoted(*names: object) -> str:
    return excerpt(", ".join(f'"{name}"' for name in names), _EXCERPT_CHARS)
