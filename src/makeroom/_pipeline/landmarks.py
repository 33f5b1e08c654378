"""Recognises a conversation whose start keeps changing, as when a bot sends its last N messages or a clock.

No record under a prefix hash is found for such a list. So each summary also leaves a landmark under the hash of the
few items around its cut, wherever they stand. Prose is never reused once a message that it is about has changed or
gone. Instead the next summary leaves out the part that is changing, and so lasts.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from makeroom._base.json import Json, byte_size
from makeroom._base.steps import Steps, compute
from makeroom._history.history import History
from makeroom._stores.records import Records, unseal

_LEAST_LANDMARK_BYTES = 300
_MOST_LANDMARK_ITEMS = 8
_MOST_PLACES = 2_000
_EARLY_ITEMS = 4
_EARLY_SHARE = 0.1
_LAST_BLOCK_SHARE = 0.25
"""Of the summarised items, which must match for a list to count as the same conversation."""


class Landmark(NamedTuple):
    """What is known of a list from an earlier version of it."""

    cut: int
    """Where the earlier summary ends, in this list."""
    start: int
    """The first item that prose should be about."""
    prose: str
    """About the items from `start` to `cut`, if it is still true of them."""
    changes: int
    """How often the conversation has been seen to change."""


class Landmarks:
    def __init__(self, records: Records, history: History) -> None:
        self._records = records
        self._history = history

    def leave(self, start: int, cut: int, prose: str, changes: int) -> Steps[None]:
        """Note a summary of the items from `start` to `cut`. Prose about a whole history is found by its prefix."""
        history = self._history
        blocks = yield from compute(lambda: [[b - a, history.stretch_hash(a, b)] for a, b in _blocks(start, cut)])
        record = {"cut": cut, "ahead": len(history) - cut, "blocks": blocks, "changes": changes}
        yield from self._records.write(self._key("landmark", cut), record | {"prose": prose if start else ""})

    def find(self, places: Sequence[int], wanted: int) -> Steps[Landmark | None]:
        """The best landmark at any of these places, for a compaction that would cut at `wanted`."""
        found = yield from self._read("landmark", places)
        matches = [match for place, record in found if (match := self._match(place, record, wanted))]
        return next((match for match in matches if match.prose), matches[0] if matches else None)

    def note_flush(self, place: int) -> Steps[None]:
        return self._records.write(self._key("flushed", place), {"flushed": True})

    def was_flushed(self, places: Sequence[int]) -> Steps[bool]:
        return bool((yield from self._read("flushed", places)))

    def _read(self, kind: str, places: Sequence[int]) -> Steps[list[tuple[int, Json]]]:
        """The records at these places, latest first."""
        latest = [] if self._records.store.is_empty else sorted(places, reverse=True)[:_MOST_PLACES]
        keys = yield from compute(lambda: [self._key(kind, place) for place in latest])
        records = yield from self._records.read(keys, unseal)
        return [(place, record) for place, record in zip(latest, records, strict=True) if record]

    def _key(self, kind: str, place: int) -> str:
        items, start = self._history.items, max(place - 2, 0)
        while (
            place - start < min(place, _MOST_LANDMARK_ITEMS) and byte_size(items[start:place]) < _LEAST_LANDMARK_BYTES
        ):
            start -= 1
        return f"{kind}:{self._history.stretch_hash(start, place)}"

    def _match(self, place: int, record: Json, wanted: int) -> Landmark | None:
        same_from, whole = place, True
        for length, block_hash in reversed(record["blocks"]):
            if length > same_from or self._history.stretch_hash(same_from - length, same_from) != block_hash:
                whole = False
                break
            same_from -= length
        if whole and record["prose"]:
            return Landmark(place, same_from, record["prose"], record["changes"])
        went_on = len(self._history) - place > record["ahead"]
        if whole:  # Its summary is for another system prompt or another tail. The next should be for any.
            return Landmark(place, 0, "", record["changes"])
        if same_from == place or not went_on:
            return None
        changes = record["changes"] + 1
        if place < record["cut"]:  # Items are leaving. Prose about the later half lasts until the earlier has gone.
            return Landmark(place, (same_from + wanted) // 2, "", changes)
        early = same_from <= max(_EARLY_ITEMS, _EARLY_SHARE * place)
        return Landmark(place, same_from if early or changes > 1 else 0, "", changes)


def _blocks(start: int, cut: int) -> Iterator[tuple[int, int]]:
    """Stretches that double in length, since a change is likeliest near the start."""
    first, last = start, cut - max(int(_LAST_BLOCK_SHARE * (cut - start)), 1)
    while first < last:
        end = min(first + max(first - start, 1), last)
        yield first, end
        first = end
    yield first, cut
