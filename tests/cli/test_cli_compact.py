"""`makeroom compact`."""

import json
import os
from pathlib import Path

import pytest
from test_cli import HOSTILE, is_inert, open_shell, providers, run_without

from makeroom.cli import _json_text, _story
from makeroom.testing import Provider
from workloads import FORMATS, connect, parallel_calls, stateful_calls, to_request, tools_for
from workloads.sending import send

STORY = _story.conversation()
HELLO = '{"role": "user", "content": "Hello"}'


@pytest.fixture
def shell(monkeypatch, capsys, tmp_path):
    with open_shell(monkeypatch, capsys, tmp_path) as opened:
        Path("story.json").write_text(json.dumps(STORY, indent=2))
        yield opened


def lines(values):
    return "".join(json.dumps(value) + "\n" for value in values)


def test_the_digest_needs_no_extra_and_no_socket(shell):
    result = run_without(["openai", "anthropic", "ollama", "filelock"], "compact", "story.json")
    assert result.status == 0, result.err
    system, request = json.loads(result.out)
    assert system == STORY[0]
    assert all(text in request["content"] for text in (_story.REFERENCE, _story.RULE, STORY[-1]["content"]))
    assert result.err.startswith(f"{len(STORY)} → 2 messages")


@pytest.mark.parametrize("bare", [False, True], ids=["body", "list"])
@pytest.mark.parametrize("format", sorted({*FORMATS, "gemini"}))
def test_each_format_comes_out_as_a_request_that_its_server_takes(shell, format, bare):
    history = parallel_calls()
    body = to_request(format, history, tools=tools_for(history))
    key = {"responses": "input", "gemini": "contents"}.get(format, "messages")
    Path("saved.json").write_text(json.dumps(body[key] if bare else body))
    result = json.loads(shell("compact", "saved.json", "--keep-recent-tokens", 1500).out)
    result = body | {key: result} if bare else result
    assert result | {key: None} == body | {key: None}
    assert result[key][-2:] == body[key][-2:]
    assert shell.json("compact", "saved.json")["format"] == format
    server = Provider(6000)
    client = connect(server, format)
    send(client, format, result)
    assert server.requests[-1].outcome == "answered"


def test_saved_anthropic_replies_are_not_taken_for_responses(shell):
    messages = to_request("anthropic", parallel_calls())["messages"]
    whole = [m | {"type": "message"} if m["role"] == "assistant" else m for m in messages]
    assert json.loads(shell("compact", "-", "--json", stdin=json.dumps(whole)).out)["format"] == "anthropic"


def test_output_has_the_shape_of_the_input(shell):
    pretty = shell("compact", "story.json").out
    expected = json.loads(pretty)
    assert pretty.startswith('[\n  {\n    "role"')
    assert shell("compact", "-", stdin=json.dumps(STORY)).out == json.dumps(expected, ensure_ascii=False) + "\n"
    assert list(map(json.loads, shell("compact", "-", stdin=lines(STORY)).out.splitlines())) == expected
    many = shell("compact", "-", stdin=lines({"id": n, "messages": STORY} for n in range(2))).out
    assert list(map(json.loads, many.splitlines())) == [{"id": n, "messages": expected} for n in range(2)]


@pytest.mark.parametrize("key", [None, "body", "params", "request"])
def test_requests_in_an_array_or_a_batch_keep_their_envelopes(shell, key):
    def requests(messages):
        return [{"custom_id": n, **({key: {"messages": messages}} if key else {"messages": messages})} for n in "ab"]

    expected = requests(json.loads(shell("compact", "story.json").out))
    assert json.loads(shell("compact", "-", stdin=json.dumps(requests(STORY))).out) == expected
    assert list(map(json.loads, shell("compact", "-", stdin=lines(requests(STORY))).out.splitlines())) == expected


def test_a_batch_line_with_a_single_prompt_stays_as_it_is(shell):
    prompt, story = {"custom_id": "a", "body": {"input": "Hello."}}, {"custom_id": "b", "body": {"input": STORY}}
    first, second = map(json.loads, shell("compact", "-", stdin=lines([prompt, story])).out.splitlines())
    assert first == prompt
    assert len(second["body"]["input"]) < len(STORY)


@pytest.mark.parametrize("format", ["responses", "anthropic"])
def test_items_that_set_state_are_understood(shell, format):
    *_, request = stateful_calls(format)
    assert json.loads(shell("compact", "-", "--json", stdin=json.dumps(request)).out)["format"] == format


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize("text", [json.dumps(STORY, indent=2, ensure_ascii=False), lines(STORY)], ids=["json", "jsonl"])
def test_files_from_windows_read_like_clean_ones(shell, text, encoding):
    Path("windows.json").write_text(text + "\n\n", encoding=encoding, newline="\r\n")
    assert shell("compact", "windows.json") == shell("compact", "-", stdin=text)


def test_what_is_kept_is_unchanged_and_inert(shell):
    last = {"role": "user", "content": f"{HOSTILE} \ud83d", "trace": 2**70}
    out = shell("compact", "-", "--keep-recent-tokens", 300, stdin=json.dumps([*STORY[:-1], last])).out
    assert json.loads(out)[-1] == last
    assert is_inert(out)


@pytest.mark.parametrize("messages", [[], STORY[:1], STORY[:4]])
def test_a_short_conversation_is_left_as_it_is(shell, messages):
    result = shell("compact", "-", stdin=json.dumps(messages))
    assert json.loads(result.out) == messages
    assert result.err.startswith("Left as it is")


def test_a_result_can_be_compacted_again(shell):
    once = json.loads(shell("compact", "story.json").out)
    report = json.loads(shell("compact", "-", "--json", stdin=json.dumps(once + STORY[4:])).out)
    assert (report["identifiers"], report["rules"]) == ([_story.REFERENCE], [_story.RULE])


@providers
def test_a_model_summarises_with_a_focus_and_progress(shell, name):
    shell.provider.window, shell.provider.summary = {"tiny": 2000}, "They planned a week in Lisbon."
    result = shell("compact", "story.json", "--model", f"{name}/tiny", "--focus", "the dinners", "--json")
    report = json.loads(result.out)
    assert report["summariser"] == f"{name}/tiny"
    assert report["summary"] == shell.provider.summary
    assert "the dinners" in shell.provider.requests[-1].text
    assert "summary request 2 answered" in result.err


def test_a_model_that_does_not_answer_is_an_error(shell):
    assert "ollama pull absent" in shell("compact", "story.json", "--model", "ollama/absent").err
    with shell.server_down():
        result = shell("compact", "story.json", "--model", "ollama/tiny", "--output", "new.json")
    assert result.status == 1
    assert "cannot reach" in result.err
    assert not Path("new.json").exists()


def test_a_rejected_summary_gives_the_digest_and_says_so(shell):
    shell.provider.summary = " "
    result = shell("compact", "story.json", "--model", "ollama/tiny", "--json")
    assert json.loads(result.out)["summariser"] == "digest"
    assert "failed the audit" in result.err


def test_focus_needs_a_model(shell):
    assert "--focus needs --model" in shell("compact", "story.json", "--focus", "dinners").err


def test_a_config_file_shapes_the_result_but_sends_nothing(shell):
    Path("own.toml").write_text('identifier_policy = "off"\nsummary_client = "ollama"\nsummary_model = "tiny"\n')
    assert shell.json("compact", "story.json", "--config", "own.toml")["identifiers"] == []
    assert not shell.provider.requests + shell.provider.probes
    Path("own.toml").write_text("cary_rules = false\n")
    assert "own.toml: cary_rules: no such setting" in shell("compact", "story.json", "--config", "own.toml").err


def test_output_goes_through_a_link_and_keeps_the_mode(shell):
    Path("real.json").touch(0o640)
    Path("link.json").symlink_to("real.json")
    assert shell("compact", "story.json", "--output", "link.json").out == ""
    assert Path("real.json").read_text() == shell("compact", "story.json").out
    assert Path("real.json").stat().st_mode & 0o777 == 0o640


@pytest.mark.parametrize("output", ["story.json", "link.json", ".", "absent/new.json"])
def test_an_output_that_cannot_be_used_is_refused_before_any_request(shell, output):
    Path("link.json").symlink_to("story.json")
    result = shell("compact", "story.json", "--model", "ollama/tiny", "--output", output)
    assert result.status == 1
    assert result.err.startswith(f"makeroom: --output {output}: ")
    assert json.loads(Path("story.json").read_text()) == STORY
    assert not shell.provider.requests


def test_a_failed_write_leaves_the_old_output(shell, monkeypatch):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    Path("old.json").write_text("old")
    monkeypatch.setattr(os, "fsync", full)
    assert "old.json: No space left" in shell("compact", "story.json", "--output", "old.json").err
    assert Path("old.json").read_text() == "old"
    assert sorted(path.name for path in Path().iterdir()) == ["old.json", "story.json"]


BAD = {
    " \n": ": empty",
    "Hello": ", line 1: invalid JSON at column 1",
    f"[\n{HELLO}\n{HELLO}]": ", line 3: invalid JSON at column 1: Expecting ','",
    f'{HELLO}\n{{"role": "user"\n': ", line 2: invalid JSON: the file ends",
    f"{HELLO[:-1]}\n{HELLO}": ", line 2: invalid JSON at column 1: Expecting ',' delimiter (in the value from line 1)",
    f"```json\n[{HELLO}]\n```": ", line 1: invalid JSON at column 1: remove the Markdown fence",
    f"[\n// Greeting\n{HELLO}]": ", line 2: invalid JSON at column 1: JSON has no comments",
    f"[{HELLO},\n]": ", line 2: invalid JSON at column 1: remove the comma before this ]",
    str(STORY[:1]): ", line 1: invalid JSON at column 3: this is Python's notation",
    '{"type": "session", "version": 1, "key": "k"}': ": a session's transcript",
    '{"turns": [], "id": 1}': ', line 1: found an object with the keys "turns", "id"; expected a list of messages',
    '[{"title": "Trip", "mapping": {}}]': ", line 1: found a ChatGPT export; expected",
    '[{"uuid": "u", "chat_messages": []}]': ", line 1: found a Claude export",
    '{"conversations": [{"from": "human", "value": "Hi"}]}': ", line 1: found ShareGPT data",
    '{"custom_id": "a", "response": {"body": {}}}': ", line 1: found a model's reply",
    '{"type": "session", "cwd": "/srv"}': ', line 1: message 1 has no "role": found an agent\'s own session log',
    '{"type": "response_item", "payload": {}}': ', line 1: message 1 has no "role": found an agent',
    '{"previous_response_id": "r", "input": []}': ", line 1: the server holds the start",
    '[{"body": {"messages": []}},\n{"body": {"messages": [\n7]}}]': ", line 3: message 1 is not a JSON object",
    '[{"role": "assistant", "content": null, "text": "Hi"}]': ', line 1: message 1 has "text", which the chat format',
    '[{"role": "assistant", "answer": "Hi"}]': ', line 1: message 1 has no "content"',
    '[{"role": "assistant", "tool_calls": [{"id": "a", "name": "f"}]}]': ", line 1: message 1 has a tool call with",
    '[{"role": "user", "content": [{"type": "text", "value": "Hi"}]}]': ", line 1: message 1 has a text block with no",
    '[{"role": "user", "content": [{"text": "Hi"}]}]': ', line 1: message 1 has a block with no "type"',
    '[{"role": "user", "content": [{"type": "tool-call"}]}]': ', line 1: message 1 has a block of the type "tool-call"',
    '[{"role": "user", "parts": [{"type": "text", "text": "Hi"}]}]': ", line 1: message 1 has a part that the gemini",
    '{"input": "Hello"}': ', line 1: "input" is not a list',
    f"{HELLO}\n\n7": ", line 3: message 2 is not a JSON object",
    f'{{"model": "any",\n"messages": [\n{HELLO},\n{{"content": "Hi"}}]}}': ', line 4: message 2 has no "role"',
    f'[{HELLO},\n{{"role": "human", "content": "Hi"}}]': ", line 2: message 2 has the role 'human'",
    '[{"type": "human", "data": {"content": "Hi"}}]': ', line 1: message 1 has no "role"',
    '[{"role": "user", "parts": ["Hi"]}]': ", line 1: message 1 has a part that the gemini format does not have",
    '[{"role": "user", "content": 7}]': ', line 1: message 1 has a "content" that is neither',
    '[{"role": "user", "content": [{"type": []}]}]': ", line 1: message 1 has a field of the wrong type",
    '{"role": "user", "content": ' + "[" * 101 + "]" * 101 + "}": ", line 1: nested more than 100",
    '{"messages": [], "tools": ' + "[" * 101 + "]" * 101 + "}": ", line 1: nested more than 100",
    "[" * 100_000: ", line 1: nested more than 100",
    "[" + "1" * 5000 + "]": ", line 1: a number has too many digits",
    f'{HELLO}\n{{"role": "user", "content": "café"}}': ", line 2: not UTF-8",
}


@pytest.mark.parametrize(("text", "cause"), BAD.items(), ids=BAD.values())
def test_bad_input_names_the_file_the_line_and_the_cause(shell, text, cause):
    Path("bad.json").write_text(text, encoding="latin-1")
    result = shell("compact", "bad.json")
    assert (result.status, result.out) == (1, "")
    assert result.err.startswith(f"makeroom: bad.json{cause}")


def test_a_file_that_is_missing_or_too_large(shell, monkeypatch):
    assert shell("compact", "absent.json").err == "makeroom: absent.json: No such file or directory\n"
    monkeypatch.setattr(_json_text, "MOST_BYTES", 100)
    assert "story.json: larger than the limit" in shell("compact", "story.json").err
