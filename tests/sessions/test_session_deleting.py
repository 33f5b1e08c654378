"""Nothing of a deleted session is left, and nothing brings it back."""

import asyncio
import gc
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import filelock
import pytest

import makeroom
from makeroom.sessions import _folder
from makeroom.sessions._entries import Message
from makeroom.testing import Provider
from session_support import FRAME, Caller, active, answer, create, labels, turns
from support import Bot, both_loops, user
from workloads import plain_chat

SECRET = "HERON-4471"
FIND = """
import pathlib, sys
files = filter(pathlib.Path.is_file, pathlib.Path(sys.argv[1]).rglob("*"))
print(*(file.name for file in files if sys.argv[2].encode() in file.read_bytes()))
"""
RELEASE = Path(__file__).parents[1] / "samples" / "release-0.1"


def worker(folder, **options):
    provider = Provider(1500, reply=answer, summary=f"The code is {SECRET}.")
    settings = {"store": f"sqlite:///{folder}/store.db", "truncate_after_compaction": True, "provider": provider}
    return Caller(folder / "transcripts", **settings | options)


def holding(folder, text=SECRET):
    """The files that hold `text`. Another process reads them, since closing one here would drop SQLite's locks."""
    listed = subprocess.run([sys.executable, "-c", FIND, folder, text], capture_output=True, text=True, check=True)
    return listed.stdout.split()


@both_loops
@pytest.mark.parametrize("notes", [None, "notes"])
def test_nothing_is_left_and_others_are_untouched(tmp_path, asynchronous, notes):
    flush = {"folder": tmp_path / notes} if notes else True
    caller, other = worker(tmp_path, asynchronous=asynchronous, memory_flush=flush), worker(tmp_path, key="chat-10")
    other.talk([99]).session.messages()
    caller.say(f"My code is {SECRET}.")
    caller.talk(range(20)).check_clean()
    assert caller.session.search(SECRET)
    assert list(tmp_path.rglob("*.md"))
    assert any(name.startswith("store.db") for name in holding(tmp_path))
    asyncio.run(caller.session.adelete()) if asynchronous else caller.session.delete()
    assert holding(tmp_path) == holding(tmp_path, _folder.folder_name("chat-1")) == []
    assert list(tmp_path.rglob(_folder.folder_name("chat-1"))) == []
    assert (caller.session.history(), caller.session.search(SECRET), caller.session.timeline()) == ([], [], [])
    assert SECRET not in makeroom.status(caller.client)._repr_html_() + caller.session.status()._repr_html_()
    assert other.said == turns([99])
    assert caller.resume().talk([50]).said == turns([50])


def test_a_session_in_memory_is_deleted_for_all_its_objects():
    caller = Caller(None)
    caller.say(SECRET)
    makeroom.session(caller.client, "chat-1").delete()
    assert caller.session.messages() == []
    gc.collect()
    assert not [each for each in gc.get_objects() if type(each) is Message and each.message == user(SECRET)]


@pytest.mark.parametrize("begun_again", [False, True])
def test_another_worker_in_its_block_does_not_bring_it_back(tmp_path, begun_again):
    caller, other = worker(tmp_path), worker(tmp_path)
    caller.say(SECRET)
    caller.talk(range(20))
    with caller.session:
        other.session.delete()
        if begun_again:
            other.talk([50])
        create(caller.client, "chat", [*caller.messages, user("And then?")])
    assert holding(tmp_path) == []
    assert caller.said == turns([50] * begun_again)
    assert len(list((tmp_path / "transcripts").iterdir())) == begun_again
    assert "deleted" in caller.errors[0]


@pytest.mark.parametrize("during", ["compaction_start", "compaction"])
@pytest.mark.parametrize("same_process", [False, True])
def test_a_call_in_flight_does_not_bring_it_back(tmp_path, same_process, during):
    def delete(event):
        if event.kind == during:
            (caller if same_process else worker(tmp_path)).session.delete()

    caller = worker(tmp_path, on_event=delete, memory_flush=True)
    caller.say(SECRET)
    for number in range(30):
        if not caller.summaries:
            caller.talk([number])
    assert caller.summaries
    assert holding(tmp_path) == list((tmp_path / "transcripts").iterdir()) == []


def test_a_stream_that_ends_after_the_deletion_is_not_recorded(tmp_path):
    caller = Caller(tmp_path)
    stream = create(caller.session.client, "chat", [user(SECRET)], stream=True)
    caller.session.delete()
    assert list(stream)
    assert list(tmp_path.iterdir()) == []
    create(caller.session.client, "chat", [user("Hello")])
    assert caller.said == ["Hello", "OK."]


@pytest.mark.parametrize("background", [False, True])
def test_a_deleted_conversation_that_is_resent_buys_no_summaries(tmp_path, background):
    bot, history = Bot(transcript_dir=tmp_path, context_window=4000, background=background), plain_chat(40)
    session = makeroom.session(bot.client, "ann")
    bot.client = session.client
    bot.send(history[:2])
    session.delete()
    for end in (-4, -2, None):
        bot.send(history[:end])
    assert FRAME in bot.last.text
    assert bot.summaries == list(tmp_path.iterdir()) == []


def test_a_damaged_session_can_be_deleted(tmp_path):
    Caller(tmp_path).talk([0])
    active(tmp_path).write_text("damaged\n")
    Caller(tmp_path).session.delete()
    assert list(tmp_path.iterdir()) == []


def test_what_could_not_be_deleted_is_raised(tmp_path, monkeypatch):
    caller = Caller(tmp_path, store=f"unix://{tmp_path}/missing.sock").talk([0])
    with pytest.raises(makeroom.MakeroomError, match="shared store failed"):
        caller.session.delete()
    assert list(tmp_path.iterdir()) == []
    caller = Caller(tmp_path).talk([0])
    monkeypatch.setattr(_folder, "LOCK_SECONDS", 0)
    lock = filelock.FileLock(active(tmp_path).with_name("lock"))
    with lock, pytest.raises(makeroom.TranscriptError, match="holds its lock"):
        caller.session.delete()
    assert caller.said == turns([0])


def test_the_files_of_the_first_release_open_and_can_be_deleted(tmp_path):
    """Never regenerate the sample: it stands for the files that users already have."""
    shutil.copytree(RELEASE / "transcripts", tmp_path / "transcripts")
    with closing(sqlite3.connect(tmp_path / "store.db", isolation_level=None)) as connection:
        connection.executescript((RELEASE / "store.sql").read_text("utf-8"))
        connection.execute("UPDATE entries SET expires = 1e12")
    caller = worker(tmp_path).resume().talk([4])
    caller.check_clean()
    assert labels(caller.session.history())[2:] == turns(range(5))
    assert [FRAME in request.text and SECRET in request.text for request in caller.provider.requests] == [True]
    assert "store.db" in holding(tmp_path)
    caller.session.delete()
    assert holding(tmp_path) == []
