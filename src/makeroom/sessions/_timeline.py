"""A session's calls and compactions, in order."""

import copy
from dataclasses import dataclass, field
from datetime import datetime

from makeroom._base.json import Json
from makeroom.sessions._entries import Compacted, Position
from makeroom.sessions._state import State


@dataclass(frozen=True)
class CallRecord:
    """A request that the server accepted."""

    time: datetime
    tokens: int


@dataclass(frozen=True)
class CompactionRecord:
    time: datetime
    number: int
    """Counted from 1. Its checkpoint has the same number."""
    manual: bool
    tokens_before: int
    tokens_after: int
    summary: str
    dropped: list[Json] = field(repr=False)
    """The messages that the model saw before this compaction, and not after it."""


def timeline(state: State) -> list[CallRecord | CompactionRecord]:
    return [
        CallRecord(event.time, event.tokens or 0) if isinstance(event, Position) else _record(state, event)
        for event in state.events
    ]


def _record(state: State, event: Compacted) -> CompactionRecord:
    previous = state.compactions.get(event.previous or "")
    earlier = [state.nodes[id] for id in previous.kept if id in state.nodes] if previous else []
    summarised = list(state.ancestors(event.after, previous.after if previous else None))[::-1]
    dropped = copy.deepcopy([state.body(node) for node in (*earlier, *summarised) if node.id not in event.kept])
    return CompactionRecord(
        event.time, event.number, event.manual, event.tokens_before, event.tokens_after, event.summary, dropped
    )
