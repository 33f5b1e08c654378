"""After an overflow: how small to go next, or what to tell the user when nothing can help."""

from makeroom._overflow.classify import Overflow
from makeroom._pipeline.draft import RequestDraft
from makeroom._settings.settings import SMALLEST_WINDOW

_LAST_TRY_TOKENS = 450
_LARGER_WINDOW = "or use a model with a larger window (on Ollama, raise num_ctx or OLLAMA_CONTEXT_LENGTH)"


def next_window(draft: RequestDraft, stated: int | None, tried: float | None, output: int, retries_left: int) -> float:
    """A window that the rejected request is over, so that the next one is smaller."""
    tokens = draft.tokens
    if stated and tokens + output >= stated * 0.98 and (tried is None or stated < tried):
        return min(stated, draft.target.limit or stated)
    # With nothing to go by, take equal steps in ratio, so that the last retry is about as small as can be.
    least = min(draft.cutter.floor() * 1.1 + _LAST_TRY_TOKENS, tokens * 0.8)
    guess = tokens * (least / tokens) ** (1 / retries_left)
    accepted = draft.target.window.accepted
    if retries_left > 1 and (guess < accepted < tokens * 1.1):
        guess = accepted
    return min(guess, tokens * 0.97) + output


def explain(draft: RequestDraft, overflow: Overflow, limit: int | None, output: int, *, out_of_retries: bool) -> str:
    """`output` is the requested output, where it counts against the limit."""
    return f"makeroom: {_cause(draft, overflow, limit, output, out_of_retries)}."


def _cause(draft: RequestDraft, overflow: Overflow, limit: int | None, output: int, out_of_retries: bool) -> str:
    if not draft.settings.auto:
        return "the history is too long and auto=False. Turn auto on, or call makeroom.compact()"
    history, meter = draft.history, draft.meter
    fixed, floor = round(meter.request(history.head)), round(draft.cutter.floor())
    if out_of_retries and draft.tokens > floor * 1.2 + 50:
        attempts = draft.settings.max_attempts
        return f"still too long after {attempts} retries. Set context_window, or raise max_attempts"
    room = {"payload_bytes": "the server's size cap", "rate_limit_size": "the per-minute token allowance"}.get(
        overflow.kind, f"the {limit:,}-token context window" if limit else "the context window"
    )
    if overflow.kind == "output_budget" or output > floor:
        output = history.format.output_tokens(draft.target.like)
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
    pins = " and the pinned messages" if draft.pinned else ""
    return (
        f"the pending request{pins} alone (the last user message, about {floor - fixed:,} tokens, after {fixed:,} of "
        f"system prompt and tools) exceeds {room}, so compaction cannot help. Shorten or split it, {_LARGER_WINDOW}"
    )
