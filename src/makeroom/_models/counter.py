"""Measures requests in the provider's tokens, counting each message of a growing conversation only once."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from makeroom._base.json import Json, as_text, byte_size, dump
from makeroom._base.recent import Recent
from makeroom._formats import Format
from makeroom._models.tokens import counter_for
from makeroom._models.windows import Window

_PER_ITEM = 4
_PER_CALL = 8
_PLAUSIBLE = (0.3, 6.0)
_ENOUGH_TO_CALIBRATE = 120
_LOOK_BACK = 24
_MOVED_MARK_BYTES = 300
_MOST_BYTES_PER_TOKEN = 12
_MOST_TOKENS_PER_BYTE = 2.5


@dataclass(slots=True)
class Reading:
    """The size of one message list."""

    size: int
    """In bytes."""
    estimated: float | None = None
    tokens: float = 0
    """What the provider counted for the whole request."""


class Readings(Recent[object, Reading]):
    """A mix-up could only spoil an estimate, so the keys are cheap rather than exact."""

    def __init__(self) -> None:
        super().__init__(4_096)


class TokenCounter:
    """For one call. Sizes are estimates times `ratio`, which the provider's own counts correct."""

    def __init__(self, readings: Readings, window: Window, form: Format, body: Json) -> None:
        self._readings = readings
        self._window = window
        self._format = form
        self._count = counter_for(window.model)
        self._fixed = list(map(body.get, form.fixed_keys))
        self._fixed_size = byte_size(self._fixed)
        self._sizes: dict[int, float] = {}
        self._measured: list[Json] = []
        self._list: Sequence[Json] | None = None
        self._key: object = None
        self._reading: Reading | None = None
        self._known: Reading | None = None
        """The latest earlier reading of that list's conversation, which lacks the items in `_added`."""
        self._added: Sequence[Json] = ()
        self._ratio: float | None = None
        self.uncounted_bytes = 0
        """How much of the last list read the provider has never counted."""

    @property
    def ratio(self) -> float:
        """This conversation's own ratio, where known: Korean and JSON err differently."""
        return self._ratio or self._window.ratio

    @property
    def estimated(self) -> float:
        """The last request read, before the ratio."""
        return self._fixed_estimate + ((self._reading.estimated or 0) if self._reading else 0)

    def text(self, text: str) -> float:
        return self._count(text) * self.ratio

    def items(self, items: Iterable[Json]) -> float:
        return sum(map(self._item, items)) * self.ratio

    def request(self, items: Iterable[Json]) -> float:
        return self._fixed_estimate * self.ratio + self.items(items)

    def size_in_bytes(self, items: Sequence[Json]) -> int:
        """No tokenizer needs more tokens than this for text."""
        return byte_size(items) + self._fixed_size

    def is_under(self, items: Sequence[Json], tokens: float, *, check_edits: bool) -> bool:
        """Whether a request is plainly below `tokens`, going by its bytes and the provider's count of the last call.

        Nothing is estimated. Without `check_edits`, earlier messages are taken to be as they were, and not even read.
        """
        self._take_up(items)
        size = expected = self._expected_size()
        known = self._known
        if check_edits or not (known and known.tokens):
            size = byte_size(items)
        if known and _same_size(size, expected) and known.tokens * _MOST_BYTES_PER_TOKEN > known.size:
            most = known.tokens + size - known.size
        else:
            most = (size + self._fixed_size) * _MOST_TOKENS_PER_BYTE
        if most < tokens:
            self._note(Reading(size))
        return most < tokens

    def read(self, items: Sequence[Json]) -> float:
        """Like `request`, but builds on the reading of an earlier call, and is what `calibrate` corrects."""
        self._take_up(items)
        if self._reading and self._reading.estimated is not None:
            return self.estimated * self.ratio
        size, known, added = byte_size(items), self._known, self._added
        if not (known and _same_size(size, self._expected_size())):
            known, added = Reading(0, 0), items
        if known.estimated is None:
            known.estimated = sum(map(self._item, items[: len(items) - len(added)]))
        counted = self._plausible_ratio(known)
        self._ratio = self._ratio or counted
        self.uncounted_bytes = _bytes_of(added) if counted else size + self._fixed_size
        tokens = self._reading.tokens if self._reading else 0 if added else known.tokens
        self._note(Reading(size, known.estimated + sum(map(self._item, added)), tokens))
        return self.estimated * self.ratio

    def calibrate(self, tokens: float, *, exact: bool = True) -> None:
        """Take the provider's count of the last list read. One that is not `exact` is a lower bound."""
        if not self._reading:
            return
        if exact:
            self._reading.tokens = tokens
            if ratio := self._plausible_ratio(self._reading):
                self._ratio = self._window.ratio = ratio
        elif self.estimated >= _ENOUGH_TO_CALIBRATE:
            self._ratio = min(max(tokens / self.estimated, self.ratio), _PLAUSIBLE[1])

    def _plausible_ratio(self, reading: Reading) -> float | None:
        if not (reading.tokens and reading.estimated):
            return None
        estimated = self._fixed_estimate + reading.estimated
        ratio = reading.tokens / estimated
        return ratio if estimated >= _ENOUGH_TO_CALIBRATE and _PLAUSIBLE[0] <= ratio <= _PLAUSIBLE[1] else None

    def _take_up(self, items: Sequence[Json]) -> None:
        """Make `items` the list that is being read."""
        if items is self._list:
            return
        self._list, self._key, self._reading, self._known, self._added = items, None, None, None, items
        canonical = self._format.canonical
        # A system prompt may hold the time, so only its rough size counts.
        prompts = (self._fixed_size + byte_size(items[:1])) // _MOVED_MARK_BYTES
        conversation = self._window.scope, self._count, prompts, hash(dump(canonical(items[1:2])))
        for end in range(len(items), max(len(items) - _LOOK_BACK, 0), -1):
            key = conversation, end, hash(dump(canonical(items[max(end - 2, 0) : end])))
            self._key = self._key or key
            if known := self._readings.get(key):
                self._known, self._added = known, items[end:]
                return

    def _expected_size(self) -> int:
        return self._known.size + _bytes_of(self._added) if self._known else 0

    def _note(self, reading: Reading) -> None:
        self._reading = reading
        self._readings.put(self._key, reading)

    def _item(self, item: Json) -> float:
        if known := self._sizes.get(id(item)):
            return known
        size: float = _PER_ITEM
        for piece in self._format.pieces(item):
            size += self._count(piece.text) + piece.tokens + (_PER_CALL if piece.kind in ("call", "result") else 0)
        self._sizes[id(item)] = size
        self._measured.append(item)  # Holding the item keeps its id from being reused.
        return size

    @cached_property
    def _fixed_estimate(self) -> float:
        key = self._count, hash(dump(self._fixed))
        if not (known := self._readings.get(key)):
            known = Reading(0, sum(map(self._count, map(as_text, self._fixed))))
            self._readings.put(key, known)
        return known.estimated or 0


def _bytes_of(added: Sequence[Json]) -> int:
    return byte_size(added) - 1 if added else 0


def _same_size(size: int, expected: int) -> bool:
    return abs(size - expected) <= min(_MOVED_MARK_BYTES, size // 50)
