"""The last resorts: removing attachments, and shortening recent messages."""

from collections.abc import Callable
from dataclasses import dataclass

from makeroom._base.steps import Steps, compute
from makeroom._history.plan import Plan
from makeroom._pipeline.budget import Budget
from makeroom._pipeline.draft import RequestDraft
from makeroom._pipeline.pruning.pruner import Pruner

_REQUEST_SHARE = 0.85
"""Of the room, for a shortened request and a frame."""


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
class ShortenRequest:
    """Acts only on a pending request that alone exceeds the window."""

    pruner: Pruner

    def __call__(self, draft: RequestDraft, budget: Budget) -> Steps[Plan]:
        return compute(lambda: self._plan(draft, budget))

    def _plan(self, draft: RequestDraft, budget: Budget) -> Plan:
        if draft.cutter.floor() <= budget.limit or draft.tokens <= budget.threshold:
            return draft.plan
        rest = draft.size_with(self.pruner.shorten_request(draft.plan, 0)) - budget.fixed
        return self.pruner.shorten_request(draft.plan, _REQUEST_SHARE * budget.room - min(rest, budget.frame))


@dataclass(frozen=True)
class Shed:
    """Removes old attachments until `excess` is saved, in whatever `weigh` measures."""

    pruner: Pruner
    excess: float
    weigh: Callable[[int], float]

    def __call__(self, draft: RequestDraft, budget: Budget) -> Steps[Plan]:
        return compute(lambda: self.pruner.shed(draft.plan, self.excess, self.weigh))
