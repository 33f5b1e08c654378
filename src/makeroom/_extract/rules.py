"""Scores the sentences of a user message as lasting instructions, without a model.

A sentence scores when it directs (an order, a ban, a wish, a habit). It gains points for each sign that this outlasts
the turn, and loses points for signs of one occasion. The signs are English. In other languages, instructions are kept
as short or unusual messages, or because the summariser names them.
"""

import re
from functools import cache, lru_cache
from typing import NamedTuple

from makeroom._extract.patterns import pattern, whole_words
from makeroom._extract.rule_signs import GENERIC_OBJECT, MOODS, SIGNS
from makeroom._extract.rule_words import ASKING, LEAD_IN
from makeroom._extract.sentences import Sentence, with_context

LIKELY = 3.0
"""From this score on, a sentence is carried ahead of other words of the user's."""
CONFIDENT = 4.5
"""From this score on, a sentence is listed as a rule."""

_LONGEST_SENTENCE = 500
_MOST_CLAUSES = 8
_GENERIC_POINTS = 1.5
_MOST_FROM_SIGNS = _GENERIC_POINTS + sum(points for _, points in SIGNS if points > 0)
_QUESTION_POINTS = -3.0
_CLAUSE_BREAK = r", |; |: |—|–|\(| -+ | (?:so|but) | (?=please \w|and (?:don't|never|always) )|is to (?<=\bis to )"
_BEFORE_THE_VERB = f"{LEAD_IN}(?:{ASKING}){{0,2}}"
_ANY_MOOD = "|".join(f"({mood})" for mood, _ in MOODS)
_RULES_HEADING = (
    r"(?i)\b(?:rules|preferences|guidelines|conventions|constraints|keep in mind|from now on|going forward)\b.*:$"
)


class Rule(NamedTuple):
    """Where a direction lies in its message, with the neighbouring sentences that it needs."""

    start: int
    end: int
    score: float


def find_rules(text: str, sentences: list[Sentence]) -> list[Rule]:
    """The likely instructions in one user message, in order and apart."""
    rules: list[Rule] = []
    under_heading = False
    for index, sentence in enumerate(sentences):
        under_heading = under_heading and sentence.listed
        if sentence.words.endswith(":") and pattern(_RULES_HEADING).search(sentence.words[-100:]):
            under_heading = True
            continue
        score = max(_score(sentence.words[-_LONGEST_SENTENCE:]), CONFIDENT * under_heading)
        if score >= LIKELY:
            start, end = with_context(text, sentences, index)
            if rules and start <= rules[-1].end:
                earlier = rules.pop()
                start, end, score = earlier.start, max(end, earlier.end), max(score, earlier.score)
            rules.append(Rule(start, end, score))
    if any(rule.score >= CONFIDENT for rule in rules):  # People give their rules in groups.
        return [rule._replace(score=max(rule.score, CONFIDENT)) for rule in rules]
    return rules


@lru_cache(maxsize=1024)
def _score(sentence: str) -> float:
    """Its points, or 0 as soon as they cannot reach LIKELY."""
    words = " ".join(pattern(r"\x01+").sub("quote_", sentence).lower().replace("’", "'").split())
    mood = max(map(_score_clause, pattern(_CLAUSE_BREAK).split(words)[:_MOST_CLAUSES]))
    if not mood:
        return 0
    is_inquiry = words.endswith("?") and not (mood >= LIKELY and whole_words(ASKING).match(words))
    score, still_to_gain = mood + _QUESTION_POINTS * is_inquiry, _MOST_FROM_SIGNS
    for sign, points in _signs():
        if score + still_to_gain < LIKELY:
            return 0
        score += points if sign.search(words) else 0
        still_to_gain -= max(points, 0)
    return score


@cache
def _signs() -> list[tuple[re.Pattern[str], float]]:
    """The weightiest first, and those that take points away last."""
    signs = [(pattern(GENERIC_OBJECT), _GENERIC_POINTS), *((whole_words(sign), points) for sign, points in SIGNS)]
    return sorted(signs, key=lambda sign: -sign[1])


def _score_clause(clause: str) -> float:
    lead = pattern(_BEFORE_THE_VERB).match(clause)
    mood = pattern(_ANY_MOOD).match(clause[lead.end() :] if lead else clause)
    return MOODS[(mood.lastindex or 1) - 1][1] if mood else 0
