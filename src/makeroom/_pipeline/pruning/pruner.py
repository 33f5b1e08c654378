"""The edits that the stages ask for: pruning, squeezing and shedding attachments."""

from collections.abc import Callable, Collection, Iterable, Sequence
from fnmatch import fnmatchcase
from itertools import accumulate
from math import inf

from makeroom._base.json import byte_size
from makeroom._events.reporter import Reporter
from makeroom._extract.redactor import Redactor
from makeroom._history.history import History
from makeroom._history.plan import Plan, edited_item
from makeroom._models.counter import TokenCounter
from makeroom._pipeline.pruning.markers import Markers
from makeroom._pipeline.pruning.needs import LEAST_FOR_A_MESSAGE, LEAST_WORTH_KEEPING, Needs
from makeroom._pipeline.pruning.order import Pass
from makeroom._pipeline.pruning.parts import Part, parts_of
from makeroom._pipeline.pruning.trimmer import ARGUMENT_END_CHARS, Trimmer
from makeroom._settings.settings import Pruning, Settings

_LEAST_FOR_ALL_RESULTS = 150
_LEEWAY_SHARE = 0.1
"""Of the room."""


class Pruner:
    """Each edit takes a plan and the tokens to save, and returns a plan that saves that much if it can."""

    def __init__(
        self,
        history: History,
        counter: TokenCounter,
        pinned: Callable[[], Collection[int]],
        settings: Settings,
        redact: Redactor,
    ) -> None:
        self._history = history
        self._counter = counter
        self._find_pinned = pinned
        markers = Markers(counter.text, redact, carry_values=settings.identifier_policy == "strict")
        self.trimmer = Trimmer(history, counter, markers)
        self.needs = Needs(history, counter.text, settings.keep_latest)

    def prune(self, plan: Plan, rules: Pruning, excess: float, room: float) -> Plan:
        """Shorten old calls and results. The working state stays, within its share of `room`."""
        edits, old = Pass(plan, excess, rules, self.trimmer, self.needs, self.media_tokens), self._old(plan, rules)
        edits.save(old, self.needs.held(plan, room), _LEEWAY_SHARE * room)
        return edits.plan

    def prune_by_hand(self, rules: Pruning, excess: float) -> Plan:
        """Trim every long old result outside the working state, then save the rest. Only `keep_latest` is held."""
        plan = Plan()
        edits, old = Pass(plan, excess, rules, self.trimmer, self.needs, self.media_tokens), self._old(plan, rules)
        working = self.needs.held(plan, inf)
        edits.trim_all_long([part for part in old if part.place not in working])
        edits.save(old, self.needs.held(plan, inf, files=False))
        return edits.plan

    def prose_exceeds(self, plan: Plan, tokens: float) -> bool:
        """Whether the text that `prune` never touches is over `tokens`. It reads no more than that takes."""
        trimmed = {place[0] for place in plan.trims}
        whole = (self._history.pieces[index] for index in plan.visible(self._history) if index not in trimmed)
        sizes = (self._counter.text(piece.text) for pieces in whole for piece in pieces if piece.kind == "text")
        return any(total > tokens for total in accumulate(sizes))

    def most_saved(self, plan: Plan, rules: Pruning, room: float) -> float:
        """A cheap upper bound on what `prune` can save, counting the thinking that any edit removes."""
        parts, pieces, held = self._old(plan, rules), self._history.pieces, self.needs.held(plan, room)
        hidden = (piece for index in plan.visible(self._history) for piece in pieces[index] if piece.kind == "hidden")
        return (
            sum(max(self.trimmer.size(plan.trims, part) - held.get(part.place, 0), 0) for part in parts)
            + sum(map(self.media_tokens, {part.position for part in parts}))
            + sum(self._counter.text(piece.text) + piece.tokens * self._counter.ratio for piece in hidden)
        )

    def remains(self, plan: Plan) -> float:
        """The tokens of the messages in which a marker stands for a whole result or argument."""
        cleared = {place[0] for place, trim in plan.trims.items() if trim.keep <= ARGUMENT_END_CHARS}
        return self._counter.items(edited_item(self._history, plan, index) for index in cleared)

    def squeeze(self, plan: Plan, excess: float) -> Plan:
        """Cut the largest results, calls and earlier messages down to a common size, recent ones too.

        `keep_latest` tools are spared if the others can give enough and still be of use.
        """
        trimmer, trims, query = self.trimmer, dict(plan.trims), self.needs.query
        parts = [part for part in self.parts(plan.visible(self._history)) if self._may_squeeze(part)]
        latest = {part.place for use in self.needs.state(plan).latest for part in use}
        others = [part for part in parts if part.place not in latest]
        for group, least in ((others, LEAST_WORTH_KEEPING), (parts, LEAST_FOR_A_MESSAGE)):
            if sum(max(trimmer.size(trims, part) - least, 0) for part in group) >= excess:
                excess -= trimmer.level(trims, group, excess, least, query)
                break
        else:
            written = [part for part in parts if part.role != "result"]
            excess -= trimmer.level(trims, written, inf, LEAST_FOR_A_MESSAGE, query)
        if excess > 0 and (results := [part for part in parts if part.role == "result"]):
            trimmer.level(trims, results, excess, _LEAST_FOR_ALL_RESULTS / len(results), query)
        return plan.replace(trims=trims)

    def shorten_request(self, plan: Plan, tokens: float) -> Plan:
        """Cut the user's words in the pending request down to about `tokens`."""
        parts = [part for part in self.parts(self.needs.question) if part.role == "user"]
        trims = dict(plan.trims)
        excess = sum(self.trimmer.size(trims, part) for part in parts) - tokens
        self.trimmer.level(trims, parts, excess, LEAST_FOR_A_MESSAGE, self.needs.query)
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

    def parts(self, indices: Iterable[int]) -> list[Part]:
        """Those of the items that are not pinned."""
        return list(parts_of(self._history, (index for index in indices if index not in self._find_pinned())))

    def _may_squeeze(self, part: Part) -> bool:
        return part.role != "system" and not (part.role == "user" and part.position in self.needs.question)

    def _old(self, plan: Plan, rules: Pruning) -> list[Part]:
        """The calls and results that the rules give up to pruning."""
        history = self._history
        steps = [start for start in history.starts if history.kinds[start] == "assistant"]
        recent = [0, *steps, len(history)][max(len(steps) + 1 - rules.spare_steps, 0)]
        old = self.parts([index for index in plan.visible(history) if index < recent and history.uses_tools(index)])
        return [part for part in old if part.role in ("call", "result") and _allowed(rules, part.passage.tool)]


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


def _allowed(rules: Pruning, tool: str) -> bool:
    def listed(patterns: Sequence[str]) -> bool:
        return any(fnmatchcase(tool, pattern) for pattern in patterns)

    return not listed(rules.deny) and (rules.allow is None or listed(rules.allow))
