"""The sessions that a process has open. A server makes a Session for each request, which must not reread its files."""

import threading
import weakref
from pathlib import Path
from weakref import WeakKeyDictionary, WeakValueDictionary

from cachetools import LRUCache

from makeroom._events.reporter import Reporter, Tally
from makeroom._pipeline.engine import Engine, Knowledge
from makeroom._pipeline.recorder import RequestOptions
from makeroom.sessions._archive import ArchiveReader
from makeroom.sessions._buffered import BufferedJournal
from makeroom.sessions._folder import Folder, folder_name, need_filelock
from makeroom.sessions._journal import Journal
from makeroom.sessions._placing import HistoryLocator
from makeroom.sessions._search import MessageIndex

_OPEN_ON_DISK = 128
_KEPT_IN_MEMORY = 4_096


class OpenSession:
    """What all Session objects with one client and key have in common. The journal's lock guards it."""

    def __init__(self, engine: Engine, key: str) -> None:
        # A strong reference would keep the client's state alive for ever.
        self._knowledge = weakref.ref(engine.knowledge)
        self.reporter = reporter = Reporter(engine.settings, [engine.tally], session=key)
        self.journal = Journal(key)
        if root := engine.settings.transcript_dir:
            folder = Folder(root / folder_name(key))
            self.journal = BufferedJournal(key, folder, lambda error: reporter.failure("transcript", error))
        self.journal.on_deleted = self.forget
        self.locator = HistoryLocator()
        self.index = MessageIndex()
        self.archive = ArchiveReader()
        self.tally = Tally()
        self.request_options: RequestOptions | None = None

    def forget(self) -> None:
        """Drop all that this process derived from the conversation."""
        self.locator, self.tally = HistoryLocator(), Tally()
        self.index.clear()
        self.archive, self.request_options = ArchiveReader(), None
        if knowledge := self._knowledge():
            knowledge.forget(folder_name(self.journal.key))


class _ClientSessions:
    def __init__(self, most: int) -> None:
        self.recent: LRUCache[str, OpenSession] = LRUCache(most)
        self.alive: WeakValueDictionary[str, OpenSession] = WeakValueDictionary()
        """Also those that are not recent, but that a Session object or unwritten turns keep alive."""


_by_client: WeakKeyDictionary[Knowledge, dict[Path | None, _ClientSessions]] = WeakKeyDictionary()
_lock = threading.Lock()


def open_session(engine: Engine, key: str) -> OpenSession:
    on_disk = engine.settings.transcript_dir
    if on_disk:
        need_filelock()
    with _lock:
        by_folder = _by_client.setdefault(engine.knowledge, {})
        sessions = by_folder.setdefault(on_disk, _ClientSessions(_OPEN_ON_DISK if on_disk else _KEPT_IN_MEMORY))
        opened = sessions.alive[key] = sessions.recent[key] = sessions.alive.get(key) or OpenSession(engine, key)
        return opened
