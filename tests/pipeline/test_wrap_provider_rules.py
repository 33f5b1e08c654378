"""What Anthropic and the Responses API require of a history."""

import itertools

import pytest

from makeroom.testing import Provider, Reply, ToolCall
from support import FRAME, Bot, assistant, user
from workloads import plain_chat

TOOLS = [{"name": "read", "input_schema": {"type": "object"}}]
FILLER = "lorem ipsum " * 120


def run_agent(bot, thinking, turns, steps):
    script = itertools.cycle([*[Reply(tool_calls=[ToolCall("read")], thinking="Hm.")] * steps, Reply(FILLER)])
    bot.provider.reply, history = lambda _: next(script), []
    for turn in range(turns):
        history.append(user(f"Task {turn}"))
        while history[-1]["role"] == "user":
            options = {"tools": TOOLS, "extra_body": {"thinking": thinking}}
            reply = bot.client.messages.create(model="m", max_tokens=2000, messages=history, **options)
            history.append(assistant([block.to_dict() for block in reply.content]))
            if calls := [block.id for block in reply.content if block.type == "tool_use"]:
                history.append(user([{"type": "tool_result", "tool_use_id": id, "content": FILLER} for id in calls]))
    return history


@pytest.mark.parametrize("prune", [True, False])
@pytest.mark.parametrize(("turns", "steps"), [(8, 3), (2, 30)])
def test_thinking_from_before_an_edit_is_removed_and_later_thinking_stays(prune, turns, steps):
    bot = Bot(Provider(4000, bind_thinking=True), "anthropic", prune=prune)
    run_agent(bot, {"type": "adaptive"}, turns, steps)
    bot.check_clean()
    assert any("signature" in str(r.messages) for r in bot.answered if FRAME in r.text or "cleared" in r.text)


@pytest.mark.parametrize("prune", [True, False])
@pytest.mark.parametrize("bound", [True, False])
@pytest.mark.parametrize(("turns", "steps"), [(8, 3), (2, 30)])
def test_an_open_turn_in_manual_mode_keeps_its_thinking(prune, bound, turns, steps):
    bot = Bot(Provider(4000, bind_thinking=bound), "anthropic", prune=prune)
    run_agent(bot, {"type": "enabled", "budget_tokens": 1024}, turns, steps)
    assert len(bot.requests(outcome="malformed")) <= bound
    for request in bot.answered:
        if isinstance(request.messages[-1]["content"], list):
            assert request.messages[-2]["content"][0]["type"] == "thinking"


def test_a_new_process_repairs_thinking_made_under_a_compaction():
    bot = Bot(Provider(4000, bind_thinking=True), "anthropic")
    history = run_agent(bot, {"type": "adaptive"}, 6, 3)
    bot.provider.window, bot.provider.reply = 100_000, "OK."
    fresh = Bot(bot.provider, "anthropic")
    reply = fresh.client.messages.create(model="m", max_tokens=9, tools=TOOLS, messages=[*history, user("More.")])
    assert reply.content[0].text == "OK."
    assert fresh.reasons("retry") == ["thinking"]


def test_anthropics_own_compaction_stays_first_and_added_tools_stay():
    anchor = assistant([{"type": "compaction", "content": "Earlier, in short."}])
    added = {
        "role": "system",
        "content": [{"type": "tool_addition", "tool": {"type": "tool_reference", "name": "read"}}],
    }
    chat = plain_chat()[1:]
    bot = Bot(format="anthropic")
    bot.client.messages.create(model="m", max_tokens=9, messages=[anchor, chat[0], added, *chat[1:]], tools=TOOLS)
    assert bot.last.messages[0] == anchor
    assert FRAME in bot.last.messages[1]["content"]
    assert bot.last.messages[2] == added


def test_a_request_that_came_with_a_tool_result_stays():
    def step(n, *extra):
        call = assistant([{"type": "tool_use", "id": f"t{n}", "name": "read", "input": {}}])
        return [call, user([{"type": "tool_result", "tool_use_id": f"t{n}", "content": FILLER}, *extra])]

    newer = {"type": "text", "text": "Actually, look at chapter two."}
    history = [user("Read it."), *step(0), *step(1, newer), *(item for n in range(2, 40) for item in step(n))]
    bot = Bot(format="anthropic", prune=False, recall=False)
    bot.client.messages.create(model="m", max_tokens=9, messages=history, tools=TOOLS)
    assert history[4] in bot.last.messages
    bot.check_clean()


@pytest.mark.parametrize("prune", [True, False])
@pytest.mark.parametrize("window", range(2000, 3000, 250))
def test_responses_items_stay_with_what_they_need(prune, window):
    def step(n):
        yield {"type": "reasoning", "id": f"rs_{n}", "summary": [], "encrypted_content": "x" * 200}
        if n % 3 == 0:
            yield {
                "type": "mcp_approval_request",
                "id": f"ap_{n}",
                "name": "read",
                "arguments": "{}",
                "server_label": "s",
            }
            yield {"type": "mcp_approval_response", "approval_request_id": f"ap_{n}", "approve": True}
            call = {"type": "mcp_call", "id": f"mc_{n}", "name": "read", "arguments": "{}", "server_label": "s"}
            yield call | {"approval_request_id": f"ap_{n}", "output": FILLER}
        else:
            yield {"type": "message", "id": f"msg_{n}", "role": "assistant", "content": "Reading."}
            yield {"type": "custom_tool_call", "call_id": f"c{n}", "name": "read", "input": "page", "novel": n}
            yield {"type": "custom_tool_call_output", "call_id": f"c{n}", "output": FILLER}

    anchor = {"type": "compaction", "id": "cmp_1", "encrypted_content": "opaque"}
    bot = Bot(Provider(window), "responses", prune=prune)
    bot.client.responses.create(model="m", input=[anchor, user("Read."), *(i for n in range(30) for i in step(n))])
    bot.check_clean()
    assert bot.last.messages[0] == anchor
    assert bot.last.messages[-2]["novel"] == 29
