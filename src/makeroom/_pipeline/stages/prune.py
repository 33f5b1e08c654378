"""Pruning: trimming and clearing old tool results."""

from dataclasses import dataclass

from makeroom._base.steps import Steps, compute
from makeroom._history.plan import Plan
from makeroom._pipeline.budget import Budget
from makeroom._pipeline.draft import RequestDraft
from makeroom._pipeline.pruner import Pruner
from makeroom._settings.settings import Pruning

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
        if not self.alone:
            return self.pruner.prune(plan, self.rules, excess)
        if tokens - self.pruner.most_saved(plan, self.rules) > budget.settled:
            return plan
        pruned = self.pruner.prune(plan, self.rules, 0)
        if draft.size_with(pruned) > budget.settled:
            pruned = self.pruner.prune(plan, self.rules, excess)
        return pruned if draft.size_with(pruned) <= budget.settled else plan
