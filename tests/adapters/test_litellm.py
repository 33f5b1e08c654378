"""What is particular to LiteLLM: routers, keys in arguments, and Ollama behind it."""

import asyncio
import functools

import pytest

import makeroom
from makeroom.testing import Failure, Provider
from support import FRAME, both_loops, streams, user
from tests.adapters.other_clients import KEY, Caller, litellm_at, litellm_options
from tests.frameworks.loopback import WINDOW, assert_recovered, long_history

pytestmark = pytest.mark.frameworks


@pytest.fixture
def provider():
    provider = Provider(WINDOW)
    with provider.serve() as provider.url:
        yield provider
    makeroom.uninstall()


@pytest.fixture
def other():
    provider = Provider(2 * WINDOW)
    with provider.serve() as provider.url:
        yield provider


@pytest.fixture
def litellm(provider):
    with litellm_at(provider.url) as litellm:
        yield litellm


def router_of(litellm, **groups):
    models = [{"model_name": name, "litellm_params": options} for name, options in groups.items()]
    return litellm.Router(model_list=models, num_retries=0)


def purposes(provider):
    return {request.purpose for request in provider.requests}


@both_loops
@streams
def test_a_router_learns_each_deployments_window(litellm, provider, other, asynchronous, stream):
    groups = {"small": litellm_options("anthropic", provider.url), "large": litellm_options("openai", other.url)}
    original = router_of(litellm, **groups)
    router = makeroom.wrap(original)
    for name in groups:
        send = router.acompletion if asynchronous else router.completion
        assert Caller(router).send(send, long_history(), model=name, stream=stream) == "OK."
    assert_recovered(provider)
    assert FRAME in other.requests[-1].text
    assert makeroom.status(router).windows == {"anthropic/simulated": WINDOW, "openai/simulated": 2 * WINDOW}
    assert isinstance(router, litellm.Router)
    with pytest.raises(litellm.ContextWindowExceededError):
        original.completion(model="small", messages=long_history())


@pytest.mark.parametrize(("route", "model"), [("anthropic", "claude-sonnet"), ("hosted_vllm", "simulated")])
def test_an_empty_reply_that_stops_at_the_window_is_recovered(litellm, provider, route, model):
    provider.overflow_via = "stop_reason"
    options = litellm_options(route, provider.url) | {"model": f"{route}/{model}"}
    assert makeroom.wrap(litellm.completion)(messages=long_history(), **options).choices[0].message.content == "OK."
    assert FRAME in provider.requests[-1].text


def test_one_model_on_two_servers_has_two_windows(litellm, provider, other):
    completion, history = makeroom.wrap(litellm.completion), long_history(15)
    for server in (provider, other):
        completion(messages=history, **litellm_options("hosted_vllm", server.url))
    assert_recovered(provider)
    assert [request.messages for request in other.requests] == [history]


def test_a_routers_summary_model_may_be_another_of_its_groups(litellm, provider, other):
    other.server = "ollama"
    groups = {"chat": litellm_options("openai", provider.url), "cheap": litellm_options("ollama_chat", other.url)}
    router = makeroom.wrap(router_of(litellm, **groups), summary_model="cheap")
    router.completion(model="chat", messages=long_history(80))
    assert (purposes(provider), purposes(other)) == ({"call"}, {"summary"})
    assert "truncated" not in {request.outcome for request in other.requests}


def test_a_routers_session_and_compaction_by_hand(litellm, other):
    router = makeroom.wrap(router_of(litellm, chat=litellm_options("hosted_vllm", other.url)))
    session = makeroom.session(router, "ann")
    session.client.completion(model="chat", messages=long_history(15))
    assert FRAME in str(session.compact().messages)
    assert other.requests[-1].purpose == "summary"
    other.requests.clear()
    assert FRAME in str(makeroom.compact(router, long_history(12), model="chat").messages)
    assert purposes(other) == {"summary"}


def test_a_routers_method_can_be_wrapped_alone(litellm, provider):
    provider.server = "ollama"
    completion = makeroom.wrap(router_of(litellm, chat=litellm_options("ollama_chat", provider.url)).completion)
    completion(model="chat", messages=long_history())
    assert_recovered(provider)
    assert makeroom.status(completion).compactions == 1


def test_install_covers_a_router(litellm, provider):
    router = router_of(litellm, chat=litellm_options("anthropic", provider.url))
    makeroom.install()
    router.completion(model="chat", messages=long_history())
    assert_recovered(provider)
    assert makeroom.status(router).compactions == 1


def test_a_summary_model_without_a_route_is_on_the_calls_own_server(litellm, provider):
    options = litellm_options("hosted_vllm", provider.url) | {"extra_headers": {"team": "search"}}
    makeroom.wrap(litellm.completion, summary_model="small")(messages=long_history(), **options)
    assert {request.model for request in provider.requests if request.purpose == "summary"} == {"small"}
    assert {(r.headers["authorization"], r.headers["team"]) for r in provider.requests} == {(f"Bearer {KEY}", "search")}


@pytest.mark.parametrize("fixed", [False, True], ids=["given", "partial"])
def test_a_summary_model_of_another_provider_does_not_get_the_calls_key(litellm, provider, other, monkeypatch, fixed):
    monkeypatch.setenv("ANTHROPIC_API_BASE", other.url)
    monkeypatch.setenv("ANTHROPIC_API_KEY", "its-own")
    options = litellm_options("hosted_vllm", provider.url)
    completion = functools.partial(litellm.completion, **options) if fixed else litellm.completion
    makeroom.wrap(completion, summary_model="anthropic/small")(messages=long_history(), **{} if fixed else options)
    assert {(request.purpose, request.headers["x-api-key"]) for request in other.requests} == {("summary", "its-own")}


def test_after_a_restart_a_summary_never_goes_to_the_routes_default_server(
    litellm, provider, other, tmp_path, monkeypatch
):
    monkeypatch.setenv("HOSTED_VLLM_API_BASE", f"{provider.url}/v1")
    options = litellm_options("hosted_vllm", other.url)
    before = makeroom.session(makeroom.wrap(litellm.completion, transcript_dir=tmp_path), "ann")
    before.client(messages=long_history(15), **options)
    makeroom.session(makeroom.wrap(litellm.completion, transcript_dir=tmp_path), "ann").compact()
    assert provider.requests == []
    fixed = functools.partial(litellm.completion, **options)
    makeroom.session(makeroom.wrap(fixed, transcript_dir=tmp_path), "ann").compact("the order")
    assert other.requests[-1].purpose == "summary"


@pytest.mark.parametrize("route", ["ollama_chat", "openai"])
def test_ollama_is_asked_for_its_window_and_cuts_nothing(litellm, provider, route):
    provider.server = "ollama"
    completion = makeroom.wrap(litellm.completion)
    completion(messages=long_history(), **litellm_options(route, provider.url))
    assert_recovered(provider)
    assert {request.outcome for request in provider.requests} == {"answered"}
    with pytest.raises((litellm.BadRequestError, makeroom.ContextOverflowError)):
        completion(messages=[user("word " * 5_000)], **litellm_options(route, provider.url))


def test_a_fallback_from_ollama_gets_no_field_of_ollamas(litellm, provider, other):
    provider.server, provider.reply = "ollama", Failure(500, "Down")
    fallback = litellm_options("hosted_vllm", other.url)
    makeroom.wrap(litellm.completion)(model="ollama_chat/simulated", messages=[user("Hi")], fallbacks=[fallback])
    assert ["truncate" in request.body for request in other.requests] == [False]


def test_ollamas_num_ctx_holds_for_every_request(litellm, provider):
    provider.server = "ollama"
    completion = makeroom.wrap(litellm.completion)
    completion(model="ollama_chat/simulated", messages=long_history(), num_ctx=3_000)
    assert makeroom.status(completion).windows == {"ollama_chat/simulated": 3_000}
    assert {request.body["options"]["num_ctx"] for request in provider.requests} == {3_000}


def test_a_stream_of_the_sync_function_can_still_be_read_asynchronously(litellm, provider):
    options = litellm_options("hosted_vllm", provider.url)
    stream = makeroom.wrap(litellm.completion)(messages=long_history(), stream=True, **options)

    async def read():
        return "".join([chunk.choices[0].delta.content or "" async for chunk in stream])

    assert isinstance(stream, litellm.CustomStreamWrapper)
    assert asyncio.run(read()) == "OK."


def test_its_own_message_objects_in_a_growing_history(litellm, provider):
    provider.reply = "lorem ipsum " * 60
    completion, history = makeroom.wrap(litellm.completion), []
    for turn in range(25):
        history.append(user(f"Question {turn}"))
        history.append(completion(messages=history, **litellm_options("anthropic", provider.url)).choices[0].message)
    assert 1 <= makeroom.status(completion).compactions <= 4


def test_its_other_functions_are_refused(litellm):
    with pytest.raises(makeroom.UnsupportedClientError, match="only completion, acompletion and a Router"):
        makeroom.wrap(litellm.responses)
