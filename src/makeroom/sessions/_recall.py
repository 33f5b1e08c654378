"""Search as a tool, so that an agent can look up what it no longer sees."""

import json
from collections.abc import Callable, Mapping
from typing import Any

from makeroom._base.errors import SettingsError
from makeroom._base.json import Json
from makeroom._base.steps import Invoke
from makeroom._formats import FORMATS
from makeroom.sessions._search import RECALL_OPENING, RECALL_TOOL, Hit

_DESCRIPTION = (
    "Search the earlier messages of this conversation, which were summarised and are no longer shown to you. "
    "Use it when you need an exact detail that the summary lacks."
)
_QUERY = "Words, names or identifiers that the message would contain."


class RecallTool:
    """Put `definition` in a request's tools. When the model calls `name`, send back `handler(arguments)`."""

    name = RECALL_TOOL

    def __init__(self, format: str, search: Callable[[str], list[Hit]]) -> None:
        if format not in FORMATS:
            raise SettingsError(f"format: expected one of {', '.join(FORMATS)}")
        self.definition: Any = FORMATS[format].tool_definition(RECALL_TOOL, _DESCRIPTION, _schema())
        self._search = search

    def handler(self, arguments: str | Mapping[str, Any]) -> str:
        """`arguments` as the SDK gives them, JSON text or a mapping. A model's mistake is answered, not raised."""
        query = _query(arguments)
        if not query:
            return 'Give the words to search for, as {"query": "..."}.'
        found = [f"[{hit.role}, {hit.time:%Y-%m-%d %H:%M} UTC]\n{hit.excerpt}" for hit in self._search(query)]
        return "\n\n".join([RECALL_OPENING, *(found or ["None matches. Try other words."])])

    async def ahandler(self, arguments: str | Mapping[str, Any]) -> str:
        """`handler`, without blocking the event loop."""
        answer: str = await Invoke(lambda: self.handler(arguments)).arun()
        return answer


def _query(arguments: Any) -> str:
    if isinstance(arguments, str):
        try:
            arguments = json.loads(arguments)
        except (ValueError, RecursionError):
            return ""
    query = arguments.get("query") if isinstance(arguments, Mapping) else None
    return str(query).strip() if isinstance(query, str | int) else ""


def _schema() -> Json:
    return {
        "type": "object",
        "properties": {"query": {"type": "string", "description": _QUERY}},
        "required": ["query"],
        "additionalProperties": False,
    }
