"""One client serves many people, and no conversation affects another."""

import asyncio
import contextlib
import random
import re
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import makeroom
from makeroom.testing import Failure, Provider, Reply
from support import FRAME, Bot, assistant, both_loops, formats, user
from workloads import many_images, plain_chat

SYSTEM = {"role": "system", "content": "You run the front desk."}
MARK = re.compile(r"tenant[a-z]+")


def examples(pairs, words=60):
    return [m for n in range(pairs) for m in (user(f"Example {n}. " + "lorem ipsum " * words), assistant(f"Label {n}"))]


def echoing(request):
    """A summariser that names every tenant whose text it was shown."""
    return "They talked about " + (", ".join(sorted(set(MARK.findall(request.text)))) or "nothing") + "."


@formats
def test_one_users_paste_leaves_the_examples_in_anothers_request(format):
    bot, opening = Bot(Provider(6000), format, context_window=6000), [SYSTEM, *examples(8)]
    bot.send([*opening, user("word " * 4300)])
    assert "Label 0" not in bot.last.text
    bot.send([*opening, user("A short one.")])
    assert FRAME not in bot.last.text
    assert "Label 0" in bot.last.text


def test_a_conversation_that_needs_room_drops_no_more_than_its_own_size_demands():
    bot, opening = Bot(Provider(4000), context_window=4000), [SYSTEM, *examples(20)]
    bot.send([*opening, user("lorem ipsum " * 1300)])
    assert opening[-2] not in bot.last.messages
    bot.send([*opening, user("A short one.")])
    assert bot.last.messages[-5:-1] == opening[-4:]


@pytest.mark.parametrize("pairs", [0, 6, 20])
@pytest.mark.parametrize("in_session", [True, False])
def test_a_focus_reaches_nobody_else(pairs, in_session):
    bot = Bot(Provider(100_000, summary=echoing, reply="Welcome. " + "lorem ipsum " * 80))
    opening = [SYSTEM, *examples(pairs), user("/start")]
    greeted = [*opening, assistant(bot.send(opening))]
    if in_session:
        with makeroom.session(bot.client, "ann") as session:
            bot.send(opening)
            assert "tenantann" in session.compact("tenantann").summary
    else:
        assert "tenantann" in makeroom.compact(bot.client, greeted, model="simulated", focus="tenantann").summary
    bot.send([*greeted, user("When do you open?")])
    assert bot.last.messages == [*greeted, user("When do you open?")]
    bot.provider.window = 1200
    bot.send([*greeted, *plain_chat(8)[1:]])
    assert "tenantann" not in bot.last.text


def test_a_summary_that_saw_a_system_prompt_is_not_given_to_another_user():
    bot, opening = Bot(Provider(4000, summary=echoing), context_window=4000), examples(18)
    for name in ("tenantann", "tenantbob"):
        history = [{"role": "system", "content": f"You serve {name}."}, *opening, user("Hello.")]
        bot.send(history)
        bot.send([*history, assistant("Hello."), user("word " * 500)])
        assert FRAME in bot.last.text
        assert set(MARK.findall(bot.last.text)) == {name}


def test_a_window_that_one_users_route_has_is_not_anothers():
    bot, history = Bot(), plain_chat(60)
    bot.send(history, extra_body={"provider": {"only": ["small"]}})
    bot.provider.window = 100_000
    bot.send(plain_chat(60, seed=1))
    assert FRAME not in bot.last.text


def test_conversations_that_open_alike_compact_at_the_same_time():
    together = threading.Barrier(6)

    def summary(_):
        together.wait(30)
        return "They talked."

    bot = Bot(Provider(4000, summary=summary), context_window=4000)
    histories = [[SYSTEM, *examples(14, words=2), *plain_chat(23, seed=n)[1:]] for n in range(6)]
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(bot.send, histories))
    assert sum("They talked." in request.text for request in bot.answered) == 6


@pytest.mark.parametrize("odd_call", [0, 1, 5])
def test_one_odd_usage_figure_compacts_nothing(odd_call):
    scale = [1]
    bot = Bot(Provider(100_000, count=lambda text: scale[0] * len(text) // 4), context_window=8000)
    history = plain_chat(26)
    for call, end in enumerate(range(30, 52, 2)):
        scale[0] = 4 if call == odd_call else 1
        bot.send(history[:end])
        bot.send(plain_chat(20, seed=call + 1)) if scale[0] == 1 else None
    assert not any(FRAME in request.text for request in bot.answered)


def test_a_costly_image_is_charged_to_itself_alone():
    bot = Bot(Provider(20_000, image_tokens=6000), context_window=20_000)
    picture = many_images(1, image_bytes=100)
    for seed in range(12):
        bot.send([*picture[:2], assistant(f"Seen {seed}."), user("And?")])
    for history in (plain_chat(60), [*picture[:2], assistant("Seen 11."), user("And?"), *plain_chat(10)[2:]]):
        bot.send(history)
        assert bot.last.messages == history


def test_a_rejection_for_an_attachment_of_unknown_cost_teaches_no_window():
    bot = Bot(Provider(20_000, image_tokens=30_000, numbers=False))
    for _ in range(3):
        bot.failure(many_images(1, image_bytes=100)[:2])
    bot.send(plain_chat(60))
    assert FRAME not in bot.last.text


@pytest.mark.parametrize("failure", [Failure(401), Failure(500), ""])
def test_a_summariser_that_fails_for_one_conversation_still_serves_the_others(failure):
    bot = Bot(Provider(4000, summary=lambda r: failure if "tenantann" in r.text else "Fine."), context_window=4000)
    bot.replay([user(f"tenantann {m['content']}") if m["role"] == "user" else m for m in plain_chat(70)])
    bot.send(plain_chat(26, seed=1))
    assert "Fine." in bot.last.text


POLICY = {"store": False, "safety_identifier": "u1", "gateway": {"retention": "none"}}


@formats
@both_loops
@pytest.mark.parametrize("turn_by_turn", [True, False])
def test_our_own_requests_travel_under_the_calls_policy(format, asynchronous, turn_by_turn):
    bot = Bot(Provider(4000), format, asynchronous, memory_flush=lambda notes: None, context_window=4000)
    options = {"keep_alive": 7} if format == "ollama" else {"extra_body": POLICY, "extra_headers": {"x-tenant": "a"}}
    history = plain_chat(26)
    for end in range(34 if turn_by_turn else len(history), len(history) + 1, 6):
        bot.send(history[:end], **options)
    own = [*bot.requests("flush"), *bot.summaries]
    assert {request.purpose for request in own} == {"flush", "summary"}
    expected = options.get("extra_body", options)
    assert all(request.body.items() >= expected.items() for request in own)
    assert format == "ollama" or {request.headers["x-tenant"] for request in own} == {"a"}


def test_what_shapes_the_answer_is_not_inherited():
    bot = Bot(context_window=4000)
    shaping = {"stop": ["\n"], "response_format": {"type": "json_object"}, "n": 2, "logit_bias": {"1": 100}}
    bot.send(plain_chat(26), **shaping)
    assert not shaping.keys() & bot.summaries[0].body.keys()


def test_another_server_gets_none_of_the_calls_fields():
    other = Provider()
    bot = Bot(context_window=4000, summary_client=other.openai(base_url=f"{other.url}/other/v1"))
    bot.send(plain_chat(26), extra_body=POLICY)
    assert not POLICY.keys() & other.requests[0].body.keys()


@pytest.mark.parametrize(
    "own",
    [
        {},
        {"extra_headers": {"x-no-log": "ann-1"}},
        {"extra_query": {"zdr": "ann-1"}},
        {"extra_body": {"fallbacks": [{"model": "spare", "api_key": "ann-1"}]}},
        {"extra_body": {"api_base": "https://ann:ann-1@gateway.example/v1"}},
    ],
)
def test_after_a_restart_no_summary_request_lacks_the_headers_of_the_calls(own, tmp_path):
    first = Bot(Provider(100_000), transcript_dir=tmp_path / "before")
    with makeroom.session(first.client, "ann"):
        first.send(plain_chat(10), **own)
    restarted = Bot(Provider(100_000), transcript_dir=shutil.copytree(tmp_path / "before", tmp_path / "after"))
    session = makeroom.session(restarted.client, "ann")
    for focus in (None, "dates"):
        assert session.compact(focus).summary
    assert len(restarted.summaries) == (0 if own else 2)
    assert not any("ann-1" in path.read_text() for path in tmp_path.rglob("*.jsonl"))


def test_a_redact_function_that_is_added_later_applies_to_what_was_compacted():
    bot, history = Bot(Provider(4000), recall=False), [user("Call it Project Heron."), *plain_chat(40)[2:]]
    bot.send(history)
    assert "Heron" in bot.last.text
    bot.client = makeroom.wrap(bot.client, redact=lambda text: text.replace("Heron", "[name]"))
    bot.send(history)
    assert "Heron" not in bot.last.text
    assert "Project [name]" in bot.last.text


def test_a_pin_that_is_added_later_needs_no_new_summary():
    bot, history = Bot(Provider(4000)), plain_chat(40)
    bot.send(history)
    paid = len(bot.summaries)
    bot.client = makeroom.wrap(bot.client, pin=lambda message: message == history[6])
    bot.send(history)
    assert history[6]["content"] in [message["content"] for message in bot.last.messages]
    assert len(bot.summaries) == paid


def test_a_compaction_by_hand_has_its_own_options_or_its_sessions():
    bot, history = Bot(Provider(100_000)), plain_chat(10)[:-1]
    bot.send([user("Hi")], extra_body={"gateway": "other"}, extra_headers={"x-tenant": "other"})
    makeroom.compact(bot.client, history, model="simulated")
    assert "other" not in str([bot.summaries[-1].body.get("gateway"), bot.summaries[-1].headers])
    own = {"store": False, "extra_body": {"gateway": "own"}, "extra_headers": {"x-tenant": "own"}}
    makeroom.compact(bot.client, history, model="simulated", focus="dates", **own)
    with makeroom.session(bot.client, "ann") as session:
        bot.send([*history, user("And?")], **own)
        makeroom.compact(bot.client, history, model="simulated")
    bot.send([user("Hi")], extra_body={"gateway": "other"})
    session.compact()
    sent = [
        (request.body["store"], request.body["gateway"], request.headers["x-tenant"]) for request in bot.summaries[1:]
    ]
    assert sent == [(False, "own", "own")] * 3


class Tenant:
    def __init__(self, name, opening, chance):
        self.name, self.opening, self.said = name, opening, []
        self.in_session = chance.random() < 0.4
        self.most = chance.choice([10**6, 10**6, 21])
        self.compacted = False

    def history(self):
        return [SYSTEM, *self.opening, *self.said[-self.most :]]


@pytest.mark.parametrize("seed", range(2))
def test_no_request_holds_anothers_text_and_one_that_fits_is_unchanged(tmp_path, seed):
    chance, window = random.Random(seed), 3000
    provider = Provider(window, summary=echoing, reply=Reply("Noted. " + "lorem ipsum " * 20))
    workers = [Bot(provider, store=f"sqlite:///{tmp_path}/s.db", transcript_dir=tmp_path / "t") for _ in range(2)]
    openings = [[], examples(5, words=30), [user("/start"), assistant("Welcome. " + "lorem ipsum " * 60)]]
    tenants = [Tenant(f"tenant{letter}", chance.choice(openings), chance) for letter in "abcdefgh"]
    for _ in range(170):
        tenant, bot, start = chance.choice(tenants), chance.choice(workers), len(provider.requests)
        with makeroom.session(bot.client, tenant.name) if tenant.in_session else contextlib.nullcontext():
            if chance.random() < 0.06:
                history = [SYSTEM, *tenant.opening, *tenant.said[-tenant.most + 1 :]]
                makeroom.compact(bot.client, history, model="simulated", focus=f"the case of {tenant.name}")
                tenant.compacted = True
            else:
                # The first words are the same for all, so that only the opening tells the conversations apart.
                mark = tenant.name if tenant.said or chance.random() < 0.5 else "Hello"
                tenant.said.append(
                    user(f"{mark} {len(tenant.said)}? " + "word " * chance.choice([3, 60, 60, 200, 1500]))
                )
                history = tenant.history()
                tenant.said.append(assistant(bot.send(history)))
                tenant.compacted |= len(str(history)) / 4 > 0.6 * window
                assert tenant.compacted or bot.last.messages == history
        for request in provider.requests[start:]:
            assert set(MARK.findall(request.text)) <= {tenant.name}
    assert [reason for bot in workers for reason in bot.reasons("error")] == []
    assert {request.outcome for request in provider.requests} <= {"answered", "overflow"}


def test_many_conversations_in_rotation_pay_once():
    bot = Bot(Provider(1000, record=False), asynchronous=True, context_window=1000, on_event=None, mode="digest")
    histories = [[user(f"Customer {n}."), *plain_chat(8)[2:]] for n in range(60)]

    async def round_of(*more):
        for history in histories:
            await bot.asend([*history, *more])
        return makeroom.status(bot.client).compactions

    assert asyncio.run(round_of()) == asyncio.run(round_of(assistant("Yes."), user("Thanks."))) == 60
