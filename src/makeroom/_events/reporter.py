"""Sends each event to the totals, the log, the user's callbacks and OpenTelemetry."""

import inspect
import logging
import sys
import textwrap
import threading
from collections import Counter
from collections.abc import Awaitable, Callable
from types import TracebackType
from typing import TYPE_CHECKING, Any

from makeroom._base.steps import detach
from makeroom._events import telemetry
from makeroom._events.events import Event, EventKind, Status
from makeroom._events.stacks import is_expected, stack_of
from makeroom._settings.settings import Settings

if TYPE_CHECKING:
    from makeroom._events.compaction import Compaction

log = logging.getLogger("makeroom")

_WARNINGS = ("error", "rules_evicted", "fallback")
_NOTICES = {"compaction_start": "🧹 Compacting context…", "compaction": "🧹 Context compacted."}


class Tally:
    """Running totals of events, and the latest compaction."""

    def __init__(self) -> None:
        self._totals: Counter[str] = Counter()
        self._lock = threading.Lock()
        self.latest: Compaction | None = None

    def add(self, event: Event) -> None:
        with self._lock:
            self._totals[event.kind] += 1
            self._totals["spent"] += event.tokens_spent
            self._totals["saved"] += event.tokens_saved

    def status(self, windows: dict[str, int], compactions: int | None = None) -> Status:
        totals = self._totals
        count = totals["compaction"] if compactions is None else compactions
        status = Status(count, totals["prune"], totals["retry"], windows, totals["saved"], totals["spent"])
        return status._showing(self.latest)


class Reporter:
    """Reports for one model and session. Nothing in it can fail a call."""

    def __init__(self, settings: Settings, tallies: list[Tally], model: str = "", session: str | None = None) -> None:
        self._settings = settings
        self._tallies = tallies
        self._model = model
        self._session = session

    def emit(self, kind: EventKind, reason: str = "", **figures: Any) -> None:
        self._send(Event(kind, reason, figures.pop("model", self._model), self._session, **figures))

    def _send(self, event: Event, stack: str = "") -> None:
        """Hand an event to all who listen. `stack` goes only to the log."""
        for tally in self._tallies:
            tally.add(event)
        level = logging.WARNING if event.kind in _WARNINGS else logging.INFO
        log.log(level, "%s (%s)%s", _title(event), _details(event), stack)
        _call_safely(telemetry.record, event, "OpenTelemetry")
        if self._settings.on_event:
            _call_safely(self._settings.on_event, event, "on_event")
        self._notify(event)

    def emit_edit(self, kind: EventKind, reason: str, before: float, after: float, **figures: Any) -> None:
        """Report an edit that took a request from `before` to `after` tokens."""
        before, after = round(before), round(after)
        sizes = {"tokens_before": before, "tokens_after": after, "tokens_saved": max(before - after, 0)}
        self.emit(kind, reason, **sizes | figures)

    def keep(self, compaction: "Compaction") -> None:
        for tally in self._tallies:
            tally.latest = compaction

    def failure(self, doing: str, error: BaseException) -> None:
        event = Event("error", f"{doing}: {describe(error)}", self._model, self._session)
        self._send(event, "" if is_expected(error) else stack_of(error))

    def guard(self, doing: str) -> "Guard":
        """A context in which an error is reported instead of raised."""
        return Guard(self, doing)

    def _notify(self, event: Event) -> None:
        notify = self._settings.notify_user
        show = notify if callable(notify) else _print
        if notify and event.kind in _NOTICES:
            _call_safely(show, _NOTICES[event.kind], "notify_user")
        if self._settings.verbose and event.kind == "compaction":
            figures = f"{event.tokens_before:,} → {event.tokens_after:,} tokens in {event.seconds:.1f} s"
            _call_safely(show, f"🧹 {_title(event).capitalize()}: {figures}", "verbose")


class Guard:
    __slots__ = ("_doing", "_reporter")

    def __init__(self, reporter: Reporter, doing: str) -> None:
        self._reporter = reporter
        self._doing = doing

    def __enter__(self) -> None:
        return None

    def __exit__(self, kind: object, error: BaseException | None, traceback: TracebackType | None) -> bool:
        if isinstance(error, Exception):
            self._reporter.failure(self._doing, error)
        return isinstance(error, Exception)


def describe(error: BaseException) -> str:
    """An error's type and code. Its message is left out, since it may quote the conversation."""
    code = getattr(error, "status_code", None) or getattr(error, "strerror", None)
    return f"{type(error).__name__} ({code})" if code else type(error).__name__


def _title(event: Event) -> str:
    prefix = "manual compaction" if event.reason == "manual" else "auto-compaction"
    titles = {"compaction_start": f"{prefix} start", "compaction": f"{prefix} complete"}
    return titles.get(event.kind, event.kind.replace("_", " "))


def _details(event: Event) -> str:
    names = ("reason", "model", "tokens_before", "tokens_after", "tokens_spent")
    return ", ".join(f"{name}={value!r}" for name in names if (value := getattr(event, name)))


def _print(notice: str) -> None:
    print(notice, file=sys.stderr)


def _call_safely(function: Callable[[Any], Any], argument: Any, name: str) -> None:
    try:
        if inspect.isawaitable(result := function(argument)):
            detach(_await_safely(result, name))
    except Exception as error:
        log.warning("%s failed%s", name, stack_of(error))


async def _await_safely(result: Awaitable[Any], name: str) -> None:
    try:
        await result
    except Exception as error:
        log.warning("%s failed%s", name, stack_of(error))


def _name_makeroom(record: logging.LogRecord) -> bool:
    """Start each line with our name where logging is not set up, since Python then prints the message alone."""
    if not log.hasHandlers():
        record.msg, record.args = textwrap.indent(record.getMessage(), "makeroom: "), ()
    return True


log.addFilter(_name_makeroom)
