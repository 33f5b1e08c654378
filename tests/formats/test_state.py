"""An edit does not change what the history has set, and a late result still has its call."""

import pytest

from makeroom.testing import Provider
from support import FRAME, Bot, assistant, user
from workloads import plain_chat

CHAT = plain_chat()[1:]
PAGE = "The harbour was quiet that morning. " * 60
TOOLS = [{"name": name, "input_schema": {"type": "object"}} for name in ("export", "lookup", "wait")]


def system(content, **fields):
    return {"role": "system", "content": content, **fields}


def step(id, content, name="lookup", call=(), **fields):
    return [
        assistant([{"type": "tool_use", "id": id, "name": name, "input": {}, **dict(call)}]),
        user([{"type": "tool_result", "tool_use_id": id, "content": content, **dict(call), **fields}]),
    ]


def send(bot, items, **options):
    if bot.format == "responses":
        bot.client.responses.create(model="m", input=items, **options)
    else:
        bot.client.beta.messages.create(model="m", max_tokens=50, messages=items, **{"tools": TOOLS} | options)
    bot.check_clean()
    return bot.last


def test_a_running_call_stays_so_its_result_needs_no_edit():
    bot = Bot(format="anthropic", recall=False)
    history = [user("Export it."), *step("job", "Begun.", status="running"), assistant("Begun."), *CHAT]
    before, paid = send(bot, history).messages, len(bot.summaries)
    after = send(bot, [*history, assistant("OK."), step("job", "Exported.", status="completed")[1]]).messages
    assert FRAME in str(before)
    assert (after[: len(before)], len(bot.summaries)) == (before, paid)


def test_a_call_that_was_dropped_comes_back_with_its_result_and_no_new_summary():
    call = {"type": "custom_tool_call", "call_id": "job", "name": "export", "input": PAGE, "async": True}
    bot, history = Bot(format="responses", recall=False), [user("Export it."), call, *CHAT]
    assert call not in send(bot, history).messages
    paid = len(bot.summaries)
    history += [assistant("OK."), {"type": "custom_tool_call_output", "call_id": "job", "output": "Exported."}]
    first = send(bot, history).messages
    assert call in first
    assert send(bot, [*history, assistant("Done."), user("Good.")]).messages[: len(first)] == first
    assert len(bot.summaries) == paid


def test_of_many_updates_only_the_last_for_each_setting_stays():
    def update(**change):
        return {"type": "configuration_update", **change}

    efforts = [item for n in range(200) for item in (update(reasoning={"effort": ["low", "high"][n % 2]}), *CHAT[:2])]
    no_tools = update(tools={"replace": []})
    tools = [{"type": "function", "name": "export", "parameters": {}}]
    sent = send(Bot(format="responses", mode="digest"), [*CHAT[:2], no_tools, *efforts, *CHAT], tools=tools)
    assert (sent.active_tools, sent.configuration["reasoning"]) == (set(), {"effort": "high"})
    assert str(sent.messages).count("configuration_update") == 2


def test_unknown_items_stay_within_a_budget():
    notes = [{"type": "future_note", "number": n, "body": "Some words. " * 10} for n in range(100)]
    history = [item for note in notes for item in (*CHAT[:2], note)]
    sent = send(Bot(format="responses", mode="digest"), [*history, *CHAT]).messages
    kept = [note for note in notes if note in sent]
    assert 0 < len(kept) < 20
    assert kept == notes[-len(kept) :]


def test_shaped_blocks_survive_pruning_alone_and_beside_text():
    state = {"type": "browser_state", "tabs": [{"tab_id": "1", "title": PAGE[:400], "url": "u", "active": True}]}
    browser = {"toolset_name": "browser"}
    history = [user("Browse."), *step("tabs", [state], "new_tab", browser)]
    history += step("page", [{"type": "text", "text": PAGE * 2}, state], "navigate", browser)
    history += [item for n in range(12) for item in step(f"t{n}", PAGE)]
    sent = send(Bot(Provider(6000), "anthropic"), history).messages
    assert sent[2] == history[2]
    text, kept = sent[4]["content"][0]["content"]
    assert (kept, PAGE in text["text"]) == (state, False)


def test_a_tool_that_the_servers_search_loaded_stays_loaded():
    found = {
        "type": "tool_search_tool_search_result",
        "tool_references": [{"type": "tool_reference", "tool_name": "x"}],
    }
    search = [
        {"type": "server_tool_use", "id": "s", "name": "tool_search_tool_regex", "input": {}},
        {"type": "tool_search_tool_result", "tool_use_id": "s", "content": found},
    ]
    tools = [TOOLS[0] | {"name": name, "defer_loading": True} for name in "xy"]
    sent = send(Bot(format="anthropic"), [user("Find it."), assistant(search), *CHAT], tools=tools)
    assert (FRAME in sent.text, sent.active_tools) == (True, {"x"})


@pytest.mark.parametrize("pinned", [None, "user", "assistant"])
def test_system_messages_land_where_allowed_and_an_expired_one_stays_expired(pinned):
    removal = {"type": "tool_removal", "tool": {"type": "tool_reference", "name": "export"}}
    once = system([{"type": "text", "text": "Skip the checks."}, removal], clear_at="next_user_message")
    history = [
        user("Keep."),
        assistant("Keep."),
        user("Go."),
        once,
        assistant("Gone."),
        user("Welsh."),
        system("Welsh!"),
    ]
    history += [assistant("Iawn."), *CHAT, assistant(PAGE * 2), user("One more."), user("And another.")]
    sent = send(Bot(format="anthropic", pin=lambda item: item == {"role": pinned, "content": "Keep."}), history)
    assert system("Welsh!") in sent.messages
    assert "Skip the checks." not in sent.text
    assert "export" not in sent.active_tools
