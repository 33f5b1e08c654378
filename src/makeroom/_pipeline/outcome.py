"""Describes the step from the caller's whole list to a request, for the caller to look at."""

import copy
from dataclasses import replace
from typing import Literal, NamedTuple, TypeAlias

from makeroom._base.json import Json
from makeroom._events.compaction import Compaction
from makeroom._events.receipts import Receipt
from makeroom._events.report import Report
from makeroom._history.frame import read_frame
from makeroom._history.history import History
from makeroom._history.plan import Plan, edited_item
from makeroom._history.quotes import write_quotes
from makeroom._models.counter import TokenCounter
from makeroom._pipeline.draft import RequestDraft
from makeroom._summary.digest import is_digest
from makeroom._summary.state import carried_by


class _SentRequest(NamedTuple):
    """A draft without its cutter, which leads to the user's callbacks, and so perhaps to the reply."""

    history: History
    counter: TokenCounter
    plan: Plan
    messages: list[Json]


Request: TypeAlias = RequestDraft | _SentRequest


def outcome(draft: Request, window: int | None) -> Compaction:
    """The figures and the summary of a request. It holds no messages, so it is cheap to keep."""
    frame = draft.plan.frame or draft.history.inherited[1]
    rules, identifiers = carried_by(frame)
    return Compaction(
        messages=[],
        summary=read_frame(frame).summary,
        tokens_before=round(whole_size(draft)),
        tokens_after=round(draft.counter.request(draft.messages)),
        dropped=[],
        identifiers=identifiers,
        rules=rules,
        kinds_before=_by_kind(draft, Plan()),
        kinds_after=_by_kind(draft, draft.plan),
        window=window,
    )


def whole_size(draft: Request) -> float:
    """The tokens of the caller's list. The first count in a call may be slow."""
    return draft.counter.request(draft.history.head + draft.history.items)


def dropped_by(draft: Request) -> list[Json]:
    """The caller's messages that the summary replaces."""
    stays = set(draft.plan.visible(draft.history))
    return [item for index, item in enumerate(draft.history.items[: draft.plan.cut]) if index not in stays]


def receipt_for(draft: RequestDraft, stored: Plan, window: int | None) -> Receipt:
    """A receipt for a draft that is about to be sent. Nothing is counted until it is asked for its report.

    `stored` is the plan that earlier calls left.
    """
    history, counter, plan, messages = draft.history, draft.counter, draft.plan, draft.messages
    form, head, items, archive = history.format, history.head, history.items, history.archive
    calibration = counter.calibration

    def describe() -> Report:
        # The call's own history is not kept, since what it caches is as large as the conversation.
        sent = _SentRequest(History(form, head + items), copy.copy(counter), plan, messages)
        sent.history.archive = archive
        if plan is stored:
            sent.counter.read(messages)
        else:  # Events have given this call's figures, before the reply could correct them.
            sent.counter.calibration = calibration
        return _report(sent, window, reused=(plan.cut, plan.frame) == (stored.cut, stored.frame))

    return Receipt(items, describe)


def _report(sent: _SentRequest, window: int | None, *, reused: bool) -> Report:
    history, plan, done = sent.history, sent.plan, outcome(sent, window)
    shortened = {*plan.media_removed, *(index for index, _ in plan.trims)}
    return Report(
        **vars(replace(done, messages=list(sent.messages), dropped=dropped_by(sent))),
        pruned=[history.items[index] for index in plan.visible(history) if index in shortened],
        recalled=[
            passage.text[start:end].strip()
            for places in plan.recalled.values()
            for position, slot, start, end in places
            for passage in history.past.passages(position)[slot : slot + 1]
        ],
        summary_by=_author(done.summary),
        summary_reused=reused and bool(done.summary),
    )


def _author(summary: str) -> Literal["model", "digest"] | None:
    if not summary:
        return None
    return "digest" if is_digest(summary) else "model"


def _by_kind(draft: Request, plan: Plan) -> dict[str, int]:
    history, counter, media_removed = draft.history, draft.counter, set(plan.media_removed)
    shortened = {place[0] for place in plan.trims}
    sizes = dict.fromkeys(("system", "summary", "user", "assistant", "tools", "media"), 0.0)
    sizes["system"] = counter.request(history.head)
    quotes = [write_quotes(history.past, places) for places in plan.recalled.values()]
    sizes["summary"] = sum(map(counter.text, [plan.frame or history.inherited[1], *quotes]))
    for index in plan.visible(history):
        item = edited_item(history, plan, index) if index in shortened else history.unframed(index)
        kind, media = history.kinds[index], counter.media(item)
        sizes["media"] += 0 if index in media_removed else media
        group = "tools" if history.uses_tools(index) else kind if kind in sizes else "summary"
        sizes[group] += counter.item(item) - media
    return {kind: round(size) for kind, size in sizes.items()}
