"""The default store: in this process, and bounded."""

import math
import threading
from collections import OrderedDict
from collections.abc import Callable, Sequence
from time import monotonic

from makeroom._stores.fork import pause_during_fork

DEFAULT_MAX_BYTES = 256 * 2**20
ENTRY_OVERHEAD_BYTES = 300
"""What Python spends on an entry besides the characters of its key and value."""
LIVE_SECONDS = 3_600.0
"""A value used this recently probably belongs to a conversation that is still going on."""
REPORT_EVERY_SECONDS = 60.0


class MemoryStore:
    """Evicts the least recently used values to stay within `max_bytes`. Leases are never evicted."""

    shared = False

    def __init__(self, max_bytes: int = DEFAULT_MAX_BYTES) -> None:
        self.on_full: Callable[[], None] = lambda: None
        """Called when live values are evicted, at most once a minute."""
        self._max_bytes = max_bytes
        self._next_report = -math.inf
        # Every call looks up dozens of missing keys. A miss stays in C here, unlike in a cachetools cache.
        self._entries: OrderedDict[str, tuple[bytes, float, float]] = OrderedDict()
        """Each value, when it expires, and when it was last used."""
        self._leases: dict[str, tuple[str, float]] = {}
        self._bytes = 0
        self._lock = threading.Lock()
        pause_during_fork(self)

    def __len__(self) -> int:
        """The number of values that have not expired."""
        with self._lock:
            now = monotonic()
            return sum(expires > now for _, expires, _ in self._entries.values())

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
        self._evict()

    def append(self, key: str, value: bytes, seconds: float) -> None:
        with self._lock:
            start = self._read(key) if key in self._entries else None
            self._write(key, (start or b"") + value, seconds)
        self._evict()

    def delete(self, *prefixes: str) -> None:
        with self._lock:
            for key in [key for key in self._entries if key.startswith(prefixes)]:
                self._discard(key)
            self._leases = {key: lease for key, lease in self._leases.items() if not key.startswith(prefixes)}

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

    def resume(self, *, in_child: bool) -> None:
        if in_child:
            self._leases.clear()  # Their holders stayed in the parent, so nobody here would release them.
        self._lock.release()

    def _read(self, key: str) -> bytes | None:
        (value, expires, _), now = self._entries[key], monotonic()
        if expires <= now:
            self._discard(key)
            return None
        self._entries[key] = (value, expires, now)
        self._entries.move_to_end(key)
        return value

    def _write(self, key: str, value: bytes, seconds: float) -> None:
        self._discard(key)
        if seconds <= 0 or _size(key, value) > self._max_bytes:
            return  # It could not stay, so nothing is evicted for it.
        now = monotonic()
        self._entries[key] = (value, now + seconds, now)
        self._bytes += _size(key, value)

    def _evict(self) -> None:
        with self._lock:
            now, lost_live = monotonic(), False
            while self._bytes > self._max_bytes:
                key, (_, expires, used) = next(iter(self._entries.items()))
                lost_live |= expires > now and now - used < LIVE_SECONDS
                self._discard(key)
            if not lost_live or now < self._next_report:
                return
            self._next_report = now + REPORT_EVERY_SECONDS
        self.on_full()  # Outside the lock, since it runs the user's callback.

    def _discard(self, key: str) -> None:
        if entry := self._entries.pop(key, None):
            self._bytes -= _size(key, entry[0])


def _size(key: str, value: bytes) -> int:
    return len(key) + len(value) + ENTRY_OVERHEAD_BYTES
