"""Splits what the user wrote themselves into sentences."""

from collections.abc import Iterator
from typing import NamedTuple

from makeroom._extract.rule_pastes import PASTED, mask
from makeroom._extract.rule_patterns import pattern

_SENTENCE_END = (
    r"(?P<stop>[.!?…؟।]+[)\]*]*(?=\s|$|#)|[。！？]+|(?<=[a-z]{2})[.!?](?=[A-Z][a-z']+ ))"
    r"|\n|\x00+|#{3}[A-Z]+#{3}"
)
_ABBREVIATION = r"(?i)(?:\b(?:mrs?|ms|mx|dr|prof|st|sra?|mme|vs|approx|incl|e\.g|i\.e|z\. ?b|bzw|ej|ex|np)|\bz)$"
_BULLET = r"\s*(?:[-*•–]|\(?\d{1,2}[.)])\s+"
_REASON = (
    r"(?i)(?:i'm|i am|i have|i use|i read|i get|i can't|we're|my \w+|english)\b[^\d?]{0,60}\b(?:allerg|phone|screen"
    r"|read|blind"
    r"|dyslex|beginner|technical|expert|engineer|developer|lawyer|doctor|student|new to|language|native|budget|vegan"
    r"|vegetarian|based in|live in|confus|hurry|sight|hearing|diabet)"
)
_AFTERTHOUGHT = (
    r"(?i)(?:they|those|otherwise|no exceptions|ever|i mean it|i (?:find|hate|can't \w+) (?:them|it"
    r"|those))\b[^?]{0,80}$"
)
_POINTS_BACK = r"(?i)(?:so|that means)\b|(?:[\w']+ ){1,3}(?:them|those|him|her|there)\b"


class Sentence(NamedTuple):
    """Where a sentence lies in the text, and its words with quotations blanked."""

    start: int
    end: int
    words: str
    listed: bool


def own_sentences(text: str) -> Iterator[Sentence]:
    """Yield the sentences that the user wrote themselves, in order."""
    masked = mask(text)
    start = 0
    for end, following in _boundaries(text, masked):
        bullet = pattern(_BULLET).match(masked, start, end)
        start = bullet.end() if bullet else start
        if words := masked[start:end].strip():
            start = masked.index(words, start)
            yield Sentence(start, start + len(words), words, bullet is not None)
        start = following


def with_context(text: str, sentences: list[Sentence], index: int) -> tuple[int, int]:
    """Widen a rule to the neighbours that it needs: its reason, what "them" stands for, the list that it opens."""
    sentence = sentences[index]
    start, end = sentence.start, sentence.end
    if index and text[sentences[index - 1].end : start] == " ":
        before = sentences[index - 1].words
        points_back = pattern(_POINTS_BACK).match(sentence.words)
        if len(before) < 120 and not before.endswith("?") and (points_back or pattern(_REASON).match(before)):
            start = sentences[index - 1].start
    if sentence.words.endswith(":"):
        for item in sentences[index + 1 : index + 11]:
            if not item.listed or PASTED in text[end : item.start]:
                break
            end = item.end
    elif (after := sentences[index + 1 : index + 2]) and after[0].start == end + 1:
        end = after[0].end if pattern(_AFTERTHOUGHT).match(after[0].words) else end
    return start, end


def _boundaries(text: str, masked: str) -> Iterator[tuple[int, int]]:
    """Yield where each sentence ends and where the next may start."""
    for found in pattern(rf"{_SENTENCE_END}|(?P<quote>\x01(?= [A-Z]))").finditer(masked):
        at = found.start()
        before, after = masked[max(0, at - 60) : at], masked[found.end() : found.end() + 2]
        if found["quote"]:
            if text[at - 1] in ".!?":
                yield found.end(), found.end()
        elif found["stop"]:
            if found[0] != "." or not _continues_after_dot(before, after):
                yield found.end(), found.end()
        elif not (found[0] == "\n" and after[:1].islower() and len(before) == 60 and "\n" not in before):
            yield at, found.end()
    yield len(masked), len(masked)


def _continues_after_dot(before: str, after: str) -> bool:
    line = before.rpartition("\n")[2].strip()
    if line.isdigit() and len(line) < 3:
        return True
    if before.endswith(("a.m", "p.m", "etc", "U.S")):
        return not after[1:].isupper()
    return bool(pattern(_ABBREVIATION).search(before[-8:]))
