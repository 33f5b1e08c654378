"""Commands, notices, recall and the memory flush."""

import asyncio
import json
import logging
import sys

import pytest

import makeroom
from makeroom.testing import Provider
from session_support import FRAME, Caller, answer, labels, question, turns
from support import both_loops, formats, user
from workloads import MODEL

on_disk = pytest.mark.parametrize("on_disk", [True, False], ids=["disk", "memory"])


def command(caller, text):
    return asyncio.run(caller.session.acommand(text)) if caller.asynchronous else caller.session.command(text)


@formats
@both_loops
def test_compact_in_a_new_process(tmp_path, format, asynchronous):
    first = Caller(tmp_path, format, truncate_after_compaction=True).talk(range(6))
    second = Caller(tmp_path, format, asynchronous, truncate_after_compaction=True)
    assert command(second, "/compact the paint colour").startswith("🧹 Compacted")
    (request,) = second.summaries
    assert (request.model, "the paint colour" in request.text) == ("simulated", True)
    assert "🧹 Compactions: 1" in command(second, "/status")
    assert labels(second.session.messages(), format)[-1] == "Understood."
    first.talk([6])
    assert FRAME in first.provider.requests[-1].text
    assert not first.summaries
    assert second.resume().talk([7]).said == turns(range(8))
    assert second.session.status().compactions == 1
    second.check_clean()


def test_compact_keeps_the_window_options_of_ollama(tmp_path):
    Caller(tmp_path, "ollama").talk(range(4), options={"num_ctx": 1400})
    second = Caller(tmp_path, "ollama")
    second.session.compact()
    assert second.summaries[0].body["options"]["num_ctx"] == 1400


def test_compact_with_a_client_of_another_sdk(tmp_path):
    Caller(tmp_path).talk([0])
    with pytest.raises(makeroom.UnsupportedClientError, match="chat format"):
        Caller(tmp_path, "anthropic").session.compact()


@on_disk
def test_commands(tmp_path, on_disk):
    caller = Caller(tmp_path if on_disk else None)
    assert command(caller, "/compact") == "Nothing to compact."
    caller.talk(range(5))
    compaction = caller.session.compact()
    assert compaction.messages == caller.session.messages()
    assert labels(compaction.dropped) == turns(range(5))
    assert command(caller, "/compact") == "Nothing to compact."
    assert "🧹 Compactions: 1" in makeroom.session(caller.client, "chat-1").command(" /STATUS\n")
    assert caller.session.search("Q3")[0].compacted
    requests = len(caller.provider.requests)
    assert command(caller, "/new")
    assert len(caller.provider.requests) == requests
    assert caller.session.messages() == caller.session.history() == caller.session.search("Q3") == []
    assert caller.session.status() == makeroom.Status(windows=caller.session.status().windows)
    assert caller.resume().talk([9]).said == turns([9])
    assert len(list(tmp_path.glob("*/*.jsonl"))) == 2 * on_disk


@pytest.mark.parametrize(("window", "shown"), [(1200, "1,200"), ({MODEL: 1200}, "1,200"), (9000, "1,500")])
def test_status_names_the_window_in_force(window, shown):
    assert f" of {shown} tokens" in command(Caller(None, context_window=window).talk(range(20)), "/status")


@pytest.mark.parametrize("text", ["", "hello", "/compacted", "/new York hotels", "/status/page", "try /compact"])
def test_ordinary_text(text):
    assert Caller(None).session.command(text) is None


def test_the_wrapper_never_acts_on_text(tmp_path):
    caller = Caller(tmp_path).talk(range(3))
    for text in ("/compact", "/new"):
        caller.say(text)
    assert not caller.summaries
    assert caller.session.history() == caller.messages


def test_silent_by_default(tmp_path, capsys, caplog):
    with caplog.at_level(logging.INFO, "makeroom"):
        caller = Caller(tmp_path).talk(range(18))
    assert capsys.readouterr() == ("", "")
    assert "auto-compaction start" in caplog.text
    assert "auto-compaction complete" in caplog.text
    assert {event.session for event in caller.events} == {"chat-1"}


def test_notices(tmp_path, capsys):
    notices = []
    Caller(tmp_path / "a", notify_user=notices.append).talk(range(18))
    assert len(notices) == 2
    Caller(tmp_path / "b", verbose=True).talk(range(18))
    assert "🧹 Auto-compaction complete" in capsys.readouterr().err


def test_mistakes_are_named(tmp_path, monkeypatch):
    caller = Caller(tmp_path)
    with pytest.raises(makeroom.UnsupportedClientError, match="not wrapped"):
        makeroom.session(Provider().openai(), "a")
    with pytest.raises(makeroom.SettingsError, match="key"):
        makeroom.session(caller.client, 7)
    with pytest.raises(makeroom.SettingsError, match="format"):
        caller.session.recall_tool("telex")
    monkeypatch.setitem(sys.modules, "filelock", None)
    with pytest.raises(makeroom.TranscriptError, match=r"makeroom\[sessions\]"):
        Caller(tmp_path)
    assert Caller(None).talk([0]).said == turns([0])


@pytest.fixture(scope="module")
def stocked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sessions")
    caller = Caller(folder, truncate_after_compaction=True)
    for text in (
        "The invoice is late.",
        "Invoice INV-2041 was paid at the Café.",
        "我想预订北京的酒店",
        "서울에서 만나요",
        "สวัสดีครับ ไปเชียงใหม่",
        "padding " * 200 + "needle " + "padding " * 200,
    ):
        caller.say(text)
    caller.talk(range(30))
    return Caller(folder).session


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ("invoice INV-2041", "was paid"),
        ("cafe", "was paid"),
        ("late invoices", "is late"),
        ("酒店", "北京"),
        ("京", "北京"),
        ("서울", "만나요"),
        ("เชียงใหม่", "สวัสดี"),
        ("needle", "needle"),
    ],
)
def test_search_across_rotations(stocked, query, found):
    hit = stocked.search(query)[0]
    assert (found in hit.excerpt, hit.compacted, hit.role) == (True, True, "user")
    assert stocked.history()[hit.position] == hit.message


@pytest.mark.parametrize("query", ["", '"', "NEAR(", "x* OR", "text:", "\0", "\ud800", "- ^"])
def test_no_query_is_syntax(stocked, query):
    assert stocked.search(query) == []


def test_search_limit(stocked):
    scores = [hit.score for hit in stocked.search("garden invoice", limit=3)]
    assert (len(scores), scores) == (3, sorted(scores, reverse=True))


@formats
def test_recall_tool(tmp_path, format):
    caller = Caller(tmp_path, format)
    caller.say("My locker code is heron.")
    caller.session.compact()
    tool = caller.session.recall_tool()
    caller.say("What is my locker code?", tools=[tool.definition])
    caller.check_clean()
    assert tool.name in json.dumps(caller.provider.requests[-1].body["tools"])
    found = tool.handler('{"query": "locker code"}')
    assert ("heron" in found, "What is" in found) == (True, False)
    assert asyncio.run(tool.ahandler({"query": "locker code"})) == found
    assert all("query" in tool.handler(bad) for bad in ("{", "[]", {}, {"query": None}))


@pytest.mark.parametrize("window", [1500, None], ids=["threshold", "overflow"])
@both_loops
def test_memory_flush_is_dated_and_per_session(tmp_path, window, asynchronous):
    for key in ("ana", "bo"):
        provider = Provider(1500, reply=lambda r, key=key: f"- note of {key}" if r.purpose == "flush" else answer(r))
        caller = Caller(
            tmp_path, "chat", asynchronous, provider=provider, key=key, memory_flush=True, context_window=window
        )
        while not caller.summaries:
            caller.messages.append(user(question(0)))
            caller.say(question(1))
        (notes,) = tmp_path.glob(f"{key}-*/memory/????-??-??.md")
        assert notes.read_text().count("- note of") == notes.read_text().count(f"- note of {key}") == 1
        assert "note of" not in str(caller.session.history())
