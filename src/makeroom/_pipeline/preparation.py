"""What happens before a call is first sent: stored edits are reused, and room is made if it is due."""

from collections.abc import Callable

from makeroom._base.json import byte_size
from makeroom._base.steps import Steps, compute
from makeroom._base.tasks import Deadline
from makeroom._pipeline.budget import UNKNOWN_WINDOW, Budget
from makeroom._pipeline.draft import RequestDraft
from makeroom._pipeline.editor import Editor
from makeroom._pipeline.remedies import is_hopeless, shed_attachments, shed_bytes
from makeroom._settings.settings import SMALLEST_WINDOW

_SMALL_WINDOW = 16_384
_FEW_MESSAGES = 4
_FITS_ANYWHERE_BYTES = 1.5 * SMALLEST_WINDOW
_JUST_OVER = 1.15
_ASSUMED_WINDOW = 32_000


def prepare(
    editor: Editor,
    plain_budget: Callable[[str, float, float, int], Budget],
    deadline: Deadline,
    *,
    forced: bool,
    archived: bool,
) -> Steps[None]:
    """`plain_budget` is a cached `Budget.of`. `forced` compacts whatever the size. `archived` is true in a session."""
    endpoint, settings = editor.endpoint, editor.settings
    yield from editor.reuse()
    draft = editor.draft
    if endpoint.format.must_repeat(endpoint.request):
        return
    if len(draft.messages) > _FEW_MESSAGES or draft.counter.size_in_bytes(draft.messages) > _FITS_ANYWHERE_BYTES:
        yield from endpoint.look_up(deadline)
    limit, output, proactive = endpoint.limit, endpoint.reserved_output, settings.auto and settings.proactive
    window = limit or (UNKNOWN_WINDOW if settings.compact_at else None)
    if settings.auto and (endpoint.window.byte_limit or endpoint.window.most_attachments):
        yield from _respect_caps(editor)
    if draft.plan.awaits_summary_after is not None and window:
        stage = editor.compaction("threshold")
        yield from editor.compact(stage, stage.take_late_summary(draft, editor.budget(window, output)), "threshold")
    if forced:
        yield from editor.make_room(editor.budget(limit or 2 * draft.tokens, output), "transcript_size", forced=True)
    elif window and proactive:
        # With no system prompt or tools, the threshold is the lowest that this window can have.
        least = plain_budget(endpoint.model, window, 0, output)
        # An edit that goes unnoticed costs one rejection, but a local server may cut the history instead.
        local = endpoint.truncates or window <= _SMALL_WINDOW
        if not draft.counter.is_under(editor.draft.messages, least.threshold - least.lead, check_edits=local):
            yield from _stay_under(editor, window, output)
    if editor.draft.plan.edits_text or (archived and draft.history.inherited[1]):
        tokens = yield from _measure(editor.draft)
        budget = editor.budget(window or max(_ASSUMED_WINDOW, 2 * tokens), output)
        yield from editor.recall(budget, may_edit=proactive and window is not None)
    yield from editor.finish()


def _respect_caps(editor: Editor) -> Steps[None]:
    window = editor.endpoint.window
    if window.most_attachments:
        yield from shed_attachments(editor, window.most_attachments)
    if window.byte_limit and byte_size(editor.draft.messages) >= window.byte_limit:
        yield from shed_bytes(editor, editor.settings.max_attempts)


def _stay_under(editor: Editor, window: float, output: int) -> Steps[None]:
    tokens = yield from _measure(editor.draft)
    budget = editor.budget(window, output)
    if tokens > budget.threshold and not _can_wait(editor.draft, budget):
        if not (yield from compute(lambda: is_hopeless(editor, budget))):
            yield from editor.make_room(budget, "threshold")
    elif budget.lead and tokens > budget.threshold - budget.lead:
        yield from editor.work_ahead(budget)


def _measure(draft: RequestDraft) -> Steps[float]:
    """The tokens of the draft. Only a conversation that is new here takes long enough for a thread."""
    if draft.counter.is_known(draft.messages):
        return draft.counter.read(draft.messages)
    return (yield from compute(lambda: draft.counter.read(draft.messages)))


def _can_wait(draft: RequestDraft, budget: Budget) -> bool:
    """Whether to borrow from the reserve, because that spares an edit or makes it a better one.

    Recalled text should not hasten an edit. A large last step must stay for now, and can go soon. A tool turn that is
    still running would be split. A request that is sent again is all in the cache.
    """
    if draft.counter.is_repeat and draft.counter.last <= min(budget.ceiling, _JUST_OVER * budget.threshold):
        return True
    history, borrowed = draft.history, draft.recalled_tokens
    if history.format.kind(history.items[-1]) == "result":
        large_step = draft.counter.items(history.items[draft.cutter.latest :]) > budget.tail
        borrowed += budget.slack / (1 if large_step else 2)
    return draft.counter.last < budget.threshold + min(borrowed, budget.slack)
