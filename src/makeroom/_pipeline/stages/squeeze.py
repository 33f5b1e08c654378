"""The last resorts: removing attachments, and shortening recent tool results."""

from collections.abc import Callable
from dataclasses import dataclass

from makeroom._base.steps import Steps, compute
from makeroom._history.plan import Plan
from makeroom._pipeline.budget import Budget
from makeroom._pipeline.draft import RequestDraft
from makeroom._pipeline.pruner import Pruner


@dataclass(frozen=True)
class Squeeze:
    """Acts only on a request that the server would reject."""

    pruner: Pruner

    def __call__(self, draft: RequestDraft, budget: Budget) -> Steps[Plan]:
        return compute(lambda: self._plan(draft, budget))

    def _plan(self, draft: RequestDraft, budget: Budget) -> Plan:
        if draft.tokens <= budget.ceiling:
            return draft.plan
        target = budget.threshold if budget.slack else max(budget.threshold, budget.ceiling - budget.room)
        plan = self.pruner.shed(draft.plan, draft.tokens - target, self.pruner.media_tokens)
        size = draft.size_with(plan)
        return self.pruner.squeeze(plan, size - target) if size > target else plan


@dataclass(frozen=True)
class Shed:
    """Removes old attachments until `excess` is saved, in whatever `weigh` measures."""

    pruner: Pruner
    excess: float
    weigh: Callable[[int], float]

    def __call__(self, draft: RequestDraft, budget: Budget) -> Steps[Plan]:
        return compute(lambda: self.pruner.shed(draft.plan, self.excess, self.weigh))
