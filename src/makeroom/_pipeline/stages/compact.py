"""Stage 2: summarise the old part of a history, once, and put the summary in its place."""

import time

from makeroom._base.steps import Steps
from makeroom._events.compaction import outcome
from makeroom._history.frame import write_frame
from makeroom._history.plan import Plan
from makeroom._pipeline.budget import Budget
from makeroom._pipeline.draft import RequestDraft
from makeroom._pipeline.flush import flush
from makeroom._summary.digest import is_digest
from makeroom._summary.state import SummaryState
from makeroom._summary.summariser import TIMEOUTS_PER_COMPACTION, Job, Summariser

_WORTH_A_MODEL = 150
_SMALLEST_FRAME = 45


class Compactor:
    """For one compaction. It changes the draft only in `compact` and `place`."""

    def __init__(self, draft: RequestDraft, budget: Budget, reason: str) -> None:
        self._draft = draft
        self._history = draft.history
        self._plan = draft.plan
        self._budget = budget
        self._reason = reason
        self._records = draft.engine.records
        self._evicted = 0
        self.window = budget.window
        """Lowered if the summary requests showed the window to be smaller."""

    def place_ready(self) -> Steps[bool]:
        """Use a summary that was already paid for, by another call, model or worker, if it makes enough room."""
        memo = yield from self._records.find_memo(self._history, self._plan.cut + 1, self._draft.cutter.latest)
        if memo and self._draft.size_with(self._plan_for(memo)) <= self._budget.threshold:
            self.place(memo)
            return True
        return False

    def compact(self, cut: int, *, wait: bool = True, free: bool = False, focus: str | None = None) -> Steps[None]:
        """Summarise up to `cut`, unless another call is at it: then use its summary, or without `wait` do nothing."""
        patience = (TIMEOUTS_PER_COMPACTION + 2) * self._draft.settings.summary_timeout
        release = yield from self._draft.engine.storage.lease(self._lease_key(cut), patience * wait, patience)
        try:
            if (release or wait) and (self._reason == "manual" or not (yield from self.place_ready())):
                yield from self._summarise(cut, free, focus)
        finally:
            if release:
                release()

    def place(self, memo: SummaryState) -> None:
        draft, earlier, before = self._draft, self._draft.plan, round(self._draft.tokens)
        draft.adopt(self._plan_for(memo))
        draft.reporter.keep(outcome(draft, earlier, before))
        draft.memo, draft.compacted = memo, (before, round(draft.tokens))
        if self._evicted:
            draft.reporter.emit("rules_evicted", f"{self._evicted} of {len(memo.rules)} did not fit their budget")

    def recall(self, cut: int) -> Steps[SummaryState]:
        """The memo to build on. If the store has lost it, the frame still holds all that the model saw."""
        memo = yield from self._records.find_memo(self._history, max(self._plan.cut, 1), cut)
        return memo or SummaryState.from_frame(self._plan.frame or self._history.inherited[1], self._plan.cut)

    def _summarise(self, cut: int, free: bool, focus: str | None) -> Steps[None]:
        draft, manual = self._draft, self._reason == "manual"
        memo = yield from self.recall(cut)
        if memo.cut == cut:
            stopgap = manual and is_digest(memo.summary) and draft.settings.mode != "digest"
            if not (focus or stopgap):
                self.place(memo)
                return
            earlier = yield from self._records.find_memo(self._history, 1, cut - 1)
            memo = earlier or SummaryState.from_frame(self._history.inherited[1])
        self._history.prefix_hash(cut)  # Taken first: the caller may edit its messages while the summariser works.
        start, before = time.monotonic(), round(draft.tokens)
        draft.reporter.emit("compaction_start", self._reason, tokens_before=before)
        if not (free or self._plan.flushed or draft.compacted):
            yield from flush(draft, self._budget)
        items = self._history.items[memo.cut : cut]
        dropped = list(self._history.passages(range(memo.cut, cut)))
        job = Job(dropped, items, memo.summary, focus, self._budget.summary, self.window, draft.meter.text)
        summariser = Summariser(draft.target, job, draft.reporter)
        trifle = not manual and draft.meter.items(items) < _WORTH_A_MODEL
        summary = yield from summariser.write(free=free or trifle)
        self.window = summariser.window
        memo = memo.extend(cut, dropped, summary, summariser.nominated, draft.settings)
        yield from self._records.save_memo(self._history, memo)
        self.place(memo)
        figures = {"tokens_before": before, "tokens_after": round(draft.tokens), "seconds": time.monotonic() - start}
        draft.reporter.emit("compaction", self._reason, **figures)

    def outline(self, cut: int) -> Plan:
        """The plan for a cut, before it has a frame."""
        draft, plan = self._draft, self._plan
        kept = draft.cutter.kept(cut, self._budget.room)
        stays = {*kept, *range(cut, len(self._history))}
        first = next((index for index in (*kept, cut) if self._history.kinds[index : index + 1] == ["user"]), None)
        return Plan(
            cut=cut,
            kept=kept,
            apart=first in draft.pinned or (cut == len(self._history) and draft.cutter.pending is None),
            trims={place: trim for place, trim in plan.trims.items() if place[0] in stays},
            bare=tuple(index for index in plan.bare if index in stays),
        )

    def rigid_size(self, plan: Plan) -> float:
        """The size of a plan with every tool result and attachment as small as it can get."""
        pruner = self._draft.pruner
        return self._draft.size_with(pruner.shed(pruner.squeeze(plan, float("inf")), float("inf"), pruner.media_tokens))

    def _plan_for(self, memo: SummaryState) -> Plan:
        draft, budget, plan = self._draft, self._budget, self.outline(memo.cut)
        room = budget.frame
        if draft.size_with(plan) + room > budget.ceiling and self._reason != "manual":
            room = min(room, budget.ceiling - self.rigid_size(plan))
        # A later prune keeps only some of a result's values, so what is visible only there is carried as well.
        passages = self._history.passages(plan.visible(self._history))
        visible = "\n".join(passage.text for passage in passages if passage.role != "result")
        shown = memo.show(room, budget.summary, draft.meter.text, visible)
        self._evicted = len(memo.rules) - len(shown.rules)
        split = draft.cutter.pending in plan.kept
        return plan.replace(frame=write_frame(shown, split) if room >= _SMALLEST_FRAME else "")

    def _lease_key(self, cut: int) -> str:
        """Rounded down, so that calls whose histories differ by a turn or two still meet."""
        span = 1 << max(cut - self._plan.cut, 1).bit_length() - 1
        return f"lease:{self._history.prefix_hash(min(self._plan.cut + span, cut))}"
