"""What must hold for every client beyond openai, anthropic and ollama."""

import functools
from types import SimpleNamespace

import pytest

import makeroom
from makeroom.testing import Provider
from support import FRAME, assistant, both_loops, streams, user
from tests.adapters.other_clients import KEY, KINDS, caller_of, each_kind
from tests.frameworks.loopback import WINDOW, assert_recovered, calls, long_history, run_python
from workloads import OVERSIZED, desk_history, run_desk, tools_for

kinds = each_kind(*KINDS)


@pytest.fixture
def provider():
    yield Provider(WINDOW)
    makeroom.uninstall()


@pytest.fixture
def caller(kind, provider):
    with caller_of(kind, provider) as caller:
        yield caller


def summaries(provider):
    return [request for request in provider.requests if request.purpose == "summary"]


@each_kind(*KINDS, "litellm openai", "cerebras", "sambanova")
@both_loops
@streams
def test_an_overflow_is_recovered(provider, kind, asynchronous, stream):
    with caller_of(kind, provider, asynchronous) as caller:
        client, history = makeroom.wrap(caller.client), long_history()
        assert caller.send(client, history, stream=stream) == "OK."
    assert_recovered(provider)
    assert history == long_history()
    assert makeroom.status(client).compactions == 1
    assert list(makeroom.status(client).windows.values()) == [WINDOW]


@each_kind("function", "groq", "gemini", "litellm anthropic", "litellm hosted_vllm")
@both_loops
def test_an_overflow_inside_a_stream_is_recovered(provider, kind, asynchronous):
    provider.overflow_via = "inline"
    with caller_of(kind, provider, asynchronous) as caller:
        assert caller.send(makeroom.wrap(caller.client), long_history(), stream=True) == "OK."
    assert_recovered(provider)


@kinds
def test_a_request_that_fits_is_the_one_that_the_bare_client_sends(provider, caller):
    caller.send(caller.client, long_history(1))
    caller.send(makeroom.wrap(caller.client), long_history(1))
    bare, wrapped = provider.requests
    assert {name: value for name, value in wrapped.body.items() if name != "truncate"} == bare.body
    assert wrapped.path == bare.path


@kinds
def test_the_oversized_histories(provider, caller):
    provider.window, events = 8192, []
    for make in OVERSIZED.values():
        history = make()
        tools = {"tools": tools} if (tools := tools_for(history)) else {}
        assert caller.send(makeroom.wrap(caller.client, on_event=events.append), history, **tools) == "OK."
    assert {request.outcome for request in provider.requests} <= {"answered", "overflow"}
    assert [event.reason for event in events if event.kind == "error"] == []


@kinds
def test_the_desk(provider, caller):
    provider.window = 4096

    def wrap(_):
        client = makeroom.wrap(caller.client)
        completions = SimpleNamespace(create=lambda model, messages: caller.send(client, messages))
        return SimpleNamespace(chat=SimpleNamespace(completions=completions))

    result = run_desk(wrap, history=desk_history(customers=5), provider=provider)
    assert (result.failed_calls, result.truncated_requests, result.rule_kept) == (0, 0, True)
    assert 0 < result.summary_requests < result.calls / 4


@kinds
@streams
def test_a_session_and_a_store_keep_the_conversation_and_no_key(provider, caller, tmp_path, stream):
    settings = {"transcript_dir": tmp_path / "transcripts", "store": f"sqlite:///{tmp_path}/store.db"}
    client = makeroom.wrap(caller.client, **settings)
    with makeroom.session(client, "ann") as session:
        caller.send(client, long_history(), stream=stream)
    assert len(session.history()) == len(long_history()) + 1
    assert "OK." in str(session.messages()[-1])
    provider.requests.clear()
    restarted = makeroom.session(makeroom.wrap(caller.client, **settings), "ann")
    caller.send(restarted.client, [*long_history(), assistant("OK."), user("And now?")])
    assert {(request.purpose, request.outcome) for request in provider.requests} == {("call", "answered")}
    assert not [path for path in tmp_path.rglob("*") if path.is_file() and KEY.encode() in path.read_bytes()]


@kinds
def test_a_sessions_client_records_and_compacts_on_the_calls_own_server(provider, caller):
    provider.window = 50 * WINDOW
    session = makeroom.session(makeroom.wrap(caller.client), "ann")
    caller.send(session.client, long_history())
    session.compact()
    assert FRAME in str(session.messages())
    assert summaries(provider)
    keys = {request.headers.get("authorization") or request.headers.get("x-api-key") for request in provider.requests}
    assert len(keys) == 1


@kinds
@both_loops
def test_it_can_be_the_summary_client(provider, kind, asynchronous):
    summariser = Provider(WINDOW)
    with caller_of(kind, summariser, asynchronous) as caller:
        options = dict(caller.options)
        model = options.pop("model")
        helper = functools.partial(caller.client, **options) if options else caller.client
        client = makeroom.wrap(provider.openai(), summary_client=helper, summary_model=model)
        client.chat.completions.create(model="any", messages=long_history())
    assert FRAME in calls(provider)[-1].text
    assert not summaries(provider)
    assert summaries(summariser)[-1].outcome == "answered"
    assert "truncated" not in {request.outcome for request in summariser.requests}


@each_kind("groq", "cerebras", "gemini", "litellm anthropic", "litellm openai")
@both_loops
def test_install_covers_it_once(provider, kind, asynchronous):
    with caller_of(kind, provider, asynchronous) as caller:  # Made, or imported by name, before `install`.
        makeroom.install()
        assert caller.send(caller.client, long_history(), stream=True) == "OK."
    assert_recovered(provider)
    assert (makeroom.status().compactions, makeroom.status().retries) == (1, 1)


@each_kind("groq", "gemini", "litellm openai")
def test_a_wrapped_one_keeps_its_settings_under_install(provider, caller):
    makeroom.install()
    client = makeroom.wrap(caller.client, auto=False)
    with pytest.raises(Exception, match="maximum"):
        caller.send(client, long_history())
    assert len(provider.requests) == 1
    assert makeroom.status() == makeroom.Status()


def test_install_imports_no_sdk_and_covers_one_that_is_imported_later(provider):
    pytest.importorskip("groq")
    code = """
import os, sys, makeroom
from makeroom._base.sdks import SDKS
from tests.frameworks.loopback import long_history
makeroom.install()
assert not SDKS.keys() & sys.modules.keys()
import groq
groq.Groq(api_key="x", base_url=os.environ["OLLAMA_HOST"]).chat.completions.create(model="any", messages=long_history())
assert SDKS.keys() & sys.modules.keys() == {"groq"}
"""
    with provider.serve() as url:
        run_python(code, url)
    assert_recovered(provider)
