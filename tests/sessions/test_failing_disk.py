"""A full disk or a held lock costs durability only."""

import contextlib
import errno
import gc
import os
import subprocess
import sys
import threading
from unittest import mock

import filelock
import pytest

import makeroom
from makeroom.sessions import _buffered, _open_sessions, read_session
from session_support import Caller, active, entries, labels, turns

NO_SPACE = OSError(errno.ENOSPC, "No space left on device")


@pytest.fixture(autouse=True)
def quick(monkeypatch):
    monkeypatch.setattr(_buffered, "CALL_LOCK_SECONDS", 0.02)
    monkeypatch.setattr(_buffered, "RETRY_SECONDS", 0.02)
    yield
    wait_for_retries()


def wait_for_retries():
    for thread in threading.enumerate():
        if thread.name == "makeroom transcripts":
            thread.join(30)


def full_disk():
    """The failure comes after the bytes were handed over, so they must be taken back."""
    return mock.patch.object(os, "fsync", side_effect=NO_SPACE)


def cut_off(caller):
    """Only this caller's writes fail."""
    return mock.patch.object(caller.session._journal, "_write", side_effect=NO_SPACE)


def held_lock(folder):
    return filelock.FileLock(active(folder).with_name("lock"))


def stored(folder):
    return labels(read_session(folder, "chat-1").history())


def converse(caller, numbers):
    for number in numbers:
        caller.resume().talk([number])


@pytest.mark.parametrize("rotate", [False, True])
@pytest.mark.parametrize("before", [0, 2])
def test_turns_and_compactions_wait_for_a_full_disk(tmp_path, before, rotate):
    caller = Caller(tmp_path, truncate_after_compaction=rotate).talk(range(before))
    with full_disk():
        converse(caller, range(before, 20))
        assert caller.said == turns(range(20))
        visible = caller.session.messages()
    wait_for_retries()
    assert caller.summaries
    assert caller.errors == ["transcript: OSError (No space left on device)"]
    assert read_session(tmp_path, "chat-1").messages() == visible
    assert [len(entries(tmp_path, kind)) for kind in ("message", "call", "reply")] == [40, 20, 20]


def test_another_process_writes_and_compacts_meanwhile(tmp_path):
    caller, other = Caller(tmp_path).talk([0]), Caller(tmp_path, truncate_after_compaction=True)
    with cut_off(caller):
        converse(caller, [1])
        caller.session.compact()
        converse(other, [7])
        other.session.compact()
        converse(caller, [2])
        visible = caller.session.messages()
    wait_for_retries()
    assert stored(tmp_path) == turns([0, 7, 1, 2])
    assert other.session.messages() == visible
    assert other.session.status().compactions == 2


def test_a_new_conversation_can_begin_meanwhile(tmp_path):
    caller = Caller(tmp_path).talk([0])
    with full_disk():
        converse(caller, [1])
        caller.session.new()
        converse(caller, [2])
        assert caller.said == turns([2])
    wait_for_retries()
    assert stored(tmp_path) == turns([2])
    assert len(entries(tmp_path, "message")) == 6


@pytest.mark.parametrize("ending", ["new", "delete"])
@pytest.mark.parametrize("before", [0, 1])
def test_waiting_turns_do_not_enter_a_later_conversation(tmp_path, ending, before):
    caller, other = Caller(tmp_path).talk(range(before)), Caller(tmp_path)
    with cut_off(caller):
        converse(caller, [1])
        converse(other, [2])
        caller.session.messages()
        getattr(other.session, ending)()
        converse(other, [3])
    wait_for_retries()
    assert stored(tmp_path) == caller.said == turns([3])


def test_waiting_turns_do_not_bring_back_a_session_that_never_had_a_file(tmp_path):
    caller = Caller(tmp_path)
    with cut_off(caller):
        caller.talk([0])
        Caller(tmp_path).session.delete()
    wait_for_retries()
    assert list(tmp_path.iterdir()) == []


def test_waiting_turns_outlast_the_list_of_open_sessions(tmp_path, monkeypatch):
    monkeypatch.setattr(_open_sessions, "_OPEN_ON_DISK", 1)
    caller = Caller(tmp_path)
    with full_disk():
        caller.talk([0]).session = makeroom.session(caller.client, "other")
        gc.collect()
        assert labels(makeroom.session(caller.client, "chat-1").messages()) == turns([0])


def test_a_held_lock_is_waited_for_once(tmp_path):
    caller = Caller(tmp_path).talk([0])
    folder = caller.session._journal.folder
    with held_lock(tmp_path), mock.patch.object(folder, "locked", wraps=folder.locked) as locked:
        converse(caller, [1, 2])
        assert (caller.said, stored(tmp_path)) == (turns(range(3)), turns([0]))
    assert sum(call.args[0] > 0 for call in locked.call_args_list) == len(caller.errors) == 1
    wait_for_retries()
    assert stored(tmp_path) == turns(range(3))


def test_a_process_that_exits_waits_for_the_lock(tmp_path):
    Caller(tmp_path).talk([0])
    code = f"from session_support import Caller; Caller({str(tmp_path)!r}).resume().talk([1]); print(flush=True)"
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    with contextlib.ExitStack() as stack, held_lock(tmp_path):
        child = stack.enter_context(
            subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE, env=environment)
        )
        child.stdout.readline()
        assert stored(tmp_path) == turns([0])
    assert stored(tmp_path) == turns([0, 1])
