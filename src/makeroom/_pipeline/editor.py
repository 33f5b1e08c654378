"""Runs the stages on one call's draft, cheapest first, and reports and stores what they decide."""

from functools import cached_property, partial

from makeroom._base.json import Json
from makeroom._base.steps import Steps, compute
from makeroom._base.tasks import Deadline, Task
from makeroom._events.compaction import Compaction
from makeroom._events.events import EventKind
from makeroom._events.receipts import Receipt
from makeroom._events.reporter import Reporter
from makeroom._extract.redactor import Redactor
from makeroom._history.history import History
from makeroom._history.plan import Plan
from makeroom._models.endpoint import ModelEndpoint
from makeroom._pipeline.budget import Budget
from makeroom._pipeline.cut import Cutter
from makeroom._pipeline.draft import RequestDraft
from makeroom._pipeline.engine import Engine
from makeroom._pipeline.flush import Flusher
from makeroom._pipeline.landmarks import Landmarks
from makeroom._pipeline.outcome import outcome, receipt_for, whole_size
from makeroom._pipeline.pruning.pruner import Pruner, find_pinned
from makeroom._pipeline.recorder import Compacted, Recorder, Turn
from makeroom._pipeline.records import HistoryRecords
from makeroom._pipeline.stages import Stage
from makeroom._pipeline.stages.compact import Compact
from makeroom._pipeline.stages.prune import Prune
from makeroom._pipeline.stages.squeeze import ShortenRequest, Squeeze
from makeroom._pipeline.summaries import Summaries
from makeroom._summary.summariser import Summariser

_ROOM_AFTER_FORGETTING = 0.85
"""Removing recalled text is edit enough if the conversation then takes no more than this share of its room."""
_FLUSH_REACH = 0.4
"""A flush within this share of the room from the end belongs to the compaction that is coming."""
_NO_PLAN = Plan()


class Editor:
    """Holds the draft of one call. Everything that changes what is sent goes through here."""

    def __init__(
        self, engine: Engine, endpoint: ModelEndpoint, items: list[Json], recorder: Recorder | None, deadline: Deadline
    ) -> None:
        self._engine = engine
        self._deadline = deadline
        self._recorder = recorder
        self.endpoint = endpoint
        self.settings = settings = engine.settings
        tallies = [engine.tally, recorder.tally] if recorder else [engine.tally]
        self.reporter = Reporter(settings, tallies, endpoint.model, recorder.key if recorder else None)
        history, counter = History(endpoint.format, items), endpoint.counter(endpoint.request)
        pinned = partial(find_pinned, history, settings, self.reporter)
        cutter = Cutter(history, counter, pinned, needs_thinking=endpoint.format.needs_thinking(endpoint.request))
        self.draft = RequestDraft(history, counter, cutter, _NO_PLAN, items)
        self._stored = _NO_PLAN
        self._compacted: Compacted | None = None
        self._unreported: tuple[RequestDraft, Compact, str] | None = None
        """A compaction, with the draft before it. It is reported once the request has its final size."""
        self.last_outcome: Compaction | None = None
        """What the latest compaction that was reported came to."""
        self._findable = True
        self._needed_by = len(history)
        """How much of the history it took to need the latest edit."""

    @cached_property
    def records(self) -> HistoryRecords:
        records = self._engine.knowledge.records(self._recorder.name if self._recorder else None)
        endpoint, scope = self.endpoint, self.endpoint.window.scope + self._engine.plan_scope
        fixed = endpoint.format.fixed_parts(endpoint.request)
        return HistoryRecords(records, self.draft.history, scope, fixed, self._engine.redact_scope)

    @cached_property
    def pruner(self) -> Pruner:
        draft, redactor = self.draft, Redactor(self.settings, self.reporter)
        return Pruner(draft.history, draft.counter, lambda: draft.cutter.pinned, self.settings, redactor)

    @cached_property
    def summaries(self) -> Summaries:
        abandoned = self._engine.knowledge.abandoned
        parts = self._summariser, self._flush, self._clean_up, self.reporter, self._deadline, abandoned
        return Summaries(self.records, self.draft.history, *parts, is_deleted=self._is_deleted)

    @property
    def turn(self) -> Turn:
        return Turn(self.draft, self.endpoint, self.records, self.reporter, self._compacted)

    def receipt(self) -> Receipt:
        """What `report` needs to describe the draft, taken just before it is sent."""
        return receipt_for(self.draft, self._stored, self.endpoint.limit)

    def budget(self, window: float, output: int = 0) -> Budget:
        fixed = self.draft.counter.request(self.draft.history.head)
        return Budget.of(self.settings, self.endpoint.model, window, fixed, output)

    def compaction(self, reason: str, *, forced: bool = False, most_items: int | None = None) -> Compact:
        parts = self.summaries, self.records, self.pruner, self.settings
        return Compact(*parts, reason, forced=forced, most_items=most_items)

    def reuse(self) -> Steps[None]:
        """Follow the stored plan for this history, if there is one."""
        if not self._engine.knowledge.store.is_empty and (plan := (yield from self.records.find_plan())):
            self.draft.counter.assume(plan.ratio)
            if plan.recalled:
                yield from self.open_archive()
            self._stored, self.draft = plan, self.draft.following(plan)
            if (kept := self.draft.cutter.kept_with_late_calls(plan.kept, plan.cut, plan.covered)) != plan.kept:
                self.edit(plan.replace(kept=kept))

    def open_archive(self) -> Steps[None]:
        """Let recall see what the session holds besides the list."""
        if self._recorder and not self.draft.history.archive.ids:
            with self.reporter.guard("transcript"):
                self.draft.history.archive = yield from self._recorder.archive(self.turn)

    def edit(self, plan: Plan) -> None:
        """Make `plan` the one in force, as a new edit of the prefix."""
        self.draft = self.draft.following(self.draft.edited(plan))

    def apply(self, stage: Stage, budget: Budget, kind: EventKind, reason: str) -> Steps[bool]:
        """Run a stage, and adopt and report its plan. False if it had nothing to do."""
        before, plan = self.draft, self.draft.plan
        with self.reporter.guard("making room"):  # A later stage may still save the call.
            plan = yield from stage(before, budget)
        if plan == before.plan:
            return False
        self.edit(plan)
        if not self._unreported:
            self.reporter.emit_edit(kind, reason, before.tokens, self.draft.tokens)
        elif kind != "prune":  # The compaction's figures include it.
            self.reporter.emit(kind, reason)
        return True

    def compact(self, stage: Compact, steps: Steps[Plan], reason: str) -> Steps[bool]:
        """Adopt the plan that `steps` of this stage come to."""
        self.report_compaction()
        before, plan = self.draft, (yield from steps)
        if stage.delivery:
            self.edit(plan)
            self._unreported, self._findable = (before, stage, reason), stage.delivery.follows_prefix
            self._needed_by = max(self._needed_by, stage.delivery.summary.covered)
        return stage.delivery is not None

    def prune_alone(self, budget: Budget, reason: str) -> Steps[bool]:
        """Prune if that is all it takes."""
        return self.apply(Prune(self.pruner, self.settings.prune, alone=True), budget, "prune", reason)

    def make_room(
        self, budget: Budget, reason: str, *, forced: bool = False, most_items: int | None = None
    ) -> Steps[None]:
        """Get under the threshold, as far as that can be done."""
        if self.settings.oversized_request == "shorten":
            shortened = yield from self.apply(ShortenRequest(self.pruner), budget, "squeeze", "oversized_request")
            if shortened and self.draft.tokens <= budget.threshold and not forced:
                return
        draft = self.draft
        self._needed_by = draft.shortest_over(budget)
        if not forced:
            if draft.plan.recalled and draft.size_with(draft.plan) <= budget.filled(_ROOM_AFTER_FORGETTING):
                yield from self.apply(_forget_recalled, budget, "prune", reason)
                return
            if (yield from self.prune_alone(budget, reason)):
                return
        if draft.history.pairing.pairs:
            budget = budget.for_tools(fixed_tail=self.settings.keep_recent_tokens is not None)
        stage = self.compaction(reason, forced=forced, most_items=most_items)
        if (yield from self.compact(stage, stage(draft, budget), reason)):
            # The prefix has just changed anyway, so pruning now costs no cache, and leaves more room to grow.
            yield from self.apply(Prune(self.pruner, self.settings.prune, alone=False), budget, "prune", reason)
        elif draft.tokens > budget.ceiling:
            yield from self.apply(_forget_recalled, budget, "prune", reason)
        yield from self.apply(Squeeze(self.pruner), budget, "squeeze", reason)
        if smaller := self._summariser.smaller_window:
            self._summariser.smaller_window, budget = None, self.budget(smaller, int(budget.window - budget.limit))
            if self.draft.tokens > budget.threshold:
                yield from self.make_room(budget, reason)

    def work_ahead(self, budget: Budget) -> Steps[None]:
        """Near the threshold: summarise or flush memory ahead, where the settings ask for that."""
        draft, prune = self.draft, Prune(self.pruner, self.settings.prune, alone=True)
        if draft.plan.flushed or (yield from prune(draft, budget)) != draft.plan:
            return
        if self.settings.background:
            yield from self.compaction("background").start_ahead(draft, budget)
            return
        landmarks = Landmarks(self.records.records, draft.history)
        recent = draft.cutter.recent_steps(draft.plan.cut, _FLUSH_REACH * budget.room)
        if not (yield from landmarks.was_flushed(recent)):
            yield from landmarks.note_flush(draft.cutter.latest)
            yield Task(self._flush_ahead(draft, budget), self._deadline.spare)
            self.draft = draft._replace(plan=draft.plan.replace(flushed=True))

    def recall(self, budget: Budget, *, may_edit: bool) -> Steps[None]:
        """Quote what the pending request needs. With `may_edit`, room is made for it if there is too little."""
        if self.settings.recall and budget.recall:
            with self.reporter.guard("recall"):
                yield from self._recall(budget, may_edit=may_edit)

    def report_compaction(self) -> None:
        if not self._unreported:
            return
        (earlier, stage, reason), self._unreported = self._unreported, None
        assert stage.delivery
        done = self.last_outcome = outcome(self.draft, self.endpoint.limit)
        self.reporter.keep(done)
        self._compacted = Compacted(stage.delivery.summary.state, done.tokens_before, done.tokens_after)
        if stage.rules_left_out:
            rules = len(self._compacted.state.rules)
            self.reporter.emit("rules_evicted", f"{stage.rules_left_out} of {rules} did not fit their budget")
        if (seconds := stage.delivery.seconds) is not None:
            figures = {"tokens_before": done.tokens_before, "seconds": seconds}
            self.reporter.emit_edit("compaction", reason, earlier.tokens, done.tokens_after, **figures)

    def finish(self) -> Steps[None]:
        """End a round of edits."""
        if self._unreported:
            yield from compute(lambda: self.draft.counter.read(self.draft.messages))
            yield from compute(lambda: whole_size(self.draft))
            self.report_compaction()

    def save(self, scope: str | None = None) -> Steps[None]:
        """Store the plan, if it is new, under as much of the history as it took to need it.

        Quotes are for the pending request alone. The rest also holds if that is replaced, unless it was the cause.
        """
        plan, stored, length = self.draft.plan, self._stored, len(self.draft.history)
        if plan is stored or not self._findable:
            return
        plan = self._stored = plan.replace(covered=length, serial=stored.serial + 1, ratio=self.draft.counter.ratio)
        last_edited = max([plan.cut - 1, *plan.media_removed, *(index for index, _ in plan.trims)])
        if (covered := max(self._needed_by, last_edited + 1, stored.covered)) < length:
            yield from self.records.save_plan(plan.replace(covered=covered, recalled={}), scope)
            if not plan.recalled:
                return
        yield from self.records.save_plan(plan, scope)

    def _recall(self, budget: Budget, *, may_edit: bool) -> Steps[None]:
        from makeroom._pipeline.stages.recall import Recall, request_to_recall_for  # It loads SQLite.

        if request_to_recall_for(self.draft) is None:
            return
        yield from self.open_archive()
        recall = partial(Recall, self._engine.knowledge.indexes, self.records.records.prefix, self.settings.redact)
        wanted, most = (yield from recall(budget.recall)(self.draft, budget)), budget.threshold + budget.slack
        if wanted != self.draft.plan and self.draft.following(wanted).tokens > most:
            if may_edit and self.draft.plan.made_at != len(self.draft.history):
                yield from self.make_room(budget, "threshold")
            wanted = yield from recall(min(budget.recall, most - self.draft.tokens))(self.draft, budget)
        if wanted != self.draft.plan:
            before, self.draft = self.draft, self.draft.following(wanted)
            self.reporter.emit("recall", tokens_before=round(before.tokens), tokens_after=round(self.draft.tokens))

    def _flush_ahead(self, draft: RequestDraft, budget: Budget) -> Steps[None]:
        yield from self._flush(draft, budget)
        yield from self._clean_up()

    def _is_deleted(self) -> bool:
        return self._recorder is not None and self._recorder.is_deleted(self.turn)

    def _clean_up(self) -> Steps[None]:
        """Work that outlives its call may have stored something for a session that has been deleted since."""
        if self._recorder:
            with self.reporter.guard("transcript"):
                yield from self._recorder.clean_up_if_deleted(self.turn)

    @cached_property
    def _summariser(self) -> Summariser:
        engine, helper = self._engine, partial(self._engine.helper, self.endpoint)
        return Summariser(self.endpoint, helper, engine.provider, engine.knowledge.healths, self.reporter)

    @cached_property
    def _flush(self) -> Flusher:
        settings = self.settings.memory_flush
        folder = self._recorder.notes_folder if self._recorder else settings.folder if settings else None
        return Flusher(self.endpoint, partial(self._engine.helper, self.endpoint), folder, self.reporter)


def _forget_recalled(draft: RequestDraft, budget: Budget) -> Steps[Plan]:
    return compute(lambda: draft.plan.replace(recalled={}))
