"""Edits that need no model: trimming and clearing tool results, and shedding attachments."""

from collections.abc import Callable, Collection, Iterator, Sequence
from fnmatch import fnmatchcase

from makeroom._base.json import byte_size
from makeroom._events.reporter import Reporter
from makeroom._extract.redactor import Redactor
from makeroom._history.history import History, Result
from makeroom._history.plan import Plan, Trim, trimmed
from makeroom._models.counter import TokenCounter
from makeroom._settings.settings import Pruning, Settings
from makeroom._summary.state import note_values

_SMALLEST_SHARE_KEPT = 150
_VALUES_PER_RESULT = 400


class Pruner:
    """Each method takes a plan and the tokens to save, and returns a plan that saves that much if it can."""

    def __init__(
        self,
        history: History,
        counter: TokenCounter,
        pinned: Callable[[], Collection[int]],
        *,
        carry_values: bool,
        redact: Redactor,
    ) -> None:
        self._redact = redact
        self._history = history
        self._counter = counter
        self._find_pinned = pinned
        self._carry_values = carry_values

    def prune(self, plan: Plan, rules: Pruning, excess: float) -> Plan:
        """Trim every long old result, then clear old results, oldest first."""
        results, trims = self._prunable(plan, rules), dict(plan.trims)
        for result in results:
            if len(result.passage.text) > max(rules.max_chars, 2 * rules.keep_chars):
                excess -= self._tighten(trims, result, rules.keep_chars)
        media_removed = set(plan.media_removed)
        for result in results:
            if excess <= 0:
                break
            excess -= self._tighten(trims, result, 0)
            if result.position not in media_removed and (media := self.media_tokens(result.position)):
                media_removed.add(result.position)
                excess -= media
        return plan.replace(trims=trims, media_removed=tuple(sorted(media_removed)))

    def most_saved(self, plan: Plan, rules: Pruning) -> float:
        """A cheap upper bound on what `prune` can save, counting the thinking that any edit removes."""
        results, pieces = self._prunable(plan, rules), self._history.pieces
        hidden = (piece for index in plan.visible(self._history) for piece in pieces[index] if piece.kind == "hidden")
        return (
            sum(self._size(plan.trims, result) for result in results)
            + sum(map(self.media_tokens, {result.position for result in results}))
            + sum(self._counter.text(piece.text) + piece.tokens * self._counter.ratio for piece in hidden)
        )

    def squeeze(self, plan: Plan, excess: float) -> Plan:
        """Shorten the largest results, recent ones too, to a common size."""
        results = list(self._results(plan.visible(self._history)))
        sizes = [self._size(plan.trims, result) for result in results]
        level = max(_level(sizes, excess), _SMALLEST_SHARE_KEPT / max(len(results), 1))
        trims = dict(plan.trims)
        for result, size in zip(results, sizes, strict=True):
            if size > level:
                values = min(level / 4, _VALUES_PER_RESULT)
                self._tighten(trims, result, self._ends(result.passage.text, max(level - values - 25, 0)), values)
        return plan.replace(trims=trims)

    def shed(self, plan: Plan, excess: float, weigh: Callable[[int], float]) -> Plan:
        """Remove attachments, oldest first. Those of the pending request stay."""
        request = self._history.turn_start(len(self._history))
        media_removed = set(plan.media_removed)
        for index in plan.visible(self._history):
            if excess > 0 and index not in media_removed and index not in self._find_pinned() and index != request:
                weight = weigh(index) if self.media_tokens(index) else 0
                excess -= weight
                media_removed.update([index] if weight > 0 else [])
        return plan.replace(media_removed=tuple(sorted(media_removed)))

    def media_bytes(self, index: int) -> float:
        item = self._history.items[index]
        return byte_size(item) - byte_size(self._history.format.without_media(item))

    def media_tokens(self, index: int) -> float:
        return self._counter.media(self._history.items[index])

    def media_count(self, index: int) -> int:
        return sum(piece.kind == "media" for piece in self._history.pieces[index])

    def _ends(self, text: str, tokens: float) -> int:
        """How many characters at each end make up `tokens`. The ends can be denser than the middle."""
        keep = len(text) // 2
        while keep and (size := self._counter.text(text[:keep] + text[-keep:])) > tokens:
            keep = int(keep * min(tokens / size, 0.97))
        return keep

    def _results(self, indices: Sequence[int]) -> Iterator[Result]:
        for index in indices:
            if index not in self._find_pinned():
                yield from self._history.results.get(index, ())

    def _prunable(self, plan: Plan, rules: Pruning) -> list[Result]:
        history = self._history
        steps = [start for start in history.starts if history.kinds[start] == "assistant"]
        recent = [0, *steps, len(history)][max(len(steps) + 1 - rules.spare_steps, 0)]
        old = self._results([index for index in plan.visible(history) if index < recent])
        return [result for result in old if _allowed(rules, result)]

    def _size(self, trims: dict[tuple[int, int], Trim], result: Result) -> float:
        trim, text = trims.get((result.position, result.slot)), result.passage.text
        return self._counter.text(trim.apply(text) if trim else text)

    def _tighten(
        self, trims: dict[tuple[int, int], Trim], result: Result, keep: int, values: float | None = None
    ) -> float:
        """Record a tighter trim if it is worth making, and return the tokens that it saves."""
        place, text = (result.position, result.slot), result.passage.text
        if place in trims and trims[place].keep <= keep and values is None:
            return 0
        before = self._size(trims, result)
        budget = min(before / 3, _VALUES_PER_RESULT) if values is None else values
        trim = Trim(keep, self._marker(result, keep, budget))
        saved = before - self._counter.text(trim.apply(text))
        item = self._history.items[result.position]
        if saved < 10 or trimmed(self._history.format, item, result.slot, trim) is item:
            return 0
        trims[place] = trim
        return saved

    def _marker(self, result: Result, keep: int, budget: float) -> str:
        text = result.passage.text
        what = f"… {len(text) - 2 * keep:,} characters trimmed …" if keep else "Old tool result cleared"
        still_there = text[:keep] + "\n" + text[-keep:] if keep else ""
        values = (
            note_values(result.passage, still_there, budget, self._counter.text, self._redact)
            if self._carry_values
            else ""
        )
        return f"[{what}; it held {values}]" if values else f"[{what}]"


def find_pinned(history: History, settings: Settings, reporter: Reporter) -> frozenset[int]:
    """A predicate often trips over one kind of message, so a failure costs only that message its pin."""
    if settings.pin is None:
        return frozenset()
    found, failure = set(), None
    for index in range(len(history)):
        try:
            if settings.pin(history.unframed(index)):
                found.add(index)
        except Exception as error:
            failure = error
    if failure:
        reporter.failure("pin", failure)
    return frozenset(found)


def _allowed(rules: Pruning, result: Result) -> bool:
    def listed(patterns: Sequence[str]) -> bool:
        return any(fnmatchcase(result.passage.tool, pattern) for pattern in patterns)

    return not listed(rules.deny) and (rules.allow is None or listed(rules.allow))


def _level(sizes: Sequence[float], excess: float) -> float:
    """The size to which the largest must be lowered for `excess` to be saved."""
    total = 0.0
    ordered = sorted(sizes, reverse=True)
    for count, (size, following) in enumerate(zip(ordered, [*ordered[1:], 0], strict=False), 1):
        total += size
        if (total - excess) / count >= following:
            return (total - excess) / count
    return 0
