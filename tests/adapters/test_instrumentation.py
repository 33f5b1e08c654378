"""A wrapped client beside the SDK's retries, other people's patches, middleware and subclasses."""

import functools
import inspect

import anthropic
import openai
import pytest
import wrapt
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

import makeroom
from makeroom.testing import Failure, Provider
from makeroom_adapters import adapter_for
from tests.frameworks.loopback import (
    CLIENTS,
    STAINLESS,
    WINDOW,
    assert_recovered,
    assert_untouched,
    calls,
    connect,
    entry_point,
    long_history,
    send,
)

BUSY = Failure(503, "Busy", headers={"retry-after-ms": "1"})
ANTHROPIC_OPTIONS = inspect.signature(anthropic.Anthropic).parameters


@pytest.fixture
def provider():
    yield Provider(WINDOW)
    makeroom.uninstall()


def traced(function, seen):
    """In the style of LangSmith and instructor."""

    @functools.wraps(function)
    def tracing(*args, **kwargs):
        seen.append(kwargs)
        return function(*args, **kwargs)

    @functools.wraps(function)
    async def atracing(*args, **kwargs):
        seen.append(kwargs)
        return await function(*args, **kwargs)

    return atracing if inspect.iscoroutinefunction(inspect.unwrap(function)) else tracing


def proxied(function, seen):
    """In the style of OpenTelemetry's instrumentors."""

    def around(inner, instance, args, kwargs):
        seen.append(kwargs)
        return inner(*args, **kwargs)

    return wrapt.FunctionWrapper(function, around)


def seam(client):
    return client, adapter_for(client).seam


def patch(owner, name, style=traced):
    seen = []
    setattr(owner, name, style(getattr(owner, name), seen))
    return seen


def patch_class(patcher, owner, name, style):
    cls, seen = next(cls for cls in type(owner).__mro__ if name in vars(cls)), []
    patcher.setattr(cls, name, style(vars(cls)[name], seen))
    return seen


@pytest.mark.parametrize("kind", STAINLESS)
def test_the_sdk_retries_around_an_overflow(provider, kind):
    answers = iter([BUSY, "OK."])
    provider.reply = lambda request: next(answers)
    provider.fail_next(BUSY)
    provider.fail_next(BUSY, purpose="summary")
    client = makeroom.wrap(connect(provider, kind, max_retries=2))
    send(client)
    assert [request.outcome for request in calls(provider)] == ["error", "overflow", "error", "answered"]
    assert calls(provider)[-1].body == calls(provider)[-2].body
    assert (makeroom.status(client).retries, makeroom.status(client).compactions) == (1, 1)


@pytest.mark.parametrize("kind", STAINLESS)
def test_an_outage_is_retried_only_by_the_sdk(provider, kind):
    provider.reply = BUSY
    with pytest.raises((openai.APIStatusError, anthropic.APIStatusError), match="Busy"):
        send(makeroom.wrap(connect(provider, kind, max_retries=2)), long_history(0))
    assert len(provider.requests) == 3


@pytest.mark.parametrize("kind", CLIENTS)
@pytest.mark.parametrize("where", [entry_point, seam])
@pytest.mark.parametrize("style", [traced, proxied])
@pytest.mark.parametrize("order", ["patch wrap", "wrap patch", "wrap patch wrap", "patch wrap patch wrap"])
def test_patches_on_an_instance(provider, kind, where, style, order):
    client, seen = connect(provider, kind), []
    for number, step in enumerate(order.split()):
        if step == "wrap":
            client = makeroom.wrap(client, max_attempts=4 + number)
        else:
            seen.append(patch(*where(client), style))
    send(client)
    assert_recovered(provider)
    assert makeroom.status(client).compactions == 1
    assert all(seen)
    if where is entry_point:
        assert all([call["messages"] for call in patch_saw] == [long_history()] for patch_saw in seen)


@pytest.mark.parametrize("kind", STAINLESS)
@pytest.mark.parametrize("name", ["request", "post"])
def test_patches_on_the_low_level_methods_of_the_original(provider, kind, name):
    original = connect(provider, kind)
    seen = patch(original, name)
    send(makeroom.wrap(original))
    assert_recovered(provider)
    assert seen


@pytest.mark.parametrize("kind", CLIENTS)
def test_a_patched_original_stays_unwrapped(provider, kind):
    original = connect(provider, kind)
    seen = patch(*entry_point(original))
    client = makeroom.wrap(original)
    makeroom.install()
    makeroom.uninstall()
    send(client, stream=True)
    assert_recovered(provider)
    assert_untouched(provider, original)
    assert len(seen) == 2


@pytest.mark.parametrize("kind", CLIENTS)
def test_the_seam_is_a_coroutine_function_where_the_sdks_is(provider, kind):
    client = makeroom.wrap(connect(provider, kind))
    assert inspect.iscoroutinefunction(getattr(*seam(client))) == kind.startswith("async")


@pytest.mark.parametrize("kind", CLIENTS)
@pytest.mark.parametrize("where", [entry_point, seam])
@pytest.mark.parametrize("style", [traced, proxied])
@pytest.mark.parametrize("order", ["patch wrap", "wrap patch", "patch install", "install patch"])
def test_patches_on_a_class(provider, monkeypatch, kind, where, style, order):
    client = connect(provider, kind)
    for step in order.split():
        if step == "wrap":
            client = makeroom.wrap(client)
        elif step == "install":
            makeroom.install()
        else:
            seen = patch_class(monkeypatch, *where(client), style)
    send(client)
    assert_recovered(provider)
    assert makeroom.status(client).compactions == 1
    assert seen
    monkeypatch.undo()


def test_uninstall_keeps_a_later_patch(provider):
    client = provider.openai()
    makeroom.install()
    with pytest.MonkeyPatch.context() as patcher:
        seen = patch_class(patcher, *seam(client), proxied)
        makeroom.uninstall()
        assert_untouched(provider, client)
    assert len(seen) == 1


def test_install_mends_a_hook_that_an_earlier_patch_took_with_it(provider):
    client = provider.openai()
    with pytest.MonkeyPatch.context() as patcher:
        patch_class(patcher, *seam(client), traced)
        makeroom.install()
    makeroom.install()
    send(client)
    assert_recovered(provider)


@pytest.mark.parametrize("base", [openai.OpenAI, anthropic.Anthropic])
def test_a_subclass_with_its_own_init(provider, base):
    class Gateway(base):
        def __init__(self, team):
            http_client = provider.http_client(base.__name__.lower())
            super().__init__(
                base_url=provider.url, api_key="x", http_client=http_client, default_headers={"team": team}
            )
            self.team = team

    client = makeroom.wrap(Gateway("search"))
    send(client)
    assert_recovered(provider)
    assert (type(client), client.team) == (Gateway, "search")
    assert {request.headers["team"] for request in provider.requests} == {"search"}


@pytest.mark.parametrize("view", ["with_raw_response", "beta"])
def test_resources_that_the_original_made_are_not_reused(provider, view):
    original = provider.anthropic()
    assert getattr(original, view).messages
    getattr(makeroom.wrap(original), view).messages.create(model="any", max_tokens=50, messages=long_history())
    assert_recovered(provider)


@pytest.mark.skipif("middleware" not in ANTHROPIC_OPTIONS, reason="this anthropic has no middleware")
@pytest.mark.parametrize("wrap_first", [False, True])
def test_anthropic_middleware_sees_every_request(provider, wrap_first):
    seen = []

    def middleware(request, call_next):
        seen.append(request)
        return call_next(request)

    original = provider.anthropic()
    if wrap_first:
        client = makeroom.wrap(original).with_middleware(middleware)
    else:
        client = makeroom.wrap(original.with_middleware(middleware))
    client.base_url = f"{provider.url}/moved"
    send(client)
    assert_recovered(provider)
    assert len(seen) == len(provider.requests) + len(provider.probes)
    assert {request.path for request in provider.requests} == {"/moved/v1/messages"}


@pytest.mark.skipif("open_telemetry" not in ANTHROPIC_OPTIONS, reason="this anthropic has no tracing")
@pytest.mark.parametrize("kind", ["anthropic", "async_anthropic"])
@pytest.mark.parametrize("stream", [False, True])
def test_anthropics_own_tracing_records_the_answer(provider, caplog, kind, stream):
    exporter, tracing = InMemorySpanExporter(), TracerProvider()
    tracing.add_span_processor(SimpleSpanProcessor(exporter))
    send(makeroom.wrap(connect(provider, kind, open_telemetry={"tracer_provider": tracing})), stream=stream)
    assert_recovered(provider)
    last = exporter.get_finished_spans()[-1]
    assert last.status.is_ok
    assert last.attributes["gen_ai.usage.input_tokens"] == calls(provider)[-1].tokens
    assert not [record for record in caplog.records if record.name != "makeroom"]
