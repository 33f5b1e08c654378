"""Describes the step from one plan to another, for the caller to look at."""

from makeroom._events.compaction import Compaction
from makeroom._history.frame import read_frame
from makeroom._history.plan import Plan, edited_item
from makeroom._history.quotes import write_quotes
from makeroom._pipeline.draft import RequestDraft
from makeroom._summary.state import carried_by


def outcome(draft: RequestDraft, before: Plan, tokens_before: float, window: int | None) -> Compaction:
    """The step from `before` to the draft's plan. It holds no messages, so it is cheap to keep."""
    frame = draft.plan.frame or draft.history.inherited[1]
    rules, identifiers = carried_by(frame)
    return Compaction(
        messages=[],
        summary=read_frame(frame).summary,
        tokens_before=round(tokens_before),
        tokens_after=round(draft.tokens),
        dropped=[],
        identifiers=identifiers,
        rules=rules,
        kinds_before=_by_kind(draft, before),
        kinds_after=_by_kind(draft, draft.plan),
        window=window,
    )


def _by_kind(draft: RequestDraft, plan: Plan) -> dict[str, int]:
    history, counter, media_removed = draft.history, draft.counter, set(plan.media_removed)
    shortened = {place[0] for place in plan.trims}
    sizes = dict.fromkeys(("system", "summary", "user", "assistant", "tools", "media"), 0.0)
    sizes["system"] = counter.request(history.head)
    quotes = [write_quotes(history.past, places) for places in plan.recalled.values()]
    sizes["summary"] = sum(map(counter.text, [plan.frame or history.inherited[1], *quotes]))
    for index in plan.visible(history):
        item = edited_item(history, plan, index) if index in shortened else history.unframed(index)
        kind, media = history.kinds[index], counter.media(item)
        uses_tools = any(piece.kind in ("call", "result") for piece in history.pieces[index])
        sizes["media"] += 0 if index in media_removed else media
        sizes["tools" if uses_tools else kind if kind in sizes else "summary"] += counter.items([item]) - media
    return {kind: round(size) for kind, size in sizes.items()}
