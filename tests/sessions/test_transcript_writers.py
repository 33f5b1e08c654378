"""Writers in processes of their own: killed at random moments, and two at once."""

import multiprocessing
import os
import random
import time

import pytest

from makeroom.sessions import read_session
from session_support import Caller, entries, labels, turns

SETTINGS = {"truncate_after_compaction": True, "max_active_transcript_bytes": "6kb"}

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs a fork server")


@pytest.fixture(scope="module")
def processes():
    """A fork server imports the SDK once, so that dozens of writers start quickly."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["openai.resources.chat", "makeroom.sessions", "makeroom.testing", "pytest"])
    return context


def write(folder, numbers, pipe, from_messages):
    caller = Caller(folder, **SETTINGS).resume()
    for number in numbers:
        caller.talk([number]).check_clean()
        pipe.send(number)
        if from_messages:
            caller.resume()


def drain(pipe):
    try:
        while True:
            yield pipe.recv()
    except EOFError:
        return


def start(processes, folder, numbers, from_messages):
    ours, theirs = processes.Pipe(duplex=False)
    writer = processes.Process(target=write, args=(folder, numbers, theirs, from_messages), daemon=True)
    writer.start()
    theirs.close()
    return writer, ours


def test_a_killed_writer_loses_no_turn_that_returned(tmp_path, processes):
    rng, returned = random.Random(4), []
    for life in range(12):
        writer, pipe = start(processes, tmp_path, range(life * 1000, life * 1000 + 999), life % 2)
        try:
            returned += [pipe.recv() for _ in range(rng.randint(1, 6))]
            time.sleep(rng.uniform(0, 0.05))
        finally:
            writer.kill()
            writer.join()
        returned += drain(pipe)
        said, wanted = labels(read_session(tmp_path, "chat-1").history()), set(turns(returned))
        assert [label for label in said if label in wanted] == turns(returned)
        assert len(said) == len(set(said))
    assert len(list(tmp_path.glob("*/*.jsonl"))) > 3


def test_two_writers(tmp_path, processes):
    shares = [range(40), range(100, 140)]
    for writer, pipe in [start(processes, tmp_path, share, place) for place, share in enumerate(shares)]:
        assert len(list(drain(pipe))) == 40
        writer.join()
    said = labels(read_session(tmp_path, "chat-1").history())
    assert len(said) == 160
    for share in shares:
        assert [label for label in said if label in turns(share)] == turns(share)
    assert entries(tmp_path, "compaction")
    Caller(tmp_path).resume().talk([200]).check_clean()
