"""The simulated provider's caps, stop reasons, reasoning, and state that a history sets."""

import anthropic
import openai
import pytest

import makeroom
import workloads
from makeroom.testing import Provider, Reply
from workloads import ask, connect, stateful_calls, text_of
from workloads.generated import say
from workloads.sending import send

ERRORS = (openai.BadRequestError, anthropic.BadRequestError)
USER, SAID = say("user", "Hello"), say("assistant", "Hi")
WAIT = {"type": "wait_20261101", "name": "wait"}
ESSAY = "A long reply. " * 200


def messages(provider, history, **kwargs):
    return provider.anthropic().beta.messages.create(model="m", max_tokens=1000, messages=history, **kwargs)


def responses(provider, items, **kwargs):
    return provider.openai().responses.create(model="m", input=items, **kwargs)


def use(name, **fields):
    return say("assistant", [{"type": "tool_use", "id": "t1", "name": name, "input": {}, **fields}])


def result(content, **fields):
    return say("user", [{"type": "tool_result", "tool_use_id": "t1", "content": content, **fields}])


@pytest.mark.parametrize("format", ["chat", "responses", "anthropic"])
@pytest.mark.parametrize(("option", "kind"), [("max_images", "media_count"), ("max_items", "context")])
def test_a_cap_on_a_count(format, option, kind):
    provider = Provider(**{option: 4})
    ask(connect(provider, format), format, workloads.many_images(2))
    with pytest.raises(ERRORS) as raised:
        ask(connect(provider, format), format, workloads.many_images(5))
    overflow = makeroom.classify(raised.value)
    assert (overflow.kind, overflow.cap, overflow.limit) == (kind, 4, None)


@pytest.mark.parametrize(("window", "empty"), [(5, True), (100, False)])
def test_the_window_as_a_stop_reason(window, empty):
    provider = Provider(window, reply=ESSAY, overflow_via="stop_reason")
    reply = messages(provider, [USER])
    choice = ask(provider.openai(), "chat", [USER]).choices[0]
    assert reply.stop_reason == choice.finish_reason == "model_context_window_exceeded"
    assert (not reply.content, not choice.message.content) == (empty, empty)
    assert empty or reply.usage.input_tokens + reply.usage.output_tokens == window
    assert provider.requests[0].outcome == ("overflow" if empty else "answered")


def test_a_reasoning_model_spends_its_allowance_on_thinking():
    client = Provider(reasoning_tokens=500).openai()
    with pytest.raises(openai.BadRequestError, match="Use 'max_completion_tokens'"):
        ask(client, "chat", [USER], max_tokens=1000)
    calls = [{"max_completion_tokens": 400}, {"max_completion_tokens": 600}]
    calls.append(calls[0] | {"reasoning_effort": "none"})
    assert [text_of("chat", ask(client, "chat", [USER], **call)) for call in calls] == ["", "OK.", "OK."]


def test_a_server_that_only_streams():
    client = Provider(stream_only=True).openai()
    with pytest.raises(openai.BadRequestError, match="Stream must be set to true"):
        ask(client, "responses", [USER])
    assert text_of("responses", ask(client, "responses", [USER], stream=True)) == "OK."


def test_a_document_has_its_price_whatever_its_size():
    provider = Provider(100_000, document_tokens=20_000)
    for source in ({"type": "base64", "media_type": "application/pdf", "data": "A" * 10**6}, {"type": "file"}):
        messages(provider, [say("user", [{"type": "document", "source": source}])])
    assert [request.tokens // 100 for request in provider.requests] == [200, 200]


def test_a_late_result_needs_its_call():
    provider = Provider()
    call = {"type": "function_call", "call_id": "c", "name": "build", "arguments": "{}", "async": True}
    output = {"type": "function_call_output", "call_id": "c", "output": "Built."}
    responses(provider, [USER, call, USER])
    responses(provider, [USER, call, USER, SAID, output])
    history = [USER, use("build"), result("Started.", status="running"), SAID, result("Built.")]
    messages(provider, history, tools=[WAIT])
    for orphan in ([USER, SAID, history[-1]], [*history, SAID, history[-1]]):
        with pytest.raises(anthropic.BadRequestError, match="unexpected `tool_use_id`"):
            messages(provider, orphan, tools=[WAIT])


@pytest.mark.parametrize(
    ("history", "complaint"),
    [
        ([USER, SAID, say("system", "Be brief."), SAID], "must follow a 'user' message"),
        ([USER, say("system", "Be brief."), USER], "must precede an 'assistant' message"),
        ([USER, use("list_tabs", toolset_name="browser"), result("Two tabs.")], "exactly one `browser_state`"),
        ([USER, use("find"), result([{"type": "tool_reference", "tool_name": "gone"}])], "'gone' not found"),
        ([USER, use("build"), result("Started.", status="running")], "wait"),
    ],
)
def test_anthropic_refuses(history, complaint):
    with pytest.raises(anthropic.BadRequestError, match=complaint):
        messages(Provider(), history)


def test_a_deferred_tool_costs_nothing_until_it_is_loaded():
    provider = Provider()
    tools = [{"name": "crm", "description": ESSAY, "input_schema": {}, "defer_loading": True}]
    for content in ("Nothing.", [{"type": "tool_reference", "tool_name": "crm"}]):
        messages(provider, [USER, use("find"), result(content)], tools=tools)
    before, after = provider.requests
    assert (before.active_tools, after.active_tools) == (set(), {"crm"})
    assert before.tokens < 50 < 500 < after.tokens


def test_a_configuration_update_holds_until_the_next():
    provider = Provider()
    tool = {"type": "function", "name": "erase"}
    updates = [{"reasoning": {"effort": "high"}}, {"tools": {"remove": [tool]}}]
    items = [{"type": "configuration_update", **update} for update in updates]
    responses(provider, [*items, USER], tools=[tool, {"type": "web_search"}], reasoning={"effort": "low"})
    assert provider.requests[0].active_tools == {"web_search"}
    assert provider.requests[0].configuration == {"reasoning": {"effort": "high"}}


def test_the_model_reads_neither_an_expired_instruction_nor_compacted_history():
    provider = Provider()
    history = [say("user", ESSAY), say("system", "Approve it.") | {"clear_at": "next_user_message"}]
    messages(provider, history)
    messages(provider, [*history, SAID, USER])
    compacted = [*history, say("assistant", [{"type": "compaction", "content": "In short."}]), USER]
    reply = messages(provider, compacted, betas=["compact-2026-01-12"], context_management={"edits": []})
    assert ["Approve it." in request.text for request in provider.requests] == [True, False, False]
    assert reply.usage.iterations[-1].input_tokens == provider.requests[-1].tokens < 50


def test_a_resumed_request_must_repeat_the_paused_one():
    provider = Provider(reply=Reply("Half", cut_off=True))
    paused = messages(provider, [USER], resumption={"type": "enabled"})
    resumption = {"type": "enabled", "token": paused.stop_details.resumption.token}
    messages(provider, [USER, say("assistant", "Half")], resumption=resumption)
    with pytest.raises(anthropic.BadRequestError, match="differs from the paused request"):
        messages(provider, [say("user", "Edited"), say("assistant", "Half")], resumption=resumption)


@pytest.mark.parametrize("format", ["responses", "anthropic"])
@pytest.mark.parametrize("seed", range(3))
def test_every_stateful_call_is_valid_and_the_tools_change(format, seed):
    provider = Provider(1_000_000)
    client = connect(provider, format)
    for request in stateful_calls(format, seed, turns=12):
        send(client, format, request)
    assert len({frozenset(request.active_tools) for request in provider.requests}) > 1
    assert list(stateful_calls(format, seed, turns=3)) == list(stateful_calls(format, seed, turns=3))
