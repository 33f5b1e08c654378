"""Spans, and their ranking against a query."""

import base64
import json
import os
import random
import subprocess
import sys

import pytest

from makeroom._base.passage import Passage
from makeroom._recall import Index, Span, best_spans
from makeroom._recall.spans import MAX_SPAN_CHARS, merge, split

FILLER = [Passage("user", f"Filler number{n} about weather.") for n in range(12)]


def indexed(passages):
    index = Index()
    for position, passage in enumerate(passages):
        index.add(position, 0, passage)
    return index


def ranked(passages, query):
    return [match.span.position for match in indexed(passages).search(query)]


@pytest.mark.parametrize("seed", range(5))
def test_spans_cover_any_text(seed):
    choices = ["word", " ", "\n", ". ", "。", "x" * 700, "\\n", "\ud800", "},"]
    text = "".join(random.Random(seed).choices(choices, k=300))
    parts = [text[start:end] for start, end in split(text)]
    assert "".join(parts) == text
    assert all(0 < len(part) <= MAX_SPAN_CHARS for part in parts)


@pytest.mark.parametrize("unit", ["One sentence, with a clause. ", "a = call(b, c)\n", "这是一个句子，很短。"])
def test_spans_end_at_boundaries(unit):
    assert all(end % len(unit) == 0 for _, end in split(unit * 200))


def test_only_touching_spans_of_one_passage_merge():
    spans = [Span(1, 0, 5, 9), Span(1, 1, 9, 12), Span(1, 0, 0, 5), Span(0, 0, 0, 3), Span(0, 0, 4, 6)]
    assert merge(spans) == [Span(0, 0, 0, 3), Span(0, 0, 4, 6), Span(1, 0, 0, 9), Span(1, 1, 9, 12)]


@pytest.mark.parametrize(
    ("query", "wanted", "rival"),
    [
        ("Who painted it?", "She paints murals.", "Who is it?"),
        ("A-48213", "Order A-48213 shipped.", "Order B-48213 is a gift."),
        ("max_retry_count", "set max_retry_count = 3", "count the max, then retry"),
        ("src/app/main.py", "open src/app/main.py", "open src/main/app.py"),
        ("酒店在哪", "我订了北京的酒店", "店里卖酒"),
        ("酒店", json.dumps({"name": "北京酒店"}), "{}"),
        ("timeout", json.dumps("failed\ntimeout"), "failed"),
        ("किताब", "मेरी किताब यहाँ है", "कातिब"),
        ("ＣＡＦＥ", "at the café", "at the bar"),
        ("the who", "The Who played.", "Nobody played."),
    ],
)
def test_the_better_match_wins(query, wanted, rival):
    assert ranked([Passage("result", wanted), *FILLER, Passage("result", rival)], query)[0] == 0


def test_an_answer_is_found_by_its_question():
    passages = [*FILLER, Passage("assistant", "Which airline do you fly?"), Passage("user", "Always KLM."), *FILLER]
    assert ranked(passages, "my airline")[0] == len(FILLER) + 1


def test_the_user_comes_first_unless_a_speaker_is_named():
    passages = [Passage("user", "Ana: Bo, I keep bees."), *FILLER, Passage("assistant", "Bo: Ana, I keep bees.")]
    assert ranked(passages, "Who keeps bees?")[0] == 0
    assert ranked(passages, "Does Bo keep bees?")[0] == len(passages) - 1


@pytest.mark.parametrize("layout", ["{ask} {paste}", "{paste} {ask}"])
def test_a_request_is_found_at_either_end_of_a_paste(layout):
    query = layout.format(ask="Compare with the lease.", paste=" ".join(f"w{n}" for n in range(50_000)))
    assert ranked([Passage("user", "The lease runs to May."), *FILLER], query)[0] == 0


def test_growth_and_later_messages_change_nothing():
    rng, words = random.Random(0), [f"word{n}" for n in range(80)]
    passages = [Passage("user", " ".join(rng.choices(words, k=rng.randrange(1, 90))) + "?") for _ in range(400)]
    query, grown = "word1 word2 word70", Index()
    for position, passage in enumerate(passages):
        grown.add(position, 0, passage)
        if position % 37 == 0:
            grown.search(query)
    assert list(grown.search(query)) == list(indexed(passages).search(query)) != []
    assert list(grown.search(query, before=150)) == list(indexed(passages[:150]).search(query))


def test_every_process_ranks_alike():
    program = """
from makeroom._base.passage import Passage
from makeroom._recall import Index
index = Index()
for n in range(60):
    index.add(n, 0, Passage("user", f"a{n % 3} b{n % 5} c{n % 7}?"))
print(list(index.search("a1 b2 c3 a2")))
"""
    environments = ({**os.environ, "PYTHONHASHSEED": seed} for seed in "12")
    first, second = (subprocess.check_output([sys.executable, "-c", program], env=env) for env in environments)
    assert first == second
    assert b"Match" in first


@pytest.mark.parametrize("query", ["", '"', "NEAR(", "x* OR", "\0", "\ud800", "\\ud800", "\u0301", "_-_"])
def test_no_query_is_syntax(query):
    assert list(indexed(FILLER).search(query)) == list(Index().search(query)) == []


@pytest.mark.parametrize("kind", ["prose", "word", "base64"])
def test_the_index_is_smaller_than_the_text(kind):
    rng = random.Random(0)
    text = {
        "prose": " ".join(rng.choices([f"longword{n}" for n in range(2_000)], k=80_000)),
        "word": "a" * 1_000_000,
        "base64": base64.b64encode(rng.randbytes(750_000)).decode(),
    }[kind]
    assert Index().size_in_bytes < indexed([Passage("result", text)]).size_in_bytes < 0.6 * len(text)


def test_a_document_is_cut_to_what_is_asked():
    clauses = [f"Clause {n} covers routine matter {n}." for n in range(400)]
    text = " ".join([*clauses[:250], "The deposit is 900 euros.", *clauses[250:]])
    kept = best_spans(text, "How large is the deposit?", 1_200, len)
    assert any("The deposit is 900 euros." in text[start:end] for start, end in kept)
    assert kept == sorted(kept)
    assert sum(end - start for start, end in kept) <= 1_200
    assert best_spans(text, "zebra", 1_200, len) == []
