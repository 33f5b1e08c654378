"""One intercepted call: make room if the window is known, send, and after an overflow learn and try again."""

from functools import partial
from typing import Any

from makeroom._base.json import Json, as_text, byte_size
from makeroom._base.steps import Steps
from makeroom._events.reporter import log
from makeroom._formats import OLLAMA
from makeroom._models.connection import Exchange, Sent
from makeroom._models.endpoint import ModelEndpoint
from makeroom._overflow.classify import Overflow, classify_with_allowance
from makeroom._pipeline.budget import Budget
from makeroom._pipeline.draft import RequestDraft
from makeroom._pipeline.engine import Engine
from makeroom._pipeline.recorder import Recorder
from makeroom._pipeline.remedies import explain, next_window
from makeroom._pipeline.room import can_wait, make_room, prepare, prune_alone
from makeroom._pipeline.watcher import Watcher
from makeroom._settings.settings import SMALLEST_WINDOW

_DROP_BLOCK_BETA = "thinking-binding-controls-2026-08-01"
_BOUND_THINKING = "bound to a different conversation"
_HOPELESS = 1.15
"""How far over the limit an estimate must be before nothing is tried."""
_SURELY = 0.6
"""The share of an estimate that is surely there."""
_SMALL_WINDOW = 16_384


def call(engine: Engine, exchange: Exchange, items: list[Json], recorder: Recorder | None) -> Steps[Any]:
    """Returns what the SDK would have returned, had the history fitted."""
    target = ModelEndpoint(engine, exchange, as_text(exchange.body.get("model")), exchange.body, exchange.betas)
    engine.last_calls.put(target.model, (exchange.format, exchange.format.inherited(exchange.body)))
    try:
        draft = RequestDraft(target, items, recorder)
    except (AttributeError, TypeError):  # Not a list of messages: the server will say what is wrong with it.
        draft = RequestDraft(target, [], None)
    return _Call(exchange, draft).run()


class _Call:
    def __init__(self, exchange: Exchange, draft: RequestDraft) -> None:
        self._exchange = exchange
        self._draft = draft
        self._target = draft.target
        self._original = draft.view
        self._retries_left = draft.settings.max_attempts
        self._window: float | None = None
        """For this call only, once it has been rejected."""
        self._believed = True
        self._rated_output = 0
        self._note = ""

    def run(self) -> Steps[Any]:
        draft = self._draft
        with draft.reporter.guard("making room"):
            yield from self._prepare()
        while True:
            watcher = self._watcher()
            try:
                sent = yield from self._send(watcher)
            except Exception as error:
                if (yield from self._recover(error)):
                    continue
                if self._note:
                    error.add_note(self._note)
                raise
            if not watcher.error:
                yield from self._finish(watcher)
            elif (yield from self._recover(watcher.error, sent)):
                continue
            elif self._note and sent.add_note:
                sent.add_note(self._note)
            return sent.result

    def _prepare(self) -> Steps[None]:
        draft, meter, forced = self._draft, self._draft.meter, False
        if draft.recorder:
            with draft.reporter.guard("transcript"):
                forced = yield from draft.recorder.before(draft)
        if not draft.engine.storage.is_empty:
            yield from draft.reuse()
        if len(draft.view) > 4 or meter.size_in_bytes(draft.view) > SMALLEST_WINDOW * 1.5:
            yield from self._target.look_up()
        cap = self._target.window.byte_limit
        if cap and draft.settings.auto and (size := byte_size(draft.view)) >= cap:
            self._shed(size)
        limit = self._target.limit
        if forced:
            yield from self._make_room(limit or 2 * draft.tokens, "transcript_size", forced=True)
        elif limit and draft.settings.auto and not self._plainly_fits(limit):
            yield from self._stay_under(limit)

    def _plainly_fits(self, limit: int) -> bool:
        draft, least = self._draft, self._draft.engine.bare_budget(limit, self._output())
        # An edit that goes unnoticed costs one rejection, but a local server may cut the history instead.
        local = self._target.truncates or limit <= _SMALL_WINDOW
        return draft.meter.is_under(draft.view, least.threshold - least.lead, check_edits=local)

    def _stay_under(self, limit: int) -> Steps[None]:
        draft = self._draft
        tokens, budget = draft.meter.read(draft.view), self._budget(limit)
        if tokens > budget.threshold and not can_wait(draft, budget):
            if not self._hopeless(budget):
                yield from self._make_room(limit, "threshold")
        elif budget.lead and tokens > budget.threshold - budget.lead:
            yield from prepare(draft, budget)

    def _make_room(self, window: float, reason: str, *, forced: bool = False) -> Steps[None]:
        draft = self._draft
        smaller = yield from make_room(draft, self._budget(window), reason, forced=forced)
        if smaller < window and draft.tokens > self._budget(smaller).threshold:
            yield from make_room(draft, self._budget(smaller), reason)
        draft.meter.read(draft.view)

    def _send(self, watcher: Watcher) -> Steps[Sent]:
        exchange, view = self._exchange, self._draft.view
        body, headers = exchange.body, {}
        if view is not self._original:
            body = body | {exchange.format.history_key: view}
        if exchange.format is OLLAMA:
            body = body | {"truncate": False}
        if self._target.window.drops_blocks and view is not self._original and exchange.format.needs_thinking(body):
            body = body | {"thinking": body["thinking"] | {"block_binding": {"prefix_mismatch_behavior": "drop_block"}}}
            headers = {"anthropic-beta": ",".join(filter(None, (exchange.betas, _DROP_BLOCK_BETA)))}
        if self._target.truncates:
            yield from self._target.check_fit(body, view, self._draft.meter)
        return (yield from exchange.send(body, headers, watcher))

    def _watcher(self) -> Watcher:
        draft = self._draft
        # Ollama opens a stream with a guess at the usage.
        trust = not self._target.window.on_ollama
        keep = draft.recorder is not None
        return Watcher(self._exchange.format, draft.reporter, self._on_usage, keep_reply=keep, trust_opening=trust)

    def _on_usage(self, tokens: int) -> None:
        self._draft.meter.calibrate(tokens)
        self._target.window.accept(tokens)

    def _finish(self, watcher: Watcher) -> Steps[None]:
        draft = self._draft
        if not watcher.counted:
            with draft.reporter.guard("measuring"):
                self._target.window.accept(int(draft.meter.read(draft.view) * _SURELY), counted=False)
        # After an error that was not believed, the next call tries the whole history again.
        if self._believed:
            with draft.reporter.guard("storing a plan"):
                yield from draft.save()
        if recorder := draft.recorder:
            with draft.reporter.guard("transcript"):
                yield from recorder.accepted(draft)
            watcher.on_reply = partial(recorder.replied, draft)
            yield from watcher.settle()

    def _recover(self, error: Any, sent: Sent | None = None) -> Steps[bool]:
        """Whether there is a better request to send. If not, and it was an overflow, the note says why."""
        self._note, retry = "", ""
        with self._draft.reporter.guard("making room"):
            if overflow := classify_with_allowance(error):
                retry = overflow.kind if (yield from self._shrink(overflow)) else ""
            elif _BOUND_THINKING in str(error) and self._retries_left and self._unbind_thinking():
                retry = "thinking"
        if self._note:
            log.warning("%s", self._note)
        if retry:
            self._retries_left -= 1
            self._draft.reporter.emit("retry", retry)
            if sent and sent.close:
                yield sent.close
        return bool(retry)

    def _shrink(self, overflow: Overflow) -> Steps[bool]:
        draft, meter = self._draft, self._draft.meter
        size = byte_size(draft.view)
        meter.read(draft.view)
        self._rated_output = self._target.output_in(overflow, meter)
        if overflow.kind == "payload_bytes":
            self._target.window.reject_bytes(size)
        believed = yield from self._target.learn(overflow, meter)
        self._believed &= believed
        draft.reporter.emit("overflow", overflow.kind, tokens_before=overflow.used or round(draft.tokens))
        stated = self._stated_limit(overflow) if believed else None
        hopeless = stated and self._hopeless(self._budget(stated))
        if draft.settings.auto and self._retries_left and not hopeless:
            yield from self._remedy(overflow, stated, size)
            if byte_size(draft.view) < size:
                return True
        self._note = explain(draft, overflow, stated, self._output(), out_of_retries=not self._retries_left)
        return False

    def _remedy(self, overflow: Overflow, stated: int | None, size: int) -> Steps[None]:
        draft, reason = self._draft, "overflow" if overflow.kind == "context" else overflow.kind
        if overflow.kind == "payload_bytes" and self._shed(size):
            return
        # With no limit to go by, what is free is tried before what must be paid for.
        blind = not stated and not self._window and self._retries_left > 2
        self._window = next_window(draft, stated, self._window, self._output(), self._retries_left)
        if not (blind and prune_alone(draft, self._budget(draft.tokens + self._output()), reason)):
            yield from self._make_room(self._window, reason)

    def _stated_limit(self, overflow: Overflow) -> int | None:
        """The limit that the error or the server names, with our estimate corrected to be over it."""
        if overflow.kind not in ("context", "output_budget"):
            return overflow.limit if overflow.kind == "rate_limit_size" and overflow.used else None
        draft, window = self._draft, self._target.window
        limit = overflow.limit or window.ollama
        if limit and not overflow.used:
            asked = self._exchange.format.output_tokens(self._exchange.body)
            if not window.ollama and draft.tokens * _HOPELESS < limit < (draft.tokens + asked) * _HOPELESS:
                window.counts_output = True  # The input alone cannot have been the cause.
            draft.meter.calibrate((limit - self._output()) * 1.02, exact=False)
        return limit

    def _shed(self, size: int) -> bool:
        """Shed old attachments, more of them with each retry. True if that made the request clearly smaller."""
        draft, left = self._draft, self._retries_left
        plan = draft.pruner.shed(draft.plan, size * (1 - (left - 1) / (left + 2)), draft.pruner.media_bytes)
        draft.edit(plan, "prune", "payload_bytes")
        return byte_size(draft.view) < 0.8 * size

    def _unbind_thinking(self) -> bool:
        """Remove thinking that was made under another prefix, or where it must stay, have the server ignore it."""
        draft, window, sent = self._draft, self._target.window, self._draft.view
        draft.adopt(draft.plan)
        if draft.open_turn is not None and (sent is self._original or not window.drops_blocks):
            window.drops_blocks = True
            return True
        return draft.view != sent

    def _hopeless(self, budget: Budget) -> bool:
        return self._draft.cutter.floor() > budget.limit * _HOPELESS

    def _budget(self, window: float) -> Budget:
        return self._draft.budget(window, self._output())

    def _output(self) -> int:
        counted = self._target.window.counts_output
        return self._exchange.format.output_tokens(self._exchange.body) if counted else self._rated_output
