"""The files: damage, keys, successors, checkpoints, the byte guard and the stored sample."""

import json
import re
import shutil
import stat
from datetime import datetime, timedelta
from pathlib import Path

import pytest

import makeroom
from makeroom.sessions import CallRecord, CompactionRecord, list_sessions, read_session
from makeroom.testing import Provider
from session_support import FRAME, Caller, active, entries, labels, question, turns
from support import assistant, formats, user

SAMPLES = Path(__file__).parents[1] / "samples"
LONG = "Please send the quarterly report again."


@pytest.mark.parametrize("torn", [b'{"type":"message","id":"ab', '{"é'.encode()[:-1], b"\0\0\0"])
def test_a_torn_last_line(tmp_path, torn):
    Caller(tmp_path).talk([0])
    with active(tmp_path).open("ab") as file:
        file.write(torn)
    assert Caller(tmp_path).resume().talk([1]).said == turns([0, 1])
    assert entries(tmp_path)


def test_a_last_line_that_only_lacks_its_newline(tmp_path):
    Caller(tmp_path).talk([0])
    active(tmp_path).write_bytes(active(tmp_path).read_bytes().rstrip())
    assert labels(Caller(tmp_path).resume().talk([1]).session.messages()) == turns([0, 1])
    assert entries(tmp_path)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda data: data.replace(b'"type":"call"', b'"type":call', 1), "damaged at line 4"),
        (lambda data: data.replace(b'"id":', b'"di":', 1), "damaged at line 2"),
        (lambda data: data.replace(b'"version":1', b'"version":2'), "version 2.*upgrade"),
        (lambda data: b'{"type":"session","version":2}', "version 2.*upgrade"),
        (lambda data: data.partition(b"\n")[2], "not a makeroom transcript"),
        (lambda data: b"", "not a makeroom transcript"),
    ],
)
def test_a_corrupt_or_newer_file(tmp_path, damage, message):
    caller = Caller(tmp_path).talk(range(2))
    damaged = damage(active(tmp_path).read_bytes())
    with caller.session:
        active(tmp_path).write_bytes(damaged)
        assert caller.client.chat.completions.create(model="simulated", messages=caller.messages[:2])
    assert caller.errors
    session = Caller(tmp_path).session
    for read in (session.__enter__, session.messages, session.new, lambda: read_session(tmp_path, "chat-1")):
        with pytest.raises(makeroom.TranscriptError, match=message):
            read()
    assert re.search(message, list_sessions(tmp_path)[0].error)
    assert active(tmp_path).read_bytes() == damaged


def test_a_failing_disk_is_only_reported(tmp_path):
    (tmp_path / "sessions").write_text("in the way")
    caller = Caller(tmp_path / "sessions").talk(range(20))
    assert caller.errors
    (tmp_path / "sessions").unlink()
    assert caller.talk([20]).said == turns(range(21))


def test_a_session_that_is_deleted_while_in_use(tmp_path):
    caller = Caller(tmp_path).talk(range(2))
    shutil.rmtree(active(tmp_path).parent)
    assert caller.session.history() == []
    assert caller.talk([2]).said == turns(range(3))


def test_any_string_is_a_safe_key(tmp_path):
    keys = ["../x", "/x", "x" * 500, "x" * 501, "Ab", "ab", "", ".", "..", "CON", "a\0b", "a\nb", "会话", "\ud800"]
    folder = tmp_path / "inner" / "sessions"
    for number, key in enumerate(keys):
        Caller(folder, key=key).talk([number]).check_clean()
    assert [labels(read_session(folder, key).history()) for key in keys] == [turns([n]) for n in range(len(keys))]
    assert sorted(info.key for info in list_sessions(folder)) == sorted(keys)
    assert len({path.name.lower() for path in folder.iterdir()}) == len(keys)
    assert [*tmp_path.iterdir(), *folder.parent.iterdir()] == [folder.parent, folder]


def test_messages_come_back_exactly(tmp_path):
    caller = Caller(tmp_path)
    caller.send([sent := user("a\u2028b\r\n\x85\0 🧹") | {"z": 10**30, "a": 0.1}])
    assert json.dumps(Caller(tmp_path).session.history()[0]) == json.dumps(sent)


def test_files_are_private(tmp_path):
    Caller(tmp_path / "sessions", truncate_after_compaction=True, memory_flush=True).talk(range(18))
    assert {stat.S_IMODE(path.stat().st_mode) for path in tmp_path.rglob("*")} == {0o600, 0o700}


def test_files_only_grow(tmp_path):
    caller, before = Caller(tmp_path, truncate_after_compaction=True), {}
    for number in range(26):
        caller.talk([number])
        assert all(path.read_bytes().startswith(data) for path, data in before.items())
        before = {path: path.read_bytes() for path in tmp_path.glob("*/*.jsonl")}
    assert len(before) > 2


@pytest.mark.parametrize("source", ["messages", "full list"])
def test_without_recall_resuming_and_calling_never_read_the_archives(tmp_path, source):
    first = Caller(tmp_path, truncate_after_compaction=True).talk(range(30))
    for path in sorted(tmp_path.glob("*/*.jsonl"))[:-1]:
        path.write_text("unreadable\n")
    second = Caller(tmp_path, truncate_after_compaction=True, recall=False)
    second.messages = second.session.messages() if source == "messages" else first.messages
    second.talk(range(30, 55)).check_clean()
    assert list_sessions(tmp_path)[0].messages == 111


def test_replies_of_the_callers_own_do_not_send_it_to_the_archives(tmp_path):
    caller = Caller(tmp_path, truncate_after_compaction=True, mode="digest", recall=False)
    for number in range(3):
        caller.messages += [user(f"Order AB{number}123"), assistant("Written by the caller.")]
        caller.talk([number]).session.compact()
        caller.resume().check_clean()
        min(tmp_path.glob("*/*.jsonl")).write_text("unreadable\n")


def test_two_compactions_with_the_same_frame(tmp_path):
    caller = Caller(tmp_path, truncate_after_compaction=True, carry_rules=False).talk([0])
    caller.session.compact()
    caller.resume().say("More")
    assert caller.session.compact().messages == caller.messages[:3]
    second = Caller(tmp_path, truncate_after_compaction=True, carry_rules=False)
    second.messages = caller.messages
    assert second.talk([1]).said == [*turns([0]), "More", "OK.", *turns([1])]


def test_a_call_parses_only_what_it_appended(tmp_path, monkeypatch):
    from makeroom.sessions import _folder

    caller, lines, decode = Caller(tmp_path).talk(range(18)), [], _folder.decode
    monkeypatch.setattr(_folder, "decode", lambda line: lines.append(line) or decode(line))
    caller.session = makeroom.session(caller.client, "chat-1")
    caller.talk([18])
    assert len(lines) == 4


@pytest.mark.parametrize(
    ("texts", "seconds", "left"),
    [([LONG] * 4, 1, 1), ([LONG] * 3, 61, 3), (["go on"] * 3, 1, 3), ([LONG, LONG + "!", LONG], 1, 3)],
)
def test_a_successor_leaves_out_a_retry_storm(tmp_path, texts, seconds, left):
    settings = {"truncate_after_compaction": True, "keep_recent_tokens": 90}
    caller = Caller(tmp_path, **settings).talk(range(5))
    caller.messages += map(user, texts[:-1])
    caller.say(texts[-1])
    lines, start = entries(tmp_path), datetime.now().astimezone()
    for place, entry in enumerate(entry for entry in lines if entry["type"] == "message"):
        entry["time"] = (start + timedelta(seconds=place * seconds)).isoformat()
    active(tmp_path).write_text("".join(json.dumps(entry) + "\n" for entry in lines))
    caller.session.compact()
    assert active(tmp_path).read_text().count(texts[0].removesuffix(".")) == left
    assert str(caller.session.messages()).count(texts[0].removesuffix(".")) == left
    Caller(tmp_path, **settings).resume().talk([5])
    caller.messages += [user(question(5)), assistant("A5.")]
    assert caller.talk([6]).said == [*turns(range(5)), *texts, "OK.", *turns([5, 6])]
    assert len(caller.summaries) == 1


def test_a_storm_that_is_still_unanswered_when_the_file_rotates(tmp_path):
    caller = Caller(tmp_path).talk(range(8))
    caller.client = makeroom.wrap(caller.client, truncate_after_compaction=True, max_active_transcript_bytes=2000)
    caller.session = makeroom.session(caller.client, "chat-1")
    caller.messages += [user(LONG)] * 2
    caller.say(LONG)
    assert active(tmp_path).read_text().count(LONG) == 1
    assert labels(caller.session.messages())[-1] == "OK."
    assert caller.talk([8]).said == [*turns(range(8)), LONG, LONG, LONG, "OK.", *turns([8])]


@formats
def test_restoring_a_checkpoint(tmp_path, format):
    caller = Caller(tmp_path, format, truncate_after_compaction=True).talk(range(20))
    before = caller.session.messages()
    caller.session.compact()
    stored = read_session(tmp_path, "chat-1")
    history = caller.talk([20]).session.history()
    assert stored.restore() == stored.checkpoints()[-1]
    assert (caller.session.messages(), caller.session.history()) == (before, history)
    assert Caller(tmp_path, format).resume().talk([21]).said == turns(range(22))
    stored.restore(1)
    assert FRAME not in str(stored.messages())
    with pytest.raises(makeroom.TranscriptError, match="no checkpoint 9; it has 1, 2"):
        stored.restore(9)


@pytest.mark.parametrize("rotating", [False, True])
@pytest.mark.parametrize("resuming", [False, True])
@pytest.mark.parametrize("number", [1, 2])
def test_a_restore_holds_though_the_store_has_the_compaction(tmp_path, rotating, resuming, number):
    caller = Caller(tmp_path, truncate_after_compaction=rotating)
    for start in (0, 3):
        (caller.resume() if resuming and start else caller).talk(range(start, start + 3)).session.compact()
    read_session(tmp_path, "chat-1").restore(number)
    if resuming or number == 1:
        caller.resume()
    caller.talk([6, 7])
    sent = caller.provider.requests[-1].text
    assert (FRAME in sent) == (number == 2)
    assert all(f"A{turn}." in sent for turn in (*range(3 * number - 3, 3 * number), 6))
    assert caller.session.compact().dropped
    assert "A7." not in str(caller.talk([8]).provider.requests[-1].messages)
    caller.check_clean()


def test_no_checkpoint_above_the_limit(tmp_path):
    caller = Caller(tmp_path, max_checkpoint_bytes=500).talk(range(18))
    assert caller.session.status().compactions == 1
    assert read_session(tmp_path, "chat-1").checkpoints() == []


def guarded(folder, limit, **settings):
    settings = {"truncate_after_compaction": True, "max_active_transcript_bytes": limit, **settings}
    return Caller(folder, provider=Provider(100_000), **settings)


def test_the_byte_guard(tmp_path):
    caller = guarded(tmp_path, "12kb", carry_rules=False, recall=False).talk(range(40))
    assert {event.reason for event in caller.events if event.kind == "compaction"} == {"transcript_size"}
    sizes = [path.stat().st_size for path in sorted(tmp_path.glob("*/*.jsonl"))]
    assert all(12_288 <= size < 18_000 for size in sizes[:-1])
    assert len(sizes) > 2


def test_the_byte_guard_does_not_fire_on_every_call(tmp_path):
    assert 0 < guarded(tmp_path, 200).talk(range(24)).session.status().compactions <= 8


def test_the_byte_guard_needs_rotation(tmp_path):
    assert not guarded(tmp_path, 200, truncate_after_compaction=False).talk(range(8)).summaries


def test_timeline_and_listing(tmp_path):
    caller = Caller(tmp_path, truncate_after_compaction=True).talk(range(30))
    timeline = read_session(tmp_path, "chat-1").timeline()
    calls = [record.tokens for record in timeline if isinstance(record, CallRecord)]
    sent = [r.tokens for r in caller.provider.requests if (r.purpose, r.outcome) == ("call", "answered")]
    assert calls[3:] == pytest.approx(sent[3:], rel=0.2)
    compactions = [record for record in timeline if isinstance(record, CompactionRecord)]
    dropped = labels([message for record in compactions for message in record.dropped])
    assert dropped == turns(range(len(dropped) // 2))
    assert all(record.summary and record.tokens_after < record.tokens_before for record in compactions)
    (info,) = list_sessions(tmp_path)
    assert (info.format, info.model, info.messages, info.compactions) == ("chat", "simulated", 61, len(compactions))
    assert list_sessions(tmp_path / "none") == []
    with pytest.raises(makeroom.TranscriptError, match="no session 'other'"):
        read_session(tmp_path, "other")


@formats
def test_the_stored_sample_of_version_1(tmp_path, format):
    """Never regenerate the sample: it stands for the files that users already have."""
    shutil.copytree(SAMPLES / "transcripts-v1", tmp_path, dirs_exist_ok=True)
    caller = Caller(tmp_path, format, key=format)
    assert caller.said == turns(range(5))
    assert labels(caller.session.messages(), format)[1:] == ["Understood.", *turns([3, 4])]
    for label in turns(range(5)):
        caller.messages.append(user(question(label[1:])) if label[0] == "Q" else assistant(label))
    assert caller.talk([5]).said == turns(range(6))
    assert [FRAME in request.text for request in caller.provider.requests] == [True]
    stored = read_session(tmp_path, format)
    stored.restore()
    assert labels(stored.messages(), format) == turns(range(3))


@pytest.mark.parametrize(
    "code", re.findall(r"```python\n(.*?)```", (SAMPLES / "../../docs/sessions.md").read_text(), re.S)
)
def test_the_manual(code):
    exec(code, {})
