"""What can be done about each kind of overflow, and what to tell the user when nothing can help."""

from makeroom._base.json import byte_size
from makeroom._base.steps import Steps
from makeroom._models.endpoint import ModelEndpoint
from makeroom._overflow.classify import Overflow
from makeroom._pipeline.budget import UNKNOWN_WINDOW, Budget
from makeroom._pipeline.draft import RequestDraft
from makeroom._pipeline.editor import Editor
from makeroom._pipeline.stages.squeeze import Shed
from makeroom._settings.settings import SMALLEST_WINDOW

HOPELESS = 1.15
"""How far over the limit an estimate must be before nothing is tried."""
_AT_THE_LIMIT = 0.98
_ESTIMATE_ERROR = 1.1
_SURELY_SMALLER = 0.97
_CLEARLY_SMALLER = 0.8
_ATTACHMENTS_KEPT_SHARE = 0.75
"""Of a cap, so that the next few attachments need no edit."""
_LAST_TRY_TOKENS = 450
_FRAME_ALLOWANCE = 1.2
_FRAME_TAG_TOKENS = 50
_LARGER_WINDOW = "or use a model with a larger window (on Ollama, raise num_ctx or OLLAMA_CONTEXT_LENGTH)"


def is_hopeless(editor: Editor, budget: Budget) -> bool:
    floor = budget.fixed if editor.settings.oversized_request == "shorten" else editor.draft.cutter.floor()
    return floor > budget.limit * HOPELESS


def shed_bytes(editor: Editor, retries_left: int) -> Steps[bool]:
    """Remove old attachments, more of them with each retry. True if that made the request clearly smaller."""
    size = byte_size(editor.draft.messages)
    stage = Shed(editor.pruner, size * (1 - (retries_left - 1) / (retries_left + 2)), editor.pruner.media_bytes)
    yield from editor.apply(stage, editor.budget(UNKNOWN_WINDOW), "prune", "payload_bytes")
    return byte_size(editor.draft.messages) < _CLEARLY_SMALLER * size


def shed_attachments(editor: Editor, cap: int | None, *, retries_left: int = 0, remember: bool = False) -> Steps[None]:
    """Remove the oldest attachments of a request that has more than `cap`, or is being retried for having too many."""
    form = editor.endpoint.format
    count = sum(piece.kind == "media" for item in editor.draft.messages for piece in form.pieces(item))
    if cap and count > cap:
        if remember:
            editor.endpoint.window.most_attachments = cap
        keep = int(_ATTACHMENTS_KEPT_SHARE * cap)
    elif retries_left:  # No cap is stated, or it counts pages. Equal steps in ratio leave one for the last retry.
        keep = min(count // 2, int(count ** (1 - 1 / retries_left)))
    else:
        keep = count
    if keep < count:
        stage = Shed(editor.pruner, count - keep, editor.pruner.media_count)
        yield from editor.apply(stage, editor.budget(UNKNOWN_WINDOW), "prune", "media_count")


def next_window(
    draft: RequestDraft,
    endpoint: ModelEndpoint,
    stated: int | None,
    tried: float | None,
    output: int,
    retries_left: int,
) -> float:
    """A window that the rejected request is over, so that the next one is smaller."""
    tokens = draft.tokens
    if stated and tokens + output >= stated * _AT_THE_LIMIT and (tried is None or stated < tried):
        return min(stated, endpoint.limit or stated)
    # With nothing to go by, take equal steps in ratio, so that the last retry is about as small as can be.
    floor = draft.cutter.floor()
    if endpoint.settings.oversized_request == "shorten" and _is_at_floor(draft, floor):
        floor = draft.counter.request(draft.history.head)
    least = min(floor * _ESTIMATE_ERROR + _LAST_TRY_TOKENS, tokens * _CLEARLY_SMALLER)
    guess = tokens * (least / tokens) ** (1 / retries_left)
    accepted = endpoint.window.accepted
    if retries_left > 1 and (guess < accepted < tokens * _ESTIMATE_ERROR):
        guess = accepted
    return min(guess, tokens * _SURELY_SMALLER) + output


def _is_at_floor(draft: RequestDraft, floor: float) -> bool:
    """Whether little is left but the system prompt, the tools, the pins and the pending request."""
    return draft.tokens <= floor * _FRAME_ALLOWANCE + _FRAME_TAG_TOKENS


def explain(
    draft: RequestDraft, endpoint: ModelEndpoint, overflow: Overflow, limit: int | None, output: int, retries_left: int
) -> str:
    """The note for an overflow that stays. `output` is the requested output, where it counts against the limit."""
    return f"makeroom: {_cause(draft, endpoint, overflow, limit, output, not retries_left)}."


def _cause(
    draft: RequestDraft,
    endpoint: ModelEndpoint,
    overflow: Overflow,
    limit: int | None,
    output: int,
    out_of_retries: bool,
) -> str:
    if not endpoint.settings.auto:
        return "the history is too long and auto=False. Turn auto on, or call makeroom.compact()"
    if endpoint.format.must_repeat(endpoint.request):
        return "a request that resumes another must repeat it, so it was not shortened. Send it without the token"
    if overflow.kind == "media_count":
        return "the pending request and pinned messages have too many attachments for this server. Send fewer at once"
    history = draft.history
    fixed, floor = round(draft.counter.request(history.head)), round(draft.cutter.floor())
    if out_of_retries and not _is_at_floor(draft, floor):
        attempts = endpoint.settings.max_attempts
        return f"still too long after {attempts} retries. Set context_window, or raise max_attempts"
    room = {"payload_bytes": "the server's size cap", "rate_limit_size": "the per-minute token allowance"}.get(
        overflow.kind, f"the {limit:,}-token context window" if limit else "the context window"
    )
    if overflow.kind == "output_budget" or output > floor:
        output = history.format.output_tokens(endpoint.request)
        return (
            f"the requested output ({output:,} tokens) leaves no room in {room}, so compaction cannot help. "
            "Lower max_tokens (or max_completion_tokens, max_output_tokens)"
        )
    if floor < SMALLEST_WINDOW:
        return (
            f"the server rejects even a request of about {floor:,} tokens, so compaction cannot help. Check the server"
        )
    if fixed > (limit or floor / 2):
        return (
            f"the system prompt and tools alone (about {fixed:,} tokens) fill {room}, so compaction cannot help. "
            f"Shorten the system prompt, send fewer tools, {_LARGER_WINDOW}"
        )
    pins = " and the pinned messages" if draft.cutter.pinned else ""
    shorten = ' set oversized_request="shorten",' if endpoint.settings.oversized_request == "error" else ""
    return (
        f"the pending request{pins} alone (the last user message, about {floor - fixed:,} tokens, after {fixed:,} of "
        f"system prompt and tools) exceeds {room}, so compaction cannot help. "
        f"Shorten or split it,{shorten} {_LARGER_WINDOW}"
    )
