"""A session's part in the calls that are made inside it."""

import shutil
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple
from weakref import WeakKeyDictionary

from makeroom._base.json import Json
from makeroom._base.passage import Passage
from makeroom._base.steps import Invoke, Steps, compute
from makeroom._events.reporter import Tally
from makeroom._history.history import History
from makeroom._history.past import Archive
from makeroom._models.connection import Exchange
from makeroom._pipeline.engine import Engine
from makeroom._pipeline.recorder import RequestOptions, Turn
from makeroom._summary.state import SummaryState
from makeroom.sessions._deleting import delete_notes, delete_records
from makeroom.sessions._entries import Compacted, Context, Position
from makeroom.sessions._folder import folder_name
from makeroom.sessions._journal import DiskJournal
from makeroom.sessions._open_sessions import OpenSession
from makeroom.sessions._placing import Placement
from makeroom.sessions._recall import read_notes
from makeroom.sessions._seeding import carry_over, seed_edits, seed_plan, seed_summary, withdraw_plans
from makeroom.sessions._view import View, current_messages
from makeroom.sessions._writing import (
    changed_context,
    compaction_id,
    in_force,
    new_compaction,
    new_messages,
    reply_messages,
    with_edits,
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
    last: Position | None = None
    """Where the session stood before this call."""


class SessionRecorder:
    """Writes the calls of one Session object to its journal."""

    def __init__(self, engine: Engine, opened: OpenSession) -> None:
        self.engine = engine
        self.key = opened.journal.key
        self.name = folder_name(self.key)
        self._session = opened
        self._journal = journal = opened.journal
        self._disk = journal if isinstance(journal, DiskJournal) else None
        self._placements: WeakKeyDictionary[History, Placement] = WeakKeyDictionary()
        self._deletions_seen: int | None = None

    @property
    def tally(self) -> Tally:
        return self._session.tally

    @property
    def notes_folder(self) -> Path | None:
        """Each session has a folder of its own, so that one user's notes never mix with another's."""
        flush = self.engine.settings.memory_flush
        if flush and (flush.folder or flush.callback):
            return flush.folder / self.name if flush.folder else None
        return self._disk.folder.path / "memory" if self._disk else None

    def request_options(self) -> Steps[RequestOptions]:
        """Headers and keys are not written down, so after a restart only the other fields are known."""
        if known := self._session.request_options:
            return known
        context = yield Invoke(self._context)
        if context is None:
            return RequestOptions()
        return RequestOptions(context.format, context.options, withheld=context.options_withheld or ())

    def archive(self, turn: Turn) -> Steps[Archive]:
        placement = self._placements.get(turn.draft.history)
        if placement is None or self._was_deleted(placement):
            return Archive()
        return (yield from compute(partial(self._archive, placement)))

    def _archive(self, placement: Placement) -> Archive:
        notes = read_notes(folder).values() if (folder := self.notes_folder) else ()
        with self._journal.reading():
            messages = self._session.archive.before(placement, self._journal)
        return Archive([Passage("summary", text) for text in notes], messages, placement.start, placement.ids)

    def _context(self) -> Context | None:
        with self._journal.reading():
            return self._journal.state.context

    def _resumed(self) -> list[Json]:
        with self._journal.reading():
            return self._journal.consult(current_messages)

    def start_afresh(self) -> None:
        """The caller has seen the session as it is now, so its next list cannot come from a deleted conversation."""
        self._deletions_seen = self._journal.deletions

    def before(self, turn: Turn) -> Steps[bool]:
        opened: _Opened = yield Invoke(partial(self._open, turn))
        self._placements[turn.draft.history] = opened.placement
        if self._was_deleted(opened.placement):
            turn.reporter.emit("error", _DELETED)
        elif isinstance(connection := turn.endpoint.connection, Exchange):
            fields = connection.format.inherited(turn.endpoint.request)
            self._session.request_options = RequestOptions(
                connection.format.name, fields, connection.headers, connection.query
            )
        if opened.restored:
            yield from withdraw_plans(turn, opened.placement, opened.current)
        if opened.spare:
            yield from seed_summary(turn, opened.placement, opened.spare)
        if opened.current:
            yield from seed_plan(turn, opened.placement, opened.current)
        if opened.last and (opened.last.recalled or opened.last.sealed) and self.engine.settings.recall:
            yield from seed_edits(turn, opened.placement, opened.last)
        return opened.oversized

    def accepted(self, turn: Turn, *, manual: bool = False) -> Steps[None]:
        placement = self._placements.get(turn.draft.history)
        if placement is None:  # The disk failed before the call, and may work now.
            placement = self._placements[turn.draft.history] = (yield Invoke(partial(self._open, turn))).placement
        carried, cut = turn.compacted.state if turn.compacted else None, turn.draft.plan.cut
        if cut and not carried and compaction_id(placement, turn) not in self._journal.state.compactions:
            summary = yield from turn.records.find_summary(cut, cut)
            carried = summary.state if summary else None
        yield Invoke(partial(self._accept, turn, placement, carried, manual))
        plan = turn.draft.plan
        if turn.compacted and (plan.trims or plan.media_removed) and not self._has_ended(placement):
            yield from carry_over(turn, placement, (yield Invoke(self._resumed)))
        if self._was_deleted(placement):
            yield from self.clean_up_if_deleted(turn)

    def is_deleted(self, turn: Turn) -> bool:
        placement = self._placements.get(turn.draft.history)
        return placement is not None and self._was_deleted(placement)

    def clean_up_if_deleted(self, turn: Turn) -> Steps[None]:
        """Remove the records and notes that a call has made, if any worker deleted its session since it began."""
        if (placement := self._placements.get(turn.draft.history)) and (
            yield Invoke(partial(self._remove_leftovers, placement))
        ):
            yield from delete_records(self.engine.knowledge.store, self.key)

    def replied(self, turn: Turn, reply: list[Json]) -> Steps[None]:
        if reply and (placement := self._placements.get(turn.draft.history)):
            yield Invoke(partial(self._reply, turn, placement, reply))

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

    def _open(self, turn: Turn) -> _Opened:
        """The caller's messages are stored before they are sent, so that a failed call loses none."""
        journal = self._journal
        with journal.writing():
            placement = self._session.locator.place(turn.draft.history, journal)
            placement = replace(placement, deletions=self._deletions_for(turn.draft.history))
            if self._was_deleted(placement):
                return _Opened(placement, None, None, oversized=False, restored=False)
            journal.append(new_messages(placement, journal.state))
            current, spare = in_force(placement, journal.state), None
            if self._session.locator.fresh:
                ids = set(placement.ids)
                spare = next((c for c in reversed(journal.state.compactions.values()) if c.after in ids), None)
            restored = journal.state.is_restored and journal.state.position.head in placement.ids
            spare = None if spare is current else spare
            return _Opened(placement, current, spare, self._oversized(), restored, journal.state.position)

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

    def _accept(self, turn: Turn, placement: Placement, carried: SummaryState | None, manual: bool) -> None:
        journal, id = self._journal, compaction_id(placement, turn)
        measured = None if manual else round(turn.draft.counter.read(turn.draft.messages))
        tokens = turn.compacted.tokens_after if turn.compacted and not manual else measured
        position = Position(type="position" if manual else "call", head=placement.head, compaction=id, tokens=tokens)
        with journal.writing():
            if self._has_ended(placement):
                return
            if turn.draft.plan.cut and not turn.compacted and id not in journal.state.compactions:
                journal.deepen()
            context = changed_context(turn, journal.state)
            if not turn.draft.plan.cut or id in journal.state.compactions:
                journal.append([*context, position])
                return
            journal.append(context)
            carried = carried or SummaryState.from_frame(turn.draft.plan.frame)
            self._compact(turn, new_compaction(placement, turn, carried, journal.state, manual=manual), position)

    def _compact(self, turn: Turn, compaction: Compacted, position: Position) -> None:
        disk, settings = self._disk, self.engine.settings
        if disk and disk.is_writable:
            with turn.reporter.guard("checkpoint"):
                earlier = Position(head=position.head, compaction=compaction.previous)
                entries = disk.consult(lambda state: View.at(state, earlier).entries(state))
                disk.save_checkpoint(compaction.number, entries, settings.max_checkpoint_bytes)
        self._journal.append([compaction, position], durable=True)
        if disk and disk.is_writable and settings.truncate_after_compaction:
            with turn.reporter.guard("rotating the transcript"):
                disk.rotate(disk.consult(lambda state: View.at(state, position).without_retries().entries(state)))

    def _reply(self, turn: Turn, placement: Placement, reply: list[Json]) -> None:
        journal = self._journal
        with journal.writing():
            state = journal.state
            if not self._has_ended(placement):
                messages = reply_messages(placement, state, reply)
                position = Position(type="reply", head=messages[-1].id, compaction=compaction_id(placement, turn))
                position = with_edits(position, placement, turn, state)
                new = [message for message in messages if message.id not in state.nodes]
                journal.append([*changed_context(turn, state), *new, position], durable=True)
