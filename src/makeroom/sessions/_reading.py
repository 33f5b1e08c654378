"""Stored sessions, read and restored without a client."""

import copy
import os
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, TypeVar

from makeroom.sessions._entries import Header, TranscriptError
from makeroom.sessions._folder import Folder, folder_name, read_file
from makeroom.sessions._journal import DiskJournal, Journal
from makeroom.sessions._search import Hit, MessageIndex
from makeroom.sessions._state import State
from makeroom.sessions._timeline import CallRecord, CompactionRecord, timeline
from makeroom.sessions._view import current_messages

T = TypeVar("T")


@dataclass(frozen=True)
class SessionInfo:
    key: str
    format: str | None
    model: str | None
    messages: int
    compactions: int
    bytes: int
    """Of all its transcripts and checkpoints."""
    updated: datetime
    error: str | None = None
    """Why the session cannot be read. Its `key` is then the name of its folder."""


@dataclass(frozen=True)
class Checkpoint:
    """What the model would have seen, had compaction `number` not happened."""

    number: int
    time: datetime
    bytes: int
    path: Path


class Readable:
    """What can be read of a session, with or without a client. Every list returned is the caller's to change."""

    def __init__(self, journal: Journal, index: MessageIndex) -> None:
        self._journal = journal
        self._index = index

    @property
    def key(self) -> str:
        return self._journal.key

    def messages(self) -> list[Any]:
        """What to send next: the system messages, the summary if there is one, and the messages since."""
        return copy.deepcopy(self._ask(current_messages))

    def history(self) -> list[Any]:
        """The latest system messages, then every original message in the order stored, edited-away ones included."""
        return copy.deepcopy(self._ask(_history, deep=True))

    def search(self, query: str, limit: int = 10) -> list[Hit]:
        """The messages of `history()` that best match any of the words in `query`."""
        return self._ask(lambda state: self._index.search(state, query, limit), deep=True)

    def timeline(self) -> list[CallRecord | CompactionRecord]:
        """Every call and compaction. A compaction comes before the call that needed it."""
        return self._ask(timeline, deep=True)

    def _ask(self, question: Callable[[State], T], *, deep: bool = False) -> T:
        with self._journal.reading():
            if deep:
                self._journal.deepen()
            return self._journal.consult(question)


class Transcript(Readable):
    """A stored session."""

    def __init__(self, journal: DiskJournal) -> None:
        super().__init__(journal, MessageIndex())
        self._folder = journal.folder

    def info(self) -> SessionInfo:
        return self._ask(self._info)

    def checkpoints(self) -> list[Checkpoint]:
        """Oldest first. A compaction has none if the copy would have exceeded `max_checkpoint_bytes`."""
        first, count = self._ask(lambda state: (state.header.first, state.compaction_count))
        paths = {number: self._folder.checkpoint(first, number) for number in range(1, count + 1)}
        return [Checkpoint(n, _written(path), path.stat().st_size, path) for n, path in paths.items() if path.exists()]

    def restore(self, checkpoint: Checkpoint | int | None = None) -> Checkpoint:
        """Take `messages()` back to a checkpoint, by default the latest. `history()` keeps what came after it."""
        journal = self._journal
        with journal.writing():
            chosen = self._choose(checkpoint.number if isinstance(checkpoint, Checkpoint) else checkpoint)
            entries = [entry for entry in read_file(chosen.path) if not isinstance(entry, Header)]
            journal.append(list(filter(journal.state.lacks, entries)), durable=True)
        return chosen

    def _choose(self, number: int | None) -> Checkpoint:
        checkpoints = self.checkpoints()
        if matching := [each for each in checkpoints if number in (None, each.number)]:
            return matching[-1]
        others = f" {number}; it has {', '.join(str(each.number) for each in checkpoints)}" if checkpoints else ""
        raise TranscriptError(f"session {self.key!r} has no checkpoint{others}")

    def _info(self, state: State) -> SessionInfo:
        context = state.context
        form, model, system = (context.format, context.model, context.system) if context else (None, None, [])
        counts = state.message_count + len(system), state.compaction_count
        updated = max(state.header.time, state.position.time if state.position.head else state.header.time)
        return SessionInfo(state.header.key, form, model, *counts, self._folder.size(), updated)


def read_session(folder: str | os.PathLike[str], key: str) -> Transcript:
    """Open a session under `folder`, which is a `transcript_dir`."""
    journal = DiskJournal(key, Folder(Path(folder).expanduser() / folder_name(key)))
    with journal.reading():
        if not journal.number:
            raise TranscriptError(f"there is no session {key!r} in {folder}")
    return Transcript(journal)


def list_sessions(folder: str | os.PathLike[str]) -> list[SessionInfo]:
    """The sessions under `folder`, latest first. One that cannot be read is listed with its `error`."""
    root = Path(folder).expanduser()
    infos = (_describe(Folder(path)) for path in (root.iterdir() if root.exists() else ()))
    return sorted(filter(None, infos), key=lambda info: info.updated, reverse=True)


def _describe(folder: Folder) -> SessionInfo | None:
    try:
        return Transcript(DiskJournal(folder.path.name, folder)).info() if folder.numbers() else None
    except (TranscriptError, OSError) as error:
        return SessionInfo(folder.path.name, None, None, 0, 0, 0, _written(folder.path), str(error))


def _history(state: State) -> list[Any]:
    return [*(state.context.system if state.context else ()), *(node.message for node in state.originals)]


def _written(path: Path) -> datetime:
    return datetime.fromtimestamp(path.stat().st_mtime, UTC)
