"""The command as a whole and the demo, with the harness that the other command tests share."""

import io
import json
import os
import socket
import subprocess
import sys
from contextlib import contextmanager
from typing import NamedTuple

import pytest

from makeroom.cli import _demo, _story, main
from makeroom.cli._terminal import as_json, safe
from makeroom.testing import Failure, Provider

PROVIDERS = ("ollama", "openai", "anthropic", "openrouter")
HOSTILE = "\x1b[2J\x1b]0;title\x07\x9b31m\u202e[bold]markup[/bold]"
providers = pytest.mark.parametrize("name", PROVIDERS)


class Result(NamedTuple):
    status: int
    out: str
    err: str


class Shell:
    """Runs the command in this process, in an empty home, with every SDK pointed at `provider`."""

    def __init__(self, monkeypatch, capsys, provider):
        self._monkeypatch = monkeypatch
        self._capsys = capsys
        self.provider = provider

    def __call__(self, *argv, stdin="", terminal=False):
        typed = io.TextIOWrapper(io.BytesIO(stdin.encode()), encoding="utf-8")
        typed.isatty = lambda: terminal
        self._monkeypatch.setattr(sys, "stdin", typed)
        try:
            status = main([str(word) for word in argv])
        except SystemExit as stop:
            status = stop.code
        return Result(status, *self._capsys.readouterr())

    def json(self, *argv):
        result = self(*argv, "--json")
        assert result.status == 0, result.err
        return json.loads(result.out)

    def point_at(self, url):
        for name in ("OLLAMA_HOST", "ANTHROPIC_BASE_URL"):
            self._monkeypatch.setenv(name, url)
        for name in ("OPENAI_BASE_URL", "OPENROUTER_BASE_URL"):
            self._monkeypatch.setenv(name, f"{url}/v1")

    @contextmanager
    def server_down(self):
        """A port of our own that refuses connections, since it is bound and not listening."""
        with socket.socket() as held:
            held.bind(("127.0.0.1", 0))
            self.point_at(f"http://127.0.0.1:{held.getsockname()[1]}")
            yield


@contextmanager
def open_shell(monkeypatch, capsys, home):
    for name in [name for name in os.environ if name.startswith(("OPENAI_", "ANTHROPIC_", "OLLAMA_", "XDG_"))]:
        monkeypatch.delenv(name)
    for name in PROVIDERS:
        monkeypatch.setenv(f"{name.upper()}_API_KEY", "simulated")
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("COLUMNS", "100")
    monkeypatch.chdir(home)
    provider = Provider({"tiny": 100_000}, server="ollama")
    with provider.serve() as url:
        shell = Shell(monkeypatch, capsys, provider)
        shell.point_at(url)
        yield shell


@pytest.fixture
def shell(monkeypatch, capsys, tmp_path):
    with open_shell(monkeypatch, capsys, tmp_path) as opened:
        yield opened


def run_without(packages, *argv):
    """In a new process, in which `packages` cannot be imported and no socket can be connected."""
    script = (
        f"import socket, sys; sys.modules.update(dict.fromkeys({packages!r})); socket.socket.connect = None\n"
        f"from makeroom.cli import main; sys.exit(main({list(argv)!r}))"
    )
    done = subprocess.run([sys.executable, "-X", "utf8", "-c", script], capture_output=True, encoding="utf-8")
    return Result(done.returncode, done.stdout, done.stderr)


def is_inert(text):
    return not any(character in text for character in "\x1b\x07\x9b\u202e")


def test_no_arguments_give_the_help(shell):
    result = shell()
    assert result.status == 0
    assert all(command in result.out for command in ("demo", "compact", "chat", "sessions"))


def test_runs_as_a_module():
    done = subprocess.run([sys.executable, "-m", "makeroom", "--version"], capture_output=True, text=True, check=True)
    assert done.stdout.startswith("makeroom 0.")


def test_text_is_made_inert_and_json_keeps_its_value():
    text = f"{HOSTILE}\ud83d 안녕\t👩‍💻\r\n"
    assert safe(text) == "\\x1b[2J\\x1b]0;title\\x07\\x9b31m\\u202e[bold]markup[/bold]\\ud83d 안녕\t👩‍💻\n"
    assert is_inert(as_json(text).decode())
    assert json.loads(as_json(text)) == text


@pytest.mark.parametrize("sdk", ["openai", "anthropic", "ollama"])
def test_demo_needs_only_one_sdk_and_no_socket(sdk):
    result = run_without([*{"openai", "anthropic", "ollama"} - {sdk}, "filelock", "tiktoken"], "demo")
    assert (result.status, result.err) == (0, "")
    before, after = result.out.split("With client = makeroom.wrap(client)")
    assert f"real {sdk} SDK" in before
    assert "SIMULATED" in before
    assert _story.REFERENCE not in before
    assert f"Your booking reference is {_story.REFERENCE}" in " ".join(after.split())
    assert "dropped   messages 2-" in after
    assert after.count("✓") == 3
    assert f"✓ recall  {_story.FACT}" in after
    assert len(result.out.splitlines()) <= 30


def test_demo_without_an_sdk_says_what_to_install():
    result = run_without(["openai", "anthropic", "ollama"], "demo")
    assert (result.status, result.out) == (1, "")
    [line] = result.err.splitlines()
    assert "pip install" in line
    assert line.endswith(" openai")


def test_demo_fails_when_the_request_lacks_what_it_claims(shell, monkeypatch):
    settings = _demo.Settings(recall=False)
    monkeypatch.setattr(_demo, "Settings", lambda: settings)
    result = shell("demo")
    assert result.status == 1
    assert "✗ recall" in result.out
    assert "lacks what the demo should show: recall" in result.err


@providers
def test_demo_for_real_is_cheap(shell, name):
    shell.provider.server = "ollama" if name == "ollama" else "hosted"
    shell.provider.reply = HOSTILE
    result = shell("demo", "--model", f"{name}/tiny")
    assert result.status == 0, result.err
    assert is_inert(result.out)
    assert _story.REFERENCE in shell.provider.requests[-1].text
    assert ("num_ctx=2048" if name == "ollama" else "context_window=2048") in result.out
    assert name == "ollama" or sum(request.tokens for request in shell.provider.requests) < 5_000


@providers
def test_a_missing_model_is_named(shell, name):
    result = shell("demo", "--model", f"{name}/absent")
    assert result.status == 1
    assert "has no model 'absent'" in result.err
    assert ("ollama pull absent" in result.err) == (name == "ollama")


@pytest.mark.parametrize("name", PROVIDERS[1:])
def test_a_missing_key_is_named(shell, monkeypatch, name):
    monkeypatch.delenv(f"{name.upper()}_API_KEY")
    if name == "openai":
        monkeypatch.delenv("OPENAI_BASE_URL")
    result = shell("compact", "-", "--model", f"{name}/tiny", stdin="[]")
    assert result == (1, "", f"makeroom: {name}/tiny needs a key: set {name.upper()}_API_KEY\n")


def test_a_server_of_ones_own_needs_no_openai_key(shell, monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY")
    assert shell("demo", "--model", "openai/tiny").status == 0


def test_a_refused_key_is_named_and_not_shown(shell):
    shell.provider.fail_next(Failure(401, "Incorrect API key provided: simulated"), times=9)
    result = shell("demo", "--model", "openai/tiny")
    assert result.status == 1
    assert result.err.endswith("refused the key. Check OPENAI_API_KEY\n")


def test_a_server_that_is_down_is_named(shell):
    with shell.server_down():
        result = shell("demo", "--model", "ollama/tiny")
    assert (result.status, result.out) == (1, "")
    assert "cannot reach http://127.0.0.1:" in result.err
    assert "ollama serve" in result.err


def test_a_model_needs_its_provider(shell):
    assert "expected ollama/NAME" in shell("demo", "--model", "tiny").err
