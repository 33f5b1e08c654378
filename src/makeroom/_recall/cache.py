"""Keeps the indexes of recent conversations, so that each grows by its new messages only."""

import threading
from collections import OrderedDict
from collections.abc import Iterator
from contextlib import contextmanager

from makeroom._history.past import Past
from makeroom._recall.index import Index

MOST_BYTES = 128 * 2**20

_Key = tuple[str, int, int, str | None]
"""An owner, how many positions are indexed, a cheap hash of the last of them, and its fingerprint."""


class IndexCache:
    """An index is taken out while it is used, and only by a history that starts with all that it holds."""

    def __init__(self) -> None:
        self._indexes: OrderedDict[_Key, tuple[Index, int]] = OrderedDict()
        self._bytes = 0
        self._lock = threading.Lock()

    @contextmanager
    def index_of(self, owner: str, past: Past, end: int) -> Iterator[Index]:
        """An index of the positions up to `end`, inclusive."""
        index, start = self._take(owner, past, end)
        for position in range(start, end + 1):
            for slot, passage in enumerate(past.passages(position)):
                index.add(position, slot, passage)
        yield index
        self._keep((owner, end + 1, _glance(past, end), past.fingerprint(end)), index)

    def forget(self, owner: str) -> None:
        with self._lock:
            for key in [key for key in self._indexes if key[0] == owner]:
                self._bytes -= self._indexes.pop(key)[1]

    def _take(self, owner: str, past: Past, end: int) -> tuple[Index, int]:
        with self._lock:
            keys = [key for key in self._indexes if key[0] == owner and key[1] <= end + 1]
        for key in sorted(keys, key=lambda key: -key[1]):
            _, count, glance, fingerprint = key
            if fingerprint and glance == _glance(past, count - 1) and fingerprint == past.fingerprint(count - 1):
                with self._lock:
                    if entry := self._indexes.pop(key, None):
                        self._bytes -= entry[1]
                        return entry[0], count
        return Index(), 0

    def _keep(self, key: _Key, index: Index) -> None:
        size = index.size_in_bytes
        with self._lock:
            self._bytes += size - self._indexes.pop(key, (index, 0))[1]
            self._indexes[key] = index, size
            while self._bytes > MOST_BYTES and len(self._indexes) > 1:
                self._bytes -= self._indexes.popitem(last=False)[1][1]


def _glance(past: Past, position: int) -> int:
    return hash(tuple(past.passages(position)))
