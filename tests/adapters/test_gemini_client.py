"""What is particular to google-genai's client: chats, automatic function calling, and who closes it."""

import asyncio
import copy
import gc

import pytest

import makeroom
from makeroom.testing import Provider, Reply, ToolCall
from support import FRAME, both_loops, streams
from tests.adapters.other_clients import Caller
from tests.frameworks.loopback import WINDOW, assert_recovered, calls, long_history
from workloads import ask

genai = pytest.importorskip("google.genai")


@pytest.fixture
def provider():
    return Provider(WINDOW)


@both_loops
@streams
def test_a_long_chat(provider, asynchronous, stream):
    provider.reply = "lorem ipsum " * 60
    client = makeroom.wrap(provider.gemini())
    config = {"system_instruction": "Answer in Latin."}
    chat = (client.aio if asynchronous else client).chats.create(model="any", config=config)

    async def say(text):
        return (
            [part async for part in await chat.send_message_stream(text)] if stream else await chat.send_message(text)
        )

    for turn in range(25):
        text = f"Question {turn}"
        asyncio.run(say(text)) if asynchronous else list(
            (chat.send_message_stream if stream else chat.send_message)(text)
        )
    assert 1 <= makeroom.status(client).compactions <= 4
    assert FRAME in calls(provider)[-1].text
    assert all("Answer in Latin." in str(request.body["systemInstruction"]) for request in calls(provider))
    assert FRAME not in str(chat.get_history())
    assert {request.outcome for request in provider.requests} <= {"answered", "overflow"}


def test_automatic_function_calling_outgrows_the_window(provider):
    pages = []

    def read_page(number: int) -> str:
        """Read a page."""
        pages.append(number)
        return f"Page {number}: " + "lorem ipsum " * 150

    provider.reply = lambda request: (
        Reply(tool_calls=[ToolCall("read_page", {"number": len(pages)})]) if len(pages) < 9 else "Done."
    )
    client = makeroom.wrap(provider.gemini())
    reply = client.models.generate_content(model="any", contents="Read the book.", config={"tools": [read_page]})
    assert (reply.text, pages) == ("Done.", list(range(9)))
    assert {request.outcome for request in provider.requests} == {"answered", "overflow"}


def test_a_calls_own_headers_reach_the_summary_request(provider):
    config = {"http_options": {"headers": {"team": "search"}}}
    ask(makeroom.wrap(provider.gemini()), "gemini", long_history(), config=config)
    assert_recovered(provider)
    assert {request.headers["team"] for request in provider.requests} == {"search"}


def test_a_short_timeout_of_ours_is_not_named_to_the_server(provider):
    ask(makeroom.wrap(provider.gemini(), summary_timeout=4), "gemini", long_history())
    assert {r.headers["x-server-timeout"] for r in provider.requests if r.purpose == "summary"} == {"10"}


def test_vertex(provider):
    client = makeroom.wrap(provider.gemini(vertexai=True))
    ask(client, "gemini", long_history())
    assert_recovered(provider)
    assert len({request.path for request in provider.requests}) == 1
    assert makeroom.status(client).windows == {"simulated": WINDOW}


def test_neither_the_copy_nor_the_original_closes_the_other_by_going_away(provider):
    original = provider.gemini()
    makeroom.wrap(original)
    gc.collect()
    client = copy.copy(makeroom.wrap(original))
    del original
    gc.collect()
    assert isinstance(client, genai.Client)
    ask(client, "gemini", long_history())
    assert_recovered(provider)
    client.close()
    with pytest.raises(RuntimeError, match="closed"):
        ask(client, "gemini", long_history(0))


def test_the_original_stays_unwrapped(provider):
    original = provider.gemini()
    makeroom.wrap(original)
    with pytest.raises(genai.errors.ClientError):
        ask(original, "gemini", long_history())


@both_loops
@streams
def test_a_tracing_patch_on_the_original_still_runs(provider, asynchronous, stream):
    client, seen = provider.gemini(), []
    original = client.aio if asynchronous else client
    name = "generate_content_stream" if stream else "generate_content"
    method = getattr(original.models, name)
    setattr(original.models, name, lambda **request: seen.append(request) or method(**request))
    assert Caller(original, "gemini").send(makeroom.wrap(original), long_history(), stream=stream) == "OK."
    assert_recovered(provider)
    assert len(seen) == 1
