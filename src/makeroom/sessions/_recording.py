"""A session's part in the calls that are made inside it."""

from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import NamedTuple
from weakref import WeakKeyDictionary

from makeroom._base.json import Json
from makeroom._base.steps import Invoke, Steps
from makeroom._events.reporter import Tally
from makeroom._pipeline.draft import RequestDraft
from makeroom._pipeline.engine import Engine
from makeroom._summary.state import SummaryState
from makeroom.sessions._entries import Compacted, Position
from makeroom.sessions._folder import folder_name
from makeroom.sessions._journal import DiskJournal, Journal
from makeroom.sessions._placing import HistoryLocator, Placement
from makeroom.sessions._search import MessageIndex
from makeroom.sessions._seeding import seed_memo, seed_plan, withdraw_plans
from makeroom.sessions._view import View
from makeroom.sessions._writing import (
    changed_context,
    compaction_id,
    in_force,
    new_compaction,
    new_messages,
    reply_messages,
)

_CALLS_BETWEEN_GUARDS = 2
_MOSTLY_CARRIED = 0.75


@dataclass
class Shared:
    """What all Session objects with one client and key have in common. The journal's lock guards it."""

    journal: Journal
    locator: HistoryLocator = field(default_factory=HistoryLocator)
    index: MessageIndex = field(default_factory=MessageIndex)
    tally: Tally = field(default_factory=Tally)


class _Opened(NamedTuple):
    placement: Placement
    current: Compacted | None
    spare: Compacted | None
    """The latest compaction of this list, where that is not the current one."""
    oversized: bool
    restored: bool
    """Whether this list is the first to go on from a restored checkpoint."""


class SessionRecorder:
    """Writes the calls of one Session object to its journal."""

    def __init__(self, engine: Engine, shared: Shared) -> None:
        self.engine = engine
        self.key = shared.journal.key
        self.name = folder_name(self.key)
        self._shared = shared
        self._locator = shared.locator
        self._journal = journal = shared.journal
        self._disk = journal if isinstance(journal, DiskJournal) else None
        self._placements: WeakKeyDictionary[RequestDraft, Placement] = WeakKeyDictionary()

    @property
    def tally(self) -> Tally:
        return self._shared.tally

    @property
    def notes_folder(self) -> Path | None:
        return self._disk.folder.path / "memory" if self._disk else None

    def before(self, draft: RequestDraft) -> Steps[bool]:
        opened: _Opened = yield Invoke(partial(self._open, draft))
        self._placements[draft] = opened.placement
        if opened.restored:
            yield from withdraw_plans(draft, opened.placement, opened.current)
        if opened.spare:
            yield from seed_memo(draft, opened.placement, opened.spare)
        if opened.current:
            yield from seed_plan(draft, opened.placement, opened.current)
        return opened.oversized

    def accepted(self, draft: RequestDraft, *, manual: bool = False) -> Steps[None]:
        placement = self._placements.get(draft)
        if placement is None:  # The disk failed before the call, and may work now.
            placement = self._placements[draft] = (yield Invoke(partial(self._open, draft))).placement
        memo, cut = draft.memo, draft.plan.cut
        if cut and not memo and compaction_id(placement, draft) not in self._journal.state.compactions:
            memo = yield from self.engine.records.find_memo(draft.history, cut, cut)
        yield Invoke(partial(self._accept, draft, placement, memo, manual))

    def replied(self, draft: RequestDraft, reply: list[Json]) -> Steps[None]:
        if reply and (placement := self._placements.get(draft)):
            yield Invoke(partial(self._reply, draft, placement, reply))

    def _open(self, draft: RequestDraft) -> _Opened:
        """The caller's messages are stored before they are sent, so that a failed call loses none."""
        journal = self._journal
        with journal.writing():
            placement = self._locator.place(draft.history, journal)
            journal.append(new_messages(placement, journal.state))
            current, spare = in_force(placement, journal.state), None
            if self._locator.fresh:
                ids = set(placement.ids)
                spare = next((c for c in reversed(journal.state.compactions.values()) if c.after in ids), None)
            restored = journal.state.is_restored and journal.state.position.head in placement.ids
            return _Opened(placement, current, None if spare is current else spare, self._oversized(), restored)

    def _oversized(self) -> bool:
        settings, disk = self.engine.settings, self._disk
        limit = settings.max_active_transcript_bytes
        if not (disk and limit and settings.truncate_after_compaction):
            return False
        # Where a successor starts at or near the limit, compacting again at once would gain nothing.
        carried = disk.state.header.carried_bytes
        if carried and disk.state.recent_calls < _CALLS_BETWEEN_GUARDS:
            return False
        return disk.active_bytes >= (max(limit, 2 * carried) if carried > _MOSTLY_CARRIED * limit else limit)

    def _accept(self, draft: RequestDraft, placement: Placement, memo: SummaryState | None, manual: bool) -> None:
        journal, id = self._journal, compaction_id(placement, draft)
        tokens = None if manual else round(draft.meter.read(draft.view))
        position = Position(type="position" if manual else "call", head=placement.head, compaction=id, tokens=tokens)
        with journal.writing():
            if journal.state.header.first != placement.conversation:
                return
            if draft.plan.cut and not draft.compacted and id not in journal.state.compactions:
                journal.deepen()
            context = changed_context(draft, journal.state)
            if not draft.plan.cut or id in journal.state.compactions:
                journal.append([*context, position])
                return
            journal.append(context)
            memo = memo or SummaryState.from_frame(draft.plan.frame)
            self._compact(draft, new_compaction(placement, draft, memo, journal.state, manual=manual), position)

    def _compact(self, draft: RequestDraft, compaction: Compacted, position: Position) -> None:
        disk, settings = self._disk, self.engine.settings
        if disk:
            with draft.reporter.guard("checkpoint"):
                earlier = Position(head=position.head, compaction=compaction.previous)
                entries = disk.consult(lambda state: View.at(state, earlier).entries(state))
                disk.save_checkpoint(compaction.number, entries, settings.max_checkpoint_bytes)
        self._journal.append([compaction, position], durable=True)
        if disk and settings.truncate_after_compaction:
            with draft.reporter.guard("rotating the transcript"):
                disk.rotate(disk.consult(lambda state: View.at(state, position).without_retries().entries(state)))

    def _reply(self, draft: RequestDraft, placement: Placement, reply: list[Json]) -> None:
        journal = self._journal
        with journal.writing():
            state = journal.state
            if state.header.first == placement.conversation:
                messages = reply_messages(placement, state, reply)
                position = Position(type="reply", head=messages[-1].id, compaction=compaction_id(placement, draft))
                new = [message for message in messages if message.id not in state.nodes]
                journal.append([*changed_context(draft, state), *new, position], durable=True)
