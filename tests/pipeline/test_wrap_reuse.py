"""A compaction is paid for once, and found again by the content of the history."""

import asyncio
import copy
import logging
from concurrent.futures import ThreadPoolExecutor

import pytest

import makeroom
import workloads
from makeroom.testing import Provider, Reply
from support import FRAME, Bot, assistant, formats, user
from workloads import plain_chat, run_desk


@formats
def test_the_desk_workload(format):
    result = run_desk(makeroom.wrap, format)
    assert result.failed_calls == 0
    assert result.rejected_requests <= 4
    assert result.prefix_change_share <= 0.08
    assert result.summary_requests <= 0.15 * result.calls
    assert result.window_used_share >= 0.45
    assert result.needed_identifier_share >= 0.97
    assert result.rule_kept


@formats
@pytest.mark.parametrize("case", ["plain_chat", "coding_agent", "long_turn"])
def test_the_prefix_holds_and_nothing_is_paid_again(format, case):
    bot, history = Bot(Provider(8000), format), workloads.OVERSIZED[case]()
    bot.send(history)
    first, requests = bot.last.messages, len(bot.provider.requests)
    bot.send([*copy.deepcopy(history), assistant("Done."), user("Thanks.")])
    assert bot.last.messages[: len(first)] == first
    assert len(bot.provider.requests) == requests + 1


def test_an_edit_in_place_gets_a_new_summary():
    bot, history = Bot(), plain_chat()
    history[5]["content"] = "My order is ZX81KQ."
    bot.send(history)
    assert "ZX81KQ" in bot.last.text
    history[5]["content"] = "My order is PL40WM."
    bot.send(history)
    assert "PL40WM" in bot.last.text
    assert "ZX81KQ" not in bot.last.text


def test_a_branch_in_the_tail_and_a_new_system_prompt_reuse_the_summary():
    bot, history = Bot(), plain_chat()
    bot.send(history)
    paid = len(bot.summaries)
    bot.send([*history[:-3], user("Another question instead.")])
    assert "Question 99" not in bot.last.text
    bot.send([{"role": "system", "content": "It is now 12:01."}, *history[1:]])
    assert bot.last.messages[0]["content"] == "It is now 12:01."
    assert len(bot.summaries) == paid


def test_a_rewound_history_that_fits_is_sent_whole():
    bot, history = Bot(context_window=4000), plain_chat(30)
    bot.replay(history)
    whole = [request.messages for request in bot.answered if FRAME not in request.text][-1]
    bot.send(whole)
    assert bot.last.messages == whole


def test_moving_cache_marks_are_sent_and_cost_nothing():
    bot, messages = Bot(format="anthropic"), plain_chat()[1:]

    def send_marking(*places):
        marked = list(messages)
        for place in places:
            block = {"type": "text", "text": messages[place]["content"], "cache_control": {"type": "ephemeral"}}
            marked[place] = {**messages[place], "content": [block]}
        bot.client.messages.create(model="simulated", max_tokens=50, messages=marked)
        return len(bot.summaries)

    assert send_marking(0, 20, -3) == send_marking(40, -1)
    assert str(bot.last.messages).count("cache_control") == 1
    assert "cache_control" in str(bot.last.messages[-1])


def test_conversations_with_one_long_opening_are_kept_apart():
    bot, opening = Bot(context_window=4000), plain_chat(10)[:-1]
    histories = [[*opening, user(f"My order is ZX{n}KQ."), *plain_chat(40 + n, seed=n)[2:]] for n in range(10, 30)]
    for history in histories:
        bot.send(history)
    paid = len(bot.summaries)
    for n, history in enumerate(histories, 10):
        bot.send(history)
        assert [m for m in range(10, 30) if f"ZX{m}KQ" in bot.last.text] == [n]
    assert len(bot.summaries) == paid


@pytest.mark.parametrize("asynchronous", [False, True])
def test_concurrent_calls_on_one_conversation_summarise_once(asynchronous):
    slow = Reply("They talked about many things.", delay=0.05)
    bot, history = Bot(Provider(4000, summary=slow), asynchronous=asynchronous, context_window=4000), plain_chat(26)

    async def all_at_once():
        return await asyncio.gather(*(bot.asend(history) for _ in range(8)))

    with ThreadPoolExecutor(8) as pool:
        answers = asyncio.run(all_at_once()) if asynchronous else list(pool.map(bot.send, [history] * 8))
    assert answers == ["OK."] * 8
    assert len(bot.summaries) == makeroom.status(bot.client).compactions == 1


def test_cancellation_propagates_and_frees_the_conversation():
    bot = Bot(Provider(4000, summary=Reply("Late.", delay=600)), asynchronous=True, context_window=4000)

    async def cancel_then_retry():
        task = asyncio.create_task(bot.asend(plain_chat(26)))
        while not bot.summaries:
            await asyncio.sleep(0.01)
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task
        return await bot.asend(plain_chat(26))

    assert asyncio.run(cancel_then_retry()) == "OK."
    assert FRAME in bot.last.text
    assert len(bot.summaries) == 1


def test_status_events_and_log_carry_counts_and_no_text(caplog, capsys):
    bot = Bot()
    with caplog.at_level(logging.DEBUG, "makeroom"):
        bot.send(plain_chat())
    status, done = makeroom.status(bot.client), next(event for event in bot.events if event.kind == "compaction")
    assert (status.compactions, status.retries, status.windows) == (1, 1, {"simulated": 4000})
    assert status.tokens_saved == done.tokens_before - done.tokens_after > 5000
    assert status.tokens_spent > sum(request.tokens for request in bot.summaries)
    assert "auto-compaction start" in caplog.text
    assert "auto-compaction complete" in caplog.text
    assert "Question" not in caplog.text + str(bot.events)
    assert capsys.readouterr() == ("", "")


def test_notices(capsys):
    notices = []
    Bot(notify_user=notices.append).send(plain_chat())
    assert notices == ["🧹 Compacting context…", "🧹 Context compacted."]
    Bot(verbose=True).send(plain_chat())
    assert "🧹 Auto-compaction complete: " in capsys.readouterr().err


def test_failing_callbacks_do_not_fail_the_call(caplog):
    def broken(_):
        raise RuntimeError

    assert Bot(on_event=broken, notify_user=broken, pin=broken).send(plain_chat()) == "OK."
    assert "on_event failed" in caplog.text
    assert "pin: RuntimeError" in caplog.text
