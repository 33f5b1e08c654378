"""Search as a tool, so that an agent can look up what it no longer sees."""

import contextlib
import json
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from makeroom._base.errors import SettingsError
from makeroom._base.json import Json
from makeroom._base.passage import Passage
from makeroom._base.steps import Invoke
from makeroom._formats import FORMATS
from makeroom._recall import Index
from makeroom.sessions._search import RECALL_OPENING, RECALL_TOOL, Hit

_DESCRIPTION = (
    "Search the earlier messages of this conversation, which were summarised and are no longer shown to you. "
    "Use it when you need an exact detail that the summary lacks."
)
_QUERY = "Words, names or identifiers that the message would contain."
_MAX_NOTES = 3


class RecallTool:
    """Put `definition` in a request's tools. When the model calls `name`, send back `handler(arguments)`."""

    name = RECALL_TOOL

    def __init__(self, format: str, search: Callable[[str], list[Hit]], notes_folder: Path | None) -> None:
        if format not in FORMATS:
            raise SettingsError(f"format: expected one of {', '.join(FORMATS)}")
        self.definition: Any = FORMATS[format].tool_definition(RECALL_TOOL, _DESCRIPTION, _schema())
        self._search = search
        self._notes_folder = notes_folder

    def handler(self, arguments: str | Mapping[str, Any]) -> str:
        """`arguments` as the SDK gives them, JSON text or a mapping. A model's mistake is answered, not raised."""
        query = _query(arguments)
        if not query:
            return 'Give the words to search for, as {"query": "..."}.'
        found = [f"[{hit.role}, {hit.time:%Y-%m-%d %H:%M} UTC]\n{hit.excerpt}" for hit in self._search(query)]
        found += _matching_notes(self._notes_folder, query) if self._notes_folder else []
        return "\n\n".join([RECALL_OPENING, *(found or ["None matches. Try other words."])])

    async def ahandler(self, arguments: str | Mapping[str, Any]) -> str:
        """`handler`, without blocking the event loop."""
        answer: str = await Invoke(lambda: self.handler(arguments)).arun()
        return answer


def read_notes(folder: Path) -> dict[str, str]:
    """The memory-flush notes of each day, oldest first. A file that cannot be read is left out."""
    notes = {}
    with contextlib.suppress(OSError):
        for path in sorted(folder.glob("????-??-??.md")):
            with contextlib.suppress(OSError):
                notes[path.stem] = path.read_text(encoding="utf-8", errors="replace")
    return notes


def _matching_notes(folder: Path, query: str) -> list[str]:
    notes, index = list(read_notes(folder).items()), Index()
    for position, (_, text) in enumerate(notes):
        index.add(position, 0, Passage("summary", text))
    spans = [match.span for match in index.search(query) if match.own_score][:_MAX_NOTES]
    found = ((*notes[span.position], span) for span in spans)
    return [f"[note, {day}]\n{text[span.start : span.end].strip()}" for day, text, span in found]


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
