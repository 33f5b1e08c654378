"""No way of calling buys a summary on every call, and none that was paid for is wasted."""

import asyncio
import os
import re
import signal
import threading
import time

import pytest

import makeroom
from makeroom.testing import Failure, Provider, Reply
from support import FRAME, Bot, assistant, both_loops, section, user
from workloads import coding_agent, plain_chat

TOPIC = re.compile(r"topic[a-z]+x")


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def topics(turns):
    """A chat in which each message has a word of its own."""
    names = ("topic" + "".join(chr(97 + int(digit)) for digit in str(n)) + "x" for n in range(10**6))
    return [message | {"content": f"{next(names)} {message['content']}"} for message in plain_chat(turns)[1:]]


def naming(request):
    """A summariser that repeats the first and last few of those words."""
    found = TOPIC.findall(request.text)
    return "They covered " + ", ".join([*found[:4], *found[-4:]]) + "."


def clock_at(place):
    return lambda history: [
        user(f"It is minute {len(history)}. {message['content']}") if index == place else message
        for index, message in enumerate(history)
    ]


WAYS = {
    "last 35": lambda history: history[-35:],
    "last 61": lambda history: history[-61:],
    "opening and last 41": lambda history: history if len(history) < 47 else history[:6] + history[-41:],
    "clock first": clock_at(0),
    "clock later": clock_at(8),
    "clock and last 41": lambda history: clock_at(0)(history[-41:]),
    "passing reminder": lambda history: [*history[:-1], user(f"{history[-1]['content']} (Reminder {len(history)}.)")],
}


def play(way, **settings):
    bot, history = Bot(Provider(3000, summary=naming), context_window=3000, **settings), topics(70)
    for end in range(1, len(history) + 1, 2):
        sent = way(history[:end])
        bot.send(sent)
        assert set(TOPIC.findall(bot.last.text)) <= set(TOPIC.findall(str(sent)))
    return bot


@pytest.fixture(scope="module")
def full_price():
    return len(play(list).summaries)


@pytest.mark.parametrize("way", WAYS)
def test_a_list_that_keeps_changing_pays_little_more_and_gets_nothing_back_that_it_dropped(way, full_price):
    bot = play(WAYS[way])
    assert len(bot.summaries) <= 3 * full_price
    assert "They covered" in section(bot.last, "summary")
    bot.check_clean()


@pytest.mark.parametrize("most", [27, 41])
def test_a_sliding_list_is_not_flushed_on_every_call(most, full_price):
    bot = play(lambda history: history[-most:], memory_flush=lambda notes: None)
    assert len(bot.requests("flush")) <= 3 * full_price


def test_a_message_that_is_sent_only_once_does_not_break_the_prefix():
    bot, history = Bot(Provider(16_000), context_window=16_000), coding_agent(30, lines=[120])
    for end in range(4, len(history), 2):
        bot.send([*history[:end], assistant("Next."), user(f"Reminder {end}: carry on.")])
    assert makeroom.status(bot.client).prunes <= len(bot.answered) / 3


def test_an_edit_in_the_middle_is_summarised_whole_again():
    bot, history = Bot(Provider(3000), context_window=3000), topics(24)
    bot.send(history[:35])
    paid, history[10] = len(bot.summaries), user("Something else.")
    bot.send(history[:37])
    assert history[0]["content"] in bot.summaries[paid].text


class Slow:
    """A summariser that answers when the test says so."""

    def __init__(self):
        self.may_answer = threading.Event()

    def __call__(self, _):
        self.may_answer.wait(60)
        return "They talked."


@both_loops
@pytest.mark.parametrize("whose", ["call", "client"])
def test_a_timeout_shorter_than_the_summary_gets_the_digest_now_and_the_summary_later(asynchronous, whose):
    slow, history = Slow(), plain_chat(26)
    bot = Bot(Provider(4000, summary=slow), asynchronous=asynchronous, context_window=4000)
    bot.client = bot.client.with_options(timeout=4) if whose == "client" else bot.client
    options = {"timeout": 4} if whose == "call" else {}

    async def send(messages):
        sent = bot.asend(messages, **options) if asynchronous else asyncio.to_thread(bot.send, messages, **options)
        return await sent

    async def converse():
        assert await send(history) == await send(history) == "OK."
        assert bot.reasons("fallback") == ["the summary is not ready"]
        assert float(bot.answered[0].headers["x-stainless-read-timeout"]) <= 2
        slow.may_answer.set()
        await asyncio.to_thread(wait_for, lambda: bot.reasons("compaction"))
        await send([*history, assistant("Yes."), user("And?")])

    with bot.provider.serve() as url:
        bot.client = bot.client.with_options(
            base_url=f"{url}/v1", http_client=type(bot.client._client)(trust_env=False)
        )
        asyncio.run(converse())
    assert "They talked." in bot.last.text
    assert len(bot.summaries) == makeroom.status(bot.client).compactions == 1


def test_where_the_sdk_retries_the_wait_costs_one_try_and_shortens_none():
    bot = Bot(Provider(4000, summary=Reply("Late.", delay=600), reply=Failure(503)), context_window=4000)
    bot.client = bot.client.with_options(max_retries=1, timeout=0.4)
    bot.failure(plain_chat(26))
    assert [request.headers["x-stainless-read-timeout"] for request in bot.requests()] == ["0.4"]


def test_a_caller_that_gives_up_each_time_in_a_loop_of_its_own_is_answered():
    bot = Bot(Provider(4000, summary=Reply("Late.", delay=600)), asynchronous=True, context_window=4000)

    async def give_up():
        task = asyncio.create_task(bot.asend(plain_chat(26)))
        await asyncio.to_thread(wait_for, lambda: bot.summaries)
        task.cancel()

    asyncio.run(give_up())
    assert [bot.send(plain_chat(26)) for _ in range(3)] == ["OK."] * 3
    assert len(bot.summaries) == 1


def test_ctrl_c_starts_no_more_requests():
    slow, threads = Slow(), set(threading.enumerate())

    def summary(request):
        os.kill(os.getpid(), signal.SIGINT)
        return slow(request)

    bot, handler = Bot(Provider(2000, summary=summary)), signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            bot.send(plain_chat())
    finally:
        signal.signal(signal.SIGINT, handler)
    slow.may_answer.set()
    wait_for(lambda: set(threading.enumerate()) <= threads)
    assert len(bot.summaries) == 1
    bot.provider.summary = "They talked."
    bot.send(plain_chat())
    assert FRAME in bot.last.text
    assert "They talked." in bot.last.text
