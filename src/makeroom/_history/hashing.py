"""Fingerprints of a message list's parts. They ignore what callers move around from call to call."""

import hashlib
import os
from collections.abc import Callable, Iterable, Sequence
from itertools import chain
from typing import Any

from makeroom._base.json import Json, dump
from makeroom._base.recent import Recent

_BLOCK_ITEMS = 32
_MOST_BLOCKS = 16_384
_PREFIX_HASH_CHARS = 40
_STRETCH_HASH_CHARS = 24
_SALT = os.urandom(16)

_states: Recent[int, Any] = Recent(_MOST_BLOCKS)
"""The SHA-256 state after some whole blocks, by their quick hash, since every call brings the same blocks again."""

Canonical = Callable[[Sequence[Json]], Sequence[Json]]


class Hashes:
    def __init__(self, items: Sequence[Json], canonical: Canonical) -> None:
        self._items = items
        self._canonical = canonical
        self._after_blocks = {0: (hash((_SALT, canonical)), hashlib.sha256())}
        """By the number of whole blocks, their quick hash and the state after them."""
        self._prefixes: dict[int, str] = {}

    def prefixes(self, counts: Iterable[int]) -> list[str]:
        return [self._prefixes.get(count) or self._prefix(count) for count in counts]

    def stretch(self, start: int, end: int) -> str:
        state = hashlib.sha256()
        for first in range(start, end, _BLOCK_ITEMS):
            state = self._extended(state, self._items[first : min(first + _BLOCK_ITEMS, end)])
        return state.hexdigest()[:_STRETCH_HASH_CHARS]

    def _prefix(self, count: int) -> str:
        blocks = count // _BLOCK_ITEMS
        for number in range(len(self._after_blocks) - 1, blocks):
            quick, before = self._after_blocks[number]
            block = self._items[number * _BLOCK_ITEMS : (number + 1) * _BLOCK_ITEMS]
            quick = hash((quick, _quick_hash(block)))
            if (state := _states.get(quick)) is None:
                _states.put(quick, state := self._extended(before, block))
            self._after_blocks[number + 1] = quick, state
        state = self._extended(self._after_blocks[blocks][1], self._items[blocks * _BLOCK_ITEMS : count])
        return self._prefixes.setdefault(count, state.hexdigest()[:_PREFIX_HASH_CHARS])

    def _extended(self, state: Any, items: Sequence[Json]) -> Any:
        if items:
            state = state.copy()
            state.update(memoryview(dump(self._canonical(items)))[1:-1])
            state.update(b",")
        return state


def _quick_hash(items: Sequence[Json]) -> int:
    """A hash that holds in this process only. Messages of plain text are not even read: strings keep their hashes."""
    if set(map(type, items)) == {dict} and set(map(type, chain.from_iterable(map(dict.values, items)))) == {str}:
        return hash(tuple(map(tuple, map(dict.items, items))))
    return hash(dump(items))
