"""Counting tokens."""

import threading
import types

import pytest

from makeroom._models import tokens as counting
from support import Bot, user


@pytest.fixture
def vocabulary(monkeypatch):
    """A download that ends when the test says so, and gives one token for each word."""
    started, arrived, threads = threading.Event(), threading.Event(), []

    def get_encoding(name):
        threads.append(threading.current_thread())
        started.set()
        arrived.wait()
        return types.SimpleNamespace(encode_ordinary=str.split)

    def finish():
        started.wait()
        arrived.set()
        threads[0].join()

    monkeypatch.setattr("tiktoken.get_encoding", get_encoding)
    monkeypatch.setattr(counting, "_exact", {})
    yield finish
    arrived.set()


def test_no_call_waits_for_a_vocabulary(vocabulary):
    assert Bot(context_window=4000).send([user("Hello.")], model="gpt-4o") == "OK."
    assert counting.counter_for("gpt-4o") is counting.estimate
    vocabulary()
    assert counting.counter_for("gpt-4o")("one two three") == 3


@pytest.mark.parametrize("model", ["claude-sonnet-4-6", "llama3.2", "olmo2"])
def test_other_models_load_none(vocabulary, model):
    assert counting.counter_for(model) is counting.estimate
    assert not counting._exact


@pytest.mark.parametrize("budget", [0, 5, 50, 500])
def test_a_clipped_text_is_within_its_budget(budget):
    text = "The start. " + "9f3a, " * 2000 + "The end."
    short = counting.clip(text, budget, counting.estimate)
    assert counting.estimate(short) <= budget
    assert budget < 50 or (short.startswith("The start.") and short.endswith("The end."))
