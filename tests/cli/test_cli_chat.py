"""`makeroom chat` and `makeroom sessions`, with the simulated provider."""

import json
from datetime import UTC, datetime
from pathlib import Path

import pytest
from test_cli import HOSTILE, is_inert, open_shell, providers, run_without

import makeroom
from makeroom._stores import open_store
from makeroom._stores.records import key_prefix
from makeroom.cli import _chat, _keyboard, _story
from makeroom.cli._chart import draw
from makeroom.sessions import CallRecord, CompactionRecord, read_session
from makeroom.sessions._folder import folder_name
from makeroom.testing import Failure, Provider
from workloads import FORMATS, ask, connect, parallel_calls

KEY = "ollama/tiny"
FOLDER = Path(".local/share/makeroom/sessions")
OPENING = f"My booking is {_story.REFERENCE}. {_story.RULE}"
CHATTER = [message["content"] for message in _story.conversation()[4::2]]


@pytest.fixture
def shell(monkeypatch, capsys, tmp_path):
    with open_shell(monkeypatch, capsys, tmp_path) as opened:
        opened.provider.window = {"tiny": 1500}
        yield opened


def chat(shell, *lines, model=KEY, options=()):
    return shell("chat", "--model", model, *options, stdin="\n".join(lines))


def at_terminal(shell, monkeypatch, *keys):
    """Each of `keys` is a line to type, or an exception for the prompt to raise."""
    waiting = [*keys, EOFError]

    def prompt(text):
        if isinstance(key := waiting.pop(0), str):
            return key
        raise key

    monkeypatch.setattr(_keyboard, "input", prompt, raising=False)
    monkeypatch.setattr(_keyboard, "_enable_editing", lambda: None)
    return shell("chat", "--model", KEY, terminal=True)


def said(request):
    return [(message["role"], message["content"]) for message in request.messages]


@providers
def test_a_chat_is_compacted_and_resumed_without_a_second_summary(shell, name):
    shell.provider.server = "ollama" if name == "ollama" else "hosted"
    first = chat(shell, OPENING, *CHATTER, model=f"{name}/tiny", options=["--system", "Be brief."])
    assert (first.status, first.out) == (0, "OK.\n" * (len(CHATTER) + 1))
    assert "🧹 Auto-compaction complete" in first.err
    assert "Be brief." in shell.provider.requests[-1].text
    shell.provider.window = {"tiny": 3000}
    shell.provider.requests.clear()
    second = chat(shell, "What is my booking?", "/status", model=f"{name}/tiny")
    [request] = shell.provider.requests
    assert request.stream
    assert all(text in request.text for text in ("<compacted_history>", _story.REFERENCE, _story.RULE))
    assert f"🧹 Compactions: {first.err.count('🧹')}" in second.out


def test_the_commands_are_not_sent_to_the_model(shell):
    lines = [OPENING, *CHATTER[:8], "/compact the dinners", "", "/stauts", "/new", "/new York?", "/exit", "Unheard"]
    result = chat(shell, *lines, options=["--system", "Be brief."])
    assert "🧹 Compacted: " in result.out
    assert "Commands: /compact" in result.err
    *_, summary, last = shell.provider.requests
    assert (summary.purpose, "the dinners" in summary.text) == ("summary", True)
    assert said(last) == [("system", "Be brief."), ("user", "/new York?")]


def test_the_system_prompt_is_resumed_or_replaced(shell):
    chat(shell, "One", options=["--system", "Be brief."])
    chat(shell, "Two")
    chat(shell, "Three", options=["--system", "Be kind."])
    assert [said(request)[0][1] for request in shell.provider.requests] == ["Be brief.", "Be brief.", "Be kind."]
    assert len(read_session(FOLDER, KEY).history()) == 7


def test_a_session_is_not_handed_to_another_provider(shell):
    chat(shell, "A secret")
    chat(shell, "Hello", model="openai/tiny")
    result = chat(shell, "Hello", model="anthropic/tiny", options=["--session", KEY])
    assert result.status == 1
    assert "is in the ollama format" in result.err
    assert ["A secret" in request.text for request in shell.provider.requests] == [True, False]


def test_the_window_option_is_ollamas_too(shell):
    chat(shell, "Hello", options=["--context-window", 900])
    assert shell.provider.requests[-1].body["options"] == {"num_ctx": 900}
    assert "context_window: expected" in chat(shell, options=["--context-window", 0]).err


def test_an_error_stops_a_script(shell):
    shell.provider.fail_next(Failure(500, f"Out of memory {HOSTILE}"))
    result = chat(shell, "One", "Two")
    assert (result.status, result.out, len(shell.provider.requests)) == (1, "", 1)
    assert "ollama/tiny failed: ResponseError (500) (Out of memory" in result.err
    assert is_inert(result.err)


def test_at_a_terminal_errors_and_ctrl_c_leave_the_chat_usable(shell, monkeypatch):
    result = at_terminal(shell, monkeypatch, "One", "word " * 3000, KeyboardInterrupt, "Two")
    assert result.status == 0
    assert "Shorten or split it" in result.err
    assert said(shell.provider.requests[-1]) == [("user", "One"), ("assistant", "OK."), ("user", "Two")]


def test_a_reply_that_is_stopped_keeps_its_request_and_its_start(shell, monkeypatch):
    def interrupted(text="", end="\n"):
        if text.startswith("Once"):
            raise KeyboardInterrupt

    shell.provider.reply = lambda request: "OK." if "Stop" in request.text else "Once upon a time " * 20
    monkeypatch.setattr(_chat, "say", interrupted)
    assert "Stopped." in at_terminal(shell, monkeypatch, "A story", "Stop").err
    request, (role, start), _ = said(shell.provider.requests[-1])
    assert (request, role) == (("user", "A story"), "assistant")
    assert start.startswith("Once")
    assert start.endswith("cut short.]")


def test_chat_on_a_plain_install_says_what_to_install(shell):
    result = run_without(["ollama", "filelock"], "chat", "--model", KEY)
    assert result.status == 1
    assert result.err.endswith(" ollama filelock\n")


def test_the_folder_comes_from_the_option_then_the_config_then_xdg(shell, monkeypatch, tmp_path):
    def folder(*options):
        return shell("sessions", "list", *options).err.rpartition("No sessions in ")[2].partition(". Start")[0]

    Path("pyproject.toml").write_text("[project]\nname = 'other'\n")
    assert folder() == str(tmp_path / FOLDER)
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    assert folder() == str(tmp_path / "data/makeroom/sessions")
    Path("pyproject.toml").write_text("[tool.makeroom]\ntranscript_dir = 'project'\n")
    assert folder() == str(tmp_path / "project")
    Path("makeroom.toml").write_text("transcript_dir = 'own'\n")
    assert folder() == str(tmp_path / "own")
    assert folder("--config", "pyproject.toml") == str(tmp_path / "project")
    assert folder("--dir", "named") == str(tmp_path / "named")


def test_list_show_search_and_restore(shell):
    chat(shell, OPENING, *CHATTER[:8], "/compact", "Thanks")
    [info] = shell.json("sessions", "list")
    assert (info["key"], info["messages"], info["compactions"]) == (KEY, 20, 1)
    assert shell("sessions", "list").out.splitlines()[1].endswith(KEY)
    *_, compaction, call = shell.json("sessions", "show", KEY)["timeline"]
    assert (call["type"], compaction["dropped"][0]["content"]) == ("call", OPENING)
    shown = shell("sessions", "show", KEY).out
    assert all(text in shown for text in ("█", "▲ Compaction 1", "Dropped 18 messages", f"user: {OPENING}"))
    [hit] = shell.json("sessions", "search", KEY, _story.REFERENCE)
    assert (hit["compacted"], hit["excerpt"]) == (True, OPENING)
    assert "compacted away" in shell("sessions", "search", KEY, "my", "booking").out
    assert "no checkpoint 2; it has 1" in shell("sessions", "restore", KEY, 2).err
    assert shell.json("sessions", "restore", KEY)["messages"] == 18
    chat(shell, "Again")
    assert said(shell.provider.requests[-1])[0] == ("user", OPENING)


@pytest.mark.parametrize("format", FORMATS)
def test_show_reads_a_bots_session_in_any_format(shell, format):
    client = makeroom.wrap(connect(Provider(4000), format), transcript_dir=FOLDER)
    with makeroom.session(client, "bot"):
        ask(client, format, parallel_calls(200))
    result = shell("sessions", "show", "bot")
    assert result.status == 0
    assert "    user: " in result.out
    assert max(map(len, result.out.splitlines())) <= 100


def test_no_text_acts_on_the_terminal(shell):
    shell.provider.reply = shell.provider.summary = f"{HOSTILE} reply"
    results = [
        chat(shell, f"{HOSTILE} request", *CHATTER[:8], "/compact", "/status", options=["--session", HOSTILE]),
        *(shell("sessions", *words) for words in (["list"], ["show", HOSTILE], ["search", HOSTILE, "markup"])),
        shell("sessions", "show", HOSTILE, "--json"),
    ]
    for result in results:
        assert is_inert(result.out + result.err)
        assert "[bold]markup[/bold]" in result.out
    assert json.loads(results[-1].out)["key"] == HOSTILE


def test_a_missing_or_damaged_session_is_named(shell):
    assert "there is no session 'absent'" in shell("sessions", "show", "absent").err
    chat(shell, "Hello")
    [transcript] = FOLDER.glob("*/*.jsonl")
    transcript.write_text(damaged := transcript.read_text() + "damage\n")
    assert "(unreadable)" in shell("sessions", "list").out
    for result in (shell("sessions", "show", KEY), chat(shell, "Hello")):
        assert result.status == 1
        assert "is damaged at line" in result.err
    assert transcript.read_text() == damaged


@pytest.mark.parametrize("calls", [1, 7, 50, 5000])
def test_the_chart_fits_and_loses_no_peak_or_mark(calls):
    now = datetime.now(UTC)
    timeline = [CallRecord(now, 10)] * (calls - 1) + [CallRecord(now, 9000)]
    timeline.insert(calls // 2, CompactionRecord(now, 1, False, 0, 0, "", []))
    rows = draw(timeline, 60)
    assert max(map(len, rows)) <= 60
    assert rows[0].startswith("9,000 ┤")
    assert rows[0].endswith("█")
    assert rows[-1].strip() == "▲"


def test_delete(shell, tmp_path):
    url = f"sqlite:///{tmp_path}/store.db"
    open_store(url).put(key_prefix(folder_name(KEY)) + "summary", b"text", 3_600)
    chat(shell, OPENING)
    assert "--store" in shell("sessions", "delete", KEY).out
    assert shell.json("sessions", "list") == []
    assert "no session" in shell("sessions", "delete", KEY).err
    assert shell.json("sessions", "delete", KEY, "--store", url) == {"key": KEY, "transcript": False, "store": True}
    assert open_store(url).get([key_prefix(folder_name(KEY)) + "summary"]) == [None]
