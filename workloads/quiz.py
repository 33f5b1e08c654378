"""A chat in natural English, for a real model: it states some values early, and then talks of other things."""

from random import Random
from typing import NamedTuple

from workloads.conversion import History
from workloads.generated import random_code, say, tool_step

_PLACES = ("Lisbon", "Kyoto", "Oslo", "Cairo", "Lima", "Dublin", "Hanoi", "Quebec", "Naples", "Nairobi", "Perth")
_TOPICS = (
    ("What should I eat in {}?", "In {} the markets are the best place to start. Try the soups and the fresh bread."),
    ("How do I get around {}?", "Most of {} is easy to see on foot, and buses run often from early in the morning."),
    ("When should I visit {}?", "Spring is a good time for {}, since the days are mild and the streets are quiet."),
    ("What can children do in {}?", "Families in {} like the parks and the museums, which are free on some days."),
    ("Where should I stay in {}?", "The old town of {} is central, but the streets by the water are calmer at night."),
    ("What should I pack for {}?", "For {}, bring good shoes, a light coat and a small bag for days out."),
)
_ADVICE = (
    "It is wise to plan ahead, because popular places fill up quickly.",
    "Local people are glad to help if you ask politely.",
    "Leave some time free, so that you can follow whatever catches your eye.",
    "Prices are lower away from the main square, and the quality is often better.",
)


class Question(NamedTuple):
    kind: str
    text: str
    answer: str
    rivals: tuple[str, ...]
    """The chat's other values. A reply that lists them all has not answered."""


def small_talk(turns: int, *, seed: int = 0) -> History:
    """Whole turns that hold no identifier. No two ask the same."""
    rng, history = Random(seed), []
    for place, (question, answer) in rng.sample([(place, topic) for place in _PLACES for topic in _TOPICS], turns):
        reply = " ".join([answer.format(place), *rng.sample(_ADVICE, 2)])
        history += [say("user", question.format(place)), say("assistant", reply)]
    return history


def quiz(seed: int, *, turns_after: int = 15) -> tuple[History, list[Question]]:
    """The first turn holds no value, since makeroom would keep that one verbatim."""
    rng, talk = Random(seed), small_talk(turns_after + 1, seed=seed)
    (typed, by_user), (looked_up, by_tool) = _typed(rng), _looked_up(rng)
    history = [say("system", "You are a helpful travel assistant."), *talk[:2], *typed, *looked_up, *talk[2:]]
    facts = [("typed by the user", *fact) for fact in by_user] + [("from a tool result", *fact) for fact in by_tool]
    values = [value for _, _, value in facts]
    return history, [Question(*fact, tuple(value for value in values if value != fact[2])) for fact in facts]


def _typed(rng: Random) -> tuple[History, list[tuple[str, str]]]:
    stated = {
        "ticket number": str(rng.randrange(10_000, 100_000)),
        "voucher code": f"{random_code(rng, 4)}{rng.randrange(10, 100)}",
        "phone number": f"555-{rng.randrange(100, 1000)}-{rng.randrange(1000, 10_000)}",
        "membership id": f"M{rng.randrange(10**5, 10**6)}",
    }
    chosen, history = rng.sample(sorted(stated.items()), 3), []
    for name, value in chosen:
        wording = rng.choice(["My {} is {}.", "By the way, my {} is {}, in case you need it.", "I have {} {} here."])
        history += [say("user", wording.format(name, value)), say("assistant", "Thank you, I have noted that.")]
    return history, [(f"What is my {name}?", value) for name, value in chosen]


def _looked_up(rng: Random) -> tuple[History, list[tuple[str, str]]]:
    """Two bookings with the same keys, so that the model must tell whose value is whose."""
    account = f"{rng.choice(['ana', 'tom', 'joy'])}_{rng.randrange(1000, 10_000)}"
    card = f"card_{rng.randrange(10**5, 10**6)}"
    records = {
        f"{random_code(rng, 4)}{rng.randrange(10, 100)}": {
            "flight_number": f"{random_code(rng, 2)}{rng.randrange(100, 1000)}",
            "invoice_id": f"INV-{rng.randrange(10_000, 100_000)}",
        }
        for _ in range(2)
    }
    history = [say("user", f"Please check my account {account}.")]
    history += tool_step(rng, ("get_account", {"account": account}, {"payment_card": card, "bookings": list(records)}))
    facts = [(f"What is the payment card of account {account}?", card)]
    for booking, record in records.items():
        history += tool_step(rng, ("get_booking", {"booking": booking}, record))
        facts += [(f"What is the {key.replace('_', ' ')} of booking {booking}?", record[key]) for key in record]
    return [*history, say("assistant", "Both of your bookings are confirmed.")], facts
