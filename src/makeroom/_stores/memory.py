"""The default store: in this process, and bounded."""

import threading
from collections import OrderedDict
from collections.abc import Sequence
from time import monotonic

from makeroom._stores.fork import pause_during_fork


class MemoryStore:
    """Evicts the least recently used values to stay within both bounds. Leases are never evicted."""

    shared = False

    def __init__(self, max_bytes: int = 64 * 2**20, max_entries: int = 4_096) -> None:
        self._max_bytes = max_bytes
        self._max_entries = max_entries
        # Every call looks up dozens of missing keys. A miss stays in C here, unlike in a cachetools cache.
        self._entries: OrderedDict[str, tuple[bytes, float]] = OrderedDict()
        self._leases: dict[str, tuple[str, float]] = {}
        self._bytes = 0
        self._lock = threading.Lock()
        pause_during_fork(self)

    def __len__(self) -> int:
        """The number of values that have not expired."""
        with self._lock:
            now = monotonic()
            return sum(expires > now for _, expires in self._entries.values())

    def __bool__(self) -> bool:
        """An empty store is still a store: `store or default` must not replace it."""
        return True

    def get(self, keys: Sequence[str]) -> list[bytes | None]:
        entries = self._entries
        with self._lock:
            return [self._read(key) if key in entries else None for key in keys]

    def put(self, key: str, value: bytes, seconds: float) -> None:
        with self._lock:
            self._write(key, value, seconds)

    def append(self, key: str, value: bytes, seconds: float) -> None:
        with self._lock:
            start = self._read(key) if key in self._entries else None
            self._write(key, (start or b"") + value, seconds)

    def lease(self, key: str, owner: str, seconds: float) -> bool:
        with self._lock:
            now = monotonic()
            self._leases = {name: lease for name, lease in self._leases.items() if lease[1] > now}
            if key in self._leases and self._leases[key][0] != owner:
                return False
            self._leases[key] = (owner, now + seconds)
            return True

    def release(self, key: str, owner: str) -> None:
        with self._lock:
            if key in self._leases and self._leases[key][0] == owner:
                del self._leases[key]

    def pause(self) -> None:
        self._lock.acquire()

    def resume(self) -> None:
        self._lock.release()

    def _read(self, key: str) -> bytes | None:
        value, expires = self._entries[key]
        if expires <= monotonic():
            self._discard(key)
            return None
        self._entries.move_to_end(key)
        return value

    def _write(self, key: str, value: bytes, seconds: float) -> None:
        self._discard(key)
        if seconds <= 0 or len(value) > self._max_bytes:
            return  # It could not stay, so nothing is evicted for it.
        self._entries[key] = (value, monotonic() + seconds)
        self._bytes += len(value)
        while self._bytes > self._max_bytes or len(self._entries) > self._max_entries:
            self._discard(next(iter(self._entries)))

    def _discard(self, key: str) -> None:
        if entry := self._entries.pop(key, None):
            self._bytes -= len(entry[0])
