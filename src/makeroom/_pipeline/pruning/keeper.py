"""What stays from before a cut where there is room: the working state, and a large message cut down."""

from makeroom._history.plan import Plan
from makeroom._pipeline.budget import Budget
from makeroom._pipeline.draft import RequestDraft
from makeroom._pipeline.pruning.needs import LEAST_FOR_A_MESSAGE
from makeroom._pipeline.pruning.pruner import Pruner

_MOST_WITH_LATEST = 0.85
_MOST_WITH_FILES = 0.75
"""The shares of the room up to which a compacted conversation takes on `keep_latest` tools, and files."""
_SPARSE_SHARE_OF_ROOM = 0.45
_SPARSE_SHARE_OF_WINDOW = 1 / 3
"""A request that is under both is filled up."""
_FILL_TO = 0.55
_LARGE_SHARE_OF_TAIL = 0.5
_MOST_OF_OLD_SIZE = 0.75
"""After a rejection that named no limit, a request must still be clearly smaller."""


class Keeper:
    """Each method adds to a new compaction's plan. `draft` is the request as it was before."""

    def __init__(self, draft: RequestDraft, budget: Budget, pruner: Pruner) -> None:
        self._draft = draft
        self._budget = budget
        self._pruner = pruner

    def with_working_state(self, plan: Plan, *, files: bool) -> Plan:
        """Keep the steps that hold the working state, the most needed first, with their other calls cleared."""
        draft, budget, pruner = self._draft, self._budget, self._pruner
        held = pruner.needs.held(draft.plan, budget.room, files=files)
        if not held:
            return plan
        latest = {part.position for use in pruner.needs.state(draft.plan).latest for part in use}
        for index in dict.fromkeys(index for index, _ in held):
            if index >= plan.cut or index in plan.kept:
                continue
            wider = self._keeping(plan, [index])
            trims = dict(wider.trims)
            for part in pruner.parts(sorted({*wider.kept} - {*plan.kept})):
                if part.place in held:
                    trims.pop(part.place, None)  # Other passages may matter now.
                    pruner.trimmer.cut_down(trims, part, held[part.place], pruner.needs.query_for(draft.plan, part))
                elif part.role in ("call", "result") and pruner.trimmer.size(trims, part) > LEAST_FOR_A_MESSAGE:
                    pruner.trimmer.clear(trims, part)
            wider = wider.replace(trims=trims)
            if draft.size_with(wider) <= budget.filled(_MOST_WITH_LATEST if index in latest else _MOST_WITH_FILES):
                plan = wider
        return plan

    def filled(self, plan: Plan) -> Plan:
        """Where a large step has left the request nearly empty, keep its ends and the passages that matter now."""
        draft, budget, pruner = self._draft, self._budget, self._pruner
        sparse = min(budget.filled(_SPARSE_SHARE_OF_ROOM), _SPARSE_SHARE_OF_WINDOW * budget.window)
        if draft.size_with(plan) >= sparse or not (indices := self._back_to_large_step(plan)):
            return plan
        wider = self._keeping(plan, indices)
        added = {*wider.kept} - {*plan.kept}
        trims = {place: trim for place, trim in wider.trims.items() if place[0] not in added}
        wider = wider.replace(media_removed=tuple(sorted({*plan.media_removed, *filter(pruner.media_tokens, added)})))
        excess = draft.size_with(wider.replace(trims=trims)) - budget.filled(_FILL_TO)
        pruner.trimmer.level(trims, pruner.parts(sorted(added)), excess, LEAST_FOR_A_MESSAGE, pruner.needs.query)
        wider = wider.replace(trims=trims)
        fits = draft.size_with(wider) <= min(budget.settled, draft.tokens * _MOST_OF_OLD_SIZE)
        return wider if fits else plan

    def _back_to_large_step(self, plan: Plan) -> list[int]:
        """The items from the cut back to the large step that kept them out of the tail, if one did."""
        draft, history = self._draft, self._draft.history
        droppable = {*draft.plan.visible(history)} - {*plan.kept}
        indices, passed, end = list[int](), 0.0, plan.cut
        for start in reversed([start for start in history.starts if start < plan.cut]):
            step, end = [index for index in range(start, end) if index in droppable], start
            if history.kinds[start] == "system":
                continue
            size = draft.counter.items(history.items[index] for index in step)
            media = sum(map(self._pruner.media_tokens, step))
            indices += step
            if size - media > _LARGE_SHARE_OF_TAIL * self._budget.tail:
                return indices
            if (passed := passed + size) > self._budget.tail:
                break
        return []

    def _keeping(self, plan: Plan, indices: list[int]) -> Plan:
        """The plan with the steps of these items kept too, as they were last sent."""
        before = self._draft.plan
        kept = self._draft.cutter.kept(plan.cut, self._budget.room, also=[*plan.kept, *indices])
        added = {*kept} - {*plan.kept}
        return plan.replace(
            kept=kept,
            trims=plan.trims | {place: trim for place, trim in before.trims.items() if place[0] in added},
            media_removed=tuple(sorted({*plan.media_removed, *added.intersection(before.media_removed)})),
        )
