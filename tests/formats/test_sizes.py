"""What is counted, and the caps and stop reasons that are not errors about tokens."""

import json

import httpx2
import openai
import pytest

import makeroom
from makeroom._formats import ANTHROPIC
from makeroom.testing import Failure, Provider, Reply
from support import FRAME, Bot, assistant, streams, user
from workloads import plain_chat

CHAT = plain_chat()[1:]
BYTES = "QUJD" * 250_000
PDF = {"type": "document", "source": {"type": "base64", "media_type": "application/pdf", "data": BYTES}}
IMAGE = {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": "QUJD"}}
FETCHED = [
    {"type": "server_tool_use", "id": "s", "name": "web_fetch", "input": {}},
    {"type": "web_fetch_tool_result", "tool_use_id": "s", "content": {"type": "web_fetch_result", "content": PDF}},
]
PROSE = "The harbour was quiet that morning. "


def create(bot, items, **options):
    if bot.format == "responses":
        bot.client.responses.create(model="m", input=items, **options)
    elif bot.format == "chat":
        bot.client.chat.completions.create(model="m", messages=items, **options)
    else:
        bot.client.beta.messages.create(model="m", max_tokens=50, messages=items, **options)
    return bot.last.messages


def album(title, count):
    return [user(title), assistant("Go on."), *[user([IMAGE]), assistant("Seen.")] * count, user("Well?")]


@pytest.mark.parametrize(
    ("format", "opening"),
    [
        ("chat", [user([{"type": "audio_url", "audio_url": {"url": f"data:audio/wav;base64,{BYTES}"}}])]),
        ("responses", [user([{"type": "input_file", "file_data": BYTES}])]),
        ("anthropic", [user([PDF])]),
        ("anthropic", [user([{"type": "document", "source": {"type": "content", "content": [PDF]}}])]),
        ("anthropic", [user("Fetch."), assistant(FETCHED), user("Read it.")]),
    ],
)
def test_an_attachment_is_not_priced_by_its_bytes(format, opening):
    history = [*opening, assistant("Done."), user("What does it say?")]
    assert create(Bot(Provider(10**7), format, context_window=8000), history) == history


def test_a_fetched_document_is_still_a_document_once_removed():
    shed = ANTHROPIC.without_media(assistant(FETCHED))["content"][1]["content"]["content"]
    assert (shed["type"], shed["source"]["type"]) == ("document", "text")


def test_the_cost_of_a_file_id_is_learned():
    bot = Bot(Provider(20_000, document_tokens=12_000), "responses", context_window=20_000)
    history = [user([{"type": "input_file", "file_id": "file-1"}]), assistant("Read.")]
    for _ in range(12):
        create(bot, history := [*history, user(PROSE * 100)])
        history.append(assistant("OK."))
    assert (bot.rejected, FRAME in bot.last.text) == ([], True)


@pytest.mark.parametrize("format", ["responses", "anthropic"])
def test_deferred_tools_are_not_counted(format):
    shape = {"type": "function", "parameters": {}} if format == "responses" else {"input_schema": {}}
    tools = [shape | {"name": f"t{n}", "description": PROSE * 30, "defer_loading": True} for n in range(26)]
    assert create(Bot(Provider(8000), format, context_window=8000), CHAT[:21], tools=tools) == CHAT[:21]


def test_history_before_the_providers_compaction_is_neither_counted_nor_summarised():
    anchor = assistant([{"type": "compaction", "content": "Earlier, in short."}])
    history = [user("Ancient. " * 9000), anchor, *CHAT[:5]]
    bot, betas = Bot(format="anthropic", context_window=4000), ["compact-2026-01-12"]
    assert create(bot, history, betas=betas) == history
    assert create(bot, [*history[:2], *CHAT], betas=betas)[0] == anchor
    assert bot.summaries
    assert not any("Ancient. Ancient." in request.text for request in bot.summaries)


def test_usage_with_iterations_corrects_the_estimate():
    bot = Bot(Provider(8000, count=lambda text: len(text) // 2), "anthropic", context_window=8000)
    for end in range(1, len(CHAT), 4):
        create(bot, CHAT[:end], context_management={"edits": []})
    assert (bot.rejected, FRAME in bot.last.text) == ([], True)


def test_of_several_iterations_the_first_is_the_request_and_the_last_is_the_context():
    passes = [{"type": "message", "input_tokens": size, "output_tokens": 10} for size in (1000, 5000)]
    reply = {"usage": {"input_tokens": 6000, "output_tokens": 20, "iterations": passes}}
    assert (ANTHROPIC.usage(reply), ANTHROPIC.written(reply)) == (1000, 4010)
    assert ANTHROPIC.usage({"usage": {"iterations": [{"type": "compaction"}, *passes]}}) is None


def test_a_cap_on_attachments_is_remembered():
    bot = Bot(Provider(100_000, max_images=8), "anthropic")
    for title in ("Boats", "Birds"):
        assert create(bot, album(title, 12))[-3] == user([IMAGE])
    assert (len(bot.rejected), bot.summaries) == (1, [])


def test_a_cap_that_is_not_stated_is_met_within_the_retries():
    def reply(request):
        return Failure(400, "Too many images") if json.dumps(request.body).count("image/png") > 1 else "OK."

    assert create(Bot(Provider(200_000, reply=reply), "anthropic"), album("Boats", 100))[-3] == user([IMAGE])


def test_a_cap_for_large_images_does_not_touch_other_conversations():
    def reply(request):
        if "Posters" in request.text and json.dumps(request.body).count("image/png") > 20:
            return Failure(400, "image dimensions exceed max allowed size for many-image requests: 2000 pixels")
        return "OK."

    bot = Bot(Provider(100_000, reply=reply), "anthropic")
    assert create(bot, album("Posters", 60)) != album("Posters", 60)
    assert create(bot, album("Icons", 60)) == album("Icons", 60)


def test_a_cap_on_items_teaches_no_window():
    bot = Bot(Provider(100_000, max_items=30))
    for title in ("Boats", "Birds"):
        assert len(create(bot, [user(title), assistant("Go on."), *CHAT])) <= 30
    assert makeroom.status(bot.client).windows == {}


@streams
@pytest.mark.parametrize("format", ["chat", "anthropic"])
def test_an_empty_reply_that_stops_at_the_window_is_recovered(format, stream):
    assert Bot(Provider(4000, overflow_via="stop_reason"), format).send(CHAT, stream=stream) == "OK."


@streams
@pytest.mark.parametrize("format", ["chat", "anthropic"])
def test_a_reply_that_is_cut_at_the_window_gives_the_next_one_room(format, stream):
    essay = PROSE * 100
    bot = Bot(Provider(4000, reply=essay, overflow_via="stop_reason", count=lambda text: len(text) // 3), format)
    options = {"stream_options": {"include_usage": True}} if stream and format == "chat" else {}
    history = [user(PROSE * 130), assistant(PROSE * 130), user("Write.")]
    assert 0 < len(bot.send(history, stream=stream, max_tokens=1500, **options)) < len(essay)
    assert bot.send([*history, assistant("The"), user("Again.")], stream=stream, max_tokens=1500, **options) == essay


@pytest.mark.parametrize("stop", [{"finish_reason": "model_length"}, {"native_finish_reason": "model_length"}])
def test_mistrals_stop_reason_teaches_the_window(stop):
    choice = {"index": 0, "message": assistant("The"), "finish_reason": "length"} | stop
    reply = {"choices": [choice], "usage": {"prompt_tokens": 3000, "completion_tokens": 1096}}
    http = httpx2.Client(transport=httpx2.MockTransport(lambda request: httpx2.Response(200, json=reply)))
    client = makeroom.wrap(openai.OpenAI(base_url="http://127.0.0.1:9/v1", api_key="unused", http_client=http))
    client.chat.completions.create(model="m", messages=[user("Write.")])
    assert makeroom.status(client).windows == {"m": 4096}


def test_a_request_that_resumes_another_repeats_it():
    bot = Bot(Provider(4000, reply=Reply("I was", cut_off=True)), "anthropic", context_window=4000)
    request = {"model": "m", "max_tokens": 50}
    paused = bot.client.beta.messages.create(**request, messages=CHAT, resumption={"type": "enabled"})
    before, token = bot.last.messages, paused.stop_details.resumption.token
    longer = [*CHAT, assistant(PROSE * ((3900 - bot.last.tokens) // 10))]
    bot.client.beta.messages.create(**request, messages=longer, resumption={"type": "enabled", "token": token})
    assert bot.last.messages[:-1] == before
