"""Stage 1: old tool results are trimmed, then cleared, with no model."""

import copy

import pytest

import makeroom
from makeroom.testing import Provider
from support import FRAME, Bot, formats, user
from workloads import coding_agent, to_request


def results(messages):
    return [message["content"] for message in messages if message["role"] == "tool"]


@formats
def test_pruning_comes_first_and_needs_no_model(format):
    bot, history = Bot(Provider(16_000), format), coding_agent(16, lines=[180])
    bot.send(history)
    assert bot.summaries == []
    assert FRAME not in bot.last.text
    assert len(bot.last.messages) == len(bot.rejected[0].messages)
    assert makeroom.status(bot.client).prunes == 1


def test_long_results_keep_their_ends_and_the_last_three_steps_are_spared():
    history = coding_agent(6, lines=[400, 20])
    untouched = copy.deepcopy(history)
    before, after = results(history), results(makeroom.prune(history))
    assert [old == new for old, new in zip(before, after, strict=True)] == [False, True, False, True, True, True]
    assert after[0].startswith(before[0][:1500] + "\n[… ")
    assert after[0].endswith("]\n" + before[0][-1500:])
    assert history == untouched


@formats
def test_results_are_cleared_oldest_first_until_the_target_is_met(format):
    request = to_request(format, coding_agent(12, lines=[40]))
    messages = request.get("messages") or request["input"]
    pruned = makeroom.prune(messages, target_tokens=4500)
    changed = [old != new for old, new in zip(messages, pruned, strict=True) if "load(" in str(old)]
    assert changed == sorted(changed, reverse=True)
    assert 2 < sum(changed) < 9
    assert makeroom.prune(messages, target_tokens=10**6) == messages


@pytest.mark.parametrize(("lists", "cleared"), [({"deny": ["read_*"]}, False), ({"allow": ["read_file"]}, True)])
def test_allow_and_deny_lists(lists, cleared):
    history = coding_agent(20, lines=[40])
    pruned = makeroom.prune(history, target_tokens=0, settings=makeroom.Settings(prune=lists))
    for index in range(3, len(history) - 6, 2):
        reads = history[index - 1]["tool_calls"][0]["function"]["name"] == "read_file"
        assert ("cleared" in pruned[index]["content"]) == (reads == cleared)


@pytest.mark.parametrize("policy", ["strict", "off"])
def test_a_pruned_result_keeps_its_identifiers(policy):
    history = coding_agent(6, lines=[400])
    history[3]["content"] = history[3]["content"].replace("\n200:", "\nrefund reference RF-88120-X\n200:")
    pruned = makeroom.prune(history, target_tokens=0, settings=makeroom.Settings(identifier_policy=policy))
    assert ("RF-88120-X" in pruned[3]["content"]) == (policy == "strict")


@pytest.mark.parametrize("messages", ["text", None, {"role": "user"}, [user("Hi"), 3], [{"content": "Hi"}]])
def test_what_is_not_a_message_list_is_named(messages):
    with pytest.raises(makeroom.HistoryError, match="message"):
        makeroom.prune(messages)


def test_deep_nesting_is_refused():
    nested = []
    for _ in range(5000):
        nested = [nested]
    with pytest.raises(makeroom.HistoryError, match="100 levels"):
        makeroom.prune([user(nested)])


def test_an_empty_allow_list_allows_nothing():
    history = coding_agent(20, lines=[40])
    assert makeroom.prune(history, target_tokens=0, settings=makeroom.Settings(prune={"allow": []})) == history
