"""One history on its way to one model: its plan, and what follows from it."""

from functools import cached_property
from typing import Any

from makeroom._base.json import Json
from makeroom._base.steps import Steps
from makeroom._events.events import EventKind
from makeroom._events.reporter import Reporter
from makeroom._extract.redactor import Redactor
from makeroom._history.history import History
from makeroom._history.plan import Plan, render
from makeroom._models.endpoint import ModelEndpoint
from makeroom._pipeline.budget import Budget
from makeroom._pipeline.cut import Cutter
from makeroom._pipeline.recorder import Recorder
from makeroom._pipeline.stages.prune import Pruner, find_pinned
from makeroom._summary.state import SummaryState


class RequestDraft:
    def __init__(self, target: ModelEndpoint, items: list[Json], recorder: Recorder | None) -> None:
        self.target = target
        self.engine = engine = target.engine
        self.settings = engine.settings
        self.history = History(target.link.format, items)
        self.recorder = recorder
        tallies = [engine.tally, recorder.tally] if recorder else [engine.tally]
        self.reporter = Reporter(engine.settings, tallies, target.model, recorder.key if recorder else None)
        self.meter = target.meter(target.like)
        self.plan = self._stored = Plan()
        self.view = items
        """The message list to send."""
        self.memo: SummaryState | None = None
        """What the frame was made from, if it was made in this call."""
        self.compacted: tuple[int, int] | None = None
        """The tokens before and after, if the cut moved in this call."""

    @cached_property
    def pinned(self) -> frozenset[int]:
        return find_pinned(self.history, self.settings, self.reporter)

    @cached_property
    def cutter(self) -> Cutter:
        return Cutter(self.history, self.meter, self.pinned, needs_thinking=self._needs_thinking)

    @cached_property
    def pruner(self) -> Pruner:
        carry_values, redact = self.settings.identifier_policy == "strict", Redactor(self.settings, self.reporter)
        return Pruner(self.history, self.meter, self.pinned, carry_values=carry_values, redact=redact)

    @property
    def tokens(self) -> float:
        return self.meter.request(self.view)

    def size_with(self, plan: Plan) -> float:
        return self.meter.request(render(self.history, self._sealed(plan)))

    def gain(self, cut: int) -> float:
        """The tokens that a cut would drop."""
        history = self.history
        dropped = set(self.plan.visible(history)) - {*self.cutter.kept(cut, 0), *range(cut, len(history))}
        return self.meter.items(history.items[index] for index in dropped) if cut > self.plan.cut else 0

    def budget(self, window: float, output: int = 0) -> Budget:
        return Budget.of(self.settings, window, self.meter.request(self.history.head), output)

    def reuse(self) -> Steps[None]:
        if plan := (yield from self.engine.records.find_plan(self.history, self.target.window.scope)):
            self.plan, self._stored, self.view = plan, plan, render(self.history, plan)

    def adopt(self, plan: Plan) -> None:
        """Make `plan` the one in force, as a new edit of the prefix."""
        self.plan = self._sealed(plan)
        self.view = render(self.history, self.plan)

    def edit(self, plan: Plan, kind: EventKind, reason: str, **figures: Any) -> None:
        """Adopt and report `plan`, if it changes anything."""
        if plan != self.plan:
            before = round(self.tokens)
            self.adopt(plan)
            self.reporter.emit(kind, reason, tokens_before=before, tokens_after=round(self.tokens), **figures)

    def save(self, scope: str | None = None) -> Steps[None]:
        """Store the plan, if it is new, under the shortest prefix that it depends on."""
        plan, history = self.plan, self.history
        if plan is self._stored:
            return
        edited = max([plan.cut - 1, *plan.bare, *(index for index, _ in plan.trims)]) + 1
        covered = max(edited or len(history), self._stored.covered)
        self.plan = self._stored = plan.replace(covered=covered, made_at=len(history))
        yield from self.engine.records.save_plan(history, scope or self.target.window.scope, self.plan)

    @property
    def open_turn(self) -> int | None:
        """The start of a tool turn that is still open and must keep its thinking."""
        waits = self._needs_thinking and self.history.kinds[-1:] != ["user"]
        return self.cutter.pending if waits else None

    @property
    def _needs_thinking(self) -> bool:
        return self.history.format.needs_thinking(self.target.like)

    def _sealed(self, plan: Plan) -> Plan:
        turn = self.open_turn
        return plan.replace(sealed=len(self.history) if turn is None else turn)
