"""Compacting earlier than the window demands."""

import pytest

import makeroom
from makeroom.testing import Provider
from support import FRAME, Bot, assistant, user
from workloads import plain_chat


@pytest.mark.parametrize(
    "settings",
    [
        {"compact_at": 3000},
        {"compact_at": {"simulated": 3000, "other": 0.5}},
        {"compact_at": 0.003, "context_window": 10**6},
        {"compact_at": 3000, "context_window": 10**6, "reserve_tokens": 500_000},
    ],
)
def test_requests_stay_under_it_and_the_budgets_follow(settings):
    bot = Bot(Provider(10**6), **settings)
    bot.replay(plain_chat(50))
    assert 2700 < max(request.tokens for request in bot.answered) < 3100
    assert 2 < len(bot.summaries) < 7


def test_another_model_and_a_fraction_of_an_unknown_window_are_left_alone():
    for compact_at in ({"other": 1000}, 0.001):
        bot = Bot(Provider(10**6), compact_at=compact_at)
        bot.send(plain_chat(30))
        assert FRAME not in bot.last.text


def test_it_refuses_and_shortens_nothing_that_the_model_could_take():
    bot, document = Bot(Provider(100_000), compact_at=2000, context_window=100_000), user("word " * 20_000)
    bot.send([*plain_chat(20)[:-1], document])
    assert document["content"] in bot.last.text


def test_a_system_prompt_larger_than_it_does_not_buy_a_summary_on_every_call():
    bot = Bot(Provider(100_000), compact_at=3000)
    bot.replay([{"role": "system", "content": "rule " * 5000}, *plain_chat(30)[1:]])
    assert 0 < len(bot.summaries) <= len(bot.answered) / 4


def test_the_first_summary_can_be_made_in_the_background():
    bot = Bot(Provider(10**6), compact_at=4000, background=True)
    bot.replay(plain_chat(40))
    assert set(bot.reasons("compaction_start")) == {"background"}


def test_a_copy_for_one_call_shares_the_summary_but_not_the_plan():
    bot, history = Bot(Provider(10**6)), plain_chat(30)
    usual = bot.client
    for _ in range(2):
        bot.client = makeroom.wrap(usual, compact_at=3000)
        bot.send(history)
    assert FRAME in bot.last.text
    assert makeroom.status(usual).compactions == 1
    bot.client = usual
    bot.send([*history, assistant("Yes."), user("And?")])
    assert FRAME not in bot.last.text


@pytest.mark.parametrize("value", [0, -1, 5, 1.5, "8k", True, {"m": 0}])
def test_an_impossible_value_is_named(value):
    with pytest.raises(makeroom.SettingsError, match="compact_at: expected at least 128 tokens or a fraction"):
        makeroom.Settings(compact_at=value)
