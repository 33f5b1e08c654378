"""Finds a caller's list in the transcript, be it the full history or one that starts with a summary."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from operator import countOf

from makeroom._history.history import History
from makeroom._history.opening import ACKNOWLEDGEMENT, OMISSION
from makeroom.sessions._entries import Compacted
from makeroom.sessions._ids import child_id, is_system, mark, mark_of, short_hash, stem
from makeroom.sessions._journal import Journal
from makeroom.sessions._state import State


@dataclass(frozen=True)
class Placement:
    history: History
    conversation: int
    base: Compacted | None
    """The compaction whose frame the list starts with."""
    start: int
    """The items before this are the frame, the messages kept with it, and the filler between them."""
    ids: list[str]
    """One for each item; empty for a frame or filler."""
    deletions: int = 0
    """The journal's count of deletions when the list was made."""

    def id_before(self, index: int) -> str | None:
        """The message of the full history that the item at `index` follows."""
        return self.ids[index - 1] if index > self.start else self.base.after if self.base else None

    @property
    def head(self) -> str | None:
        return self.id_before(len(self.ids))

    def known(self, state: State) -> int:
        """How many of the items are stored."""
        ends = range(len(self.ids), self.start, -1)
        return next((end for end in ends if state.knows(self.ids[end - 1])), self.start)

    def cut_of(self, compaction: Compacted) -> int | None:
        """Where a compaction cuts this list, if it is one of this list."""
        ends = range(len(self.ids), self.start - 1, -1)
        return next((end for end in ends if self.id_before(end) == compaction.after), None)


@dataclass
class HistoryLocator:
    """Remembers the last list, so that only what was added to it is read."""

    _prefix_hash: str = ""
    _marks: list[str] = field(default_factory=list)
    _last: Placement | None = None
    _frames: dict[int, int] = field(default_factory=dict)
    """The hash of each frame seen, by its compaction's number."""
    _conversation: int = 0
    fresh: bool = True
    """Whether the last list was not a continuation of the one before."""

    def place(self, history: History, journal: Journal) -> Placement:
        self._read(history)
        placement = self._best(history, journal.state)
        self._note_frames(journal.state)
        if self._may_be_archived(placement, journal.state) and journal.deepen():
            self._note_frames(journal.state)
            placement = self._best(history, journal.state)
        # The history is left out, so that the caller's messages are not kept alive.
        self._last = replace(placement, history=History(history.format, []))
        return placement

    def _read(self, history: History) -> None:
        before, now = history.prefix_hashes([min(len(self._marks), len(history)), len(history)])
        self.fresh = before != self._prefix_hash
        marks = [] if self.fresh else self._marks
        added = [mark(history.format, history.unframed(index)) for index in range(len(marks), len(history))]
        self._prefix_hash, self._marks, self._last = now, marks + added, None if self.fresh else self._last

    def _note_frames(self, state: State) -> None:
        if self._conversation != state.header.first:
            self._conversation, self._frames = state.header.first, {}
        if len(self._frames) != state.compaction_count:
            self._frames |= {each.number: hash(each.frame) for each in state.compactions.values()}

    def _may_be_archived(self, placement: Placement, state: State) -> bool:
        known, base = placement.known(state), placement.base
        if known > placement.start:
            return False
        if base is None or not state.knows(base.after):
            return True
        # Replies that we never saw may follow an archived compaction with the same frame.
        unique = len(self._frames) == state.compaction_count and countOf(self._frames.values(), hash(base.frame)) == 1
        return not unique and _unknown_replies(placement.history, known) > 0

    def _best(self, history: History, state: State) -> Placement:
        """Two compactions can have the same frame. What follows it tells them apart."""
        scored = []
        for placement in self._candidates(history, state):
            known = placement.known(state)
            continues = stem(placement.id_before(known) or "") == stem(state.position.head or "")
            scored.append(((_unknown_replies(history, known), not continues), placement))
            if scored[-1][0] == (0, False):
                break
        return min(scored, key=lambda entry: entry[0])[1]

    def _candidates(self, history: History, state: State) -> Iterator[Placement]:
        if frame := history.inherited[1]:
            last = self._last.base if self._last and self._last.conversation == state.header.first else None
            likely = filter(None, (state.compactions.get(state.position.compaction or ""), last))
            bases = {base.id: base for base in (*likely, *reversed(state.compactions.values())) if base.frame == frame}
            for base in bases.values():
                if (opening := self._opening(history, base, state)) is not None:
                    yield self._chain(history, state, base, opening)
        yield self._chain(history, state, None, [])

    def _opening(self, history: History, base: Compacted, state: State) -> list[str] | None:
        waiting, ids = list(base.kept), list[str]()
        for index, own in enumerate(self._marks):
            if kept := next((id for id in waiting if mark_of(id) == own), ""):
                waiting.remove(kept)
            elif not _is_filler(history, index) or (not waiting and state.knows(child_id(base.after, own))):
                break
            ids.append(kept)
        # A kept system message may have become part of the system prompt.
        return ids if all(map(is_system, waiting)) and len(ids) >= history.inherited[0] else None

    def _chain(self, history: History, state: State, base: Compacted | None, opening: list[str]) -> Placement:
        last, ids = self._last, opening.copy()
        if last and last.start == len(opening) and (last.base and last.base.id) == (base and base.id):
            ids = last.ids.copy()
        parent = ids[-1] if len(ids) > len(opening) else base.after if base else short_hash(history.inherited[1])
        for own in self._marks[len(ids) :]:
            ids.append(parent := child_id(parent, own))
        return Placement(history, state.header.first, base, len(opening), ids)


def _is_filler(history: History, index: int) -> bool:
    if index == history.inherited[0]:
        return not history.is_request(index)
    form, item = history.format, history.items[index]
    return (form.kind(item), form.text(item)) in (("assistant", ACKNOWLEDGEMENT), ("user", OMISSION))


def _unknown_replies(history: History, known: int) -> int:
    return sum(history.format.kind(item) == "assistant" for item in history.items[known:])
