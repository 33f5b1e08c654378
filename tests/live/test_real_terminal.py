"""`makeroom chat` in a pseudo-terminal against real Ollama, through a compaction and a restart."""

import json
import os
import select
import subprocess
import sys
from contextlib import contextmanager

import pytest

from makeroom.cli import _story
from makeroom.sessions import read_session

PATIENCE = 300  # Only so that a hang ends the test.
PROMPT = "\n> "
CTRL_C, CTRL_D = "\x03", "\x04"
OPENING = f"My booking is {_story.REFERENCE}. {_story.RULE}"
NOTES = [f"Note this: {message['content']}" for message in _story.conversation()[4::2]]
# A session leader must claim its terminal, or Ctrl-C is never turned into a signal.
LAUNCH = "import os, sys; from makeroom.cli import main; os.login_tty(0); sys.exit(main())"


class Terminal:
    def __init__(self, descriptor, process):
        self._descriptor = descriptor
        self.process = process

    def read_until(self, text):
        seen = b""
        while text not in seen.decode(errors="replace"):
            assert select.select([self._descriptor], [], [], PATIENCE)[0], f"no {text!r} in {seen!r}"
            try:
                more = os.read(self._descriptor, 4096)
            except OSError:  # How Linux reports that the other end has closed.
                more = b""
            assert more, f"the chat ended with {seen.decode(errors='replace')}"
            seen += more
        return seen.decode(errors="replace")

    def press(self, keys):
        os.write(self._descriptor, keys.encode())

    def enter(self, line):
        self.press(f"{line}\r")
        return self.read_until(PROMPT)


@pytest.fixture
def environment(ollama_server, tmp_path):
    return {"PATH": os.environ["PATH"], "HOME": str(tmp_path), "TERM": "dumb", "OLLAMA_HOST": ollama_server.url}


@contextmanager
def chat(model, environment):
    ours, theirs = os.openpty()
    command = [sys.executable, "-X", "utf8", "-c", LAUNCH, "chat", "--model", model]
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    with subprocess.Popen(command, **streams, env=environment, cwd=environment["HOME"]) as process:
        os.close(theirs)
        try:
            yield Terminal(ours, process)
        finally:
            process.kill()
            os.close(ours)


def makeroom(environment, *argv):
    command = [sys.executable, "-X", "utf8", "-m", "makeroom", *argv]
    return subprocess.run(command, env=environment, cwd=environment["HOME"], capture_output=True, encoding="utf-8")


def test_a_chat_goes_through_a_compaction_and_a_restart(ollama_server, environment, tmp_path):
    model = f"ollama/{ollama_server.model}"
    with chat(model, environment) as terminal:
        assert "Resumed" not in terminal.read_until(PROMPT)
        terminal.enter(OPENING)
        assert any("🧹 Auto-compaction complete" in terminal.enter(note) for note in NOTES)
        assert "🧹 Compactions: 1" in terminal.enter("/status")
        terminal.press(CTRL_D)
        assert terminal.process.wait(PATIENCE) == 0

    with chat(model, environment) as terminal:
        assert "Resumed after 1 compaction." in terminal.read_until(PROMPT)
        screen = terminal.enter("What is my booking?")
        assert not any(text in screen for text in ("compacting", "makeroom:"))
        transcript = read_session(tmp_path / ".local/share/makeroom/sessions", model)
        assert all(text in transcript.messages()[0]["content"] for text in (_story.REFERENCE, _story.RULE))
        assert transcript.history()[0]["content"] == OPENING

        terminal.press("/compact\r")
        terminal.read_until("compacting")
        terminal.press(CTRL_C)
        assert "Traceback" not in terminal.read_until(PROMPT)
        assert "Started a new session" in terminal.enter("/new")
        terminal.press("/exit\r")
        assert terminal.process.wait(PATIENCE) == 0
    assert json.loads(makeroom(environment, "sessions", "list", "--json").stdout)[0]["messages"] == 0


def test_a_model_that_is_not_pulled_is_named(environment):
    done = makeroom(environment, "chat", "--model", "ollama/absent")
    assert done.returncode == 1
    assert done.stderr.endswith("Run: ollama pull absent\n")


def test_the_demo_carries_the_first_turn_to_a_real_model(ollama_server, environment):
    done = makeroom(environment, "demo", "--model", f"ollama/{ollama_server.model}")
    assert done.returncode == 0, done.stderr
    assert done.stdout.count("✓") == 3
