"""What an agent works from stays through prunes and compactions, and what it has replaced goes first."""

import json
from itertools import count

import pytest

import makeroom
from makeroom._formats import FORMATS as WIRE
from makeroom._pipeline.pruning.working_state import matches
from makeroom.testing import Provider
from support import FRAME, Bot, assistant, user
from workloads import FORMATS, for_dialect, to_request

every_format = pytest.mark.parametrize("format", [*FORMATS, "gemini"])
_ids = count()


def step(tool, arguments, result):
    call = {"id": f"c{next(_ids)}", "type": "function", "function": {"name": tool, "arguments": json.dumps(arguments)}}
    return [assistant(None) | {"tool_calls": [call]}, {"role": "tool", "tool_call_id": call["id"], "content": result}]


def source(name, lines):
    return "\n".join(f"def {name}_{n}(): return the answer" for n in range(lines))


def searches(times, lines=30):
    found = "nothing of note was found on this page\n" * lines
    return [message for n in range(times) for message in step("search", {"page": n}, found)]


def talk(times):
    said = "I am still thinking this over, and there is more to look at. " * 12
    return [message for n in range(times) for message in (user(f"And part {n}?"), assistant(said))]


def pruned(history, by):
    """By hand, to `by` tokens less than it has."""
    size = next(n for n in range(0, 10**5, 100) if makeroom.prune(history, target_tokens=n) == history)
    return makeroom.prune(history, target_tokens=size - by)


@pytest.mark.parametrize(
    "tool", ["TodoWrite", "todowrite", "write_todos", "update_plan", "planner", "Skill", "mcp__a__loadSkill"]
)
def test_names_that_hold_working_state(tool):
    assert matches(tool, makeroom.Settings().keep_latest)


@pytest.mark.parametrize("tool", ["book_plane", "explanation", "autodoc", "skillet", ""])
def test_names_that_only_look_like_it(tool):
    assert not matches(tool, makeroom.Settings().keep_latest)


def test_names_can_be_patterns_or_whole():
    assert matches("Load_Guide", ("load_*",))
    assert matches("mcp__docs__load_guide", ("load_guide",))
    assert not matches("reload_guide", ("load_*",))


@every_format
@pytest.mark.parametrize("filler", [searches(40), talk(40)], ids=["pruned", "compacted"])
def test_the_latest_list_and_each_skill_stay_whole(format, filler):
    history = [
        user("Ship it."),
        *step("Skill", {"name": "lint"}, source("lint", 12)),
        *step("TodoWrite", {"todos": [source("stale", 12)]}, "Saved."),
        *step("Skill", {"name": "tag"}, source("tag", 12)),
        *step("TodoWrite", {"todos": [source("fresh", 12)]}, "Saved."),
        *searches(1),
        assistant("Ready."),
        user("Go on."),
        *filler,
    ]
    bot = Bot(Provider(6000), format, context_window=6000, recall=False)
    for end in (len(history) // 4 * 2 + 1, len(history) - (filler[0]["role"] == "user")):
        bot.send(history[:end])
    bot.check_clean()
    assert all(f"{name}_{n}()" in bot.last.text for name in ("lint", "tag", "fresh") for n in range(12))
    assert "stale_6()" not in bot.last.text


def test_a_skill_larger_than_its_budget_is_cut_down():
    bot = Bot(Provider(4000), context_window=4000)
    bot.send([user("Ship it."), *step("skill", {"name": "all"}, source("rule", 600)), *searches(30)])
    bot.check_clean()
    assert "rule_599()" in bot.last.text
    assert "rule_300()" not in bot.last.text


def test_an_older_read_goes_first_and_the_file_being_edited_last():
    history = [
        user("Fix it."),
        *step("view", {"file": "src/app.py"}, source("app", 60)),
        *step("view", {"file": "src/other.py"}, source("other", 60)),
        *step("view", {"file": "notes.md", "from": 1}, source("note", 50)),
        *step("view", {"file": "/repo/notes.md"}, source("note", 60)),
        *step("patch", {"file": "src/app.py", "old": "a = 1", "new": "a = 2"}, "Done."),
        *searches(6, lines=1),
    ]

    def cleared(messages):
        return [index for index in (2, 4, 6, 8) if messages[index] != history[index]]

    assert cleared(pruned(history, 200)) == [6]
    assert cleared(pruned(history, 1500)) == [4, 6, 8]
    assert cleared(makeroom.prune(history, target_tokens=0)) == [2, 4, 6, 8]


@every_format
def test_the_file_being_edited_stays_through_a_compaction(format):
    history = [
        user("Fix it."),
        *step("open", {"path": "src/app.py"}, source("app", 40)),
        *step("change", {"find": "a = 1", "put": "a = 2"}, "Changed src/app.py"),
        assistant("Done."),
        *talk(40),
    ]
    bot = Bot(Provider(6000), format, context_window=6000, recall=False)
    bot.send(history[:-1])
    bot.check_clean()
    assert FRAME in bot.last.text
    assert "app_20()" in bot.last.text


@every_format
def test_old_arguments_are_shortened_and_keep_their_shape(format):
    arguments = {"to": ["ann"], "urgent": True, "parts": [{"body": source("é", 200), "size": 3}]}
    history = [user("Mail it."), *step("mail", arguments, "Sent."), *searches(4, lines=1)]
    form = WIRE[format]
    items = to_request(format, history)[form.history_key]
    if format == "gemini":
        for part in (part for item in items for part in item["parts"]):
            part.pop("thought_signature", None), part.pop("thoughtSignature", None)
    calls = [
        piece for item in makeroom.prune(items, target_tokens=0) for piece in form.pieces(item) if piece.kind == "call"
    ]
    sent = json.loads(calls[0].text)
    body = sent["parts"][0]["body"]
    assert sent == arguments | {"parts": [{"body": body, "size": 3}]}
    assert body.startswith("def é_0()")
    assert "left out" in body
    assert len(body) < 300


def test_signed_arguments_are_never_edited():
    history = [user("Mail it."), *step("mail", {"body": source("a", 200)}, "Sent."), *searches(4, lines=1)]
    signed = for_dialect(history, "gemini")
    assert makeroom.prune(signed, target_tokens=0) == signed
    contents = to_request("gemini", history)["contents"]
    contents[1]["parts"][0]["thought_signature"] = "c2ln"
    assert makeroom.prune(contents, target_tokens=0)[1] == contents[1]


def test_a_marker_names_the_failure_without_its_credential():
    passed = "".join(f"tests/test_m{n}.py::test_it PASSED\n" for n in range(40))
    log = f"{passed}tests/test_db.py::test_login FAILED with password=Tr0ub4dor-x91\n{passed}"
    marker = makeroom.prune([user("Test."), *step("run", {}, log), *searches(4, lines=1)], target_tokens=0)[2][
        "content"
    ]
    assert marker.startswith(f"[Old tool result cleared ({len(log):,} characters); it reported: tests/test_db.py")
    assert "FAILED" in marker
    assert "Tr0ub4dor" not in marker


@pytest.mark.parametrize(
    "line",
    [
        "npm ERR! code ELIFECYCLE",
        "make: *** [all] Error 2",
        "Build failed.",
        "Command timed out after 120 seconds",
        "Tests run: 5, Failures: 2, Errors: 0",
        "thread 'main' panicked at src/main.rs:2:5",
        '{"success": false}',
        "exit_code: 1",
    ],
)
def test_a_marker_names_the_failures_of_common_tools(line):
    steps = "The step went well.\n" * 100
    history = [user("Build."), *step("run", {}, f"{steps}{line}\n{steps}"), *searches(4, lines=1)]
    assert f"it reported: {line}" in makeroom.prune(history, target_tokens=0)[2]["content"]


def test_markers_do_not_pile_up():
    bot = Bot(Provider(4000), context_window=4000)
    history = [user("Look it up."), *searches(150)]
    for end in range(3, len(history), 10):
        bot.send(history[:end])
    assert 0 < max(request.text.count("result cleared") for request in bot.answered) <= 50


def test_the_summariser_sees_a_whole_result_if_its_window_allows():
    history = [user("Read it."), *step("fetch", {}, source("line", 400)), assistant("Read."), *talk(2)]
    for window, whole in ((32_000, True), (3_000, False)):
        bot = Bot(Provider(window), context_window=window)
        makeroom.compact(bot.client, history, model="simulated")
        assert any("line_200()" in request.text for request in bot.summaries) == whole


@pytest.mark.parametrize("redact", [None, str])
def test_a_resumed_session_has_the_working_state_and_the_same_prefix(tmp_path, redact):
    bot = Bot(Provider(6000), context_window=6000, transcript_dir=tmp_path, recall=False, redact=redact)
    history = [user("Ship it."), *step("skill", {"name": "all"}, source("rule", 600)), assistant("Loaded."), *talk(40)]
    with makeroom.session(bot.client, "s") as session:
        bot.send(history[:-1])
        first, paid = bot.last, len(bot.summaries)
        bot.send([*session.messages(), user("And now?")])
    assert "Of the earlier steps only some follow" in first.text
    assert "rule_599()" in first.text
    assert bot.last.messages[: len(first.messages)] == first.messages
    assert len(bot.summaries) == paid
