"""Pruning: trimming and clearing old tool results."""

from dataclasses import dataclass

from makeroom._base.steps import Steps, compute
from makeroom._history.plan import Plan
from makeroom._pipeline.budget import Budget
from makeroom._pipeline.draft import RequestDraft
from makeroom._pipeline.pruning.pruner import Pruner
from makeroom._settings.settings import Pruning

_MOST_FOR_MARKERS = 0.2
"""With more of the room than this in markers, a compaction is due. It carries their values in less."""
_PRUNE_TO = 0.4
"""The share of the room that clearing aims for."""


@dataclass(frozen=True)
class Prune:
    pruner: Pruner
    rules: Pruning | None
    alone: bool
    """Whether to prune only if that is all it takes to make room that lasts."""

    def __call__(self, draft: RequestDraft, budget: Budget) -> Steps[Plan]:
        return compute(lambda: self._plan(draft, budget))

    def _plan(self, draft: RequestDraft, budget: Budget) -> Plan:
        plan, tokens = draft.plan, draft.size_with(draft.plan)
        excess = tokens - budget.filled(_PRUNE_TO)
        if self.rules is None or excess <= 0:
            return plan
        if self.alone and (
            self.pruner.prose_exceeds(plan, budget.settled)
            or tokens - self.pruner.most_saved(plan, self.rules, budget.room) > budget.settled
        ):
            return plan
        pruned = self.pruner.prune(plan, self.rules, excess, budget.room)
        if not self.alone:
            return pruned
        piles_up = self.pruner.remains(pruned) > _MOST_FOR_MARKERS * budget.room
        return plan if piles_up or draft.size_with(pruned) > budget.settled else pruned
