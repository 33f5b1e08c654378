"""Ranking the spans of a conversation against a request."""

import bisect
import math
import re
import zlib
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple, TypeAlias

from makeroom._base.passage import Passage
from makeroom._recall.postings import Postings
from makeroom._recall.spans import Span, split
from makeroom._recall.words import Terms, is_code, query_terms, searchable, without_ending

MAX_MATCHES = 500
PHRASE_WEIGHT = 0.3
NEARBY_SPANS = 4
NEARBY_WEIGHT = 0.4
"""A topic lasts for several turns, but is named in only some of them."""
ANSWER_WEIGHT = 0.9
"""An answer seldom repeats the words of its question."""
SECOND_HAND_WEIGHT = 0.5
"""For the assistant's prose, which mostly restates, and for speakers other than the one that the request names."""
COMPLETED_MATCHES = 2
"""This many of the best matches bring what completes them: the reply to a request, or the rest of a tool's record."""
REPLY_REACH = 200
LONGEST_RECORD = 4
"""Both are in spans. A longer result is a listing or a file, whose parts stand alone."""
CODE_WEIGHT = 2
SCORED_POSTINGS = 2_000
SCORED_POSTINGS_PER_SPAN = 0.35
LENDING_POSTINGS, LONG_QUERY_LENDING_POSTINGS = 500, 100
"""These bound a search's time and memory. The rarest terms go first."""
MAX_SPEAKERS = 255
RARITY_SMOOTHING = 0.5

_SPEAKER = re.compile(r"([^\W\d_]{2,24}): ")
_QUESTION_MARK = re.compile(r"[?？؟](?![\w.=])|？")
_EMPTY_INDEX_BYTES = 100_000

_Weighted: TypeAlias = list[tuple[float, Sequence[int]]]
"""For each term, its weight and the numbers of the spans that earn it."""


class Match(NamedTuple):
    span: Span
    score: float
    """The share of the query's weight that the span earns, from 0 to 1."""
    own_score: float
    """The share that is in the span itself, whoever wrote it. It is 0 for a span that only stands near a match."""
    text_hash: int
    """Equal for spans with the same text."""
    answers: bool
    """Whether it is what was looked for. A span near a match is not, and of a request only the reply is."""


class Index:
    """Holds offsets and postings, and no text. Add passages in their order. One thread may use it at a time."""

    def __init__(self) -> None:
        self._postings = Postings()
        self._speaker_numbers: dict[str, int] = {}
        # Each of these has one entry for each span.
        self._positions, self._slots, self._starts, self._ends, self._hashes = (array("I") for _ in range(5))
        self._speakers, self._by_user, self._by_assistant, self._asks = (bytearray() for _ in range(4))

    def add(self, position: int, slot: int, passage: Passage) -> None:
        """Index the `slot`-th passage of the message at `position`."""
        spoken = passage.role in ("user", "assistant")
        speaker = self._speaker_number(passage.text) if spoken else 0
        for start, end in split(passage.text):
            text = passage.text[start:end]
            self._postings.add(searchable(text if start else f"{passage.tool}\n{text}"))
            self._positions.append(position)
            self._slots.append(slot)
            self._starts.append(start)
            self._ends.append(end)
            self._hashes.append(zlib.crc32(text.strip().encode(errors="replace")))
            self._speakers.append(speaker)
            self._by_user.append(passage.role == "user")
            self._by_assistant.append(passage.role == "assistant")
            self._asks.append(spoken and end == len(passage.text) and asks(text))

    def search(
        self, query: str, *, before: int | None = None, asked: range = range(0), limit: int | None = MAX_MATCHES
    ) -> Iterator[Match]:
        """The best matches first, and of equals the latest.

        Messages from position `before` on have no effect. Those at `asked` hold the query itself, and are no match.
        """
        count = len(self._positions) if before is None else bisect.bisect_left(self._positions, before)
        terms = query_terms(query)
        if not terms.words:
            terms = query_terms(query, common=True)
        scores, own, total = self._scores(terms, count)
        for number in range(*(bisect.bisect_left(self._positions, end) for end in (asked.start, asked.stop))):
            scores.pop(number, None)
        best = _ranked(scores, scores)[:limit]
        completing = {number: self._completing(number, count) for number in best[:COMPLETED_MATCHES]}
        answers: dict[int, bool] = {}
        for number, others in completing.items():
            scores |= {other: max(scores[other], ANSWER_WEIGHT * scores[number]) for other in others}
            if self._by_user[number] and others:
                answers |= {number: False, others[0]: number in own}
        best = _ranked({*best, *chain.from_iterable(completing.values())}, scores)[:limit]
        return (
            Match(self._span(n), scores[n] / total, own.get(n, 0) / total, self._hashes[n], answers.get(n, n in own))
            for n in best
        )

    @property
    def size_in_bytes(self) -> int:
        """Roughly the memory that it takes."""
        numbers = (self._positions, self._slots, self._starts, self._ends, self._hashes)
        columns = (*numbers, self._speakers, self._by_user, self._by_assistant, self._asks)
        return _EMPTY_INDEX_BYTES + self._postings.size_in_bytes + sum(memoryview(each).nbytes for each in columns)

    def _scores(self, terms: Terms, count: int) -> tuple[defaultdict[int, float], dict[int, float], float]:
        """The weight that each span earns, the part of it that is in the span itself, and that of all the terms."""
        words = [self._weighted(word, count) for word in terms.words]
        known_phrases = filter(None, (self._postings.holding(phrase, count) for phrase in terms.phrases))
        phrases = [(PHRASE_WEIGHT * _rarity(found, count), found) for found in known_phrases]
        own = _totals(_rarest(words + phrases, max(SCORED_POSTINGS, int(SCORED_POSTINGS_PER_SPAN * count))))
        lenders = _rarest(words, LENDING_POSTINGS if terms.is_short else LONG_QUERY_LENDING_POSTINGS)
        scores = _totals(self._lent(lenders, count))
        for number, score in own.items():
            scores[number] += score
        self._weigh_authors(scores, terms.words)
        return scores, own, sum(weight for weight, _ in words + phrases)

    def _weighted(self, word: str, count: int) -> tuple[float, Sequence[int]]:
        """The stemmer knows only English, so a word in other letters, or one not found, goes without its ending."""
        start = without_ending(word)
        found = self._postings.holding(word, count) if word.isascii() or not start else ()
        if start and not found:
            found = self._postings.holding(start, count, as_start=True)
        return _rarity(found, count) * (CODE_WEIGHT if found and is_code(word) else 1), found

    def _span(self, number: int) -> Span:
        return Span(self._positions[number], self._slots[number], self._starts[number], self._ends[number])

    def _speaker_number(self, text: str) -> int:
        """Stands for the name in "Name: ...", as a group chat is written. It is 0 for no name."""
        label = _SPEAKER.match(text)
        name, numbers = label[1].lower() if label else "", self._speaker_numbers
        if name and len(numbers) < MAX_SPEAKERS:
            numbers.setdefault(name, len(numbers) + 1)
        return numbers.get(name, 0)

    def _lent(self, words: _Weighted, count: int) -> _Weighted:
        """What spans earn for words that they lack, but that stand near them or in the question that they answer."""
        shares: _Weighted = []
        outside = [*range(-NEARBY_SPANS, 0), *range(count, count + NEARBY_SPANS)]
        for weight, found in words:
            answers = {n + 1 for n in found if self._asks[n] and n + 1 < count}.difference(found)
            nearby = set[int]().union(*[range(n - NEARBY_SPANS, n + NEARBY_SPANS + 1) for n in found])
            shares.append((ANSWER_WEIGHT * weight, list(answers)))
            shares.append((NEARBY_WEIGHT * weight, list(nearby.difference(found, answers, outside))))
        return shares

    def _weigh_authors(self, scores: dict[int, float], words: list[str]) -> None:
        named = {self._speaker_numbers[word] for word in words if word in self._speaker_numbers}
        for number in scores:
            speaker = self._speakers[number]
            second_hand = (speaker not in named) if named and speaker else self._by_assistant[number]
            if second_hand:
                scores[number] *= SECOND_HAND_WEIGHT

    def _completing(self, number: int, count: int) -> list[int]:
        """For a request, the start of its reply. For a tool's short record, all of it."""
        if self._by_assistant[number]:
            return []
        if self._by_user[number]:
            reply = self._by_assistant.find(True, number, min(number + REPLY_REACH, count))
            return [reply] if reply >= 0 else []
        near = range(max(number - LONGEST_RECORD, 0), min(number + LONGEST_RECORD + 1, count))
        record = [other for other in near if self._span(other)[:2] == self._span(number)[:2]]
        return record if len(record) <= LONGEST_RECORD else []


def asks(text: str) -> bool:
    """Whether `text` holds a question."""
    return _QUESTION_MARK.search(text) is not None


def _ranked(numbers: Iterable[int], scores: dict[int, float]) -> list[int]:
    return sorted(sorted(numbers, reverse=True), key=scores.__getitem__, reverse=True)


def _rarity(found: Sequence[int], count: int) -> float:
    """BM25's inverse document frequency. Spans are short and of like size, so the rest of BM25 adds nothing."""
    return math.log((count + 1) / (len(found) + RARITY_SMOOTHING))


def _rarest(weighted: _Weighted, allowance: int) -> _Weighted:
    """The rarest terms, with `allowance` spans in all. The last of them may keep only its latest spans."""
    kept: _Weighted = []
    for weight, found in sorted(weighted, key=lambda term: len(term[1])):
        if allowance > 0:
            kept.append((weight, found[-allowance:]))
        allowance -= len(found)
    return kept


def _totals(weighted: _Weighted) -> defaultdict[int, float]:
    totals = defaultdict[int, float](float)
    for weight, numbers in weighted:
        for number in numbers:
            totals[number] += weight
    return totals
