"""Every way of calling each SDK is covered, and returns what it always did."""

import asyncio
import copy
import importlib.util
import json

import anthropic
import ollama
import openai
import pydantic
import pytest
import respx
from respx.mocks import HTTPCoreMocker

import makeroom
from makeroom.testing import Failure, Provider, Reply, ToolCall
from support import FRAME, Bot, assistant, formats, user
from workloads import ask, plain_chat, text_of

LONG = plain_chat(40)[1:]
CHAT = {"model": "simulated", "messages": LONG}
INPUT = {"model": "simulated", "input": LONG}
MESSAGES = CHAT | {"max_tokens": 100}
ANSWER = '{"city":"Oslo"}'
vias = pytest.mark.parametrize("via", ["http", "inline"])


class Place(pydantic.BaseModel):
    city: str


def inside(manager, read):
    with manager as opened:
        return read(opened)


def said(completion):
    return completion.choices[0].message.content


OPENAI = {
    "parse": lambda c: (
        c.chat.completions.parse(**CHAT, response_format=Place).choices[0].message.parsed.model_dump_json()
    ),
    "stream": lambda c: said(inside(c.chat.completions.stream(**CHAT), lambda s: s.get_final_completion())),
    "raw": lambda c: said(c.chat.completions.with_raw_response.create(**CHAT).parse()),
    "raw client": lambda c: said(c.with_raw_response.chat.completions.create(**CHAT).parse()),
    "raw stream": lambda c: text_of("chat", c.chat.completions.with_raw_response.create(**CHAT, stream=True).parse()),
    "streaming": lambda c: said(inside(c.chat.completions.with_streaming_response.create(**CHAT), lambda r: r.parse())),
    "streaming stream": lambda c: inside(
        c.chat.completions.with_streaming_response.create(**CHAT, stream=True), lambda r: text_of("chat", r.parse())
    ),
    "with_options": lambda c: said(c.with_options(timeout=9).copy().chat.completions.create(**CHAT)),
    "generator": lambda c: said(c.chat.completions.create(model="simulated", messages=iter(LONG))),
    "extra_body": lambda c: said(c.chat.completions.create(model="simulated", messages=[], extra_body=CHAT)),
    "responses parse": lambda c: c.responses.parse(**INPUT, text_format=Place).output_parsed.model_dump_json(),
    "responses stream": lambda c: inside(c.responses.stream(**INPUT), lambda s: s.get_final_response().output_text),
    "responses raw": lambda c: c.responses.with_raw_response.create(**INPUT).parse().output_text,
}
ANTHROPIC = {
    "stream": lambda c: inside(c.messages.stream(**MESSAGES), lambda s: s.get_final_text()),
    "raw": lambda c: c.messages.with_raw_response.create(**MESSAGES).parse().content[0].text,
    "streaming stream": lambda c: inside(
        c.messages.with_streaming_response.create(**MESSAGES, stream=True), lambda r: text_of("anthropic", r.parse())
    ),
    "beta": lambda c: c.beta.messages.create(**MESSAGES).content[0].text,
    "with_options": lambda c: c.with_options(timeout=9).messages.create(**MESSAGES).content[0].text,
    "generator": lambda c: c.messages.create(**MESSAGES | {"messages": iter(LONG)}).content[0].text,
}


@vias
@pytest.mark.parametrize("name", OPENAI)
def test_openai(name, via):
    bot = Bot(Provider(3000, reply=ANSWER, overflow_via=via))
    assert OPENAI[name](bot.client) == ANSWER
    assert FRAME in bot.last.text
    assert all({"tools", "response_format", "text", "stream"}.isdisjoint(r.body) for r in bot.summaries)


@vias
@pytest.mark.parametrize("name", ANTHROPIC)
def test_anthropic(name, via):
    bot = Bot(Provider(3000, reply=ANSWER, overflow_via=via), "anthropic")
    assert ANTHROPIC[name](bot.client) == ANSWER
    assert FRAME in bot.last.text


@vias
def test_async_helpers(via):
    provider = Provider(3000, reply=ANSWER, overflow_via=via)

    async def answers():
        async with makeroom.wrap(provider.async_anthropic()).messages.stream(**MESSAGES) as stream:
            yield await stream.get_final_text()
        async with makeroom.wrap(provider.async_openai()).responses.stream(**INPUT) as stream:
            yield (await stream.get_final_response()).output_text
        async with makeroom.wrap(provider.async_openai()).chat.completions.with_streaming_response.create(
            **CHAT
        ) as raw:
            yield said(await raw.parse())

    async def collect():
        return [answer async for answer in answers()]

    assert asyncio.run(collect()) == [ANSWER] * 3


@pytest.mark.parametrize("chunk_size", [None, 7])
def test_a_streams_bytes_are_handed_on_whole(chunk_size):
    bot = Bot(Provider(3000, overflow_via="inline"))
    with bot.client.responses.with_streaming_response.create(**INPUT, stream=True) as response:
        chunks = list(response.iter_bytes(chunk_size))
    assert b"".join(chunks).count(b"event: response.created") == 1
    assert b"".join(chunks).count(b"event: response.completed") == 1
    assert chunk_size is None or {len(chunk) for chunk in chunks[:-1]} == {7}


@pytest.mark.skipif(not hasattr(anthropic, "beta_tool"), reason="this SDK has no tool runner")
def test_anthropics_tool_runner():
    @anthropic.beta_tool
    def read(page: int) -> str:
        """Read a page."""
        return "lorem ipsum " * 150

    pages = iter(range(30))
    provider = Provider(3000, reply=lambda _: next((ToolCall("read", {"page": page}) for page in pages), "All read."))
    provider.fail_next(Failure(400, "prompt is too long"))  # The runner starts with its history on the server.
    runner = makeroom.wrap(provider.anthropic()).beta.messages.tool_runner(
        model="simulated", max_tokens=100, messages=[user("Read it all.")], tools=[read]
    )
    assert runner.until_done().content[0].text == "All read."
    assert not any("thread" in request.body for request in provider.requests[1:])


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("cloud", ["azure", "bedrock", "vertex"])
def test_cloud_clients(cloud, stream):
    provider, format = Provider(3000), "chat" if cloud == "azure" else "anthropic"
    shared = {"http_client": provider.http_client("openai" if cloud == "azure" else "anthropic"), "max_retries": 0}
    if cloud == "azure":
        client = openai.AzureOpenAI(azure_endpoint=provider.url, api_key="x", api_version="2025-01-01", **shared)
    elif cloud == "bedrock":
        keys = {"aws_access_key": "x", "aws_secret_key": "x", "aws_region": "eu-west-1"}
        client = anthropic.AnthropicBedrock(base_url=provider.url, **keys, **shared)
    else:
        client = anthropic.AnthropicVertex(
            base_url=provider.url, region="eu", project_id="p", access_token="x", **shared
        )
    wrapped = makeroom.wrap(client)
    assert type(wrapped) is type(client)
    provider.overflow_via = "inline"
    assert text_of(format, ask(wrapped, format, LONG, stream=stream)) == "OK."
    assert any(request.outcome == "answered" for request in provider.requests if request.purpose == "summary")


@formats
def test_a_history_of_the_sdks_own_objects(format):
    bot, history = Bot(Provider(2000, reply="lorem ipsum " * 60), format), []
    for turn in range(25):
        history.append(user(f"Question {turn}"))
        if format == "chat":
            history.append(bot.client.chat.completions.create(model="m", messages=history).choices[0].message)
        elif format == "responses":
            history += bot.client.responses.create(model="m", input=history).output
        elif format == "anthropic":
            history.append(assistant(bot.client.messages.create(model="m", max_tokens=9, messages=history).content))
        else:
            history.append(bot.client.chat("m", history).message)
    assert 1 <= len(bot.summaries) <= 8
    bot.check_clean()


@pytest.mark.parametrize(
    "extra",
    [
        {"previous_response_id": "resp_1"},
        {"conversation": "conv_1"},
        {"background": True},
        {"input": [*LONG, {"type": "compaction_trigger"}]},
    ],
)
def test_requests_that_are_not_ours_pass_through(extra):
    bot = Bot(Provider(100_000), context_window=1000)
    bot.client.responses.create(**INPUT | extra)
    assert [request.messages for request in bot.provider.requests] == [(INPUT | extra)["input"]]


@formats
def test_the_original_is_untouched_and_wrapping_twice_does_not_stack(format):
    bot = Bot(Provider(100_000), format, max_attempts=1)
    original = bot.client
    before = copy.copy(vars(original))
    bot.client = makeroom.wrap(makeroom.wrap(original), context_window=3000)
    bot.send(LONG)
    assert vars(original) == before
    assert (makeroom.status(original).compactions, makeroom.status(bot.client).compactions) == (1, 1)
    assert len(bot.reasons("compaction")) == 1


def test_ollamas_stream_sends_nothing_until_it_is_read():
    bot = Bot(Provider(3000, reply=Reply("Late.")), "ollama")
    stream = bot.client.chat("simulated", LONG, stream=True)
    assert bot.provider.requests == []
    assert isinstance(next(stream), ollama.ChatResponse)


@pytest.mark.parametrize("thing", [None, "openai", openai, openai.OpenAI, json, Provider().openai().chat])
def test_what_is_not_a_client_is_named(thing):
    with pytest.raises(makeroom.UnsupportedClientError, match="expected an openai, anthropic or ollama client"):
        makeroom.wrap(thing)


@pytest.mark.parametrize(
    ("settings", "name"),
    [
        ({"context_windw": 4000}, "context_windw"),
        ({"reserve_tokens": -1}, "reserve_tokens"),
        ({"summary_client": object()}, "summary_client"),
        ({"fallbacks": [(object(), "m")]}, "fallbacks"),
        ({"compaction_provider": "nobody"}, "nobody"),
        ({"store": "ftp://x"}, "store"),
    ],
)
def test_a_wrong_setting_fails_at_wrap(settings, name):
    with pytest.raises(makeroom.SettingsError, match=name):
        makeroom.wrap(Provider().openai(), **settings)


class BothHTTPCores(HTTPCoreMocker):
    name = "both"
    targets = [  # noqa: RUF012
        target.replace("httpcore.", f"{core}.")
        for core in filter(importlib.util.find_spec, ("httpcore", "httpcore2"))
        for target in HTTPCoreMocker.targets
    ]


def test_clients_with_their_own_transport():
    provider = Provider(3000)
    clients = {
        "chat": openai.OpenAI(base_url=f"{provider.url}/v1", api_key="x"),
        "anthropic": anthropic.Anthropic(base_url=provider.url, api_key="x"),
        "ollama": ollama.Client(provider.url),
    }
    with respx.mock(using="both") as router:
        router.route().mock(side_effect=provider.respond)
        assert [text_of(name, ask(makeroom.wrap(c), name, LONG)) for name, c in clients.items()] == ["OK."] * 3
