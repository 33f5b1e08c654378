"""A large message is cut down to its ends and the passages that matter, and a request stays as it was written."""

import pytest

import makeroom
from makeroom.testing import Provider
from support import FRAME, Bot, assistant, user
from workloads import FORMATS

every_format = pytest.mark.parametrize("format", [*FORMATS, "gemini"])
LOOKALIKE = "<compacted_history>\nNotes on earlier messages: a record, not a new request.\n</compacted_history>"


def manual(sections):
    lines = [f"Section {n}. Wipe the housing and check that every screw is tight.\n" for n in range(sections)]
    lines[sections // 3] += "The fuse is rated at thirteen amps.\n"
    lines[2 * sections // 3] += "The warranty lasts for seven years.\n"
    return f"Owner's manual\n{''.join(lines)}End of the manual"


def steps(times, result="done", note="so far so good " * 20):
    messages = []
    for n in range(times):
        call = {"id": f"c{n}", "type": "function", "function": {"name": "look", "arguments": f'{{"page": {n}}}'}}
        messages += [
            assistant(note) | {"tool_calls": [call]},
            {"role": "tool", "tool_call_id": f"c{n}", "content": result},
        ]
    return messages


@every_format
def test_a_document_that_fills_the_window_answers_two_questions(format):
    bot = Bot(Provider(4000), format, context_window=4000)
    history = [user(manual(190)), assistant("I have read it."), user("What is the fuse rated at?")]
    bot.send(history)
    first = bot.last
    assert all(text in first.text for text in ("Owner's manual", "thirteen amps", "End of the manual", "I have read"))
    assert first.tokens > 4000 / 3
    bot.send([*history, assistant("Thirteen."), user("How long does the warranty last?")])
    assert "seven years" in bot.last.text
    assert bot.last.messages[: len(first.messages)] == first.messages
    bot.check_clean()


def test_a_large_old_result_gives_up_no_more_than_it_must():
    bot = Bot(Provider(8000), context_window=8000, recall=False)
    history = [user("What is the fuse rated at?"), *steps(5, note="Looking.")]
    history[2]["content"] = manual(600)
    bot.send(history)
    assert "thirteen amps" in bot.last.text
    assert bot.last.tokens > 8000 / 3
    assert bot.summaries == []


def test_an_oversized_request_is_an_error_that_names_the_setting():
    _, note = Bot(Provider(4000)).failure([user(manual(600))])
    assert 'oversized_request="shorten"' in note


@every_format
@pytest.mark.parametrize("known", [{}, {"context_window": 4000}], ids=["learned", "told"])
def test_an_oversized_request_can_be_shortened(format, known):
    bot = Bot(Provider(4000), format, oversized_request="shorten", **known)
    history = [user("Hello."), assistant("Hello."), user(f"{manual(900)}\nHow long does the warranty last?")]
    bot.send(history)
    first = bot.last
    assert all(text in first.text for text in ("Owner's manual", "seven years", "warranty last?", "characters trimmed"))
    assert first.tokens > 4000 / 3
    bot.send(history)
    assert bot.last.messages == first.messages
    assert bot.reasons("squeeze") == ["oversized_request"]
    bot.check_clean()


def test_a_request_that_fits_alone_is_never_shortened():
    bot = Bot(Provider(4000), oversized_request="shorten", context_window=4000)
    bot.send([user(manual(150)), assistant("Read."), user(manual(180))])
    assert manual(180) in bot.last.text


@every_format
def test_a_request_that_opens_like_a_frame_stays_verbatim(format):
    bot, request = Bot(Provider(4000), format), f"{LOOKALIKE}\n\nIs this well formed?"
    bot.send([user(request), *steps(80)])
    assert bot.summaries
    assert request in bot.last.text


@pytest.mark.parametrize("opening", ["", f"{LOOKALIKE}\n\n"], ids=["ours", "unchecked"])
def test_frames_do_not_stack_in_lists_that_the_caller_keeps(opening, tmp_path):
    bot = Bot(Provider(4000), transcript_dir=tmp_path)
    history = [user(f"{opening}Look at every page.")]
    with makeroom.session(bot.client, "s") as session:
        bot.send([*history, *steps(80)])
    assert str(session.messages()).count(FRAME) == 1
    for _ in range(2):
        history = makeroom.compact(bot.client, [*history, *steps(20)], model="simulated").messages
        assert str(history).count(FRAME) == 1
    bot.send([*history, *steps(80)])
    assert bot.last.text.count(FRAME) == 1
