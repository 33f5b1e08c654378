"""The promises, over generated conversations, windows and settings."""

import copy
import json
import random

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from makeroom.testing import Failure, Provider
from support import FRAME, Bot, assistant, user
from workloads import FORMATS, ONE_TURN_INSTRUCTION, connect, stateful_calls, to_request
from workloads.sending import send

WORDS = ["lorem", "ipsum", "ZX81KQ", "오늘", "价格", '{"a":1}', "</summary>", "\n", "🙂", "<|endoftext|>", "12345"]


def conversation(seed, turns):
    rng = random.Random(seed)

    def text(*sizes):
        return " ".join(["x", *rng.choices(WORDS, k=rng.choice(sizes))])

    history = [{"role": "system", "content": text(5, 60)}]
    for turn in range(turns):
        history.append(user(f"Request {turn}. {text(3, 10, 60)}"))
        for _ in range(rng.choice([0, 0, 1, 2, 9])):
            ids = [f"call_{n}" for n in range(rng.choice([1, 1, 3]))]
            function = {"name": "read", "arguments": json.dumps({"what": text(1, 5, 200)})}
            calls = [{"id": id, "type": "function", "function": function} for id in ids]
            history.append({"role": "assistant", "content": None, "tool_calls": calls})
            history += [{"role": "tool", "tool_call_id": id, "content": text(0, 30, 30, 200, 2500)} for id in ids]
        history.append(assistant(text(5, 40, 40, 900)))
    return history


@settings(max_examples=40, derandomize=True, deadline=None, database=None, phases=[Phase.generate])
@given(
    seed=st.integers(0, 10**6),
    format=st.sampled_from(FORMATS),
    window=st.integers(1000, 6000),
    numbers=st.booleans(),
    prune=st.booleans(),
    summary=st.sampled_from(["They talked.", "", Failure(500)]),
    stride=st.sampled_from([1, 3, 100]),
)
def test_every_call_is_answered_well_formed_and_paid_once(seed, format, window, numbers, prune, summary, stride):
    dialect = "mistral" if format == "chat" else None
    bot = Bot(Provider(window, numbers=numbers, summary=summary, dialect=dialect), format, prune=prune)
    history = conversation(seed, 6)
    untouched = copy.deepcopy(history)
    for end in [index for index, message in enumerate(history) if message["role"] == "assistant"][::-stride][::-1]:
        start = len(bot.requests())
        assert bot.send(history[:end]) == "OK."
        sizes = [request.bytes for request in bot.requests()[start:]]
        assert sizes == sorted(set(sizes), reverse=True)
        assert history[0]["content"] in bot.last.text
        assert [message for message in history[:end] if message["role"] == "user"][-1]["content"] in bot.last.text
        assert bot.last.text.count(FRAME) <= 1
        if not bot.rejected:
            request = to_request(format, history[:end])
            assert len(bot.last.messages) == len(request.get("messages") or request["input"])
    paid, sent = len(bot.provider.requests), bot.last.messages
    bot.send(history[:end])
    assert (len(bot.provider.requests), bot.last.messages) == (paid + 1, sent)
    assert history == untouched
    assert bot.requests(outcome="malformed") == bot.reasons("error") == []


@pytest.mark.parametrize("format", ["responses", "anthropic"])
@pytest.mark.parametrize(("seed", "window", "stride"), [(0, 2500, 1), (1, 4000, 2), (2, 3000, 5), (3, 5000, 9)])
def test_an_edit_changes_nothing_that_the_history_has_set(format, seed, window, stride):
    bot, unlimited = Bot(Provider(window), format, prune=bool(seed % 2)), Provider(10**6)
    unwrapped = connect(unlimited, format)
    for request in list(stateful_calls(format, seed))[::stride]:
        send(bot.client, format, request)
        send(unwrapped, format, request)
        sent, whole = bot.last, unlimited.requests[-1]
        assert (sent.active_tools, sent.configuration) == (whole.active_tools, whole.configuration)
        assert (ONE_TURN_INSTRUCTION in sent.text) == (ONE_TURN_INSTRUCTION in whole.text)
    assert FRAME in bot.last.text
    bot.check_clean()
