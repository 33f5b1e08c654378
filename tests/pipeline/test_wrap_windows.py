"""Knowing the limit with no settings."""

import time

import pytest

import makeroom
import workloads
from makeroom.testing import Failure, Provider
from support import FRAME, Bot, assistant, both_loops, formats, streams, user
from workloads import long_turn, plain_chat


@formats
@streams
@pytest.mark.parametrize("numbers", [True, False])
def test_the_window_is_learned(format, stream, numbers):
    bot = Bot(Provider(3000, numbers=numbers), format)
    bot.replay(plain_chat(90), stream=stream)
    assert len(bot.rejected) == (1 if numbers and format != "ollama" else 2)
    assert makeroom.status(bot.client).windows["simulated"] == pytest.approx(3000, rel=0.3)
    bot.check_clean()


def test_each_model_has_its_own_window_and_a_summary_is_shared():
    bot, history = Bot(Provider({"small": 4000, "tiny": 3500, "large": 100_000})), plain_chat()
    bot.send(history, model="small")
    paid = len(bot.summaries)
    bot.send(history, model="large")
    assert bot.last.messages == history
    bot.send(history, model="tiny")
    assert len(bot.summaries) == paid
    assert makeroom.status(bot.client).windows == {"small": 4000, "tiny": 3500}


def test_a_beta_header_makes_another_window():
    bot, history = Bot(format="anthropic"), plain_chat()
    bot.send(history)
    bot.provider.window = 100_000
    bot.send(history, extra_headers={"anthropic-beta": "context-1m-2025-08-07"})
    assert FRAME not in bot.last.text


def test_a_configured_window_avoids_the_first_rejection_and_a_smaller_stated_one_wins():
    bot = Bot(context_window={"simulated": 4000})
    bot.send(plain_chat())
    assert bot.rejected == []
    bot = Bot(context_window=9000)
    bot.replay(plain_chat())
    assert len(bot.rejected) == 1


@pytest.mark.parametrize(
    "message",
    [
        "This model's maximum context length is 3 tokens. However, your request has 8 input tokens.",
        "prompt is too long: 2100 tokens > 2000 maximum",
        "Context size has been exceeded.",
    ],
)
@streams
def test_one_wrong_error_does_not_shrink_the_window(message, stream):
    bot, history = Bot(Provider(100_000)), plain_chat(150)
    bot.send(history[:120], stream=stream)
    bot.provider.fail_next(Failure(400, message))
    assert bot.send(history[:122], stream=stream) == "OK."
    other = plain_chat(150, seed=1)
    bot.send(other, stream=stream)
    assert bot.last.messages == other


def test_a_window_that_really_shrank_is_believed_in_the_end():
    bot, history = Bot(Provider(100_000)), plain_chat(80)
    bot.send(history[:100])
    bot.provider.window = 3000
    for end in range(102, 160, 2):
        bot.send(history[:end])
    assert len(bot.rejected) <= 4


def test_a_learned_window_expires(monkeypatch):
    bot, now = Bot(), time.time()
    bot.send(plain_chat())
    bot.provider.window = 100_000
    monkeypatch.setattr(time, "time", lambda: now + 4000)
    bot.send(plain_chat(seed=1))
    assert FRAME not in bot.last.text


@pytest.mark.parametrize("chars_per_token", [1.2, 8])
def test_reported_usage_corrects_the_estimate(chars_per_token):
    bot = Bot(Provider(4000, count=lambda text: int(len(text) / chars_per_token)), context_window=4000)
    bot.replay(plain_chat(90))
    assert bot.rejected == []
    assert 2400 < max(request.tokens for request in bot.answered) < 3300


@formats
@both_loops
@pytest.mark.parametrize("case", ["plain_chat", "korean", "huge_result"])
def test_ollama_never_truncates_even_the_first_call(format, asynchronous, case):
    bot = Bot(Provider(2048, server="ollama"), format, asynchronous)
    assert bot.send(workloads.OVERSIZED[case]()) == "OK."
    bot.check_clean()


@formats
@streams
def test_ollama_never_truncates_when_the_estimate_is_far_too_low(format, stream):
    bot = Bot(Provider(2048, server="ollama", count=len), format)
    bot.replay(plain_chat(14)[:1] + plain_chat(14)[11:], stream=stream)
    bot.send(plain_chat(8, seed=3), stream=stream)
    bot.check_clean()


@pytest.mark.parametrize("format", ["chat", "responses", "anthropic"])
def test_only_a_server_that_would_truncate_gets_our_refusal(format):
    bot = Bot(Provider(2048, server="ollama"), format)
    error, note = bot.failure([user("Hello"), assistant("Hi"), user("word " * 9000)])
    assert isinstance(error, makeroom.ContextOverflowError)
    assert "pending request alone" in note
    assert all(request.outcome == "overflow" for request in bot.provider.requests)


def test_num_ctx_is_the_window_and_summaries_keep_it():
    bot = Bot(Provider(2048, server="ollama"), "ollama")
    bot.send(plain_chat(), options={"num_ctx": 6000})
    assert {request.body["options"]["num_ctx"] for request in bot.provider.requests} == {6000}
    assert makeroom.status(bot.client).windows == {"simulated": 6000}


def test_another_server_is_asked_only_once_whether_it_is_ollama():
    bot = Bot()
    bot.replay(plain_chat(40))
    assert [(probe.method, probe.path) for probe in bot.provider.probes] == [("GET", "/api/ps")]


@pytest.mark.parametrize("format", ["chat", "anthropic"])
def test_ollama_never_truncates_when_it_cannot_be_asked_to_load(format):
    class NoLoading(Provider):
        def _describe(self, path, body):
            return super()._describe("/missing" if path == "/api/generate" else path, body)

    bot = Bot(NoLoading(2048, server="ollama"), format)
    assert bot.send(plain_chat()) == "OK."
    bot.check_clean()


@pytest.mark.parametrize(("settings", "most"), [({}, 0.88), ({"reserve_tokens": 2000}, 0.77)])
def test_a_tool_turn_borrows_only_from_the_default_reserve(settings, most):
    bot = Bot(Provider(8000), context_window=8000, prune=False, **settings)
    bot.replay(long_turn(120))
    assert (most - 0.11) * 8000 < max(request.tokens for request in bot.answered) < most * 8000
    assert not bot.rejected


@pytest.mark.parametrize(("window", "rejected"), [(8000, 0), (40_000, 1)])
def test_an_edit_that_a_glance_misses_costs_one_rejection_at_most(window, rejected):
    bot, history = Bot(Provider(window), context_window=window), plain_chat(20)
    bot.replay(history)
    history[6]["content"] = "word " * (window + 1000)
    bot.send([*history, assistant("Yes."), user("And then?")])
    assert len(bot.rejected) == rejected
    assert FRAME in bot.last.text


@pytest.mark.parametrize("format", ["chat", "responses", "anthropic"])
def test_ollama_is_asked_to_count_only_what_it_has_not_counted_before(format):
    bot = Bot(Provider(4000, server="ollama"), format)
    bot.replay(plain_chat(60))
    counts = [request for request in bot.provider.requests if request.format == "ollama"]
    assert len(counts) <= 2 * makeroom.status(bot.client).compactions + 1
    bot.check_clean()
