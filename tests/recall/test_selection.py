"""When recall fires, and with which spans."""

import pytest

from makeroom._base.passage import Passage
from makeroom._recall import Index, Selector

FILLER = [f"Filler number{n} about weather." for n in range(12)]


def recalled(query, dropped, shown=(), *, eager=False, budget=1_000):
    texts, index = [*dropped, *FILLER, *shown], Index()
    for position, text in enumerate(texts):
        index.add(position, 0, Passage("user", text))
    selector = Selector(index.search, lambda span: span.position >= len(dropped), lambda span: span.end - span.start)
    spans = selector.select(query, budget, eager=eager)
    return [texts[span.position][span.start : span.end] for span in spans]


@pytest.mark.parametrize("query", ["What is my locker code?", "Tell me the locker code.", "4471"])
def test_dropped_text_that_is_asked_for_comes_back(query):
    assert recalled(query, ["My locker code is 4471."]) == ["My locker code is 4471."]


@pytest.mark.parametrize("eager", [False, True])
@pytest.mark.parametrize("query", ["thanks", "Continue", "OK, thank you so much!", "go on", "谢谢", "weiter", "", "?"])
def test_small_talk_recalls_nothing(query, eager):
    assert recalled(query, [f"{query} friend"], eager=eager) == []


@pytest.mark.parametrize(
    "question",
    [
        "What is my locker code?",
        "remind me of my locker code.",
        "Give me the locker code.",
        "Can you tell me what the locker code is?",
    ],
)
def test_a_question_is_heard_among_other_sentences(question):
    chatter = "Sorry to bother you, the neighbour and I talked about cold weather."
    assert recalled(f"{chatter} {question} Be brief.", ["My locker code is 4471."], [chatter]) == [
        "My locker code is 4471."
    ]


def test_a_question_without_spaces_is_measured_in_words():
    case = ["备用的锅炉阀门放在钢琴后面。"], ["备用的锅炉阀门很贵。"]
    assert recalled("请问我们上次说过的那个备用的锅炉阀门放在哪里了？", *case) == case[0]


def test_a_polite_request_is_no_question():
    case = ["The garden needs water daily."], ["That garden needs water, too."]
    assert recalled("Could you water the garden?", *case) == []
    assert recalled("When does the garden need water?", *case) == case[0]


def test_a_remark_that_visible_text_matches_as_well_waits_for_an_edit():
    case = "The garden needs water.", ["Our garden needs water daily."], ["That garden needs water, too."]
    assert recalled(*case) == []
    assert recalled(*case, eager=True) == case[1]


def test_a_question_also_gets_a_rival_of_the_visible_answer():
    assert recalled("When is the deadline?", ["The deadline is May 2."], ["A deadline helps."]) != []


def test_no_text_comes_twice():
    fact = "The gate code is heron."
    assert recalled("What is the gate code?", [fact, fact]) == [fact]
    assert recalled("What is the gate code?", [fact], [fact], eager=True) == []


def test_the_best_that_fit_come_in_their_order():
    dropped = ["A red gate.", *(f"Aside {n}." for n in range(9)), "The gate code is heron.", "x" * 300]
    assert recalled("What is the gate code?", dropped, budget=23) == [dropped[-2]]
    roomy = recalled("What is the gate code?", dropped)
    assert roomy[0] == dropped[0]
    assert roomy == [text for text in dropped if text in roomy]


def test_touching_spans_come_as_one_quote():
    text = " ".join(f"Step {n} of the migration is done." for n in range(30))
    assert recalled("Where is the migration?", [text], budget=2_000) == [text]
