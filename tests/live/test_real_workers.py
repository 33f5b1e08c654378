"""Workers that share a real Redis."""

import subprocess
import sys
import threading

import pytest

from makeroom.testing import Provider
from support import Bot, both_loops
from workloads import plain_chat, support_desk

WORKER = """
import sys, openai, makeroom
from workloads import ask, plain_chat
client = openai.OpenAI(base_url=sys.argv[1] + "/v1", api_key="x")
ask(makeroom.wrap(client, store=sys.argv[2], context_window=4000), "chat", plain_chat(26))
"""


def calls(history):
    return [history[:index] for index, message in enumerate(history) if message["role"] == "assistant"]


def test_four_workers_pay_no_more_than_one(redis_server):
    alone, provider = Bot(Provider(8192)), Provider(8192)
    workers = [Bot(provider, store=redis_server.url) for _ in range(4)]
    for turn, history in enumerate(calls(support_desk())):
        alone.send(history)
        workers[turn % 4].send(history)
    assert 0 < len(workers[0].summaries) <= len(alone.summaries)
    assert len(workers[0].rejected) == 1


@both_loops
def test_killing_redis_fails_no_call(redis_server, asynchronous):
    provider = Provider(4000)
    workers = [Bot(provider, asynchronous=asynchronous, store=redis_server.url) for _ in range(4)]
    for turn, history in enumerate(calls(plain_chat(80))):
        if turn == 40:
            redis_server.kill()
        assert workers[turn % 4].send(history) == "OK."
    assert [worker.reasons("error") for worker in workers] == [["store: ConnectionError"]] * 4


@pytest.mark.parametrize("store", ["redis", "sqlite"])
def test_a_worker_that_dies_holding_the_lease_does_not_block_the_rest(redis_server, tmp_path, store):
    url = redis_server.url if store == "redis" else f"sqlite:///{tmp_path}/store.db"
    asked, done = threading.Event(), threading.Event()

    def hang(_):
        asked.set()
        done.wait(120)
        return "Too late."

    with Provider(4000, summary=hang).serve() as server:
        worker = subprocess.Popen([sys.executable, "-c", WORKER, server, url])
        assert asked.wait(120)
        worker.kill()
        worker.wait()
        done.set()
    bot = Bot(Provider(4000, summary="They talked."), store=url, context_window=4000, summary_timeout=3600)
    bot.send(plain_chat(26))
    assert "They talked." in bot.last.text
