"""OpenTelemetry spans and metrics."""

import pytest
from opentelemetry import metrics, trace
from opentelemetry.sdk.metrics import MeterProvider
from opentelemetry.sdk.metrics.export import InMemoryMetricReader
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

import makeroom
from makeroom._events import telemetry
from makeroom.testing import Failure, Provider
from tests.frameworks.loopback import CLIENTS, IDENTIFIER, WINDOW, assert_recovered, connect, run_python, send


class Collector:
    def __init__(self):
        self.exporter, self.reader, self.tracing = InMemorySpanExporter(), InMemoryMetricReader(), TracerProvider()
        self.tracing.add_span_processor(SimpleSpanProcessor(self.exporter))
        self.metering = MeterProvider([self.reader])

    def spans(self, kind=""):
        return [span for span in self.exporter.get_finished_spans() if span.name.startswith(f"makeroom.{kind}")]

    def points(self, name, kind=None):
        found = self.reader.get_metrics_data().resource_metrics[0].scope_metrics[0].metrics
        points = [point for metric in found if metric.name == f"makeroom.{name}" for point in metric.data.data_points]
        return [point for point in points if kind in (None, point.attributes["makeroom.kind"])]

    def total(self, name, kind=None):
        return sum(point.value for point in self.points(name, kind))


@pytest.fixture
def otel(monkeypatch):
    """The global providers can be set only once in a process, so the look-up is replaced instead."""
    collector = Collector()
    monkeypatch.setattr(trace, "get_tracer_provider", lambda: collector.tracing)
    monkeypatch.setattr(metrics, "get_meter", collector.metering.get_meter)
    telemetry._instruments.cache_clear()
    yield collector
    telemetry._instruments.cache_clear()


@pytest.fixture
def provider():
    return Provider(WINDOW, summary="A late parcel.")


@pytest.mark.parametrize("kind", CLIENTS[:4])
def test_an_overflow_is_traced_under_the_callers_span(otel, provider, kind):
    client = makeroom.wrap(connect(provider, kind))
    with otel.tracing.get_tracer("bot").start_as_current_span("turn") as turn:
        send(client)
    (overflow,), (compaction,), (retry,) = (otel.spans(name) for name in ("overflow", "compaction", "retry"))
    assert overflow.attributes["makeroom.tokens_before"] == provider.requests[0].tokens
    assert compaction.attributes["makeroom.tokens_before"] > WINDOW > compaction.attributes["makeroom.tokens_after"]
    assert (retry.attributes["makeroom.reason"], retry.attributes["gen_ai.request.model"]) == ("context", "any")
    assert {span.context.trace_id for span in otel.spans()} == {turn.context.trace_id}
    assert [otel.total("events", name) for name in ("overflow", "compaction", "retry")] == [1, 1, 1]
    assert otel.points("duration", "compaction")[0].count == 1


def test_token_metrics_agree_with_the_provider_and_with_status(otel, provider):
    client = makeroom.wrap(provider.openai())
    send(client)
    summaries = [request for request in provider.requests if request.purpose == "summary"]
    billed = sum(request.tokens + provider.count(provider.summary) for request in summaries if not request.error)
    assert otel.total("tokens.spent") == makeroom.status(client).tokens_spent == billed
    assert sum(span.attributes["makeroom.tokens_spent"] for span in otel.spans("summary_request")) == billed
    assert otel.total("tokens.saved") == makeroom.status(client).tokens_saved > 0


def test_a_prune_is_recorded_and_spends_nothing(otel, provider):
    history = [{"role": "user", "content": "Read the logs."}]
    for step in range(6):
        call = {"id": f"call_{step}", "type": "function", "function": {"name": "read", "arguments": "{}"}}
        result = {"role": "tool", "tool_call_id": call["id"], "content": "all is well " * (5 if step else 2_000)}
        history += [{"role": "assistant", "tool_calls": [call]}, result]
    send(makeroom.wrap(provider.openai(), context_window=WINDOW, recall=False), history)
    assert [span.name for span in otel.spans()] == ["makeroom.prune"]
    assert otel.total("tokens.saved", "prune") > WINDOW
    assert otel.total("tokens.spent") == 0


def test_a_fallback_is_recorded_and_no_text_or_session_key_is(otel, provider):
    provider.summary = lambda request: "A late parcel." if request.model == "spare" else Failure(500, request.text)
    client = makeroom.wrap(provider.openai(), fallbacks=["spare"])
    with makeroom.session(client, "alice@example.com"):
        send(client)
    assert [span.attributes["gen_ai.request.model"] for span in otel.spans("fallback")] == ["spare"]
    assert otel.total("events", "fallback") == 1
    exported = "".join(span.to_json() for span in otel.spans()) + otel.reader.get_metrics_data().to_json()
    assert not [word for word in (IDENTIFIER, "marmalade", "parcel", "alice") if word in exported]


def test_counts_in_a_reason_start_no_time_series(otel):
    for count in range(3):
        telemetry.record(makeroom.Event("rules_evicted", f"{count} of 9 did not fit their budget"))
    assert [point.value for point in otel.points("events")] == [3]


@pytest.mark.parametrize(
    "code",
    [
        "import sys; sys.modules['opentelemetry'] = None; talk()",
        "talk(); otel = Collector(); trace.set_tracer_provider(otel.tracing); talk(); assert otel.spans('overflow')",
    ],
    ids=["api missing", "provider set late"],
)
def test_in_a_process_of_its_own(provider, code):
    start = """
import makeroom, openai
from tests.events.test_telemetry import Collector, send, trace
talk = lambda: send(makeroom.wrap(openai.OpenAI()))
"""
    with provider.serve() as url:
        assert not run_python(start + code, url).stderr
    assert_recovered(provider)
