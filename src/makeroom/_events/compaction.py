"""What a compaction did, for the caller to look at."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from makeroom._base.json import Json
from makeroom._history.frame import read_frame
from makeroom._history.plan import Plan, trimmed
from makeroom._pipeline.draft import RequestDraft
from makeroom._summary.state import carried_by


@dataclass(frozen=True)
class Compaction:
    """The result of a compaction."""

    messages: list[Any] = field(repr=False)
    """What to send from now on."""
    summary: str
    tokens_before: int
    tokens_after: int
    dropped: list[Any] = field(repr=False)
    """The messages that the summary replaces."""
    identifiers: list[str]
    """The exact values that were carried."""
    rules: list[str]
    """The user's standing rules that were carried."""
    kinds_before: Mapping[str, int] = field(repr=False)
    """Tokens by kind of content: system, summary, user, assistant, tools and media."""
    kinds_after: Mapping[str, int] = field(repr=False)
    window: int | None = None

    @property
    def carried(self) -> list[str]:
        return [*self.rules, *self.identifiers]

    def _repr_html_(self) -> str:
        from makeroom._events.html import compaction_html

        return compaction_html(self)


def outcome(draft: RequestDraft, before: Plan, tokens_before: float) -> Compaction:
    """The step from `before` to the plan in force. It holds no messages, so it is cheap to keep."""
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
        window=draft.target.limit,
    )


def _by_kind(draft: RequestDraft, plan: Plan) -> dict[str, int]:
    history, meter, bare = draft.history, draft.meter, set(plan.bare)
    edited: dict[int, Json] = {}
    for (index, slot), trim in plan.trims.items():
        edited[index] = trimmed(history.format, edited.get(index, history.items[index]), slot, trim)
    sizes = dict.fromkeys(("system", "summary", "user", "assistant", "tools", "media"), 0.0)
    sizes["system"], sizes["summary"] = meter.request(history.head), meter.text(plan.frame or history.inherited[1])
    for index in plan.visible(history):
        item = edited.get(index) or history.unframed(index)
        kind, media = history.kinds[index], draft.pruner.media_tokens(index)
        uses_tools = any(piece.kind in ("call", "result") for piece in history.pieces[index])
        sizes["media"] += 0 if index in bare else media
        sizes["tools" if uses_tools else kind if kind in sizes else "summary"] += meter.items([item]) - media
    return {kind: round(size) for kind, size in sizes.items()}
