"""What a provider's counts have taught about one conversation: how dense its text is, and what its attachments cost."""

import threading
from collections.abc import Mapping, Sequence
from typing import NamedTuple

PLAUSIBLE_RATIOS = (0.3, 6.0)
ENOUGH_TO_CALIBRATE = 120
UNCONFIRMED_RISE = 1.1
"""How far one figure that nothing bears out may raise an estimate. Too low costs a rejection; too high, a summary."""
USUAL_RATIOS = (0.8, 1.25)
_SAMPLED_CONVERSATIONS = 9


class UsualRatio:
    """Where a model's new conversations start: the median of recent ones, within bounds that make it harmless."""

    def __init__(self) -> None:
        self.value = 1.0
        self._ratios = dict.fromkeys(range(_SAMPLED_CONVERSATIONS), 1.0)
        self._lock = threading.Lock()

    def note(self, conversation: int, ratio: float) -> None:
        with self._lock:
            self._ratios[conversation] = ratio
            if len(self._ratios) > _SAMPLED_CONVERSATIONS:
                del self._ratios[next(iter(self._ratios))]
            median = sorted(self._ratios.values())[_SAMPLED_CONVERSATIONS // 2]
        self.value = min(max(median, USUAL_RATIOS[0]), USUAL_RATIOS[1])


class Attached(NamedTuple):
    """The attachments of one message."""

    key: int
    guess: float


class Estimate(NamedTuple):
    """The size of some messages, before any calibration."""

    text: float = 0
    media: Sequence[Attached] = ()

    def plus(self, other: "Estimate") -> "Estimate":
        return Estimate(self.text + other.text, (*self.media, *other.media))


class Calibration(NamedTuple):
    ratio: float = 1.0
    """The provider's tokens for each estimated token of text."""
    costs: Mapping[int, float] = {}

    def media_tokens(self, media: Sequence[Attached]) -> float:
        return sum(self.costs.get(key, guess) for key, guess in media)

    def tokens(self, estimate: Estimate) -> float:
        return estimate.text * self.ratio + self.media_tokens(estimate.media)

    def unpriced(self, estimate: Estimate) -> list[Attached]:
        return [attached for attached in estimate.media if attached.key not in self.costs]

    def corrected(self, estimate: Estimate, counted: float, *, confirmed: bool) -> "Calibration":
        """The calibration by which `estimate` comes to `counted`. New attachments explain a surprise first."""
        expected = self.tokens(estimate)
        if not confirmed:
            usual = self._replace(ratio=max(self.ratio, 1)).tokens(estimate)
            counted = min(counted, usual * UNCONFIRMED_RISE)
        if new := self.unpriced(estimate):
            guessed = self.media_tokens(new)
            scale = max(counted - expected + guessed, len(new)) / guessed
            costs = {key: self.costs.get(key, guess * scale) for key, guess in estimate.media}
            return self._replace(costs=costs)
        if estimate.text < ENOUGH_TO_CALIBRATE:
            return self
        ratio = (counted - self.media_tokens(estimate.media)) / estimate.text
        return self._replace(ratio=ratio) if PLAUSIBLE_RATIOS[0] <= ratio <= PLAUSIBLE_RATIOS[1] else self

    def raised(self, estimate: Estimate, at_least: float) -> "Calibration":
        """The calibration by which `estimate` comes to no less than `at_least`, as far as that is plausible."""
        if self.tokens(estimate) >= at_least:
            return self
        most = at_least if self.unpriced(estimate) else self._replace(ratio=PLAUSIBLE_RATIOS[1]).tokens(estimate) - 1
        return self.corrected(estimate, min(at_least, most), confirmed=True)
