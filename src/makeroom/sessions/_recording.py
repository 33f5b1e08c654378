"""A session's part in the calls that are made inside it."""

import shutil
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple
from weakref import WeakKeyDictionary

from makeroom._base.json import Json
from makeroom._base.steps import Invoke, Steps
from makeroom._events.reporter import Tally
from makeroom._history.history import History
from makeroom._pipeline.draft import RequestDraft
from makeroom._pipeline.engine import Engine
from makeroom._summary.state import SummaryState
from makeroom.sessions._deleting import delete_notes, delete_records
from makeroom.sessions._entries import Compacted, Position
from makeroom.sessions._folder import folder_name
from makeroom.sessions._journal import DiskJournal
from makeroom.sessions._open_sessions import OpenSession
from makeroom.sessions._placing import Placement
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
_DELETED = "session: it was deleted after these messages were read, so the call is not recorded"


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

    def __init__(self, engine: Engine, opened: OpenSession) -> None:
        self.engine = engine
        self.key = opened.journal.key
        self.name = folder_name(self.key)
        self._session = opened
        self._journal = journal = opened.journal
        self._disk = journal if isinstance(journal, DiskJournal) else None
        self._placements: WeakKeyDictionary[RequestDraft, Placement] = WeakKeyDictionary()
        self._deletions_seen: int | None = None

    @property
    def tally(self) -> Tally:
        return self._session.tally

    @property
    def notes_folder(self) -> Path | None:
        return self._disk.folder.path / "memory" if self._disk else None

    def start_afresh(self) -> None:
        """The caller has seen the session as it is now, so its next list cannot come from a deleted conversation."""
        self._deletions_seen = self._journal.deletions

    def before(self, draft: RequestDraft) -> Steps[bool]:
        opened: _Opened = yield Invoke(partial(self._open, draft))
        self._placements[draft] = opened.placement
        if self._was_deleted(opened.placement):
            draft.reporter.emit("error", _DELETED)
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
        if self._was_deleted(placement):
            yield from self.clean_up_if_deleted(draft)

    def clean_up_if_deleted(self, draft: RequestDraft) -> Steps[None]:
        """Remove the records and notes that a call has made, if any worker deleted its session since it began."""
        if (placement := self._placements.get(draft)) and (yield Invoke(partial(self._remove_leftovers, placement))):
            yield from delete_records(self.engine.storage, self.key)

    def replied(self, draft: RequestDraft, reply: list[Json]) -> Steps[None]:
        if reply and (placement := self._placements.get(draft)):
            yield Invoke(partial(self._reply, draft, placement, reply))

    def _was_deleted(self, placement: Placement) -> bool:
        return placement.deletions != self._journal.deletions

    def _has_ended(self, placement: Placement) -> bool:
        return self._was_deleted(placement) or self._journal.state.header.first != placement.conversation

    def _deletions_for(self, history: History) -> int:
        """The count of deletions that a list dates from. One without a reply or a summary holds nothing old."""
        answered = history.inherited[1] or any(history.format.kind(item) == "assistant" for item in history.items)
        if self._deletions_seen is None or not answered:
            self._deletions_seen = self._journal.deletions
        return self._deletions_seen

    def _remove_leftovers(self, placement: Placement) -> bool:
        """Clear this process's memory and the notes. False if the session was not deleted."""
        with self._journal.writing():
            if not self._was_deleted(placement):
                return False
            self._session.forget()
            if not self._journal.state.nodes:  # Otherwise the notes may be those of a new conversation.
                delete_notes(self.engine.settings, self.key)
                if self.notes_folder:
                    shutil.rmtree(self.notes_folder, ignore_errors=True)
            return True

    def _open(self, draft: RequestDraft) -> _Opened:
        """The caller's messages are stored before they are sent, so that a failed call loses none."""
        journal = self._journal
        with journal.writing():
            placement = self._session.locator.place(draft.history, journal)
            placement = replace(placement, deletions=self._deletions_for(draft.history))
            if self._was_deleted(placement):
                return _Opened(placement, None, None, oversized=False, restored=False)
            journal.append(new_messages(placement, journal.state))
            current, spare = in_force(placement, journal.state), None
            if self._session.locator.fresh:
                ids = set(placement.ids)
                spare = next((c for c in reversed(journal.state.compactions.values()) if c.after in ids), None)
            restored = journal.state.is_restored and journal.state.position.head in placement.ids
            return _Opened(placement, current, None if spare is current else spare, self._oversized(), restored)

    def _oversized(self) -> bool:
        settings, disk = self.engine.settings, self._disk
        limit = settings.max_active_transcript_bytes
        if not (disk and disk.is_writable and limit and settings.truncate_after_compaction):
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
            if self._has_ended(placement):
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
        if disk and disk.is_writable:
            with draft.reporter.guard("checkpoint"):
                earlier = Position(head=position.head, compaction=compaction.previous)
                entries = disk.consult(lambda state: View.at(state, earlier).entries(state))
                disk.save_checkpoint(compaction.number, entries, settings.max_checkpoint_bytes)
        self._journal.append([compaction, position], durable=True)
        if disk and disk.is_writable and settings.truncate_after_compaction:
            with draft.reporter.guard("rotating the transcript"):
                disk.rotate(disk.consult(lambda state: View.at(state, position).without_retries().entries(state)))

    def _reply(self, draft: RequestDraft, placement: Placement, reply: list[Json]) -> None:
        journal = self._journal
        with journal.writing():
            state = journal.state
            if not self._has_ended(placement):
                messages = reply_messages(placement, state, reply)
                position = Position(type="reply", head=messages[-1].id, compaction=compaction_id(placement, draft))
                new = [message for message in messages if message.id not in state.nodes]
                journal.append([*changed_context(draft, state), *new, position], durable=True)
