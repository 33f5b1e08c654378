"""`compact` and `acompact`."""

import asyncio
import copy

import openai
import pytest

import makeroom
from makeroom.testing import Provider
from support import FRAME, Bot, assistant, formats, user
from workloads import coding_agent, connect, plain_chat, to_request

RULE = "Never use emojis."


def finished_chat():
    history = plain_chat(30)[:-1]
    history[3] = user(f"The ticket is OPS-48213. {RULE}")
    return history


def call(bot, request, messages):
    request = request | {"input" if "input" in request else "messages": messages}
    if bot.format == "ollama":
        return bot.client.chat(**request)
    resource = {"chat": "chat", "responses": "responses", "anthropic": "messages"}[bot.format]
    resource = getattr(bot.client, resource)
    return getattr(resource, "completions", resource).create(**request)


@formats
def test_a_hard_checkpoint_is_reused_by_the_new_list_and_the_old(format):
    bot, request = Bot(Provider(100_000), format), to_request(format, finished_chat())
    messages = request.get("messages") or request["input"]
    untouched = copy.deepcopy(messages)
    done = makeroom.compact(bot.client, messages, model="simulated", focus="the launch date")
    assert [m["role"] for m in done.messages if m["role"] != "system"] == ["user", "assistant"]
    assert (done.rules, done.identifiers) == ([RULE], ["OPS-48213"])
    assert done.dropped == [m for m in messages if m["role"] != "system"]
    assert done.tokens_after < done.tokens_before / 3
    assert done.summary in str(done.messages)
    assert "the launch date" in bot.summaries[0].text
    assert messages == untouched
    call(bot, request, [*done.messages, user("Next.")])
    call(bot, request, [*messages, user("Next.")])
    assert bot.answered[0].messages == bot.answered[1].messages
    assert len(bot.summaries) == 1


def test_a_checkpoint_keeps_a_pending_request_or_an_open_call():
    client = Provider(100_000).openai()
    done = makeroom.compact(client, [*finished_chat(), user("And now?")], model="m")
    assert [m["role"] for m in done.messages] == ["system", "user"]
    assert done.messages[1]["content"].endswith("And now?")
    history = coding_agent(12)[:-1]
    done = makeroom.compact(client, history, model="m")
    assert done.messages[2:] == history[-1:]
    assert done.messages[1]["content"].endswith(history[1]["content"])


@pytest.mark.parametrize("where", ["argument", "settings"])
def test_a_tail_is_kept_when_asked_for(where):
    keep, history = {"keep_recent_tokens": 600}, finished_chat()
    bot = Bot(Provider(100_000), **keep if where == "settings" else {})
    done = makeroom.compact(bot.client, history, model="m", **keep if where == "argument" else {})
    assert done.messages[-6:] == history[-6:]
    assert len(done.messages) < 16


def test_a_compacted_list_is_built_on_in_another_process():
    first = makeroom.compact(Provider(100_000, summary="First part.").openai(), finished_chat(), model="m")
    bot = Bot(Provider(3000))
    bot.send([*first.messages, *plain_chat(40, seed=1)[1:]])
    assert bot.last.text.count(FRAME) == 1
    assert "OPS-48213" in bot.last.text
    assert RULE in bot.last.text
    assert any("First part." in request.text for request in bot.summaries)


def test_a_new_focus_writes_a_new_summary_and_the_same_history_does_not():
    bot = Bot(Provider(100_000))
    for focus in (None, None, "dates"):
        makeroom.compact(bot.client, finished_chat(), model="m", focus=focus)
    assert len(bot.summaries) == 2


@formats
def test_acompact(format):
    client = connect(Provider(2000, summary="In short."), format, True)
    assert asyncio.run(makeroom.acompact(client, finished_chat()[1:], model="m")).summary == "In short."


@pytest.mark.parametrize("messages", [[], [user("Hi")], [{"role": "system", "content": "Be brief."}]])
def test_nothing_to_compact_costs_nothing(messages):
    provider = Provider()
    done = makeroom.compact(provider.openai(), messages, model="m")
    assert (done.messages, done.dropped, provider.requests) == (messages, [], [])


def test_a_wrong_argument_is_named():
    with pytest.raises(makeroom.SettingsError, match="keep_recent_tokens"):
        makeroom.compact(Provider().openai(), [user("Hi"), assistant("Hello")], model="m", keep_recent_tokens=-1)


def test_a_compaction_by_hand_replaces_an_automatic_plan():
    bot, history = Bot(Provider(16_000)), coding_agent(16, lines=[180])
    bot.send(history)
    done = makeroom.compact(bot.client, history, model="simulated", keep_recent_tokens=9000)
    bot.send(history)
    assert bot.last.messages == done.messages


def test_plain_chat_is_reused_on_the_responses_route_too():
    bot = Bot(Provider(100_000))
    makeroom.compact(bot.client, finished_chat(), model="simulated")
    bot.client.responses.create(model="simulated", input=[*finished_chat(), user("Next.")])
    assert FRAME in bot.last.text


def test_a_new_focus_reads_the_original_messages_again():
    bot, history = Bot(Provider(100_000)), finished_chat()
    first = makeroom.compact(bot.client, history, model="m")
    again = makeroom.compact(bot.client, history, model="m", focus="dates")
    assert history[8]["content"] in bot.summaries[-1].text
    assert (again.dropped, again.tokens_before) == (first.dropped, first.tokens_before)


def test_a_tail_can_be_asked_for_after_a_checkpoint():
    bot, history = Bot(Provider(100_000)), finished_chat()
    makeroom.compact(bot.client, history, model="m")
    assert makeroom.compact(bot.client, history, model="m", keep_recent_tokens=600).messages[-6:] == history[-6:]


def test_a_digest_that_stood_in_is_replaced_on_request():
    bot = Bot(Provider(100_000, summary=""))
    assert "In short." not in makeroom.compact(bot.client, finished_chat(), model="m").summary
    bot.provider.summary = "In short."
    assert makeroom.compact(bot.client, finished_chat(), model="m").summary == "In short."


def test_a_compaction_by_hand_keeps_the_num_ctx_of_the_calls():
    bot = Bot(Provider(2048, server="ollama"), "ollama")
    bot.send([user("Hi")], options={"num_ctx": 6000})
    makeroom.compact(bot.client, finished_chat(), model="simulated")
    assert {request.body["options"]["num_ctx"] for request in bot.summaries} == {6000}


@pytest.mark.parametrize(
    "options", [{"timeout": openai.Timeout(60, connect=5)}, {"store": openai.omit}, {"user": openai.NOT_GIVEN}]
)
def test_request_options_are_taken_as_the_sdk_takes_them(options):
    bot = Bot(Provider(100_000, summary="In short."))
    assert makeroom.compact(bot.client, finished_chat(), model="m", **options).summary == "In short."
    assert not options.keys() & bot.summaries[0].body.keys()
