"""Compaction: choosing a cut, and putting a frame in place of all before it."""

from dataclasses import replace
from math import inf

from makeroom._base.steps import Steps, compute
from makeroom._history.frame import write_frame
from makeroom._history.plan import Plan
from makeroom._pipeline.budget import Budget
from makeroom._pipeline.draft import RequestDraft
from makeroom._pipeline.pruning.keeper import Keeper
from makeroom._pipeline.pruning.pruner import Pruner
from makeroom._pipeline.records import HistoryRecords, Summary
from makeroom._pipeline.summaries import Delivery, Order, Summaries
from makeroom._settings.settings import Settings

_WORTH_AN_EDIT = 0.15
_SMALLEST_FRAME = 45
_FORCED_TAIL_SHARE = 0.25


class Compact:
    """Makes one compaction, if one is worth making. `forced` makes one whatever the size.

    `most_items` bounds the messages that stay, for a server that caps their number.
    """

    def __init__(
        self,
        summaries: Summaries,
        records: HistoryRecords,
        pruner: Pruner,
        settings: Settings,
        reason: str,
        *,
        forced: bool = False,
        most_items: int | None = None,
    ) -> None:
        self._summaries = summaries
        self._records = records
        self._pruner = pruner
        self._settings = settings
        self._reason = reason
        self._forced = forced
        self._most_items = most_items
        self.delivery: Delivery | None = None
        """The summary in the plan that was returned."""
        self.rules_left_out = 0

    def __call__(self, draft: RequestDraft, budget: Budget) -> Steps[Plan]:
        order = yield from compute(lambda: self._order(draft, budget, self._choose_cut(draft, budget)))
        must, gain = draft.tokens > budget.ceiling, draft.gain(order.cut)
        delivery = yield from self._summaries.ready(order)
        if delivery is None and gain <= 0:
            if must and draft.plan.cut and self._rigid_size(draft, draft.plan) > budget.ceiling:
                delivery = Delivery((yield from self._summaries.base(draft.plan, draft.plan.cut)))  # A smaller frame.
        elif delivery is None and (must or self._forced):
            # Where even the request leaves no room for a summary, none is paid for.
            free = draft.cutter.floor() > budget.ceiling - budget.summary
            delivery = yield from self._summaries.make(replace(order, free=free))
        elif delivery is None and self._settings.background:
            yield from self.start_ahead(draft, budget)
        elif delivery is None and gain > _WORTH_AN_EDIT * budget.room:
            delivery = yield from self._summaries.make(order)
        return (yield from self.place(draft, budget, delivery)) if delivery else draft.plan

    def start_ahead(self, draft: RequestDraft, budget: Budget) -> Steps[None]:
        """Have a summary made in the background. The tail will have grown by the time that it is used."""
        cut = draft.cutter.choose(draft.plan.cut, budget.tail / 2, 0)
        order = replace(self._order(draft, budget, cut), reason="background")
        if draft.gain(cut) > _WORTH_AN_EDIT * budget.room and not (yield from self._summaries.ready(order)):
            yield from self._summaries.start(order)

    def take_late_summary(self, draft: RequestDraft, budget: Budget) -> Steps[Plan]:
        """A stage too: replaces a digest by the summary that it stood in for, once that has come."""
        usable, after = self._order(draft, budget, draft.plan.cut).usable, draft.plan.awaits_summary_after or 0
        summary = yield from self._records.find_summary(after + 1, len(draft.history), usable)
        return (yield from self.place(draft, budget, Delivery(summary))) if summary else draft.plan

    def place(self, draft: RequestDraft, budget: Budget, delivery: Delivery) -> Steps[Plan]:
        self.delivery = delivery
        plan = yield from compute(lambda: self._plan_for(draft, budget, delivery.summary, widen=True))
        return plan.replace(awaits_summary_after=delivery.late_after, holds_prompt=delivery.summary.holds_prompt)

    def _order(self, draft: RequestDraft, budget: Budget, cut: int) -> Order:
        deepest = max(draft.cutter.choose(draft.plan.cut, budget.tail / 2, 0), cut)

        def usable(summary: Summary) -> bool:
            # Another conversation with the same opening may have had to drop more of it than this one must.
            own = summary.cut <= max(draft.cutter.latest, cut) and self._records.was_made_for(summary)
            if not (own or summary.cut <= deepest) or (self._forced and summary.cut < cut):
                return False
            return summary.cut == cut or draft.size_with(self._plan_for(draft, budget, summary)) <= budget.threshold

        return Order(draft, budget, cut, self._reason, usable)

    def _choose_cut(self, draft: RequestDraft, budget: Budget) -> int:
        cutter, history, after = draft.cutter, draft.history, draft.plan.cut
        tail = min(budget.tail, _FORCED_TAIL_SHARE * (draft.tokens - budget.fixed)) if self._forced else budget.tail
        most = budget.ceiling - budget.fixed - budget.summary
        if self._most_items:
            few_enough = (start for start in history.starts if len(history) - start <= self._most_items)
            after = max(after, min(next(few_enough, cutter.latest), cutter.latest))
        cut = cutter.choose(after, tail, most)
        if self._settings.keep_recent_tokens is None:
            # The default tail gives way to what must stay, or there would be no room left to grow in.
            held = draft.counter.items(history.items[index] for index in cutter.kept(cut, budget.room))
            state = self._pruner.needs.held(draft.plan, budget.room, files=False)
            held += sum(tokens for (index, _), tokens in state.items() if index < cut)
            cut = cutter.choose(after, min(tail, budget.settled - budget.fixed - budget.frame - held), most)
        outline = _outline(draft, budget, cut)
        if draft.size_with(outline) <= budget.ceiling or self._rigid_size(draft, outline) <= budget.ceiling:
            return cut
        # Not even a squeezed tail fits, as with huge call arguments: of an open turn, only the request stays.
        return cutter.latest if history.kinds[cutter.latest] == "user" or cutter.pending is None else len(history)

    def _rigid_size(self, draft: RequestDraft, plan: Plan) -> float:
        """The size of a plan with every tool result and attachment as small as it can get."""
        pruner = self._pruner
        return draft.size_with(pruner.shed(pruner.squeeze(plan, inf), inf, pruner.media_tokens))

    def _plan_for(self, draft: RequestDraft, budget: Budget, summary: Summary, *, widen: bool = False) -> Plan:
        """With `widen`, more is kept from before the cut where there is room."""
        plan, room, state = _outline(draft, budget, summary.cut), budget.frame, summary.state
        if draft.size_with(plan) + room > budget.ceiling and self._reason != "manual":
            room = min(room, budget.ceiling - self._rigid_size(draft, plan))
        # The tail may be edited and a result may be pruned, so what is visible only there is carried as well.
        visible = "\n".join(passage.text for passage in draft.history.passages(plan.kept) if passage.role != "result")
        shown = state.show(room, budget.summary, draft.counter.text, visible)
        self.rules_left_out = len(state.rules) - len(shown.rules)
        split = draft.cutter.pending in plan.kept
        plan = plan.replace(frame=write_frame(shown, split) if room >= _SMALLEST_FRAME else "")
        if not widen or self._most_items:
            return plan
        # A compaction that was asked for should leave little, so it keeps only the `keep_latest` tools.
        keeper, for_room = Keeper(draft, budget, self._pruner), not (self._forced or self._reason == "manual")
        working = keeper.with_working_state(plan, files=for_room)
        if plan.frame and working.kept != plan.kept:
            working = working.replace(frame=write_frame(shown, split, excerpts=True))
        return keeper.filled(working) if for_room and self._settings.keep_recent_tokens is None else working


def _outline(draft: RequestDraft, budget: Budget, cut: int) -> Plan:
    """The plan for a cut, before it has a frame."""
    history, cutter, plan = draft.history, draft.cutter, draft.plan
    kept = cutter.kept(cut, budget.room)
    stays = {*kept, *range(cut, len(history))}
    first = next((index for index in (*kept, cut) if history.kinds[index : index + 1] == ["user"]), None)
    return Plan(
        cut=cut,
        kept=kept,
        apart=first in cutter.pinned or (cut == len(history) and cutter.pending is None),
        trims={place: trim for place, trim in plan.trims.items() if place[0] in stays},
        media_removed=tuple(index for index in plan.media_removed if index in stays),
    )
