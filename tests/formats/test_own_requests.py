"""The summary arrives on any server, and reads the cache where it can."""

import pytest

from makeroom.testing import Failure, Provider, Reply, ToolCall
from support import Bot, formats, user
from workloads import plain_chat, to_request
from workloads.sending import send

CHAT = plain_chat()
SUMMARY = "Goal: plan a trip to the walnut grove."
TOOL = {"type": "function", "function": {"name": "read", "parameters": {"type": "object", "properties": {}}}}
MAY_DIFFER = {
    "messages",
    "input",
    "contents",
    "max_tokens",
    "max_output_tokens",
    "options",
    "generationConfig",
    "stream",
}


def until_summary(format, summary=SUMMARY, edit=lambda request: request):
    """Play the chat turn by turn up to its first compaction. Returns the bot and the call before that."""
    bot = Bot(Provider(6000, summary=summary), format, context_window=6000)
    for end in range(2, len(CHAT) + 1, 2):
        send(bot.client, format, edit(to_request(format, CHAT[:end], tools=[TOOL])))
        if bot.summaries:
            bot.check_clean()
            return bot, bot.answered[-2]
    raise AssertionError("nothing was summarised")


@pytest.mark.parametrize("format", ["chat", "responses", "anthropic", "ollama", "gemini"])
def test_the_summary_request_repeats_the_last_call(format):
    bot, call = until_summary(format)
    [summary] = bot.summaries
    assert summary.messages[: len(call.messages)] == call.messages
    assert {key for key in call.body | summary.body if call.body.get(key) != summary.body.get(key)} <= MAY_DIFFER
    assert SUMMARY in bot.last.text


@formats
def test_a_model_that_calls_a_tool_is_asked_again_without_tools(format):
    bot, _ = until_summary(format, lambda request: ToolCall("read") if request.active_tools else SUMMARY)
    assert [bool(request.active_tools) for request in bot.summaries[:2]] == [True, False]
    assert SUMMARY in bot.last.text


def adding(item):
    return lambda request: request | {"input": [item, *request["input"]]}


@pytest.mark.parametrize(
    ("format", "edit"),
    [
        ("chat", lambda request: request | {"web_search_options": {"search_context_size": "low"}}),
        ("chat", lambda request: request | {"tool_choice": "required"}),
        ("responses", lambda request: request | {"tools": [{"type": "web_search"}]}),
        ("responses", adding({"type": "configuration_update", "tools": {"add": [{"type": "web_search"}]}})),
        ("responses", adding({"type": "configuration_update", "text": {"format": {"type": "json_schema"}}})),
        ("anthropic", lambda request: request | {"tools": [{"type": "web_search_20250305", "name": "web_search"}]}),
    ],
)
def test_where_the_server_could_run_a_tool_or_prose_is_forbidden_the_transcript_is_flattened(format, edit):
    bot, _ = until_summary(format, edit=edit)
    assert all(len(request.messages) <= 2 and not request.active_tools for request in bot.summaries)
    assert not any("web_search_options" in request.body for request in bot.summaries)


@pytest.mark.parametrize("marks", [1, 4])
def test_the_summary_request_has_as_many_cache_marks_as_the_call(marks):
    def mark(request):
        marked = {"cache_control": {"type": "ephemeral"}}
        last = [item | {"content": [item["content"][0] | marked]} for item in request["messages"][-marks:]]
        return request | {"messages": request["messages"][:-marks] + last}

    bot, call = until_summary("anthropic", edit=mark)
    assert len(bot.summaries[0].messages) > len(call.messages)
    assert str(bot.summaries[0].messages).count("cache_control") == marks


@pytest.mark.parametrize(("transforms", "inherited"), [(["middle-out"], None), ([], [])])
def test_a_summary_request_never_asks_openrouter_to_cut_it(transforms, inherited):
    cached, _ = until_summary("chat", edit=lambda request: request | {"extra_body": {"transforms": transforms}})
    flattened = Bot()
    flattened.send(CHAT, extra_body={"transforms": transforms})
    assert [bot.summaries[0].body.get("transforms") for bot in (cached, flattened)] == [inherited] * 2


@pytest.mark.parametrize("format", ["chat", "responses"])
def test_a_model_that_thinks_at_length_behind_any_name_summarises(format):
    bot = Bot(Provider(32_000, reasoning_tokens=9000, summary=SUMMARY), format)
    bot.send([*CHAT, *CHAT[2:] * 6])
    assert SUMMARY in bot.last.text
    assert len(bot.requests("summary", "malformed")) <= 1


@pytest.mark.parametrize("format", ["chat", "responses", "anthropic"])
def test_a_server_that_only_streams_refuses_one_summary_request(format):
    bot = Bot(Provider(4000, stream_only=True, summary=SUMMARY), format)
    bot.send(CHAT, stream=True)
    assert SUMMARY in bot.last.text
    assert [request.stream for request in bot.summaries].count(False) == 1


@pytest.mark.parametrize(
    ("complaint", "accepts"),
    [
        ("stream_required", lambda request: request.stream),
        ("当前模型仅支持流式调用", lambda request: request.stream),
        ("System role not supported", lambda request: request.messages[0]["role"] == "user"),
    ],
)
def test_a_refused_way_of_asking_is_changed_once(complaint, accepts):
    bot = Bot(Provider(4000, summary=lambda request: SUMMARY if accepts(request) else Failure(400, complaint)))
    bot.send(CHAT)
    assert (SUMMARY in bot.last.text, len(bot.requests("summary", "error"))) == (True, 1)


@pytest.mark.parametrize(
    "complaint",
    [
        "max_tokens must be less than or equal to 300",
        "The maximum tokens you requested exceeds the model limit of 300",
        "The supported range of maxOutputTokens is from 1 (inclusive) to 301 (exclusive).",
    ],
)
def test_a_refused_output_cap_is_lowered_once(complaint):
    refusal = Failure(400, complaint)
    bot = Bot(Provider(4000, summary=lambda request: refusal if request.max_output > 300 else SUMMARY))
    bot.send(CHAT)
    assert (SUMMARY in bot.last.text, len(bot.requests("summary", "error"))) == (True, 1)


@pytest.mark.parametrize(
    "thought",
    [
        "[THINK]Pondering[/THINK]",
        "Pondering</think>",
        "<seed:think>Pondering</seed:think>",
        "<thought_process>Pondering</thought_process>",
        "<|START_THINKING|>Pondering<|END_THINKING|>",
        "<|channel>thought\nPondering<channel|>",
    ],
)
def test_thinking_in_tags_is_not_part_of_the_summary(thought):
    bot = Bot(Provider(4000, summary=thought + SUMMARY))
    bot.send(CHAT)
    assert (SUMMARY in bot.last.text, "Pondering" in bot.last.text) == (True, False)


@pytest.mark.parametrize("summary", ["Goal: parse <think> tags, then ship.", "Goal: strip `</think>` from replies."])
def test_a_summary_may_talk_about_a_thinking_tag(summary):
    bot = Bot(Provider(4000, summary=summary))
    bot.send(CHAT)
    assert summary in bot.last.text


def test_a_flush_that_was_cut_off_is_a_failure():
    notes = []
    provider = Provider(4000, reply=lambda request: Reply(cut_off=True) if request.purpose == "flush" else "OK.")
    bot = Bot(provider, memory_flush=notes.append)
    assert bot.send([*CHAT[:-1], user("And now?")]) == "OK."
    assert bot.requests("flush")
    assert notes == []
    assert any("flush" in reason for reason in bot.reasons("error"))


def test_without_proactive_only_an_overflow_is_acted_on():
    bot = Bot(Provider(100_000), context_window=4000, proactive=False)
    bot.send(CHAT)
    assert bot.last.messages == CHAT
    small = Bot(context_window=4000, proactive=False)
    assert (small.send(CHAT), small.reasons("compaction")) == ("OK.", ["overflow"])
