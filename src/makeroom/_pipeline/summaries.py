"""Gets the summary for a cut, and sees to it that nobody pays for it twice."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, replace

from makeroom._base.recent import Recent
from makeroom._base.steps import Steps, compute
from makeroom._base.tasks import Deadline, Task
from makeroom._events.reporter import Reporter
from makeroom._history.history import History
from makeroom._history.plan import Plan
from makeroom._pipeline.budget import Budget
from makeroom._pipeline.draft import RequestDraft
from makeroom._pipeline.landmarks import Landmark, Landmarks
from makeroom._pipeline.records import HistoryRecords, Summary
from makeroom._summary.state import SummaryState
from makeroom._summary.summariser import TIMEOUTS_PER_COMPACTION, Job, Summariser

_WORTH_A_MODEL = 150
_OPENING_ITEMS = 32
_LANDMARK_REACH = 2
"""How many rooms back from the end an earlier cut can be, in a list that was sent on every turn."""


@dataclass(frozen=True)
class Order:
    """The summary that a compaction wants."""

    draft: RequestDraft
    budget: Budget
    cut: int
    reason: str
    usable: Callable[[Summary], bool]
    """Whether one that exists would do instead."""
    focus: str | None = None
    free: bool = False
    """Whether to ask no summariser."""
    stored: bool = True


@dataclass(frozen=True)
class Delivery:
    summary: Summary
    seconds: float | None = None
    """How long it took to make, if it was made for this call."""
    follows_prefix: bool = True
    """False if the list's start keeps changing, so that no later call would find a plan for it."""
    late_after: int | None = None
    """Set if it is a digest that stands in for a late summary: the cut of the summary before."""


class Summaries:
    """The summaries of one history, for one call."""

    def __init__(
        self,
        records: HistoryRecords,
        history: History,
        summariser: Summariser,
        flush: Callable[[RequestDraft, Budget], Steps[None]],
        after_storing: Callable[[], Steps[None]],
        reporter: Reporter,
        deadline: Deadline,
        abandoned: Recent[str, bool],
        *,
        is_deleted: Callable[[], bool],
    ) -> None:
        """`abandoned` holds the leases of summaries that a caller could not wait for.

        No summary is bought for a conversation that `is_deleted`: it cannot be kept, so each call would buy it again.
        """
        self._records = records
        self._history = history
        self._landmarks = Landmarks(records.records, history)
        self._summariser = summariser
        self._flush = flush
        self._after_storing = after_storing
        self._reporter = reporter
        self._deadline = deadline
        self._abandoned = abandoned
        self._is_deleted = is_deleted
        self._patience = (TIMEOUTS_PER_COMPACTION + 2) * summariser.settings.summary_timeout
        self._landmark: Landmark | None = None

    def ready(self, order: Order) -> Steps[Delivery | None]:
        """A usable summary that was already paid for: by another call, model or worker, or for an earlier list."""
        draft = order.draft
        summary = yield from self._records.find_summary(draft.plan.cut + 1, len(self._history), order.usable)
        if summary:
            return Delivery(summary)
        places = draft.cutter.recent_steps(draft.plan.cut + 1, _LANDMARK_REACH * order.budget.room)
        self._landmark = mark = yield from self._landmarks.find(places, order.cut)
        if mark and mark.prose:
            summary = yield from compute(lambda: self._rebuilt(mark.cut, mark.start, mark.prose))
            if order.usable(summary):
                return Delivery(summary, follows_prefix=False)
        return None

    def base(self, plan: Plan, cut: int) -> Steps[Summary]:
        """The summary to build on. If the store has lost it, the frame still holds all that the model saw."""
        in_force = plan.cut if plan.awaits_summary_after is None and plan.cut <= cut else 0
        found = yield from self._records.find_summary(max(in_force, 1), cut)
        if found or not in_force:
            return found or self._inherited()
        return Summary(SummaryState.from_frame(plan.frame, plan.cut), plan.covered, holds_prompt=plan.holds_prompt)

    def start(self, order: Order) -> Steps[None]:
        """Have the summary made off the caller's path, unless that has begun."""
        if self._is_deleted():
            return
        if (yield from self._records.find_announced(order.draft.plan.cut + 1)) is None:
            yield Task(_Errand(self._make(order, wait=False), order, self._reporter, awaited=False).run(), 0)

    def make(self, order: Order) -> Steps[Delivery]:
        """The summary, or a digest if the caller cannot wait for it. It is then still made, for a later call."""
        if self._is_deleted():
            self._reporter.emit("fallback", "the session was deleted", model="digest")
            return (yield from self._write(replace(order, free=True, stored=False)))
        if order.free or not self._summariser.costs:
            return (yield from self._write(order))
        announced = yield from self._records.find_announced(order.draft.plan.cut + 1)
        if not (announced and order.reason != "manual" and self._abandoned.get(self._records.lease_key(announced))):
            errand = _Errand(self._make(order, wait=True), order, self._reporter, awaited=True)
            try:
                yield Task(errand.run(), self._deadline.spare)
            except KeyboardInterrupt:
                errand.give_up()  # It stops too, so the next call starts afresh.
                raise
            finally:
                if errand.give_up():
                    for covered in (announced or 0, self._covered(order)):
                        self._abandoned.put(self._records.lease_key(covered), True)
            if errand.delivery:
                return errand.delivery
        self._reporter.emit("fallback", "the summary is not ready", model="digest")
        base = yield from self.base(order.draft.plan, order.cut)
        stopgap = yield from self._write(replace(order, free=True, stored=False), announce=False)
        return Delivery(stopgap.summary, late_after=base.cut)

    def _make(self, order: Order, *, wait: bool) -> Steps[Delivery | None]:
        """Summarise under a lease. A call whose history is a turn or two longer waits for the same summary."""
        store, manual, covered = self._records.records.store, order.reason == "manual", self._covered(order)
        announced = None if manual else (yield from self._records.find_announced(order.draft.plan.cut + 1))
        for length in dict.fromkeys([announced or covered, covered]):
            release = yield from store.lease(self._records.lease_key(length), self._patience * wait, self._patience)
            try:
                if not (release or wait):
                    return None
                if not manual and (delivery := (yield from self.ready(order))):
                    return delivery
                if length == covered:
                    if not manual:
                        yield from self._records.announce(covered, self._patience)
                    return (yield from self._write(order))
            finally:
                if release:
                    release()
        return None

    def _write(self, order: Order, *, announce: bool = True) -> Steps[Delivery]:
        draft, history, cut, mark = order.draft, self._history, order.cut, self._landmark
        base = yield from self.base(draft.plan, cut - 1 if order.reason == "manual" else cut)
        if base.cut == cut:
            return Delivery(base)
        if mark and mark.start > base.cut and mark.start < cut:
            rolls_on = bool(mark.prose) and mark.cut < cut
            read_from, start, previous = mark.cut if rolls_on else mark.start, mark.start, mark.prose * rolls_on
        else:
            read_from, start, previous = base.cut, base.start, base.state.summary
        # The hashes are taken first: the caller may edit its messages while the summariser works.
        made_for = len(history), history.prefix_hashes([cut, self._covered(order), len(history)])[-1]
        began = time.monotonic()
        if announce:
            self._reporter.emit("compaction_start", order.reason, tokens_before=round(draft.tokens))
        if not order.free:
            yield from self._flush(draft, order.budget)
        job = yield from compute(lambda: self._job(order, read_from, previous, whole=not start))
        trifle = order.reason != "manual" and draft.counter.items(job.items) < _WORTH_A_MODEL
        written = yield from self._summariser.write(job, free=order.free or trifle)
        dropped = [*history.passages(range(base.cut, read_from)), *job.dropped]
        settings = self._summariser.settings
        state = yield from compute(lambda: base.state.extend(cut, dropped, written.text, written.nominated, settings))
        covered = self._covered(order) if written.saw_prompt or order.focus else cut
        exposed = written.saw_prompt or base.holds_prompt
        holds_prompt = exposed and (yield from compute(lambda: self._records.repeats_prompt(state.summary)))
        summary = Summary(state, max(covered, base.covered), start, made_for, holds_prompt)
        if order.stored:
            yield from self._records.save_summary(summary)
            if not order.focus:
                yield from self._landmarks.leave(start, cut, state.summary, mark.changes if mark else 0)
            yield from self._after_storing()
        return Delivery(summary, time.monotonic() - began)

    def _job(self, order: Order, read_from: int, previous: str, *, whole: bool) -> Job:
        history, counter, budget = self._history, order.draft.counter, order.budget
        read_from = max(read_from, history.ignored)
        return Job(
            dropped=list(history.passages(range(read_from, order.cut))),
            items=history.items[read_from : order.cut],
            previous=previous,
            focus=order.focus,
            budget=budget.summary,
            window=budget.window,
            count=counter.text,
            conversation=history.prefix_hash(min(len(history), _OPENING_ITEMS)),
            cached=order.draft.last_request() if whole and self._follows_up(order) else None,
        )

    def _follows_up(self, order: Order) -> bool:
        """Whether the provider is likely to have the start of this request cached."""
        in_time = order.reason in ("threshold", "background") and order.cut <= order.draft.cutter.latest
        return in_time and order.draft.was_sent_before and not self._landmark

    def _covered(self, order: Order) -> int:
        """Prose that saw a focus or a system prompt is for this conversation alone, so it covers more than its cut."""
        if order.focus:
            return len(self._history)
        return max(len(self._history) - 1, order.cut) if self._follows_up(order) else order.cut

    def _rebuilt(self, cut: int, start: int, prose: str) -> Summary:
        """Known prose, with all that code carries taken afresh from the list as it is now."""
        dropped = list(self._history.passages(range(cut)))
        return Summary(self._inherited().state.extend(cut, dropped, prose, (), self._summariser.settings), cut, start)

    def _inherited(self) -> Summary:
        return Summary(SummaryState.from_frame(self._history.inherited[1]), 0)


class _Errand:
    """Steps that make a summary. If no caller waits for them to the end, they report the compaction themselves."""

    def __init__(self, steps: Steps[Delivery | None], order: Order, reporter: Reporter, *, awaited: bool) -> None:
        self._steps = steps
        self._order = order
        self._reporter = reporter
        self._first = threading.Lock()
        """Taken by whichever ends first: the steps, or the wait."""
        self.delivery: Delivery | None = None
        if not awaited:
            self.give_up()

    def give_up(self) -> bool:
        """Stop waiting. True if the steps are still at work."""
        return self._first.acquire(blocking=False)

    def run(self) -> Steps[None]:
        order = self._order
        with self._reporter.guard("summarising"):
            self.delivery = yield from self._steps
        if not self._first.acquire(blocking=False) and self.delivery and self.delivery.seconds is not None:
            before = order.draft.tokens
            after = before - max(order.draft.gain(order.cut) - order.budget.frame * (not order.draft.plan.cut), 0)
            figures = {"tokens_before": round(before), "tokens_after": round(after), "seconds": self.delivery.seconds}
            self._reporter.emit("compaction", order.reason, **figures)
