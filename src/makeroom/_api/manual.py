"""The two stages by hand: `prune`, `compact` and `acompact`."""

import difflib
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from makeroom._api.wrapping import find_engine, recorder_of
from makeroom._base.errors import SettingsError
from makeroom._base.json import Json
from makeroom._base.steps import Steps, arun, run
from makeroom._base.tasks import Deadline
from makeroom._events.compaction import Compaction
from makeroom._events.reporter import Reporter
from makeroom._extract.redactor import Redactor
from makeroom._formats.reading import detect, plain_items
from makeroom._history.history import History
from makeroom._history.plan import Plan, render
from makeroom._models.counter import Readings, TokenCounter
from makeroom._models.tokens import estimate
from makeroom._models.windows import Window
from makeroom._pipeline.by_hand import compact_by_hand
from makeroom._pipeline.editor import Editor
from makeroom._pipeline.engine import Engine
from makeroom._pipeline.pruning.pruner import Pruner, find_pinned
from makeroom._pipeline.recorder import RequestOptions
from makeroom._settings.settings import Settings
from makeroom_adapters import adapter_for, connection_to
from makeroom_adapters._base import is_given, seconds_of


def prune(messages: Iterable[Any], *, target_tokens: int | None = None, settings: Settings | None = None) -> list[Any]:
    """Trim long old tool results, and with `target_tokens`, clear old ones until the list is that small.

    No message is dropped, so the target may be out of reach. Returns a new list.
    """
    _check_count("target_tokens", target_tokens)
    settings, items = settings or Settings(), plain_items(messages)
    form = detect(items)
    history, counter = History(form, items), TokenCounter(Readings(), Window("", "", ""), estimate, form, {})
    excess = 0 if target_tokens is None else counter.items(items) - target_tokens
    if settings.prune is None or (target_tokens is not None and excess <= 0):
        return items
    pinned = find_pinned(history, settings, Reporter(settings, []))
    plan = Pruner(history, counter, lambda: pinned, settings, Redactor(settings)).prune_by_hand(settings.prune, excess)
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
    **request: Any,
) -> Compaction:
    """Summarise a conversation now. `model` is the conversation's, and `focus` tells the summariser what matters.

    Without `keep_recent_tokens`, here or in the client's settings, only the summary and a pending request remain.
    Other keywords are request options as the SDK takes them, such as `store`, `extra_body` or `extra_headers`.
    """
    return run(_compact(client, messages, model, focus, keep_recent_tokens, request))


async def acompact(
    client: Any,
    messages: Iterable[Any],
    *,
    model: str,
    focus: str | None = None,
    keep_recent_tokens: int | None = None,
    **request: Any,
) -> Compaction:
    """`compact`, without blocking the event loop."""
    return await arun(_compact(client, messages, model, focus, keep_recent_tokens, request))


def _compact(
    client: Any, messages: Iterable[Any], model: str, focus: str | None, keep: int | None, request: Json
) -> Steps[Compaction]:
    if not isinstance(model, str) or not model:
        raise SettingsError("model: expected the name of the conversation's model")
    _check_count("keep_recent_tokens", keep)
    for name in request:
        if meant := difflib.get_close_matches(name, ("focus", "keep_recent_tokens"), n=1):
            raise SettingsError(f"{name}: no such argument; did you mean {meant[0]!r}?")
    adapter, items, recorder = adapter_for(client), plain_items(messages), recorder_of(client)
    engine = find_engine(client) or Engine(Settings(), connection_to)
    usual = (yield from recorder.request_options()) if recorder else RequestOptions()
    form = detect(items, sorted(adapter.formats, key=lambda form: form.name != usual.format))
    request = {name: value for name, value in request.items() if is_given(value)}
    deadline = Deadline(seconds_of(request.pop("timeout", None)))
    headers, query, extra = (_mapping(request, f"extra_{name}") for name in ("headers", "query", "body"))
    connection = adapter.connect(client, form, {**usual.headers, **headers}, {**usual.query, **query})
    body = {**(usual.body if form.name == usual.format else {}), **request, **extra}
    body = yield from engine.endpoint(connection, model, body).as_loaded()
    sent = [form.as_sent(item) for item in items]
    editor = Editor(engine, engine.endpoint(connection, model, body), sent, recorder, deadline)
    may_send = usual.are_complete_for(connection) or bool(headers or query or extra or request)
    done = yield from compact_by_hand(editor, focus, keep, in_session=recorder is not None, may_send=may_send)
    # What stays or goes unedited is handed back in the caller's own spelling.
    given = dict(zip(map(id, sent), items, strict=True))
    stay, go = ([given.get(id(item), item) for item in part] for part in (done.messages, done.dropped))
    return replace(done, messages=stay, dropped=go)


def _mapping(request: Json, name: str) -> Mapping[str, Any]:
    value = request.pop(name, None) or {}
    if not isinstance(value, Mapping):
        raise SettingsError(f"{name}: expected a mapping")
    return value


def _check_count(name: str, value: object) -> None:
    if value is not None and (type(value) is not int or value < 0):
        raise SettingsError(f"{name}: expected a whole number of tokens, 0 or more")
