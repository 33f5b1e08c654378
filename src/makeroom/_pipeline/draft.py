"""A request as one plan would send it."""

from typing import NamedTuple, Self

from makeroom._base.json import Json
from makeroom._history.history import History
from makeroom._history.plan import Plan, render
from makeroom._history.quotes import write_quotes
from makeroom._models.asking import Cached
from makeroom._models.counter import TokenCounter
from makeroom._pipeline.budget import Budget
from makeroom._pipeline.cut import Cutter

_PASSING_ITEMS = 3


class RequestDraft(NamedTuple):
    """All that a stage needs to try plans out. It does no I/O, and never changes."""

    history: History
    counter: TokenCounter
    cutter: Cutter
    plan: Plan
    messages: list[Json]
    """The list to send."""

    @property
    def tokens(self) -> float:
        return self.counter.request(self.messages)

    @property
    def recalled_tokens(self) -> float:
        return sum(self.counter.text(write_quotes(self.history.past, places)) for places in self.plan.recalled.values())

    def following(self, plan: Plan) -> Self:
        """The draft of the same history under another plan."""
        return self._replace(plan=plan, messages=render(self.history, plan))

    def edited(self, plan: Plan) -> Plan:
        """`plan` as a new edit of the prefix. Earlier thinking is no longer valid, and recalled text goes with it."""
        turn, length = self.cutter.open_turn, len(self.history)
        return plan.replace(sealed=length if turn is None else turn, recalled={}, made_at=length)

    def size_with(self, plan: Plan) -> float:
        """The tokens of the request, were `plan` made as a new edit."""
        return self.following(self.edited(plan)).tokens

    @property
    def was_sent_before(self) -> bool:
        """Whether an earlier call sent the start of this request, so that the provider may have it cached."""
        return self.counter.seen_before or self.plan.covered > 0

    def last_request(self) -> Cached:
        """The messages without the latest step, which is about what the last call sent."""
        messages = self.messages[: len(self.messages) - (len(self.history) - self.cutter.latest)]
        return Cached(messages, self.counter.request(messages), self.counter.text)

    def shortest_over(self, budget: Budget) -> int:
        """The history's length without those last few items that are small, and not the cause of its being too large.

        Callers replace such items from call to call, as with a reminder.
        """
        items, spare = self.history.items, min(self.tokens - budget.threshold, budget.tail)
        counts = range(1, min(_PASSING_ITEMS, len(items) - 1) + 1)
        return len(items) - max((n for n in counts if self.counter.items(items[-n:]) < spare), default=0)

    def gain(self, cut: int) -> float:
        """The tokens that a cut would drop."""
        if cut <= self.plan.cut:
            return 0
        items, kept = self.history.items, set(self.cutter.kept(cut, 0))
        return self.counter.items(items[at] for at in self.plan.visible(self.history) if at < cut and at not in kept)
