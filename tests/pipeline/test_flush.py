"""The memory flush."""

import pytest

import makeroom
from makeroom.testing import Failure, Provider
from support import Bot, both_loops, formats
from workloads import parallel_calls, plain_chat, tools_for

NOTES = "- They like the garden."


def provider(flush=NOTES):
    return Provider(4000, summary="They talked.", reply=lambda request: flush if request.purpose == "flush" else "OK.")


@formats
@both_loops
def test_a_silent_turn_comes_before_a_compaction_on_overflow(format, asynchronous):
    notes, history = [], parallel_calls(30)
    bot = Bot(provider(), format, asynchronous, memory_flush=notes.append, prune=False)
    assert bot.send(history, tools=tools_for(history)) == "OK."
    assert notes == [NOTES]
    order = [request.purpose for request in bot.provider.requests]
    assert order.index("flush") < order.index("summary")
    assert not bot.requests("flush")[0].body.get("tools")
    assert NOTES not in bot.last.text


def test_once_per_cycle_into_a_dated_private_file(tmp_path):
    bot = Bot(provider(), memory_flush=tmp_path / "notes", context_window=4000)
    bot.replay(plain_chat(90))
    order = "".join(request.purpose[0] for request in bot.provider.requests if request.purpose != "call")
    assert order.removesuffix("f") == "fs" * makeroom.status(bot.client).compactions
    [path] = (tmp_path / "notes").iterdir()
    assert path.match("????-??-??.md")
    assert path.read_text().count(NOTES) == order.count("f") > 3
    assert path.stat().st_mode & 0o077 == 0
    assert bot.rejected == []


SILENT = ["NO_REPLY", " `NO_REPLY`.\n", "", "no_reply", "NO_REPLY\n\nNothing is new.", "<think>Hm.</think>\nNO_REPLY."]


@pytest.mark.parametrize("answer", [*SILENT, "<think>Cut off", Failure(500)])
def test_nothing_is_written_and_compaction_goes_on(tmp_path, answer):
    bot = Bot(provider(answer), memory_flush={"folder": tmp_path, "model": "exact"}, fallbacks=["second"])
    bot.send(plain_chat())
    assert list(tmp_path.iterdir()) == []
    assert [request.model for request in bot.requests("flush")] == ["exact"]
    assert "They talked." in bot.last.text


def test_thinking_is_not_a_note():
    notes = []
    Bot(provider(f"<think>Notes, or NO_REPLY?</think>\n{NOTES}"), memory_flush=notes.append).send(plain_chat())
    assert notes == [NOTES]


def test_a_folder_that_cannot_be_written_is_reported(tmp_path):
    (tmp_path / "file").touch()
    bot = Bot(provider(), memory_flush=tmp_path / "file")
    assert bot.send(plain_chat()) == "OK."
    assert bot.reasons("error")[0].startswith("memory flush")
