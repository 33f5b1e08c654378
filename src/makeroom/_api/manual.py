"""The two stages by hand: `prune`, `compact` and `acompact`."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from makeroom._api.wrapping import find_engine
from makeroom._base.errors import SettingsError
from makeroom._base.steps import Steps, arun, run
from makeroom._events.compaction import Compaction, outcome
from makeroom._events.reporter import Reporter
from makeroom._extract.redactor import Redactor
from makeroom._formats.reading import detect, plain_items
from makeroom._history.history import History
from makeroom._history.plan import Plan, render
from makeroom._models.counter import Readings, TokenCounter
from makeroom._models.endpoint import ModelEndpoint
from makeroom._models.windows import Window
from makeroom._pipeline.budget import Budget
from makeroom._pipeline.draft import RequestDraft
from makeroom._pipeline.engine import Engine
from makeroom._pipeline.records import ANY_MODEL
from makeroom._pipeline.stages.compact import Compactor
from makeroom._pipeline.stages.prune import Pruner, find_pinned
from makeroom._settings.settings import Settings
from makeroom_adapters import adapter_for, connection_to

_ASSUMED_WINDOW = 32_000
_SMALLEST_FRAME = 400


def prune(messages: Iterable[Any], *, target_tokens: int | None = None, settings: Settings | None = None) -> list[Any]:
    """Trim long old tool results, and with `target_tokens`, clear old ones until the list is that small.

    No message is dropped, so the target may be out of reach. Returns a new list.
    """
    _check_count("target_tokens", target_tokens)
    settings, items = settings or Settings(), plain_items(messages)
    form = detect(items)
    history, meter = History(form, items), TokenCounter(Readings(), Window("", "", ""), form, {})
    excess = 0 if target_tokens is None else meter.items(items) - target_tokens
    if settings.prune is None or (target_tokens is not None and excess <= 0):
        return items
    pinned = find_pinned(history, settings, Reporter(settings, []))
    pruner = Pruner(
        history, meter, pinned, carry_values=settings.identifier_policy == "strict", redact=Redactor(settings)
    )
    plan = pruner.prune(Plan(), settings.prune, excess)
    if plan == Plan():
        return items
    # Without the request, an open tool turn may need its thinking, so it keeps it.
    open_turn = history.turn_start(len(history)) if history.kinds[-1] != "user" else None
    return render(history, plan.replace(sealed=len(history) if open_turn is None else open_turn))


def compact(
    client: Any,
    messages: Iterable[Any],
    *,
    model: str,
    focus: str | None = None,
    keep_recent_tokens: int | None = None,
) -> Compaction:
    """Summarise a conversation now. `model` is the conversation's, and `focus` tells the summariser what matters.

    Without `keep_recent_tokens`, here or in the client's settings, only the summary and a pending request remain.
    """
    return run(_compact(client, messages, model, focus, keep_recent_tokens))


async def acompact(
    client: Any,
    messages: Iterable[Any],
    *,
    model: str,
    focus: str | None = None,
    keep_recent_tokens: int | None = None,
) -> Compaction:
    """`compact`, without blocking the event loop."""
    return await arun(_compact(client, messages, model, focus, keep_recent_tokens))


def compact_draft(draft: RequestDraft, focus: str | None, keep_recent_tokens: int | None) -> Steps[Compaction]:
    """Compact, and store the plan so that the old full list reuses it with any model."""
    _check_count("keep_recent_tokens", keep_recent_tokens)
    yield from draft.reuse()
    history = draft.history
    if history.items:
        yield from draft.target.look_up()
        keep = draft.settings.keep_recent_tokens if keep_recent_tokens is None else keep_recent_tokens
        budget = _budget(draft)
        cut = _cut(draft, keep, budget)
        if cut < draft.plan.cut:  # More is to be kept than an earlier compaction left.
            draft.adopt(Plan())
        if draft.gain(cut) > 0 or (cut and (focus or cut == draft.plan.cut)):
            yield from Compactor(draft, budget, "manual").compact(cut, focus=focus)
            yield from draft.save(ANY_MODEL)
    stays = set(draft.plan.visible(history))
    dropped = [item for index, item in enumerate(history.items) if index not in stays]
    done = outcome(draft, Plan(), draft.meter.request(history.head + history.items))
    return replace(done, messages=list(draft.view), dropped=dropped)


def _compact(
    client: Any, messages: Iterable[Any], model: str, focus: str | None, keep: int | None
) -> Steps[Compaction]:
    if not isinstance(model, str) or not model:
        raise SettingsError("model: expected the name of the conversation's model")
    adapter, items = adapter_for(client), plain_items(messages)
    engine = find_engine(client) or Engine(Settings(), connection_to)
    usual, like = engine.last_calls.get(model) or (None, {})
    form = detect(items, sorted(adapter.formats, key=lambda form: form is not usual))
    sent = [form.as_sent(item) for item in items]
    done = yield from compact_draft(
        RequestDraft(ModelEndpoint(engine, adapter.connect(client, form), model, like), sent, None), focus, keep
    )
    # What stays or goes unedited is handed back in the caller's own spelling.
    given = dict(zip(map(id, sent), items, strict=True))
    stay, go = ([given.get(id(item), item) for item in part] for part in (done.messages, done.dropped))
    return replace(done, messages=stay, dropped=go)


def _budget(draft: RequestDraft) -> Budget:
    """The frame shrinks with a short history, so that compacting it still saves room."""
    budget = draft.budget(draft.target.limit or max(draft.target.window.accepted, _ASSUMED_WINDOW))
    return replace(budget, frame=min(budget.frame, max((draft.tokens - budget.fixed) / 3, _SMALLEST_FRAME)))


def _cut(draft: RequestDraft, keep: int | None, budget: Budget) -> int:
    cutter = draft.cutter
    if keep or cutter.pending is not None:
        return cutter.choose(0 if keep else draft.plan.cut, keep or 0, budget.room if keep else 0)
    return len(draft.history)


def _check_count(name: str, value: object) -> None:
    if value is not None and (type(value) is not int or value < 0):
        raise SettingsError(f"{name}: expected a whole number of tokens, 0 or more")
