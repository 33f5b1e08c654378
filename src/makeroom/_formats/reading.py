"""Message lists that are handed to us directly, with no SDK to say what they are."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from makeroom._base.errors import HistoryError
from makeroom._base.json import Json, plain
from makeroom._formats import ANTHROPIC, CHAT, FORMATS, GEMINI, OLLAMA, RESPONSES, Format
from makeroom._formats.content import blocks

MOST_NESTING = 100
_ANTHROPIC_BLOCKS = ("tool_use", "tool_result", "thinking", "image", "document", "compaction")


def plain_items(messages: Iterable[Any]) -> list[Json]:
    """A copy as plain data, with the SDKs' objects as they would be sent."""
    if isinstance(messages, str | bytes | Mapping) or not isinstance(messages, Iterable):
        raise HistoryError(f"messages must be a list of messages, not {type(messages).__name__}")
    items = [_plain(item, MOST_NESTING) for item in messages]
    for number, item in enumerate(items, 1):
        if not isinstance(item, dict):
            raise HistoryError(f"message {number} must be a dict or an SDK message, not {type(item).__name__}")
        if not isinstance(item.get("role") or item.get("type") or item.get("id"), str) and "parts" not in item:
            raise HistoryError(f"message {number} has no role")
    return items


def detect(items: Sequence[Json], among: Sequence[Format] = tuple(FORMATS.values())) -> Format:
    """Plain text chat reads the same in every format, and counts as the first."""
    return next((form for item in items if (form := _telltale(item)) in among and form), among[0])


def _telltale(item: Json) -> Format | None:
    if "parts" in item and "content" not in item:
        return GEMINI
    kinds = [str(block.get("type")) for block in blocks(item.get("content"))]
    if "type" in item or any(kind.startswith(("input_t", "input_i", "input_f", "output_")) for kind in kinds):
        return RESPONSES
    if any(kind.endswith(_ANTHROPIC_BLOCKS) for kind in kinds):
        return ANTHROPIC
    if item.get("images") or item.get("tool_name") or any("id" not in c for c in blocks(item.get("tool_calls"))):
        return OLLAMA
    return CHAT if item.get("tool_calls") or "tool_call_id" in item else None


def _plain(value: Any, depth: int) -> Any:
    if isinstance(value, str) or value is None:
        return value
    if not depth:
        raise HistoryError(f"a message is nested more than {MOST_NESTING} levels deep")
    if isinstance(value, Mapping):
        return {key: _plain(inner, depth - 1) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(inner, depth - 1) for inner in value]
    return plain(value) if hasattr(value, "model_dump") else value
