"""A journal that outlasts a failing disk: what cannot be written waits in memory, and is written later."""

import contextlib
import os
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from makeroom._events.reporter import log
from makeroom.sessions._entries import Compacted, Entry, Header, TranscriptError, copied
from makeroom.sessions._folder import Folder
from makeroom.sessions._journal import DiskJournal
from makeroom.sessions._state import State

CALL_LOCK_SECONDS = 1.0
RETRY_SECONDS = 0.25
MOST_BUSY_SHARE = 0.1
"""Of its time, what the retrying thread may spend on writes that fail."""
EXIT_LOCK_SECONDS = 5.0


class BufferedJournal(DiskJournal):
    """Its state is what the files say, followed by the entries that wait. Reading and writing raise no OSError."""

    def __init__(self, key: str, folder: Folder, on_failure: Callable[[OSError], None]) -> None:
        """`on_failure` is called once for each outage."""
        super().__init__(key, folder)
        self.failure: OSError | None = None
        """Why the last attempt to write failed."""
        self._on_failure = on_failure
        self._reported = False
        self._waiting: list[Entry] = []
        """In order. A header among them begins a new conversation."""
        self._conversation_on_disk: int | None = None
        self._saw_folder = False

    @property
    def is_behind(self) -> bool:
        return bool(self._waiting)

    @property
    def is_writable(self) -> bool:
        return self.failure is None

    @contextlib.contextmanager
    def reading(self) -> Iterator[None]:
        with self._reporting(), self._lock:
            with self._noting_failure():
                self._catch_up()
            yield

    @contextlib.contextmanager
    def writing(self) -> Iterator[None]:
        """Only the first write of an outage waits for the lock."""
        with self._reporting(), self._lock, contextlib.ExitStack() as held:
            with self._noting_failure():
                if self._waiting:
                    self._catch_up()  # Before the lock brings a deleted folder back.
                held.enter_context(self.folder.locked(0 if self.failure else CALL_LOCK_SECONDS))
                self._catch_up()
                self._write_waiting()
                self.failure = None
            if self.failure:
                with contextlib.suppress(OSError):
                    self._catch_up()
            yield
            if self.deletions and not (self.number or self.failure):
                self.folder.remove_if_unused()  # Taking the lock has made it again.

    def append(self, entries: Sequence[Entry], *, durable: bool = False) -> None:
        if not self.failure:
            with self._noting_failure():
                self._write(entries, durable=durable)
        if not self.failure:
            with self._noting_failure():
                self._catch_up()
        elif entries:
            self._hold(copied(entries))
            with contextlib.suppress(OSError):
                self._saw_folder = self.folder.path.is_dir()
            _backlog.add(self)

    def leave_to_parent(self) -> None:
        """In a forked child: the parent writes what waits, and its threads' hold on the lock is void."""
        self._lock, self._waiting, self._reader, self.failure = threading.RLock(), [], None, None

    def _hold(self, entries: Sequence[Entry]) -> None:
        """Apply and keep the entries that the files lack. Another process may have written since they were made."""
        for entry in entries:
            if isinstance(entry, Header):
                self.state = State(self.key)
            elif not self.state.lacks(entry):
                continue
            if isinstance(entry, Compacted):
                entry = replace(entry, number=self.state.compaction_count + 1)
            self.state.apply(entry)
            self._waiting.append(entry)

    def _write_waiting(self) -> None:
        while self._waiting:
            end = _conversation_end(self._waiting, start=1)
            self._write(self._waiting[:end], durable=True)
            del self._waiting[:end]
            self._load()

    def _new_entries(self) -> list[Entry] | None:
        entries = super()._new_entries()
        return None if entries and self._waiting else entries

    def _load(self, since: int | None = None) -> None:
        if self._waiting and self._saw_folder and not self.folder.path.exists():
            self._forget()
        super()._load(since)
        waiting, self._waiting = self._waiting, []
        if self._conversation_on_disk not in (None, self.state.header.first):  # Another process began a new one.
            waiting = waiting[_conversation_end(waiting) :]
        self._conversation_on_disk = self.state.header.first
        self._hold(waiting)

    def _forget(self) -> None:
        self._waiting = []
        super()._forget()

    @contextlib.contextmanager
    def _noting_failure(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            self.failure = error.with_traceback(None)  # Its frames hold the conversation.

    @contextlib.contextmanager
    def _reporting(self) -> Iterator[None]:
        """Reports once the locks are free, since that runs the user's callback."""
        try:
            yield
        finally:
            failure, reported, self._reported = self.failure, self._reported, self.failure is not None
            if failure and not reported:
                self._on_failure(failure)


def _conversation_end(entries: Sequence[Entry], start: int = 0) -> int:
    return next((index for index in range(start, len(entries)) if isinstance(entries[index], Header)), len(entries))


class _Backlog:
    """Keeps the journals that are behind alive, and retries them on one thread until they are written."""

    def __init__(self) -> None:
        self._journals: set[BufferedJournal] = set()
        self._lock = threading.Lock()

    def add(self, journal: BufferedJournal) -> None:
        with self._lock:
            if not self._journals:
                # No daemon, so that it gets a last try at exit, even in a process that runs no atexit functions.
                threading.Thread(target=self._retry, name="makeroom transcripts", daemon=False).start()
            self._journals.add(journal)

    def leave_to_parent(self) -> None:
        for journal in self._journals:
            journal.leave_to_parent()
        self._journals, self._lock = set(), threading.Lock()

    def _retry(self) -> None:
        main, pause = threading.main_thread(), RETRY_SECONDS
        while main.is_alive():
            main.join(pause)
            start = time.monotonic()
            if self._write_all():
                return
            pause = max(RETRY_SECONDS, (time.monotonic() - start) / MOST_BUSY_SHARE)
        deadline = time.monotonic() + EXIT_LOCK_SECONDS
        while not self._write_all():
            # At exit, only a held lock is worth waiting for.
            locked_out = any(isinstance(each.failure, TimeoutError) for each in self._journals.copy())
            if not locked_out or time.monotonic() > deadline:
                with self._lock:
                    lost, self._journals = len(self._journals), set()
                log.warning("the latest turns of %d session(s) could not be written before exit", lost)
                return
            time.sleep(RETRY_SECONDS)

    def _write_all(self) -> bool:
        """Try each journal once. True if none is left, and the next one will start a new thread."""
        for journal in self._journals.copy():
            with contextlib.suppress(TranscriptError), journal.writing():
                pass
        with self._lock:
            self._journals = {journal for journal in self._journals if journal.is_behind}
            return not self._journals


_backlog = _Backlog()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_backlog.leave_to_parent)
