"""Measures requests in the provider's tokens, counting each message of a growing conversation only once."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from makeroom._base.json import Json, as_text, byte_size, dump
from makeroom._base.recent import Recent
from makeroom._formats import Format
from makeroom._models.calibration import ENOUGH_TO_CALIBRATE, Attached, Calibration, Estimate
from makeroom._models.tokens import Counter
from makeroom._models.windows import Window

_PER_ITEM = 4
_PER_CALL = 8
_LOOK_BACK = 24
_MOVED_MARK_BYTES = 300
_MOST_BYTES_PER_TOKEN = 12
_MOST_TOKENS_PER_BYTE = 2.5
_MOST_READINGS = 32_768


@dataclass(slots=True)
class Reading:
    """The size of one message list."""

    size: int
    """In bytes."""
    calibration: Calibration
    """What was known of its conversation before the provider counted this list."""
    estimate: Estimate | None = None
    counted: float = 0
    """What the provider counted for the whole request."""
    confirmed: bool = False
    """Whether anything bears that figure out."""


class Readings(Recent[object, Reading]):
    """Caches the sizes of recent message lists. Keys hash only a few messages: a collision just skews an estimate."""

    def __init__(self) -> None:
        super().__init__(_MOST_READINGS)


class TokenCounter:
    """Counts for one call. Its estimates are corrected by the provider's counts of this conversation."""

    def __init__(self, readings: Readings, window: Window, count: Counter, form: Format, body: Json) -> None:
        self._readings = readings
        self._window = window
        self._conversation = 0
        self._count = count
        self._format = form
        self._fixed = form.fixed_parts(body)
        self._fixed_size = byte_size(self._fixed)
        self._texts: dict[int, float] = {}
        """The estimate of each item's text, by the item's id."""
        self._attached: dict[int, Attached] = {}
        self._measured: list[Json] = []
        """Holding an item keeps its id from being reused."""
        self._list: Sequence[Json] | None = None
        self._read_part: Sequence[Json] = ()
        self._key: object = None
        self._reading: Reading | None = None
        self._earlier: Reading | None = None
        """The latest earlier reading of that list's conversation, which lacks the items in `_added`."""
        self._added: Sequence[Json] = ()
        self.calibration = self._assumed = Calibration(window.usual_ratio.value)
        self.uncounted_bytes = 0
        """How much of the last list read the provider has never counted."""
        self.seen_before = False
        """Whether an earlier call sent the start of a list that was read."""

    @property
    def ratio(self) -> float:
        return self.calibration.ratio

    @property
    def last(self) -> float:
        """The tokens of the last request read."""
        return self.calibration.tokens(self._whole(self._reading))

    @property
    def guesses_media(self) -> bool:
        """Whether the last request read has an attachment whose cost is unknown."""
        return bool(self.calibration.unpriced(self._whole(self._reading)))

    @property
    def is_repeat(self) -> bool:
        """Whether the provider has counted the very list that was last read, as when a caller asks again."""
        return bool(self._earlier and self._earlier.counted and not self._added)

    def text(self, text: str) -> float:
        return self._count(text) * self.ratio

    def items(self, items: Iterable[Json]) -> float:
        return sum(map(self.item, items))

    def item(self, item: Json) -> float:
        text = self._texts.get(id(item)) or self._measure(item)
        return text * self.calibration.ratio + (self.media(item) if self._attached else 0)

    def media(self, item: Json) -> float:
        """The tokens of an item's attachments."""
        if id(item) not in self._texts:
            self._measure(item)
        attached = self._attached.get(id(item))
        return self.calibration.media_tokens([attached]) if attached else 0

    def request(self, items: Sequence[Json]) -> float:
        return self._fixed_estimate * self.ratio + self.items(self._as_read(items))

    def size_in_bytes(self, items: Sequence[Json]) -> int:
        """No tokenizer needs more tokens than this for text."""
        return byte_size(items) + self._fixed_size

    def is_under(self, items: Sequence[Json], tokens: float, *, check_edits: bool) -> bool:
        """Whether a request is plainly below `tokens`, going by its bytes and the provider's count of the last call.

        Nothing is estimated. Without `check_edits`, earlier messages are taken to be as they were, and not even read.
        """
        items = self._take_up(items)
        size = expected = self._expected_size()
        earlier = self._earlier
        if check_edits or not (earlier and earlier.counted):
            size = byte_size(items)
        if earlier and _same_size(size, expected) and earlier.counted * _MOST_BYTES_PER_TOKEN > earlier.size:
            most = earlier.counted + size - earlier.size
        else:
            most = (size + self._fixed_size) * _MOST_TOKENS_PER_BYTE
        if most < tokens:
            self._note(Reading(size, earlier.calibration if earlier else self.calibration))
        return most < tokens

    def is_known(self, items: Sequence[Json]) -> bool:
        """Whether `read` can build on an estimate of an earlier call, and so is quick."""
        self._take_up(items)
        return bool(self._earlier and self._earlier.estimate)

    def read(self, items: Sequence[Json]) -> float:
        """Like `request`, but builds on the reading of an earlier call, and is what `calibrate` corrects."""
        items = self._take_up(items)
        if self._reading and self._reading.estimate:
            return self.last
        size, earlier, added = byte_size(items), self._earlier, self._added
        if not (earlier and _same_size(size, self._expected_size())):
            earlier, added, self._earlier = Reading(0, self.calibration), items, None
        if earlier.estimate is None:
            earlier.estimate = self._estimate(items[: len(items) - len(added)])
        if self.calibration is self._assumed:
            self.calibration = self._learned_from(earlier)
        self.uncounted_bytes = _bytes_of(added) if earlier.counted else size + self._fixed_size
        reading = self._reading or (Reading(size, self.calibration) if added else earlier)
        if reading is not earlier:
            reading.calibration, reading.estimate = self.calibration, earlier.estimate.plus(self._estimate(added))
        self._note(reading)
        return self.last

    def calibrate(self, tokens: float, *, certain: bool = False) -> bool:
        """Take the provider's count of the last list read. Returns whether it is `certain` or anything bears it out."""
        if not (reading := self._reading):
            return certain
        reading.counted, reading.confirmed = tokens, certain or self._explains(tokens)
        if reading.estimate:
            self.calibration = self._learned_from(reading)
            if not reading.estimate.media and (estimated := self._whole(reading).text) >= ENOUGH_TO_CALIBRATE:
                self._window.usual_ratio.note(self._conversation, tokens / estimated)
        return reading.confirmed

    def assume(self, ratio: float) -> None:
        """Start from a ratio that was stored for this conversation, unless this process knows better."""
        self.calibration = self._assumed = Calibration(ratio)

    def raise_to(self, tokens: float) -> None:
        """Take a lower bound on the size of the last list read."""
        self.calibration = self.calibration.raised(self._whole(self._reading), tokens)

    def _explains(self, tokens: float) -> bool:
        """Whether what was added since the last count accounts for this one."""
        earlier = self._earlier
        if earlier and earlier.counted and tokens <= earlier.counted + _bytes_of(self._added):
            return True
        return any(piece.kind == "media" for item in self._added for piece in self._format.pieces(item))

    def _learned_from(self, reading: Reading) -> Calibration:
        if not reading.counted:
            return reading.calibration
        return reading.calibration.corrected(self._whole(reading), reading.counted, confirmed=reading.confirmed)

    def _whole(self, reading: Reading | None) -> Estimate:
        return Estimate(self._fixed_estimate).plus((reading and reading.estimate) or Estimate())

    def _as_read(self, items: Sequence[Json]) -> Sequence[Json]:
        ignored = self._format.ignored(items)
        return items[ignored:] if ignored else items

    def _take_up(self, items: Sequence[Json]) -> Sequence[Json]:
        """Make `items` the list that is being read, and return the part of it that the server reads."""
        if items is not self._list:
            self._list, self._read_part = items, self._as_read(items)
            self._find_earlier(self._read_part)
        return self._read_part

    def _find_earlier(self, items: Sequence[Json]) -> None:
        self._key, self._reading, self._earlier, self._added = None, None, None, items
        canonical = self._format.canonical
        # A system prompt may hold the time, so only its rough size counts.
        prompts = (self._fixed_size + byte_size(items[:1])) // _MOVED_MARK_BYTES
        conversation = self._conversation = hash(
            (self._window.scope, self._count, prompts, dump(canonical(items[1:2])))
        )
        for end in range(len(items), max(len(items) - _LOOK_BACK, 0), -1):
            key = hash((conversation, end, dump(canonical(items[max(end - 2, 0) : end]))))
            self._key = self._key or key
            if earlier := self._readings.get(key):
                self._earlier, self._added = earlier, items[end:]
                self.seen_before |= bool(self._added)
                return

    def _expected_size(self) -> int:
        return self._earlier.size + _bytes_of(self._added) if self._earlier else 0

    def _note(self, reading: Reading) -> None:
        self._reading = reading
        self._readings.put(self._key, reading)

    def _estimate(self, items: Sequence[Json]) -> Estimate:
        text = sum(self._texts.get(id(item)) or self._measure(item) for item in items)
        return Estimate(text, [attached for item in items if (attached := self._attached.get(id(item)))])

    def _measure(self, item: Json) -> float:
        text: float = _PER_ITEM
        media = 0
        for piece in self._format.pieces(item):
            if piece.kind == "media":
                media += piece.tokens
            else:
                text += self._count(piece.text) + piece.tokens + (_PER_CALL if piece.kind in ("call", "result") else 0)
        self._measured.append(item)
        if media:
            self._attached[id(item)] = Attached(hash(dump(self._format.canonical([item]))), media)
        self._texts[id(item)] = text
        return text

    @cached_property
    def _fixed_estimate(self) -> float:
        key = self._count, hash(dump(self._fixed))
        if not (known := self._readings.get(key)):
            known = Reading(0, Calibration(), Estimate(sum(map(self._count, map(as_text, self._fixed)))))
            self._readings.put(key, known)
        return known.estimate.text if known.estimate else 0


def _bytes_of(added: Sequence[Json]) -> int:
    return byte_size(added) - 1 if added else 0


def _same_size(size: int, expected: int) -> bool:
    return abs(size - expected) <= min(_MOVED_MARK_BYTES, size // 50)
