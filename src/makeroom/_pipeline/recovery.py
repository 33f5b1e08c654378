"""After a rejection: learning from it, and making a request that will do better."""

from typing import Any

from makeroom._base.json import byte_size
from makeroom._base.steps import Steps, compute
from makeroom._base.tasks import Deadline
from makeroom._events.reporter import log
from makeroom._models.connection import Sent
from makeroom._overflow.classify import Overflow, classify_with_allowance
from makeroom._pipeline.draft import RequestDraft
from makeroom._pipeline.editor import Editor
from makeroom._pipeline.remedies import HOPELESS, explain, is_hopeless, next_window, shed_attachments, shed_bytes

_JUST_OVER = 1.02
_BLIND_PRUNE_RETRIES = 2
_ITEMS_KEPT_SHARE = 0.4


class Recovery:
    """The retries of one call."""

    def __init__(self, editor: Editor, deadline: Deadline) -> None:
        self._editor = editor
        self._endpoint = editor.endpoint
        self._deadline = deadline
        self._retries_left = editor.settings.max_attempts
        self._window: float | None = None
        """For this call only, once it has been rejected."""
        self._rated_output = 0
        self._refused: tuple[RequestDraft, float] | None = None
        self.believed = True
        self.note = ""
        """Why nothing can help, if the last error was an overflow."""

    def after(self, error: Any, *, edited: bool) -> Steps[bool]:
        """Whether there is a better request to send."""
        self.note, retry = "", ""
        with self._editor.reporter.guard("making room"):
            if overflow := classify_with_allowance(error):
                retry = _public_kind(overflow) if (yield from self._shrink(overflow)) else ""
            elif self._retries_left and self._endpoint.format.rejects_stale_thinking(error):
                retry = "thinking" if self._unbind_thinking(edited) else ""
        if self.note:
            log.info("%s", self.note)  # The error shows it to the user.
        if retry:
            self._retries_left -= 1
            self._editor.reporter.emit("retry", retry)
        return bool(retry)

    def explain_inside(self, sent: Sent) -> None:
        """Give the note for an overflow that came with HTTP 200, where the SDK may raise nothing to carry it."""
        if self.note and sent.add_note:
            sent.add_note(self.note)
        if self.note and not (sent.add_note and self._endpoint.format.raises_in_stream):
            log.warning("%s", self.note)

    def remeasure(self) -> None:
        """Correct the size of the request that was rejected, now that the provider has counted its conversation."""
        if self._refused:
            draft, estimated = self._refused
            self._endpoint.window.remeasure(estimated, draft.tokens)

    def _shrink(self, overflow: Overflow) -> Steps[bool]:
        editor, rejected = self._editor, self._editor.draft
        size, counter = byte_size(rejected.messages), rejected.counter
        tokens = yield from compute(lambda: counter.read(rejected.messages))
        self._rated_output = self._endpoint.output_in(overflow, tokens)
        if overflow.kind == "payload_bytes":
            self._endpoint.window.reject_bytes(size)
        believed = yield from self._endpoint.learn(overflow, counter, self._deadline)
        self.believed &= believed
        self._refused = rejected, counter.last
        editor.reporter.emit("overflow", _public_kind(overflow), tokens_before=overflow.used or round(counter.last))
        stated = self._stated_limit(overflow) if believed else None
        hopeless = stated and (yield from compute(lambda: is_hopeless(editor, editor.budget(stated, self._output()))))
        editable = editor.settings.auto and not self._endpoint.format.must_repeat(self._endpoint.request)
        if editable and self._retries_left and not hopeless:
            yield from self._remedy(overflow, stated, size)
            yield from editor.finish()
            if (
                byte_size(editor.draft.messages) < size
                or editor.draft.plan.media_removed != rejected.plan.media_removed
            ):
                counter.read(editor.draft.messages)
                return True
        self.note = explain(editor.draft, self._endpoint, overflow, stated, self._output(), self._retries_left)
        return False

    def _remedy(self, overflow: Overflow, stated: int | None, size: int) -> Steps[None]:
        editor, kind = self._editor, _public_kind(overflow)
        reason = "overflow" if kind == "context" else kind
        if kind == "media_count":
            remember = not overflow.large_images_only
            yield from shed_attachments(editor, overflow.cap, retries_left=self._retries_left, remember=remember)
            return
        if kind == "payload_bytes" and (yield from shed_bytes(editor, self._retries_left)):
            return
        if overflow.kind == "item_count":
            most = int(_ITEMS_KEPT_SHARE * min(len(editor.draft.messages), overflow.cap or size))
            budget = editor.budget(self._endpoint.limit or 2 * editor.draft.tokens, self._output())
            yield from editor.make_room(budget, reason, forced=True, most_items=max(most, 1))
            return
        # With no limit to go by, what is free is tried before what must be paid for.
        blind = not stated and not self._window and self._retries_left > _BLIND_PRUNE_RETRIES
        self._window = next_window(
            editor.draft, self._endpoint, stated, self._window, self._output(), self._retries_left
        )
        budget = editor.budget(editor.draft.tokens + self._output(), self._output())
        if not (blind and (yield from editor.prune_alone(budget, reason))):
            budget = editor.budget(self._window, self._output())
            yield from editor.make_room(budget, reason)
        if editor.draft.plan.edits_text and editor.draft.plan.made_at == len(editor.draft.history):
            shrunk = editor.draft
            yield from editor.recall(budget, may_edit=False)
            editor.draft = editor.draft if byte_size(editor.draft.messages) < size else shrunk

    def _stated_limit(self, overflow: Overflow) -> int | None:
        """The limit that the error or the server names, with our estimate corrected to be over it."""
        if overflow.kind not in ("context", "output_budget"):
            return overflow.limit if overflow.kind == "rate_limit_size" and overflow.used else None
        draft, window = self._editor.draft, self._endpoint.window
        limit = overflow.limit or window.ollama
        if limit and not overflow.used:
            asked = self._endpoint.format.output_tokens(self._endpoint.request)
            if not window.ollama and draft.tokens * HOPELESS < limit < (draft.tokens + asked) * HOPELESS:
                window.counts_output = True  # The input alone cannot have been the cause.
            draft.counter.raise_to((limit - self._output()) * _JUST_OVER)
        return limit

    def _unbind_thinking(self, edited: bool) -> bool:
        """Remove thinking that was made under another prefix, or where it must stay, have the server ignore it."""
        editor, window, sent = self._editor, self._endpoint.window, self._editor.draft
        editor.draft = sent.following(sent.edited(sent.plan).replace(recalled=sent.plan.recalled))
        if sent.cutter.open_turn is not None and not (edited and window.drops_blocks):
            window.drops_blocks = True
            return True
        return editor.draft.messages != sent.messages

    def _output(self) -> int:
        return self._endpoint.reserved_output or self._rated_output


def _public_kind(overflow: Overflow) -> str:
    return "context" if overflow.kind == "item_count" else overflow.kind
