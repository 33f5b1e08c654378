"""The order in which old calls and results are given up."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import takewhile

from makeroom._history.plan import Place, Plan
from makeroom._pipeline.pruning.needs import Needs
from makeroom._pipeline.pruning.parts import Part
from makeroom._pipeline.pruning.trimmer import Trimmer
from makeroom._settings.settings import Pruning


class Pass:
    """One round of pruning. It edits a copy of `plan` until `excess` tokens are saved."""

    def __init__(
        self,
        plan: Plan,
        excess: float,
        rules: Pruning,
        trimmer: Trimmer,
        needs: Needs,
        media_tokens: Callable[[int], float],
    ) -> None:
        self._plan = plan
        self._excess = excess
        self._rules = rules
        self._trimmer = trimmer
        self._needs = needs
        self._media_tokens = media_tokens
        self._trims = dict(plan.trims)
        self._media_removed = set(plan.media_removed)

    @property
    def plan(self) -> Plan:
        return self._plan.replace(trims=self._trims, media_removed=tuple(sorted(self._media_removed)))

    def trim_all_long(self, parts: Sequence[Part]) -> None:
        """Trim each long result to its ends, whatever that saves."""
        for part in filter(self._is_long, parts):
            self._excess -= self._trimmer.to_ends(self._trims, part, self._rules.keep_chars)

    def save(self, parts: Sequence[Part], held: dict[Place, float], leeway: float = 0) -> None:
        """Make edits, from the least missed to the most, until enough is saved. Parts in `held` keep that many tokens.

        No result that is still current is cleared if the milder edits come within `leeway` of enough.
        """
        state = self._needs.state(self._plan)
        rank = {part.place: number for number, each in enumerate(state.files) for part in each.use}
        free = [part for part in parts if part.place not in held]
        others = [part for part in free if part.place not in rank]
        files = sorted((part for part in free if part.place in rank), key=lambda part: -rank[part.place])
        self._excess -= leeway
        for part in self._while_needed(part for part in free if part.place in state.superseded):
            self._clear(part, state.superseded[part.place].text)
        for part in self._while_needed(part for part in others if part.role == "call"):
            self._clear(part)
        for part in self._while_needed(filter(self._is_long, others)):
            self._trim(part)
        if self._excess <= 0:
            return
        self._excess += leeway
        for part in self._while_needed([*others, *files]):
            self._clear(part)
        self._excess -= leeway
        for part in self._while_needed(part for part in parts if part.place in held):
            self._cut_down(part, max(held[part.place], self._trimmer.size(self._trims, part) - self._excess))

    def _while_needed(self, parts: Iterable[Part]) -> Iterator[Part]:
        return takewhile(lambda _: self._excess > 0, parts)

    def _clear(self, part: Part, elsewhere: str = "") -> None:
        self._excess -= self._trimmer.clear(self._trims, part, elsewhere)
        if part.role == "result" and part.position not in self._media_removed and self._media_tokens(part.position):
            self._media_removed.add(part.position)
            self._excess -= self._media_tokens(part.position)

    def _trim(self, part: Part) -> None:
        """To its ends, unless less will do."""
        enough = self._trimmer.size(self._trims, part) - self._excess
        if enough > self._trimmer.size({}, part) * self._rules.max_chars / len(part.text):
            self._cut_down(part, enough)
        else:
            self._excess -= self._trimmer.to_ends(self._trims, part, self._rules.keep_chars)

    def _cut_down(self, part: Part, tokens: float) -> None:
        if self._trimmer.size(self._trims, part) > tokens:
            query = self._needs.query_for(self._plan, part)
            self._excess -= self._trimmer.cut_down(self._trims, part, tokens, query)

    def _is_long(self, part: Part) -> bool:
        return part.role == "result" and len(part.text) > max(self._rules.max_chars, 2 * self._rules.keep_chars)
