"""A chat in natural English, for a real model."""

from random import Random

from workloads.conversion import History
from workloads.generated import say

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


def small_talk(turns: int, *, seed: int = 0) -> History:
    """Whole turns that hold no identifier. No two ask the same."""
    rng, history = Random(seed), []
    for place, (question, answer) in rng.sample([(place, topic) for place in _PLACES for topic in _TOPICS], turns):
        reply = " ".join([answer.format(place), *rng.sample(_ADVICE, 2)])
        history += [say("user", question.format(place)), say("assistant", reply)]
    return history
