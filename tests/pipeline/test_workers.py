"""Many workers and many conversations: shared stores, leases and background summaries."""

import asyncio
import random
import sqlite3
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import pytest

import makeroom
from makeroom._pipeline import engine
from makeroom._stores import MemoryStore, guarded
from makeroom.testing import Failure, Provider, Reply
from support import FRAME, Bot, both_loops, user
from workloads import OVERSIZED, plain_chat


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def take_turns(workers, history):
    ends = [index for index, message in enumerate(history) if message["role"] == "assistant"]
    for turn, end in enumerate(ends):
        workers[turn % len(workers)].send(history[:end])
    return workers[0]


@both_loops
@pytest.mark.parametrize("case", ["plain_chat", "coding_agent"])
def test_four_workers_send_what_one_would(tmp_path, asynchronous, case):
    alone, provider = take_turns([Bot(Provider(6000))], OVERSIZED[case]()), Provider(6000)
    workers = [Bot(provider, asynchronous=asynchronous, store=f"sqlite:///{tmp_path}/s.db") for _ in range(4)]
    shared = take_turns(workers, OVERSIZED[case]())
    assert len(shared.rejected) == len(alone.rejected) == 1
    if case == "plain_chat":
        assert (len(shared.summaries), shared.last.messages) == (len(alone.summaries), alone.last.messages)
    # Each worker has seen other counts, so on mixed text they may cut a step apart. Only an edit changes the prefix.
    changes = sum(b.messages[: len(a.messages)] != a.messages for a, b in pairwise(shared.answered))
    assert changes == sum(len(worker.reasons("compaction") + worker.reasons("prune")) for worker in workers)
    assert len(shared.summaries) <= len(alone.summaries) + 1


def test_workers_summarise_one_conversation_once(tmp_path):
    provider = Provider(4000, summary=Reply("They talked.", delay=0.2))
    workers = [Bot(provider, store=f"sqlite:///{tmp_path}/s.db", context_window=4000) for _ in range(4)]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda worker: worker.send(plain_chat(26)), workers)) == ["OK."] * 4
    assert len(workers[0].summaries) == 1


@pytest.mark.parametrize("damage", ["'junk'", "replace(value, 'talked', 'walked')", "replace(value, ':1,', ':2,')"])
def test_damaged_records_are_not_used(tmp_path, damage):
    provider, path = Provider(4000, summary="They talked."), tmp_path / "s.db"
    Bot(provider, store=f"sqlite:///{path}").send(plain_chat())
    with sqlite3.connect(path) as database:
        [(table,)] = database.execute("select name from sqlite_master where type = 'table' and sql like '%value%'")
        database.execute(f"update {table} set value = cast({damage} as blob)")
    database.close()
    bot = Bot(provider, store=f"sqlite:///{path}")
    bot.send(plain_chat())
    assert "They talked." in bot.last.text
    assert bot.reasons("error")


class Flaky(MemoryStore):
    shared = True
    broken = True
    waited_on = 0

    def get(self, keys):
        self.waited_on += 1
        self._fail()
        return super().get(keys)

    def put(self, *args):
        self._fail()
        super().put(*args)

    def _fail(self):
        if self.broken:
            raise TimeoutError


def test_a_store_that_is_down_is_reported_left_alone_and_taken_back(monkeypatch):
    store = Flaky()
    monkeypatch.setattr(engine, "open_store", lambda url: store)
    monkeypatch.setattr(guarded, "RETRY_SECONDS", 0)
    bot = Bot()
    bot.replay(plain_chat(60))
    assert (store.waited_on, bot.reasons("error"), len(bot.rejected)) == (1, ["store: TimeoutError"], 1)
    assert len(bot.summaries) < 8
    store.broken = False
    wait_for(lambda: bot.send(plain_chat(2)) and store.waited_on > 1)


@both_loops
def test_200_conversations_at_once_with_a_flaky_summariser(asynchronous):
    chance = random.Random(0)

    def summary(request):
        mark = request.text.partition("customer ")[2][:7]
        return Failure(500) if chance.random() < 0.1 else f"They helped customer {mark}."

    bot = Bot(Provider(1000, summary=summary), asynchronous=asynchronous)
    marks, filler = [f"C{number:04}QX" for number in range(200)], plain_chat(12)[2:]

    def histories(mark):
        return [[user(f"I am customer {mark}."), *filler[:end]] for end in (2, 14, 16, 22)]

    async def converse(mark):
        return [await bot.asend(history) for history in histories(mark)]

    async def all_at_once():
        return await asyncio.gather(*map(converse, marks))

    with ThreadPoolExecutor(50) as pool:
        threaded = () if asynchronous else pool.map(lambda mark: list(map(bot.send, histories(mark))), marks)
        assert (asyncio.run(all_at_once()) if asynchronous else list(threaded)) == [["OK."] * 4] * 200
    for request in bot.provider.requests:
        text = request.text
        assert sum(mark in text for mark in marks) in ((1,) if request.purpose == "call" else (0, 1))


def test_a_background_summary_is_made_off_the_callers_path_and_swapped_in():
    started, may_answer, threads = threading.Event(), threading.Event(), set()

    def summary(_):
        threads.add(threading.current_thread())
        started.set()
        may_answer.wait(60)
        return "They talked."

    bot, history = Bot(Provider(4000, summary=summary), background=True, context_window=4000), plain_chat(27)
    bot.send(history[:32])
    assert started.wait(60)
    bot.send(history[:34])
    may_answer.set()
    wait_for(lambda: makeroom.status(bot.client).compactions)
    bot.send(history[:36])
    assert FRAME not in bot.last.text
    bot.send(history)
    assert "They talked." in bot.last.text
    assert len(bot.summaries) == 1
    assert [thread.daemon for thread in threads] == [True]


def test_a_background_summary_made_stale_by_an_edit_is_dropped():
    bot = Bot(Provider(4000, summary="Old summary."), asynchronous=True, background=True, context_window=4000)
    history = plain_chat(40)

    async def converse():
        await bot.asend(history[:40])
        while not makeroom.status(bot.client).compactions:
            await asyncio.sleep(0.005)
        bot.provider.summary, history[3] = "New summary.", user("Something else.")
        await bot.asend(history)

    asyncio.run(converse())
    assert "New summary." in bot.last.text
    assert not any("Old summary." in request.text for request in bot.provider.requests)
