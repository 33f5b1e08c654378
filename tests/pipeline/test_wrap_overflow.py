"""An overflowing conversation gets its answer, or a clear error."""

import copy

import pytest
from ollama._types import Image

import makeroom
import workloads
from makeroom.testing import Failure, Provider
from support import FRAME, SDK_ERRORS, Bot, assistant, both_loops, formats, section, streams, user
from workloads import OVERSIZED, ask, connect, plain_chat


def skip_unless_base64_images_can_be_sent(format):
    if format == "ollama":
        try:
            Image(value="A" * 8000).model_dump()
        except ValueError:
            pytest.skip("this ollama takes a long base64 string for a file name")


@formats
@pytest.mark.parametrize("case", OVERSIZED)
@pytest.mark.parametrize(("window", "numbers"), [(4000, True), (4000, False), (12000, False)])
def test_every_oversized_history_is_answered(format, case, window, numbers):
    if case == "many_images":
        skip_unless_base64_images_can_be_sent(format)
    bot, history = Bot(Provider(window, numbers=numbers), format), OVERSIZED[case]()
    untouched = copy.deepcopy(history)
    assert bot.send(history) == "OK."
    bot.check_clean()
    assert history == untouched
    request = next(message["content"] for message in reversed(history) if message["role"] == "user")
    assert (request if isinstance(request, str) else request[0]["text"]) in bot.last.text
    assert history[0]["content"] in bot.last.text
    sizes = [request.bytes for request in bot.requests()]
    assert sizes == sorted(set(sizes), reverse=True)


@pytest.mark.parametrize("dialect", ["bedrock", "gemini", "deepseek", "mistral", "qwen"])
@pytest.mark.parametrize("case", ["plain_chat", "parallel_calls", "long_turn", "huge_result"])
def test_each_dialect_accepts_what_is_sent(dialect, case):
    history = workloads.for_dialect(OVERSIZED[case](), dialect)
    bot = Bot(Provider(4000, dialect=dialect), pin=lambda message: "Answer 3:" in str(message))
    assert bot.send(history, tools=workloads.tools_for(history)) == "OK."
    bot.check_clean()


@formats
@streams
@both_loops
@pytest.mark.parametrize("via", ["http", "inline", "failed"])
def test_an_overflow_is_recovered_however_it_arrives(format, stream, asynchronous, via):
    bot = Bot(Provider(4000, overflow_via=via, reply="Here you are."), format, asynchronous)
    assert bot.send(plain_chat(), stream=stream) == "Here you are."
    assert FRAME in bot.last.text
    bot.check_clean()


@pytest.mark.parametrize("format", ["chat", "anthropic", "ollama"])
def test_nothing_is_retried_once_content_was_delivered(format):
    bot = Bot(Provider(4000, overflow_via="late"), format)
    bot.failure(plain_chat(), stream=True)
    assert len(bot.provider.requests) == 1


@formats
@streams
def test_a_request_that_fits_goes_out_unchanged(format, stream):
    bot, history = Bot(format=format, context_window=4000), workloads.parallel_calls(2)
    bot.send(history, stream=stream)
    workloads.text_of(format, ask(connect(bot.provider, format), format, history, stream=stream))
    wrapped, bare = bot.provider.requests
    assert wrapped.body == bare.body | ({"truncate": False} if format == "ollama" else {})
    assert bot.events == []


@formats
@pytest.mark.parametrize("status", [400, 401, 429, 500])
def test_other_errors_are_the_sdks_own(format, status):
    bot = Bot(format=format)
    bot.provider.fail_next(Failure(status, "Something else went wrong."))
    error, note = bot.failure(plain_chat(10))
    assert (error.status_code, note, len(bot.provider.requests)) == (status, "", 1)


@formats
@streams
@both_loops
def test_a_request_larger_than_the_window_fails_at_once_and_says_why(format, stream, asynchronous):
    bot = Bot(Provider(4000, server="ollama" if format == "ollama" else "hosted"), format, asynchronous)
    error, note = bot.failure([*plain_chat(20)[:-1], user("word " * 9000)], stream=stream)
    assert isinstance(error, SDK_ERRORS)
    assert "pending request alone" in note
    assert "4,000-token" in note
    assert len(bot.provider.requests) == 1


@pytest.mark.parametrize("format", ["chat", "anthropic"])
@both_loops
def test_the_note_reaches_an_error_inside_a_stream(format, asynchronous):
    bot = Bot(Provider(4000, overflow_via="inline"), format, asynchronous)
    assert "pending request alone" in bot.failure([user("word " * 9000)], stream=True)[1]


def test_a_system_prompt_that_fills_the_window_is_named():
    bot = Bot()
    _, note = bot.failure([{"role": "system", "content": "rule " * 9000}, *plain_chat(20)[1:]])
    assert "system prompt and tools alone" in note
    assert len(bot.provider.requests) == 1


def test_an_estimate_never_refuses_a_call():
    bot = Bot(Provider(50_000), context_window=1000)
    assert bot.send([user("word " * 9000)]) == "OK."


@pytest.mark.parametrize("format", ["chat", "anthropic"])
def test_the_reserve_grows_to_the_requested_output(format):
    bot = Bot(Provider(8000, output_budget=True), format)
    bot.replay(plain_chat(70), max_tokens=4500)
    assert len(bot.rejected) == 1
    assert {request.max_output for request in bot.answered} == {4500}


def test_an_output_allowance_that_fills_the_window_is_named():
    bot = Bot(Provider(8000, output_budget=True))
    assert "Lower max_tokens" in bot.failure(plain_chat(20), max_tokens=8000)[1]
    assert len(bot.provider.requests) == 1


@formats
def test_bytes_are_shed_as_bytes_oldest_image_first(format):
    skip_unless_base64_images_can_be_sent(format)
    bot = Bot(Provider(100_000, max_bytes=300_000), format)
    history = workloads.many_images(12, image_bytes=40_000)
    bot.send(history)
    assert bot.summaries == []
    assert "Question 0:" in bot.last.text
    sent = str(bot.last.body)
    held = [message["content"][1]["image_url"]["url"][-60:] in sent for message in history[1::2]]
    assert held == sorted(held)
    assert held[-2:] == [True, True]
    assert makeroom.status(bot.client).windows == {}
    bot.send([*history, assistant("Seen."), user("Thanks.")])
    assert bot.requests()[-2].outcome == "answered"


def test_ollama_images_given_as_bytes_are_shed_too():
    bot = Bot(Provider(100_000, max_bytes=300_000), "ollama")
    turns = [(user(f"Question {n}") | {"images": [bytes([n]) * 40_000]}, assistant("Seen.")) for n in range(12)]
    reply = bot.client.chat(model="simulated", messages=[message for turn in turns for message in turn][:-1])
    assert reply.message.content == "OK."
    first, *_, last = bot.last.body["messages"]
    assert "Question 0" in first["content"]
    assert not first.get("images")
    assert len(last["images"]) == 1


@pytest.mark.parametrize("limit", [{"max_bytes": 20_000}, {"tokens_per_minute": 5000}])
@pytest.mark.parametrize("case", ["plain_chat", "huge_result"])
def test_other_size_limits_are_met_but_not_learned_as_the_window(limit, case):
    bot = Bot(Provider(1_000_000, **limit))
    assert bot.send(OVERSIZED[case]()) == "OK."
    assert makeroom.status(bot.client).windows == {}


@pytest.mark.parametrize("attempts", [0, 1, 4])
def test_attempts_are_bounded(attempts):
    bot = Bot(Provider(1_000_000), max_attempts=attempts)
    bot.provider.fail_next(Failure(400, "context length exceeded"), times=50, purpose="call")
    assert "makeroom:" in bot.failure(plain_chat(400))[1]
    assert len(bot.requests()) == attempts + 1


def test_auto_off_leaves_the_error_to_the_caller():
    bot = Bot(auto=False)
    assert "auto=False" in bot.failure(plain_chat())[1]
    assert len(bot.provider.requests) == 1


@formats
def test_a_result_larger_than_the_window_is_shortened_visibly(format):
    bot, history = Bot(format=format), workloads.huge_result()
    bot.send(history)
    assert "characters trimmed" in bot.last.text
    assert history[-1]["content"][:200] in bot.last.text
    assert history[-1]["content"][-200:] in bot.last.text
    assert bot.last.tokens > 2000
    assert bot.summaries == []


@formats
def test_a_call_with_huge_arguments_is_dropped_with_its_result(format):
    history = workloads.coding_agent(3, lines=[5])
    history[-2]["tool_calls"][0]["function"]["arguments"] = '{"text": "%s"}' % ("lorem ipsum " * 5000)
    bot = Bot(format=format)
    bot.send(history)
    bot.send([*history, assistant("Done."), user("Thanks.")])
    bot.check_clean()
    assert history[1]["content"] in bot.answered[0].text


def test_a_document_stays_with_the_question_about_it():
    bot, document = Bot(), user("The document. " + "lorem ipsum " * 400)
    bot.send([*plain_chat()[:-1], document, user("What does it say?")])
    assert document["content"] in bot.last.text


def test_a_history_of_user_messages_alone_is_compacted():
    bot = Bot()
    assert bot.send([message for message in plain_chat(300) if message["role"] == "user"]) == "OK."


def test_an_unanswered_call_in_the_old_part_goes_with_it():
    history = workloads.parallel_calls()
    del history[3]
    bot = Bot(context_window=4000, prune=False)
    assert bot.send(history) == "OK."


@pytest.mark.parametrize(
    "odd", [None, "text", 7, {}, {"role": None}, {"role": "tool"}, {"role": "user", "content": [3]}]
)
@pytest.mark.parametrize("place", [0, 5, -1])
def test_a_malformed_history_gets_the_servers_verdict(odd, place):
    history = plain_chat()
    history.insert(place, odd)
    bot = Bot(context_window=4000)
    try:
        assert bot.send(history) == "OK."
    except SDK_ERRORS:
        assert bot.provider.requests[-1].outcome in ("malformed", "overflow")


def test_a_system_prompt_after_a_greeting_stays():
    prompt = {"role": "system", "content": "Follow the handbook. " * 200}
    bot = Bot()
    bot.send([assistant("How can I help?"), prompt, *plain_chat()[1:]])
    assert prompt in bot.last.messages


def test_a_later_system_message_stays():
    history, note = plain_chat(), {"role": "system", "content": "The customer is verified. " * 120}
    bot = Bot()
    bot.send([*history[:5], note, *history[5:]])
    assert note in bot.last.messages


def test_a_question_in_two_messages_may_use_the_reserve():
    question = [user("word " * 2900), user("What does it say?")]
    bot = Bot()
    bot.send([*plain_chat()[:-1], *question])
    assert question[0]["content"] in bot.last.text


def test_a_result_with_dense_ends_is_shortened_enough():
    history = workloads.huge_result()
    result = next(message for message in reversed(history) if message["role"] == "tool")
    result["content"] = "漢字" * 4000 + "plain words " * 30_000 + "漢字" * 4000
    bot = Bot(context_window=4000)
    assert bot.send(history) == "OK."
    assert bot.rejected == []


@pytest.mark.parametrize("provider", [{"window": 100_000, "tokens_per_minute": 4000}, {"window": 4000}])
def test_a_hopeless_call_pays_for_no_summary(provider):
    bot = Bot(Provider(**provider))
    _, note = bot.failure([*plain_chat(20)[:-1], user("word " * 9000)])
    assert "pending request alone" in note
    assert len(bot.provider.requests) == 1


def test_an_output_allowance_larger_than_the_window_pays_for_no_summary():
    bot = Bot(Provider(4000, output_budget=True))
    _, note = bot.failure(plain_chat(20), max_tokens=9000)
    assert "Lower max_tokens" in note
    assert len(bot.provider.requests) == 1


def test_a_byte_cap_is_soon_respected_in_advance():
    history = workloads.many_images()
    bot = Bot(Provider(10**6, max_bytes=len(str(history)) // 8))
    bot.replay(history)
    assert len(bot.rejected) == 2


def test_responses_input_may_be_a_tuple():
    bot = Bot()
    bot.client.responses.create(model="simulated", input=tuple(plain_chat()))
    assert FRAME in bot.last.text


def test_identifiers_are_carried_from_a_hosted_search():
    found = {"type": "file_search_call", "id": "fs_1", "status": "completed", "queries": ["policy"]}
    found["results"] = [{"text": "The policy number is POL-774410."}]
    history = plain_chat()
    bot = Bot()
    bot.client.responses.create(model="simulated", input=[*history[:2], found, *history[2:]])
    assert "POL-774410" in section(bot.last, "compacted_history")


def test_the_tail_gives_way_to_a_large_pinned_message():
    history = plain_chat(100)
    history[4] = assistant("The customer is verified. " * 170)
    bot = Bot(context_window=4000, pin=lambda message: message == history[4])
    bot.replay(history)
    assert history[4] in bot.last.messages
    assert len(bot.summaries) <= 0.12 * len(bot.answered)
