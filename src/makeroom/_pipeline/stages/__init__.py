"""The ways to change a request. Each is built from what it needs, takes a draft and a budget, and returns a plan."""

from typing import Protocol

from makeroom._base.steps import Steps
from makeroom._history.plan import Plan
from makeroom._pipeline.budget import Budget
from makeroom._pipeline.draft import RequestDraft


class Stage(Protocol):
    def __call__(self, draft: RequestDraft, budget: Budget) -> Steps[Plan]:
        """The plan to follow. It equals the draft's own if the stage has nothing to do."""
