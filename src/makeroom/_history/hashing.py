"""Fingerprints of a message list's parts. They ignore what callers move around from call to call."""

import hashlib
from collections.abc import Callable, Iterable, Sequence
from operator import is_
from typing import Any

from makeroom._base.json import Json, dump
from makeroom._base.recent import Recent

_HASHED_AT_ONCE = 128
_PREFIX_HASH_CHARS = 40
_STRETCH_HASH_CHARS = 24

_known: Recent[str, str] = Recent(8_192)
"""Fingerprints by the hash of the items as the caller spelled them, since taking out cache marks is slow."""

Canonical = Callable[[Sequence[Json]], Sequence[Json]]


class _RunningHash:
    """The hash of the first so many items. Each goes on from the nearest one before it."""

    def __init__(self, items: Sequence[Json], view: Canonical) -> None:
        self._items = items
        self._view = view
        self._states: dict[int, Any] = {0: hashlib.sha256()}

    def at(self, count: int) -> str:
        done = max(known for known in list(self._states) if known <= count)
        while done < count:
            state, end = self._states[done].copy(), min(done + _HASHED_AT_ONCE, count)
            state.update(memoryview(dump(self._view(self._items[done:end])))[1:-1])
            state.update(b",")
            self._states[end], done = state, end
        return str(self._states[count].hexdigest()[:_PREFIX_HASH_CHARS])


class Hashes:
    def __init__(self, items: Sequence[Json], canonical: Canonical) -> None:
        self._items = items
        self._canonical = canonical
        self._as_spelled = _RunningHash(items, lambda part: part)
        self._as_canonical = _RunningHash(items, canonical)
        self._prefixes: dict[int, str] = {}
        self._unchanged = 0
        """How many items at the start are known to be canonical as they stand."""

    def prefixes(self, counts: Iterable[int]) -> list[str]:
        counts = list(counts)
        for count in sorted(set(counts) - self._prefixes.keys()):
            spelled = self._as_spelled.at(count)
            if not (known := _known.get(spelled)):
                known = spelled if self._is_unchanged(count) else self._as_canonical.at(count)
                _known.put(spelled, known)
            self._prefixes[count] = known
        return [self._prefixes[count] for count in counts]

    def stretch(self, start: int, end: int) -> str:
        return _RunningHash(self._items[start:end], self._canonical).at(end - start)[:_STRETCH_HASH_CHARS]

    def _is_unchanged(self, count: int) -> bool:
        while self._unchanged < count:
            part = self._items[self._unchanged : min(self._unchanged + _HASHED_AT_ONCE, count)]
            if not all(map(is_, part, self._canonical(part))):
                return False
            self._unchanged += len(part)
        return True
