"""The simulated tokenizer. It differs from characters/4 in the ways that real ones do."""

from __future__ import annotations

import json
import math
import string
from collections.abc import Callable, Iterator, Mapping
from enum import Enum
from typing import Any

MESSAGE_OVERHEAD = 4

_CHARS_PER_TOKEN = 4.4
_TOKENS_PER_DENSE_CHAR = 0.6
_TOKENS_PER_EXTRA_BYTE = 0.45
_DENSE = (string.digits + string.punctuation).encode()
_IMAGES = ("image", "image_url", "input_image", "computer_screenshot")
_DOCUMENTS = ("input_audio", "input_file", "file", "base64")
_GEMINI_MEDIA = ("inlineData", "inline_data", "fileData", "file_data")
_STRUCTURED = frozenset({"input", "arguments", "args", "response"})
_LABELS = frozenset({"type", "role", "status", "id", "call_id", "tool_call_id", "tool_use_id", "cache_control"})
_UNREAD = _LABELS | {"signature", "thoughtSignature", "encrypted_content", "extra_content"}


class Medium(Enum):
    IMAGE = "image"
    DOCUMENT = "document"
    """Any other attachment, a recording too."""


def count_text(text: str) -> int:
    """About 4.2 characters a token for prose, under 3 for JSON, and under 1 for CJK."""
    raw = text.encode(errors="replace")
    dense = len(raw) - len(raw.translate(None, _DENSE))
    plain, extra_bytes = len(text) - dense, len(raw) - len(text)
    return math.ceil(plain / _CHARS_PER_TOKEN + dense * _TOKENS_PER_DENSE_CHAR + extra_bytes * _TOKENS_PER_EXTRA_BYTE)


def count_content(node: Any, count: Callable[[str], int], prices: Mapping[Medium, int]) -> int:
    return sum(prices[piece] if isinstance(piece, Medium) else count(piece) for piece in _pieces(node, _as_json))


def count_media(node: Any) -> int:
    return sum(isinstance(piece, Medium) for piece in _pieces(node, str))


def readable(node: Any) -> Iterator[str]:
    return (piece for piece in _pieces(node, _unescaped) if isinstance(piece, str))


def _pieces(node: Any, spell: Callable[[Any], str]) -> Iterator[str | Medium]:
    """Each piece of text and each attachment in a node."""
    if isinstance(node, str):
        yield node
    elif isinstance(node, list):
        for child in node:
            yield from _pieces(child, spell)
    elif isinstance(node, dict) and (medium := _medium(node)):
        yield medium
    elif isinstance(node, dict):
        for key, value in node.items():
            if key in _STRUCTURED:
                yield spell(value)
            elif key == "images" and isinstance(value, list):
                yield from [Medium.IMAGE] * len(value)
            elif key not in _UNREAD:
                yield from _pieces(value, spell)


def _medium(node: dict[str, Any]) -> Medium | None:
    if "type" not in node:
        data: dict[str, Any] = next((node[key] for key in _GEMINI_MEDIA if isinstance(node.get(key), dict)), {})
        is_image = str(data.get("mimeType") or data.get("mime_type")).startswith("image/")
        return (Medium.IMAGE if is_image else Medium.DOCUMENT) if data else None
    return Medium.IMAGE if node["type"] in _IMAGES else Medium.DOCUMENT if node["type"] in _DOCUMENTS else None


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
