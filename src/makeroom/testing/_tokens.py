"""The simulated tokenizer. It differs from characters/4 in the ways that real ones do."""

from __future__ import annotations

import json
import math
import string
from collections.abc import Callable, Iterator
from typing import Any

MESSAGE_OVERHEAD = 4

_DENSE = (string.digits + string.punctuation).encode()
_MEDIA = frozenset({"image", "image_url", "input_image", "input_audio", "input_file", "file", "computer_screenshot"})
_GEMINI_MEDIA = frozenset({"inlineData", "inline_data", "fileData", "file_data"})
_STRUCTURED = frozenset({"input", "arguments", "args", "response"})
_LABELS = frozenset({"type", "role", "status", "id", "call_id", "tool_call_id", "tool_use_id", "cache_control"})
_UNREAD = _LABELS | {"signature", "thoughtSignature", "encrypted_content", "extra_content"}


def count_text(text: str) -> int:
    """About 4.2 characters a token for prose, under 3 for JSON, and under 1 for CJK."""
    raw = text.encode(errors="replace")
    dense = len(raw) - len(raw.translate(None, _DENSE))
    return math.ceil((len(text) - dense) / 4.4 + dense * 0.6 + (len(raw) - len(text)) * 0.45)


def count_content(node: Any, count: Callable[[str], int], image_tokens: int) -> int:
    return sum(image_tokens if piece is None else count(piece) for piece in _pieces(node, _as_json))


def readable(node: Any) -> Iterator[str]:
    return (piece for piece in _pieces(node, _unescaped) if piece is not None)


def _pieces(node: Any, spell: Callable[[Any], str]) -> Iterator[str | None]:
    """Each piece of text in a node, and None for each image or other medium."""
    if isinstance(node, str):
        yield node
    elif isinstance(node, list):
        for child in node:
            yield from _pieces(child, spell)
    elif isinstance(node, dict) and _is_medium(node):
        yield None
    elif isinstance(node, dict):
        for key, value in node.items():
            if key in _STRUCTURED:
                yield spell(value)
            elif key == "images" and isinstance(value, list):
                yield from [None] * len(value)
            elif key not in _UNREAD:
                yield from _pieces(value, spell)


def _is_medium(node: dict[str, Any]) -> bool:
    kind = node.get("type")
    return kind in _MEDIA or kind == "base64" if isinstance(kind, str) else not _GEMINI_MEDIA.isdisjoint(node)


def _as_json(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _unescaped(arguments: Any) -> str:
    try:
        return _leaves(json.loads(arguments) if isinstance(arguments, str) else arguments)
    except ValueError:
        return str(arguments)


def _leaves(value: Any) -> str:
    if isinstance(value, dict):
        return "\n".join(f"{key}: {_leaves(child)}" for key, child in value.items())
    return "\n".join(map(_leaves, value)) if isinstance(value, list) else str(value)
