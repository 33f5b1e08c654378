"""A store in one SQLite file, shared by the processes of one machine."""

import sqlite3
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from time import monotonic, sleep, time

from makeroom._base.errors import MakeroomError
from makeroom._stores.fork import pause_during_fork

APPLICATION_ID = int.from_bytes(b"mkrm")
BUSY_SECONDS = 1.0
DELETE_BUSY_SECONDS = 10.0  # A delete has no fallback, so it waits longer for other workers.
POLL_SECONDS = 0.005
PURGE_EVERY_SECONDS = 60.0
PURGE_ROWS = 500  # Bounds the time for which one purge holds the write lock.
KEYS_PER_QUERY = 500  # Older SQLite builds allow 999 parameters.

_SCHEMA = f"""
    BEGIN IMMEDIATE;
    CREATE TABLE IF NOT EXISTS entries (key TEXT PRIMARY KEY, expires REAL NOT NULL, value BLOB NOT NULL);
    CREATE INDEX IF NOT EXISTS entries_by_expiry ON entries (expires);
    PRAGMA application_id = {APPLICATION_ID};
    COMMIT;
"""
_UPSERT = "INSERT INTO entries VALUES (:key, :now + :seconds, :value) ON CONFLICT (key) DO UPDATE SET "
_PUT = _UPSERT + "expires = excluded.expires, value = :value"
_LEASE = _PUT + " WHERE value = :value OR expires <= :now"
_APPEND = _UPSERT + (
    "expires = excluded.expires, value = CASE WHEN expires > :now THEN CAST(value || :value AS BLOB) ELSE :value END"
)
_DELETE = "DELETE FROM entries WHERE substr(key, 1, length(:start)) = :start"
_PURGE = "DELETE FROM entries WHERE rowid IN (SELECT rowid FROM entries WHERE expires <= ? LIMIT ?)"


class SQLiteStore:
    """Every change is a single statement, and so atomic. The file is opened on first use."""

    shared = True

    def __init__(self, path: Path, namespace: str) -> None:
        self._connection: sqlite3.Connection | None = None
        self._path = path
        self._values = f"{namespace}:value:"
        self._leases = f"{namespace}:lease:"
        self._next_purge = 0.0
        self._lock = threading.Lock()
        pause_during_fork(self)

    def __del__(self) -> None:
        self._close()

    def get(self, keys: Sequence[str]) -> list[bytes | None]:
        names = [self._values + key for key in keys]
        found: dict[str, bytes] = {}
        with self._connected() as connection:
            for start in range(0, len(names), KEYS_PER_QUERY):
                batch = names[start : start + KEYS_PER_QUERY]
                query = f"SELECT key, value FROM entries WHERE key IN ({','.join('?' * len(batch))}) AND expires > ?"
                found.update(connection.execute(query, [*batch, time()]))
        return [found.get(name) for name in names]

    def put(self, key: str, value: bytes, seconds: float) -> None:
        self._write(_PUT, self._values + key, value, seconds)

    def append(self, key: str, value: bytes, seconds: float) -> None:
        self._write(_APPEND, self._values + key, value, seconds)

    def delete(self, *prefixes: str) -> None:
        """Also rebuilds the file and empties its log, since both keep the bytes of every value that was ever there."""
        if not self._path.exists():
            return
        starts = [{"start": space + prefix} for space in (self._values, self._leases) for prefix in prefixes]
        with self._connected(lock_seconds=DELETE_BUSY_SECONDS) as connection:
            _retry_while_busy(lambda: connection.executemany(_DELETE, starts), DELETE_BUSY_SECONDS)
            _retry_while_busy(lambda: connection.execute("VACUUM"), DELETE_BUSY_SECONDS)
            _retry_while_busy(lambda: _empty_log(connection), DELETE_BUSY_SECONDS)

    def lease(self, key: str, owner: str, seconds: float) -> bool:
        return self._write(_LEASE, self._leases + key, owner.encode(), seconds)

    def release(self, key: str, owner: str) -> None:
        with self._connected() as connection:
            connection.execute("DELETE FROM entries WHERE key = ? AND value = ?", (self._leases + key, owner.encode()))

    def pause(self) -> None:
        # A child inherits SQLite's record of its file locks but not the locks, even for connections it opens later.
        self._lock.acquire()
        self._close()

    def resume(self, *, in_child: bool) -> None:
        self._lock.release()

    def _write(self, statement: str, key: str, value: bytes, seconds: float) -> bool:
        with self._connected() as connection:
            now = time()
            if now >= self._next_purge and connection.execute(_PURGE, (now, PURGE_ROWS)).rowcount < PURGE_ROWS:
                self._next_purge = now + PURGE_EVERY_SECONDS
            row = {"key": key, "value": value, "now": now, "seconds": seconds}
            return connection.execute(statement, row).rowcount > 0

    @contextmanager
    def _connected(self, lock_seconds: float = 2 * BUSY_SECONDS) -> Iterator[sqlite3.Connection]:
        # Without a limit here, threads queued behind a locked file would wait for the sum of their timeouts.
        if not self._lock.acquire(timeout=lock_seconds):
            raise TimeoutError(f"{self._path} is busy")
        try:
            self._connection = self._connection or _connect(self._path)
            yield self._connection
        except sqlite3.Error:
            self._close()  # The next use starts afresh, in case the file has been repaired or replaced.
            raise
        finally:
            self._lock.release()

    def _close(self) -> None:
        connection, self._connection = self._connection, None
        if connection:
            connection.close()


def _connect(path: Path) -> sqlite3.Connection:
    _create_private(path)
    connection = sqlite3.connect(path, timeout=BUSY_SECONDS, isolation_level=None, check_same_thread=False)
    try:
        if path.stat().st_size == 0:
            connection.executescript(_SCHEMA)
        if connection.execute("PRAGMA application_id").fetchone()[0] != APPLICATION_ID:
            raise MakeroomError(f"{path} is not a makeroom store; give `store` a file of its own")
        # This can fail without waiting for the busy timeout when workers start together on a new file.
        _retry_while_busy(lambda: connection.execute("PRAGMA journal_mode = WAL"), BUSY_SECONDS)
        connection.execute("PRAGMA synchronous = NORMAL")
    except BaseException:
        connection.close()
        raise
    return connection


def _create_private(path: Path) -> None:
    """SQLite gives the files that it adds beside this one the same permissions."""
    path = path.resolve()
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    # An existing file is not opened: closing any descriptor of it would drop this process's locks on it.
    with suppress(FileExistsError):
        path.touch(mode=0o600, exist_ok=False)


def _empty_log(connection: sqlite3.Connection) -> None:
    """This statement tells of a busy file in its result, so that is turned into the usual error."""
    if connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
        error = sqlite3.OperationalError("another connection is still reading the log")
        error.sqlite_errorcode = sqlite3.SQLITE_BUSY
        raise error


def _retry_while_busy(action: Callable[[], object], seconds: float) -> None:
    deadline = monotonic() + seconds
    while True:
        try:
            action()
            return
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or monotonic() > deadline:
                raise
            sleep(POLL_SECONDS)
