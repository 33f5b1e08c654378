"""Events as OpenTelemetry spans and metrics, where its API is installed."""

import functools
import time
from typing import Any, NamedTuple

from makeroom._events.events import Event

_NANOSECONDS = 1e9


class _Instruments(NamedTuple):
    tracer: Any
    events: Any
    saved: Any
    spent: Any
    duration: Any


@functools.cache
def _instruments() -> _Instruments | None:
    try:
        from opentelemetry import metrics, trace
    except ImportError:
        return None
    meter = metrics.get_meter("makeroom")
    return _Instruments(
        trace.get_tracer("makeroom"),
        meter.create_counter("makeroom.events", "{event}", "Overflows, prunes, compactions, retries and the like"),
        meter.create_counter("makeroom.tokens.saved", "{token}", "Tokens taken out of requests"),
        meter.create_counter("makeroom.tokens.spent", "{token}", "Tokens of summary and memory-flush requests"),
        meter.create_histogram("makeroom.duration", "s", "How long a compaction or a request of makeroom's took"),
    )


def record(event: Event) -> None:
    """Record an event's span and metrics. The session key is left out, since it often names a person."""
    tools = _instruments()
    if tools is not None and event.kind != "compaction_start":
        labels = {"makeroom.kind": event.kind, "makeroom.reason": event.reason, "gen_ai.request.model": event.model}
        _trace(tools, event, labels)
        # This reason holds counts, and each new one would start a time series.
        _measure(tools, event, labels | {"makeroom.reason": ""} if event.kind == "rules_evicted" else labels)


def _trace(tools: _Instruments, event: Event, labels: dict[str, str]) -> None:
    names = ("tokens_before", "tokens_after", "tokens_spent")
    figures = {f"makeroom.{name}": value for name in names if (value := getattr(event, name))}
    start = time.time_ns() - int((event.seconds or 0) * _NANOSECONDS)
    tools.tracer.start_span(f"makeroom.{event.kind}", attributes=labels | figures, start_time=start).end()


def _measure(tools: _Instruments, event: Event, labels: dict[str, str]) -> None:
    tools.events.add(1, labels)
    if event.tokens_saved:
        tools.saved.add(event.tokens_saved, labels)
    if event.tokens_spent:
        tools.spent.add(event.tokens_spent, labels)
    if event.seconds is not None:
        tools.duration.record(event.seconds, labels)
