"""The log shows where a bug is, and never what was said."""

import logging

import pytest

from makeroom._events.reporter import Reporter, log
from makeroom._settings.settings import Settings
from makeroom.testing import Provider
from support import Bot, formats, streams, user

SECRET = "the conversation's text"


def buggy(*_):
    try:
        {}[SECRET]
    except KeyError as error:
        raise ValueError(SECRET) from error


@pytest.mark.parametrize("settings", [Settings(), Settings(on_event=buggy)], ids=["guard", "callback"])
def test_a_bug_is_logged_with_frames_and_no_text(caplog, settings):
    with Reporter(settings, []).guard("making room"):
        buggy()
    assert len(caplog.messages) == 1 + bool(settings.on_event)
    assert all("in buggy" in message and "after KeyError" in message for message in caplog.messages)
    assert SECRET not in caplog.text


def test_an_expected_failure_is_one_line(caplog):
    with Reporter(Settings(), []).guard("transcript"):
        raise OSError(28, "No space left on device")
    assert caplog.messages == ["error (reason='transcript: OSError (No space left on device)')"]


def test_each_line_on_the_terminal_names_makeroom(monkeypatch, capsys):
    monkeypatch.setattr(logging.root, "handlers", [])
    monkeypatch.setattr(log, "handlers", [])
    with Reporter(Settings(), []).guard("making room"):
        buggy()
    lines = capsys.readouterr().err.splitlines()
    assert len(lines) > 1
    assert all(line.startswith("makeroom: ") for line in lines)


@formats
@streams
def test_the_note_on_an_overflow_is_shown_once(caplog, format, stream):
    _, notes = Bot(Provider(4000), format).failure([user("word " * 9000)], stream=stream)
    assert f"{notes} {caplog.text}".count("pending request alone") == 1
