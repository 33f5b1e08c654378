"""One intercepted call: make room if the window is known, send, and after an overflow try again."""

from functools import partial
from typing import Any

from makeroom._base.json import Json, as_text
from makeroom._base.steps import Steps
from makeroom._base.tasks import Deadline
from makeroom._models.connection import Exchange, Sent
from makeroom._pipeline.editor import Editor
from makeroom._pipeline.engine import Engine
from makeroom._pipeline.preparation import prepare
from makeroom._pipeline.recorder import Recorder
from makeroom._pipeline.recovery import Recovery
from makeroom._pipeline.watcher import Watcher

_SURELY = 0.6
"""The share of an estimate that is surely there."""
_NOTICEABLE_SECONDS = 0.05


def call(engine: Engine, exchange: Exchange, items: list[Json], recorder: Recorder | None) -> Steps[Any]:
    """Returns what the SDK would have returned, had the history fitted."""
    endpoint = engine.endpoint(exchange, as_text(exchange.body.get("model")), exchange.body, exchange.betas)
    deadline = Deadline(exchange.timeout)
    try:
        # A copy, since the reply's receipt keeps it and the caller goes on appending.
        editor = Editor(engine, endpoint, list(items), recorder, deadline)
    except (AttributeError, TypeError):  # Not a list of messages: the server will say what is wrong with it.
        editor, recorder = Editor(engine, endpoint, [], None, deadline), None
    return _Call(engine, exchange, editor, recorder, deadline).run()


class _Call:
    def __init__(
        self, engine: Engine, exchange: Exchange, editor: Editor, recorder: Recorder | None, deadline: Deadline
    ) -> None:
        self._engine = engine
        self._exchange = exchange
        self._editor = editor
        self._recorder = recorder
        self._deadline = deadline
        self._original = editor.draft.messages
        self._recovery: Recovery | None = None

    def run(self) -> Steps[Any]:
        editor, forced = self._editor, False
        if self._recorder:
            with editor.reporter.guard("transcript"):
                forced = yield from self._recorder.before(editor.turn)
        with editor.reporter.guard("making room"):
            yield from prepare(
                editor, self._engine.budget, self._deadline, forced=forced, archived=bool(self._recorder)
            )
        while True:
            watcher = self._watcher()
            try:
                sent = yield from self._send(watcher)
            except Exception as error:
                if (yield from self._recover(error)):
                    continue
                if (
                    self._recovery
                    and self._recovery.note
                    and self._recovery.note not in getattr(error, "__notes__", ())
                ):
                    error.add_note(self._recovery.note)
                raise
            if not watcher.error:
                yield from self._finish(watcher)
            elif (yield from self._recover(watcher.error)):
                if sent.close:
                    yield sent.close
                continue
            elif self._recovery:
                self._recovery.explain_inside(sent)
            watcher.receipt.attach(sent.result)
            return sent.result

    def _send(self, watcher: Watcher) -> Steps[Sent]:
        exchange, endpoint, draft = self._exchange, self._editor.endpoint, self._editor.draft
        edited = draft.messages is not self._original
        body = exchange.body | {exchange.format.history_key: draft.messages} if edited else exchange.body
        body, headers = endpoint.outgoing(body, edited=edited)
        if endpoint.truncates:
            yield from endpoint.check_fit(body, draft.messages, draft.counter, self._deadline)
        delayed = self._exchange.timeout and self._deadline.spent > _NOTICEABLE_SECONDS
        return (yield from exchange.send(body, headers, watcher, self._deadline.left if delayed else None))

    def _recover(self, error: Any) -> Steps[bool]:
        self._recovery = self._recovery or Recovery(self._editor, self._deadline)
        return self._recovery.after(error, edited=self._editor.draft.messages is not self._original)

    def _watcher(self) -> Watcher:
        editor = self._editor
        return Watcher(
            self._exchange.format,
            editor.reporter,
            self._on_usage,
            self._on_window_stop,
            receipt=editor.receipt(),
            keep_reply=self._recorder is not None,
            trust_opening=editor.endpoint.counts_at_once,
        )

    def _on_usage(self, tokens: int) -> None:
        endpoint, recovery = self._editor.endpoint, self._recovery
        # A rejection bears out a high count, and a local server has no gateway to garble it.
        certain = recovery is not None or endpoint.window.on_ollama
        endpoint.window.accept(tokens, counted=self._editor.draft.counter.calibrate(tokens, certain=certain))
        if recovery:
            recovery.remeasure()

    def _on_window_stop(self, input_tokens: int, output_tokens: int) -> None:
        draft = self._editor.draft
        # While the window was unknown the conversation was not measured, and the next call needs its true size.
        draft.counter.read(draft.messages)
        draft.counter.calibrate(input_tokens, certain=True)
        self._editor.endpoint.learn_from_cut_reply(input_tokens + output_tokens)

    def _finish(self, watcher: Watcher) -> Steps[None]:
        editor = self._editor
        if not watcher.counted:
            with editor.reporter.guard("measuring"):
                tokens = editor.draft.counter.read(editor.draft.messages)
                editor.endpoint.window.accept(int(tokens * _SURELY), counted=False)
        # After an error that was not believed, the next call tries the whole history again.
        if not self._recovery or self._recovery.believed:
            with editor.reporter.guard("storing a plan"):
                yield from editor.save()
        if recorder := self._recorder:
            with editor.reporter.guard("transcript"):
                yield from recorder.accepted(editor.turn)
            watcher.on_reply = partial(recorder.replied, editor.turn)
            yield from watcher.settle()
