"""Splits what the user wrote themselves into sentences."""

from collections.abc import Iterator
from typing import NamedTuple

from makeroom._extract.patterns import pattern

_SENTENCE_END = (
    r"(?=[.!?…؟।。！？\n\x00#\x01])(?:"  # Turns most places down at a glance.
    r"(?P<stop>[.!?…؟।]+[)\]*]*(?=\s|$|#)|[。！？]+|(?<=[a-z]{2})[.!?](?=[A-Z][a-z']+ ))"
    r"|\n|\x00+|#{3}[A-Z]+#{3}|(?P<quote>\x01(?= [A-Z])))"
)
_ABBREVIATION = r"(?i)(?:\b(?:mrs?|ms|mx|dr|prof|st|sra?|mme|vs|approx|incl|e\.g|i\.e|z\. ?b|bzw|ej|ex|np)|\bz)$"
_BULLET = r"\s*(?:[-*•–]|\(?\d{1,2}[.)])\s+"
_POINTS_BACK = r"(?i)(?:so|that)\b|.*\b(?:this|these|those|them|that (?:in|from))\b"
_LONGEST_ANTECEDENT = 200
_MOST_ANTECEDENTS = 2
_LONGEST_LIST = 10


class Sentence(NamedTuple):
    """Where a sentence lies in the text, and its words with quotations blanked."""

    start: int
    end: int
    words: str
    listed: bool


def own_sentences(text: str, masked: str) -> Iterator[Sentence]:
    """Yield the sentences that the user wrote themselves, in order."""
    start = 0
    for end, following in _boundaries(text, masked):
        bullet = pattern(_BULLET).match(masked, start, end)
        start = bullet.end() if bullet else start
        if words := masked[start:end].strip():
            start = masked.index(words, start)
            yield Sentence(start, start + len(words), words, bullet is not None)
        start = following


def with_context(text: str, sentences: list[Sentence], index: int) -> tuple[int, int]:
    """Widen a rule to the neighbours that it needs: what "this" or "them" stands for, and the list that it opens."""
    sentence = sentences[index]
    start, end = sentence.start, sentence.end
    later = sentence
    for earlier in reversed(sentences[max(index - _MOST_ANTECEDENTS, 0) : index]):
        adjoins = text[earlier.end : start].isspace() and len(earlier.words) < _LONGEST_ANTECEDENT
        if not (adjoins and pattern(_POINTS_BACK).match(later.words)):
            break
        start, later = earlier.start, earlier
    for item in sentences[index + 1 : index + 1 + _LONGEST_LIST] if sentence.words.endswith(":") else ():
        if not item.listed:
            break
        end = item.end
    return start, end


def _boundaries(text: str, masked: str) -> Iterator[tuple[int, int]]:
    """Yield where each sentence ends and where the next may start."""
    for found in pattern(_SENTENCE_END).finditer(masked):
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
