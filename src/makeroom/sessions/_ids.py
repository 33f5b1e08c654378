"""Names a message by its content and by all that came before it, so that a resent list names itself.

A mark stands for one message, however it is spelt. An id is a hash of the ids before it, followed by the mark. An
aside is a message that one list may have and another may lack: reasoning, or the repeat of a long user turn. Its id
hangs on the id before it, after a dot, and does not affect the ids that follow.
"""

import hashlib
import json
from typing import Any

from makeroom._base.json import Json, dump
from makeroom._formats import Format, Piece

LONG_TURN_CHARS = 24
_MARK_LENGTH = 16
_SYSTEM, _REASONING, _LONG_TURN, _OTHER = "srum"


def mark(form: Format, item: Json) -> str:
    kind, item = form.kind(item), _without_none(item)
    if kind == "assistant":
        return _reply_mark(form, item)
    long_turn = kind == "user" and len(form.text(item).strip()) >= LONG_TURN_CHARS
    content = {key: value for key, value in form.canonical([item])[0].items() if (key, value) != ("type", "message")}
    return _mark(_SYSTEM if kind == "system" else _LONG_TURN if long_turn else _OTHER, form, content)


def child_id(parent: str, mark: str) -> str:
    """The id of the message with this mark that follows `parent`."""
    base = stem(parent)
    if mark[0] == _REASONING or (mark[0] == _LONG_TURN and mark_of(base) == mark):
        return f"{base}.{short_hash(parent)[:8]}{mark}"
    return short_hash(base) + mark


def stem(id: str) -> str:
    """The id itself, or for an aside, the one that it hangs on."""
    return id.partition(".")[0]


def mark_of(id: str) -> str:
    return id[-_MARK_LENGTH:]


def is_system(id: str) -> bool:
    return mark_of(id).startswith(_SYSTEM)


def is_repeat(id: str) -> bool:
    return "." in id and mark_of(id).startswith(_LONG_TURN)


def short_hash(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()[:16]


def squashed(text: str) -> str:
    """Callers strip a reply, and join its blocks in their own way."""
    return "".join(text.split())


def _reply_mark(form: Format, item: Json) -> str:
    pieces = form.pieces(item)
    text = squashed("".join(piece.text for piece in pieces if piece.kind == "text"))
    calls = [(piece.tool, piece.call_id, _arguments(piece)) for piece in pieces if piece.kind == "call"]
    if item.get("type") == "reasoning":
        return _mark(_REASONING, form, item.get("id") or item)
    unspoken = "" if text or calls else [item.get("refusal"), *(piece.text for piece in pieces if piece.text)]
    return _mark(_OTHER, form, [text, calls, unspoken])


def _arguments(call: Piece) -> Any:
    try:
        return json.loads(call.text)
    except ValueError:
        return call.text


def _mark(sort: str, form: Format, content: Any) -> str:
    return sort + hashlib.sha256(dump([form.name, content])).hexdigest()[: _MARK_LENGTH - 1]


def _without_none(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_none(inner) for key, inner in value.items() if inner is not None}
    return [_without_none(inner) for inner in value] if isinstance(value, list) else value
