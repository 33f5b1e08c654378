"""A compaction that the user asked for."""

from dataclasses import replace

from makeroom._base.steps import Steps
from makeroom._events.compaction import Compaction
from makeroom._history.plan import Plan, render
from makeroom._pipeline.budget import Budget
from makeroom._pipeline.draft import RequestDraft
from makeroom._pipeline.editor import Editor
from makeroom._pipeline.outcome import dropped_by, outcome
from makeroom._pipeline.records import ANY_MODEL
from makeroom._pipeline.stages.compact import Compact
from makeroom._pipeline.summaries import Delivery, Order
from makeroom._summary.digest import is_digest

LONGEST_OPENING = 16
LONGEST_OPENING_WITH_FOCUS = 48
"""Up to these lengths a history may be a greeting or examples, with which other conversations start as well."""
_ASSUMED_WINDOW = 32_000
_SMALLEST_FRAME = 400


def compact_by_hand(
    editor: Editor, focus: str | None, keep: int | None, *, in_session: bool, may_send: bool = True
) -> Steps[Compaction]:
    """Compact, and store the plan so that the old full list reuses it with any model.

    Outside a session only its content tells whose a list is, so no plan is stored for one that others may share.
    Without `may_send` the conversation's server is not asked for a summary, since the caller's policy is not known.
    """
    yield from editor.reuse()
    history = editor.draft.history
    if history.items:
        yield from editor.endpoint.look_up()
        keep = editor.settings.keep_recent_tokens if keep is None else keep
        budget = _budget(editor)
        cut = _cut(editor.draft, keep, budget)
        own = in_session or editor.draft.plan.covered > 0
        own = own or len(history) > (LONGEST_OPENING_WITH_FOCUS if focus else LONGEST_OPENING)
        if cut < editor.draft.plan.cut:  # More is to be kept than an earlier compaction left.
            editor.edit(Plan())
        if editor.draft.gain(cut) > 0 or (cut and (focus or cut == editor.draft.plan.cut)):
            order = Order(editor.draft, budget, cut, "manual", lambda summary: False, focus, stored=own or not focus)
            if not (may_send or editor.settings.summary_client or editor.settings.compaction_provider):
                editor.reporter.emit("fallback", "the last call's headers are not known", model="digest")
                order = replace(order, free=True)
            stage = editor.compaction("manual")
            yield from editor.compact(stage, _plan(editor, stage, order), "manual")
            yield from editor.finish()
            if own:
                yield from editor.save(ANY_MODEL)
    draft = editor.draft.following(editor.draft.plan.replace(recalled={}))
    messages = render(history, draft.plan, one_frame=True)
    done = editor.last_outcome or outcome(draft, editor.endpoint.limit)
    return replace(done, messages=messages, dropped=dropped_by(draft))


def _plan(editor: Editor, stage: Compact, order: Order) -> Steps[Plan]:
    """A summary that was paid for is used again, unless a digest had stood in for it or there is a focus."""
    known = None if order.focus else (yield from editor.records.find_summary(order.cut, order.cut))
    if known and not (is_digest(known.state.summary) and editor.settings.mode != "digest"):
        return (yield from stage.place(order.draft, order.budget, Delivery(known)))
    return (yield from stage.place(order.draft, order.budget, (yield from editor.summaries.make(order))))


def _budget(editor: Editor) -> Budget:
    """The budget, with a frame that shrinks with a short history, so that compacting it still saves room."""
    budget = editor.budget(editor.endpoint.limit or max(editor.endpoint.window.accepted, _ASSUMED_WINDOW))
    return replace(budget, frame=min(budget.frame, max((editor.draft.tokens - budget.fixed) / 3, _SMALLEST_FRAME)))


def _cut(draft: RequestDraft, keep: int | None, budget: Budget) -> int:
    cutter = draft.cutter
    if keep or cutter.pending is not None:
        return cutter.choose(0 if keep else draft.plan.cut, keep or 0, budget.room if keep else 0)
    return len(draft.history)
