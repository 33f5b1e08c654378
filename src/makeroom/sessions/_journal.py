"""Keeps a session's state in step with its entries, in memory or on disk."""

import contextlib
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import TypeVar

from makeroom.sessions._entries import Entry, Header, TranscriptError, copied, encode
from makeroom.sessions._folder import LOCK_SECONDS, Folder, Reader, create, read_file
from makeroom.sessions._state import ArchivedError, State

T = TypeVar("T")

_IDENTITY_BYTES = 8


class Journal:
    """A session in memory. `state` is valid only inside `reading` or `writing`, and `deepen` replaces it."""

    def __init__(self, key: str) -> None:
        self.key = key
        self.state = State(key)
        self.deletions = 0
        """How often this process has seen the session deleted. What began under another count is void."""
        self.on_deleted: Callable[[], None] = lambda: None
        self._lock = threading.RLock()

    @contextlib.contextmanager
    def reading(self) -> Iterator[None]:
        with self._lock:
            yield

    @contextlib.contextmanager
    def writing(self) -> Iterator[None]:
        with self._lock:
            yield

    def append(self, entries: Sequence[Entry], *, durable: bool = False) -> None:
        _apply(self.state, copied(entries))

    def delete(self) -> None:
        with self._lock:
            self._forget()

    def deepen(self) -> bool:
        """Read the archives too. False if there is nothing more to read."""
        return False

    def restart(self) -> None:
        """Begin a new conversation, with the same format and model."""
        context, first = self.state.context, self.state.header.first
        self.state = State(self.key)
        self.append([Header(key=self.key, first=first + 1), *([replace(context, system=[])] if context else [])])

    def consult(self, question: Callable[[State], T]) -> T:
        """Answer from the active file if that can be done, else with the archives."""
        while True:
            try:
                return question(self.state)
            except ArchivedError:
                if not self.deepen():
                    raise TranscriptError(
                        f"session {self.key!r} refers to entries that none of its files hold"
                    ) from None

    def _forget(self) -> None:
        self.state = State(self.key)
        self.deletions += 1
        self.on_deleted()


class DiskJournal(Journal):
    """A session in a folder. The state is built from what the files say, so other writers cannot mislead it."""

    def __init__(self, key: str, folder: Folder) -> None:
        super().__init__(key)
        self.folder = folder
        self.number = 0
        """Of the active file; 0 while there is none."""
        self._reader: Reader | None = None
        self._deep = False
        self._identity: str | None = None

    @property
    def is_writable(self) -> bool:
        return True

    @property
    def active_bytes(self) -> int:
        return self._reader.offset if self._reader else 0

    @contextlib.contextmanager
    def reading(self) -> Iterator[None]:
        with self._lock:
            self._catch_up()
            yield

    @contextlib.contextmanager
    def writing(self) -> Iterator[None]:
        with self._lock, self.folder.locked(LOCK_SECONDS):
            self._catch_up()
            yield

    def append(self, entries: Sequence[Entry], *, durable: bool = False) -> None:
        self._write(entries, durable=durable)
        self._catch_up()

    def delete(self) -> None:
        """Reads nothing, so a damaged session can be deleted."""
        with self._lock:
            try:
                self.folder.delete()
            finally:
                self._forget()

    def deepen(self) -> bool:
        if self._deep or self.number <= self.state.header.first:
            return False
        self._load(self.state.header.first)
        return True

    def restart(self) -> None:
        state = self.state
        if state.nodes or state.compactions:
            context = [replace(state.context, system=[])] if state.context else []
            self.append([Header(key=self.key, first=max(self.number, state.header.first) + 1), *context])

    def rotate(self, carried: Sequence[Entry]) -> None:
        header = replace(self._header(), carried_bytes=len(encode(carried)))
        self._start(header, carried)
        self._load()

    def save_checkpoint(self, number: int, entries: Sequence[Entry], most_bytes: int) -> None:
        data = encode([self._header(), *entries])
        if len(data) <= most_bytes:
            create(self.folder.checkpoint(self.state.header.first, number), data)

    def _header(self) -> Header:
        state = self.state
        return Header(
            key=self.key, first=state.header.first, messages=state.message_count, compactions=state.compaction_count
        )

    def _write(self, entries: Sequence[Entry], *, durable: bool) -> None:
        """Change the files, and not the state. Entries that open with a header begin a new conversation."""
        if entries and isinstance(entries[0], Header):
            self._start(replace(entries[0], first=self.number + 1), entries[1:])
        elif self._reader is None:
            self._start(Header(key=self.key), entries)
        elif entries:
            self._reader.append(encode(entries), durable=durable)

    def _start(self, header: Header, entries: Sequence[Entry]) -> None:
        header = replace(header, identity=self._identity if self.number else os.urandom(_IDENTITY_BYTES).hex())
        create(self.folder.transcript(self.number + 1), encode([header, *entries]))

    def _catch_up(self) -> None:
        if (entries := self._new_entries()) is None:
            self._load()
        else:
            _apply(self.state, entries)

    def _new_entries(self) -> list[Entry] | None:
        """What was added to the active file. None if the state must be built anew."""
        if self._reader and not self.folder.transcript(self.number + 1).exists():
            with contextlib.suppress(FileNotFoundError):
                return self._reader.read()
        return None

    def _load(self, since: int | None = None) -> None:
        """Build the state from the active file, and from the archives numbered `since` or higher."""
        self._reader = None
        state, reader, number = self._read_files(since)
        if since is not None and state.header.first != since:  # Another process has begun a new conversation.
            since, (state, reader, number) = None, self._read_files(None)
        if self.number and (not number or state.header.identity not in (None, self._identity)):
            self._forget()
        self.state, self._reader, self.number = state, reader, number
        self._deep, self._identity = since is not None, state.header.identity

    def _read_files(self, since: int | None) -> tuple[State, Reader | None, int]:
        numbers, state, reader = self.folder.numbers(), State(self.key), None
        for number in [n for n in numbers[:-1] if since is not None and n >= since]:
            _apply(state, read_file(self.folder.transcript(number)))
        if numbers:
            reader = Reader(self.folder.transcript(numbers[-1]))
            _apply(state, reader.read() or [])
        return state, reader, max(numbers, default=0)

    def _forget(self) -> None:
        self._reader, self.number = None, 0
        super()._forget()


def _apply(state: State, entries: Sequence[Entry]) -> None:
    for entry in entries:
        state.apply(entry)
