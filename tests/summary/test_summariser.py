"""Who writes the summary, how it is checked, and what happens when that fails."""

import asyncio
import itertools
import sys
import threading

import pytest

import makeroom
from makeroom.testing import Failure, Provider, Reply
from support import Bot, both_loops, formats, section
from workloads import FORMATS, connect, plain_chat

GOOD = "They asked questions, and each was answered."
ONE_CHUNK = plain_chat(26)
DIGEST = "Log of later steps"


def known(summary=GOOD, format="chat", asynchronous=False, **settings):
    return Bot(Provider(4000, summary=summary), format, asynchronous, context_window=4000, **settings)


def in_turn(*replies):
    script = itertools.chain(replies, itertools.repeat(replies[-1]))
    return lambda _: next(script)


@formats
def test_summary_requests_fit_skip_nothing_and_build_on_the_last(format):
    numbers = itertools.count()
    bot = Bot(
        Provider(3000, summary=lambda _: f"Summary number {next(numbers)}."), format, context_window=3000, recall=False
    )
    history = plain_chat(160)
    bot.send(history[:200])
    first, paid = section(bot.last, "summary").strip(), len(bot.summaries)
    bot.send(history)
    read = "\n".join(request.text for request in bot.summaries)
    tail = bot.last.text.partition("</compacted_history>")[2]
    for message in history[2:]:
        assert read.count(message["content"]) + tail.count(message["content"]) == 1
    assert any(first in request.text for request in bot.summaries[paid:])
    assert bot.rejected == []


@pytest.mark.parametrize(
    ("bad", "fault"),
    [
        ("", "empty"),
        ("<think>Let me see", "empty"),
        (Reply("They asked about the", cut_off=True), "cut_off"),
        ("I'm sorry, but I can't help with that.", "refusal"),
        ("Summarising this is not something I can do.", "refusal"),
        ("抱歉，我无法总结。", "refusal"),
        (" ".join(message["content"] for message in ONE_CHUNK[1:5]), "echo"),
        ("Much was said. " * 2000, "not_smaller"),
        ("They discussed order ZX81KQ.", "invented_identifier"),
    ],
)
def test_a_bad_summary_is_regenerated_once_and_then_replaced_by_the_digest(bad, fault):
    bot = known(in_turn(bad, GOOD))
    bot.send(ONE_CHUNK)
    assert (bot.reasons("summary_rejected"), section(bot.last, "summary").strip()) == ([fault], GOOD)
    bot = known(bad)
    bot.send(ONE_CHUNK)
    assert len(bot.summaries) == 2
    assert DIGEST in section(bot.last, "summary")


def test_plain_mode_skips_the_audit_and_digest_mode_the_model():
    bot = known("They discussed order ZX81KQ.", mode="plain")
    bot.send(ONE_CHUNK)
    assert "ZX81KQ" in bot.last.text
    bot = known(mode="digest")
    bot.send(ONE_CHUNK)
    assert bot.summaries == []


@pytest.mark.parametrize("bad", ["", Failure(503)])
def test_a_failing_summariser_is_rested_and_then_tried_again(bad):
    bot = known(bad)
    bot.replay(plain_chat(160))
    assert len(bot.summaries) < makeroom.status(bot.client).compactions
    bot.provider.summary = GOOD
    bot.replay(plain_chat(260, seed=1))
    assert GOOD in bot.last.text


@both_loops
def test_a_summariser_that_hangs_is_given_up(asynchronous):
    bot = known(Reply(GOOD, delay=600), asynchronous=asynchronous, summary_timeout=0.05)
    assert bot.send(ONE_CHUNK) == "OK."
    assert bot.reasons("fallback") in (["TimeoutError"], ["APITimeoutError"])


def test_a_history_of_any_size_costs_a_bounded_number_of_requests():
    bot = Bot(Provider(1000, summary=GOOD), context_window=1000)
    bot.send(plain_chat(2000))
    assert len(bot.summaries) <= 60


def test_chunks_are_summarised_concurrently_with_a_bound():
    lock, running, most, together = threading.Lock(), [0], [0], threading.Barrier(4)
    numbers = itertools.count()

    def summary(_):
        with lock:
            running[0] += 1
            most[0] = max(most[0], running[0])
        if 1 <= next(numbers) <= 4:
            together.wait(30)
        with lock:
            running[0] -= 1
        return GOOD

    known(summary).send(plain_chat(300))
    assert most == [4]


@both_loops
@pytest.mark.parametrize("other_is_async", [False, True])
@pytest.mark.parametrize("other_format", [name for name in FORMATS if name != "responses"])
def test_another_client_summarises_within_its_own_window(asynchronous, other_is_async, other_format):
    other = Provider(1500, summary=GOOD, server="ollama" if other_format == "ollama" else "hosted")
    client = makeroom.wrap(connect(other, other_format, other_is_async))
    bot = Bot(asynchronous=asynchronous, summary_client=client, summary_model="openai/small-one")
    bot.send(plain_chat(60))
    assert GOOD in bot.last.text
    assert bot.summaries == []
    assert {request.model for request in other.requests} == {"openai/small-one"}
    assert sum(request.outcome != "answered" for request in other.requests) <= 1


def test_a_named_client_comes_from_the_environment(monkeypatch):
    other = Provider(summary=GOOD)
    with other.serve() as url:
        monkeypatch.setenv("OPENROUTER_BASE_URL", f"{url}/v1")
        monkeypatch.delenv("OPENROUTER_API_KEY", raising=False)
        with pytest.raises(makeroom.SettingsError, match="OPENROUTER_API_KEY"):
            known(summary_client="openrouter", summary_model="m")
        monkeypatch.setenv("OPENROUTER_API_KEY", "key")
        known(summary_client="openrouter", summary_model="m").send(ONE_CHUNK)
    assert other.requests[0].headers["authorization"] == "Bearer key"


@pytest.mark.parametrize("status", [401, 402, 404, 429, 500])
def test_fallbacks_are_tried_in_order_for_that_compaction_only(status):
    other = Provider(summary=GOOD)
    bot = known(Failure(status), fallbacks=["second", (other.anthropic(), "third")])
    for seed in range(3):
        bot.send(plain_chat(26, seed=seed))
        assert GOOD in bot.last.text
    assert [request.model for request in bot.summaries] == ["simulated", "second"] * 3
    assert {request.model for request in bot.answered} == {"simulated"}


def test_an_explicit_summary_model_never_falls_back():
    bot = known(Failure(500), summary_model="exact", fallbacks=["second"])
    bot.send(ONE_CHUNK)
    assert [request.model for request in bot.summaries] == ["exact"]
    assert DIGEST in bot.last.text


@both_loops
@pytest.mark.parametrize("kind", ["sync", "async", "object"])
def test_a_provider_gets_what_the_built_in_one_gets(asynchronous, kind):
    seen = []

    def summarize(request):
        seen.append(request)
        return f"Provider summary {len(seen)}."

    async def later(request):
        await asyncio.sleep(0)
        return summarize(request)

    plugin = type("Plugin", (), {"summarize": staticmethod(later)})()
    makeroom.register_compaction_provider("test", {"sync": summarize, "async": later, "object": plugin}[kind])
    bot, built_in, history = (
        known(asynchronous=asynchronous, compaction_provider="test", recall=False),
        known(),
        plain_chat(60),
    )
    built_in.send(ONE_CHUNK)
    bot.send(ONE_CHUNK)
    bot.send(history)
    assert seen[0].instructions in built_in.summaries[0].text
    assert (seen[0].identifier_policy, seen[0].messages[0]) == ("strict", history[1])
    assert seen[1].previous_summary == "Provider summary 1."
    assert bot.last.messages[-2:] == history[-2:]
    assert bot.summaries == []


@pytest.mark.parametrize("provider", [lambda _: None, lambda _: " ", lambda _: 1 / 0, lambda _: "Order ZX81KQ."])
def test_the_built_in_summariser_takes_over_from_a_provider(provider):
    makeroom.register_compaction_provider("test", provider)
    bot = known(compaction_provider="test", mode="plain")
    bot.send(ONE_CHUNK)
    assert section(bot.last, "summary").strip() == GOOD


def test_a_provider_by_entry_point(tmp_path, monkeypatch):
    (tmp_path / "plugged.py").write_text("def summarize(request):\n    return 'From the plug-in.'\n")
    (info := tmp_path / "plugged-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: plugged\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[makeroom.compaction_providers]\nplugged = plugged:summarize\n")
    monkeypatch.setattr(sys, "path", [str(tmp_path), *sys.path])
    bot = known(compaction_provider="plugged")
    bot.send(ONE_CHUNK)
    assert "From the plug-in." in bot.last.text
