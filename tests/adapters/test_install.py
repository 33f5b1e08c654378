"""`install()` and `uninstall()`, and the refusal of an SDK that cannot be intercepted."""

import asyncio
import gc
import inspect

import anthropic
import openai
import pytest

import makeroom
from makeroom.testing import Provider
from makeroom_adapters import load
from tests.frameworks.loopback import (
    CLIENTS,
    STAINLESS,
    WINDOW,
    assert_recovered,
    assert_untouched,
    calls,
    connect,
    long_history,
    run_python,
    send,
)

SDKS = ("openai", "anthropic", "ollama")


@pytest.fixture
def provider():
    yield Provider(WINDOW)
    makeroom.uninstall()


def seams():
    return [vars(cls)[adapter.seam] for adapter in map(load, SDKS) for cls in adapter.classes]


@pytest.mark.parametrize("kind", CLIENTS)
@pytest.mark.parametrize("stream", [False, True])
def test_covers_a_client_that_was_already_in_use(provider, kind, stream):
    client = connect(provider, kind)
    send(client, long_history(0))
    makeroom.install()
    send(client, stream=stream)
    assert_recovered(provider)
    assert makeroom.status() == makeroom.status(client)
    assert makeroom.status().compactions == 1


@pytest.mark.parametrize("kind", CLIENTS)
def test_covers_a_client_made_later(provider, kind):
    makeroom.install()
    send(connect(provider, kind))
    assert_recovered(provider)


@pytest.mark.parametrize("kind", STAINLESS)
def test_clients_built_for_each_call_share_one_summary(provider, kind):
    makeroom.install()
    send(connect(provider, kind))
    provider.requests.clear()
    send(connect(provider, kind).with_options(timeout=30))
    assert [(request.purpose, request.outcome) for request in provider.requests] == [("call", "answered")]


@pytest.mark.parametrize(
    "function", ["openai.chat.completions.create(messages=", "openai.responses.create(input=", "chat(messages="]
)
def test_covers_module_level_calls(provider, function):
    code = f"""
import makeroom, openai
from ollama import chat
from tests.frameworks.loopback import long_history
makeroom.install()
{function}long_history(), model="any")
"""
    with provider.serve() as url:
        run_python(code, url)
    assert_recovered(provider)


@pytest.mark.parametrize("kind", CLIENTS)
def test_uninstall_leaves_requests_alone(provider, kind):
    client = connect(provider, kind)
    makeroom.install()
    send(client)
    makeroom.uninstall()
    assert_untouched(provider, client)


def test_uninstall_restores_every_method_however_often_it_was_installed(provider):
    gc.collect()  # A wrapped client that carries someone's patch keeps the hooks for as long as it lives.
    makeroom.uninstall()
    makeroom.install()
    makeroom.uninstall()
    before = seams()
    for window in (1_000, 1_000, 3_000):
        makeroom.install(context_window=window)
    assert [hook.__wrapped__ for hook in seams()] == before
    assert list(map(inspect.iscoroutinefunction, seams())) == list(map(inspect.iscoroutinefunction, before))
    makeroom.uninstall()
    makeroom.uninstall()
    assert seams() == before
    assert not any(hasattr(method, "__wrapped__") for method in before)


def test_installing_again_keeps_what_was_learned_unless_settings_change(provider):
    makeroom.install(max_attempts=3)
    send(provider.openai())
    makeroom.install(max_attempts=3)
    assert makeroom.status().windows == {"any": WINDOW}
    makeroom.install(max_attempts=2)
    assert makeroom.status().compactions == 0


def test_bad_settings_leave_the_installation_as_it_was(provider):
    makeroom.install()
    with pytest.raises(makeroom.SettingsError, match="max_atempts"):
        makeroom.install(max_atempts=1)
    send(provider.openai())
    assert_recovered(provider)


@pytest.mark.parametrize("kind", CLIENTS)
@pytest.mark.parametrize("wrap_first", [False, True])
def test_a_wrapped_client_keeps_its_own_settings(provider, kind, wrap_first):
    if not wrap_first:
        makeroom.install()
    client = makeroom.wrap(connect(provider, kind), auto=False)
    makeroom.install()
    with pytest.raises(Exception, match=r"context|too long"):
        send(client)
    assert len(provider.requests) == 1
    assert makeroom.status() == makeroom.Status()


@pytest.mark.parametrize("kind", CLIENTS)
def test_install_and_wrap_do_not_stack(provider, kind):
    makeroom.install()
    client = makeroom.wrap(connect(provider, kind))
    send(client)
    assert makeroom.status(client).compactions == 1
    assert makeroom.status() == makeroom.Status()
    makeroom.uninstall()
    send(client)
    assert calls(provider)[-1].outcome == "answered"


def test_a_sync_call_works_inside_a_running_loop_even_with_an_async_summariser(provider):
    async def cell():
        makeroom.install(summary_client=provider.async_anthropic(), summary_model="other")
        send(provider.openai())

    asyncio.run(cell())
    assert_recovered(provider)


@pytest.mark.parametrize("kind", STAINLESS)
@pytest.mark.parametrize("installed", [False, True])
def test_a_generator_of_sdk_objects_survives_the_retry(provider, kind, installed):
    client, history = connect(provider, kind), long_history()
    reply = send(client, long_history(0))
    as_given = {"role": "assistant", "content": reply.content} if "anthropic" in kind else reply.choices[0].message
    history[1] = history[-2] = as_given
    if installed:
        makeroom.install()
    send(client if installed else makeroom.wrap(client), iter(history))
    assert_recovered(provider)
    assert "OK." in str(calls(provider)[-1].messages[-2])


@pytest.mark.parametrize(("sdk", "version"), [(openai, "1.108.2"), (anthropic, "0.48.0")])
def test_an_old_sdk_is_refused_by_wrap_and_skipped_by_install(provider, monkeypatch, caplog, sdk, version):
    client = getattr(provider, sdk.__name__)()
    monkeypatch.setattr(sdk, "__version__", version)
    with pytest.raises(makeroom.UnsupportedClientError, match=f"{sdk.__name__} {version} is too old"):
        makeroom.wrap(client)
    makeroom.install()
    assert f"pip install -U {sdk.__name__}" in caplog.text
    send(provider.ollama())
    assert_recovered(provider)


def test_an_sdk_without_the_seam_is_refused(provider, monkeypatch):
    client = provider.openai()
    monkeypatch.delattr(openai._base_client.SyncAPIClient, "request")
    with pytest.raises(makeroom.UnsupportedClientError, match="upgrade makeroom"):
        makeroom.wrap(client)
