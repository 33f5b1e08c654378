"""What a history has set: which messages the model still reads, and which tools and options are in force."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, TypeAlias

Json: TypeAlias = dict[str, Any]

_LOADS_TOOLS = ("tool_search_output", "additional_tools")


def as_read(messages: list[Json]) -> list[Json]:
    """Anthropic's messages, with an empty one in the place of each that the server no longer shows to the model."""
    start = max((index for index, message in enumerate(messages) if _compacts(message)), default=0)
    last_user = max((index for index, message in enumerate(messages) if message.get("role") == "user"), default=0)
    return [
        {} if index < start else _cleared(message) if index < last_user else message
        for index, message in enumerate(messages)
    ]


def _compacts(message: Json) -> bool:
    return any(node.get("type") == "compaction" and node.get("content") for node in _listed(message.get("content")))


def _cleared(message: Json) -> Json:
    if message.get("clear_at") != "next_user_message":
        return message
    return {"content": [block for block in _listed(message.get("content")) if block.get("type") != "text"]}


def active_tools(declared: Any, messages: list[Json]) -> set[str]:
    """The names of the tools that the model can call after these messages."""
    active = _names([tool for tool in _listed(declared) if not tool.get("defer_loading")])
    for node in nodes(messages):
        kind = node.get("type")
        if kind == "configuration_update":
            change = node.get("tools") or {}
            active = _names(change["replace"]) if "replace" in change else active
            active = (active | _names(change.get("add"))) - _names(change.get("remove"))
        elif kind in _LOADS_TOOLS:
            active |= _names(node.get("tools"))
        elif kind == "tool_reference" and "tool_name" in node:
            active.add(node["tool_name"])
        elif kind == "tool_addition":
            active |= _names([node["tool"].get("definition", node["tool"])])
        elif kind == "tool_removal":
            active -= _names([node["tool"]])
    return active


def configuration(body: Json, items: list[Json]) -> Json:
    """The `reasoning` and `text` options of a Responses request, after the updates in its history."""
    sources = [body, *(item for item in items if item.get("type") == "configuration_update")]
    return {key: source[key] for source in sources for key in ("reasoning", "text") if key in source}


def nodes(value: Any) -> Iterator[Json]:
    """Every item and block in order, however deep. A call's arguments are not blocks."""
    for node in _listed(value if isinstance(value, list) else [value]):
        yield node
        for key in ("content", "tool_references", "tool_changes"):
            yield from nodes(node.get(key))


def _names(tools: Any) -> set[str]:
    each = (
        inner for tool in _listed(tools) for inner in tool.get("functionDeclarations", [tool.get("function", tool)])
    )
    return {tool.get("name") or tool.get("type") or next(iter(tool), "") for tool in each}


def _listed(value: Any) -> list[Json]:
    return [node for node in value if isinstance(node, dict)] if isinstance(value, list) else []
