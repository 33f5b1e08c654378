"""Finds the user's standing instructions, without a model.

A sentence is a rule when it directs (its mood: an order, a ban, a wish, a convention) and what it directs outlasts the
turn (a scope word, a generic object, a manner, a permission). Each sign adds points, signs of a single occasion take
points away, and `ENOUGH` points make a rule. A direction that falls short is still carried, with a score below 0.5,
when it is an aside: a remark that has nothing to do with the rest of its message.
"""

from collections import Counter
from collections.abc import Iterator
from functools import cached_property, lru_cache
from itertools import islice
from typing import NamedTuple

from makeroom._extract.rule_english import weigh_english
from makeroom._extract.rule_foreign import is_english, weigh_foreign
from makeroom._extract.rule_pastes import occurs_unquoted, readable_part
from makeroom._extract.rule_patterns import ENOUGH, Weight, opens, pattern
from makeroom._extract.rule_words import EVERY, FUNCTION_WORD, VERB
from makeroom._extract.sentences import Sentence, own_sentences, with_context

_LONGEST_SENTENCE = 500
_TOPIC = (
    rf"\b(?!(?:{FUNCTION_WORD}|please|also|just|need|want|don|make|sure|know)\b)([a-z]{{4,5}}?)(?:s\b|\b|(?<=\w{{5}}))"
)
_OWN_PART = r"; |, (?:and|but|also) (?=please|also|always|never|don't|from now|keep)"
_RUN_ON = r"(?<=[^\s,:;]) (?=(?:[A-ZÀ-ÞĐİŞŻΑ-ΩА-Я][^\WA-Z\d]*(?:'\w+)?|I|no|please|don't|never|always),? \S)"
_VALUE = r"[\d_@\u3040-\u9fff]\S*$"
_OPENER = rf"(?!i\b)(?:{VERB}|{FUNCTION_WORD}|{EVERY}|please|don't|avoid|only|also|whenever)\b"
_RULES_HEADING = (
    r"(?i)\b(?:rules|preferences|guidelines|conventions|constraints|keep in mind|from now on|going forward)\b.*:$"
)


class Rule(NamedTuple):
    """A standing instruction in the user's own words, and the confidence (0 to 1) that it is one."""

    text: str
    score: float


class _Found(NamedTuple):
    start: int
    end: int
    points: float


class _Message:
    """The sentences of a message, as the setting of each one of them."""

    def __init__(self, sentences: list[Sentence]) -> None:
        self._sentences = sentences

    def has_aside(self, sentence: Sentence, start: int, weight: Weight) -> bool:
        """Tell whether a doubtful direction follows other business and is mostly about other things."""
        if not weight.doubtful or sentence.listed or sentence.words.endswith(":"):
            return False
        if sentence is self._sentences[0] and not start:
            return False
        if weight.foreign:
            # Topics cannot be told apart in every language, but a change of language is a change of subject.
            return self._is_english
        topics = _topics(sentence.words[start:])
        return 2 * sum(self._mentions[topic] > 1 for topic in topics) < len(topics)

    @cached_property
    def _is_english(self) -> bool:
        opening = self._sentences[:-1] or self._sentences
        return is_english(_plain(" ".join(sentence.words for sentence in opening)))

    @cached_property
    def _mentions(self) -> Counter[str]:
        return Counter(topic for sentence in self._sentences for topic in _topics(sentence.words))


def find_rules(text: str) -> list[Rule]:
    """Return the standing instructions in one user message, in order.

    Of a message over 20,000 characters, the first and the last 10,000 are read.
    """
    text = readable_part(text)
    found = _find(text, list(own_sentences(text)))
    rules = {text[start:end]: round(min(1.0, 0.5 + (points - ENOUGH) / 10), 2) for start, end, points in found}
    return [Rule(*rule) for rule in rules.items()]


def is_own_words(quote: str, text: str) -> bool:
    """Tell whether `quote` occurs exactly in the part of `text` that is read, outside anything quoted or pasted.

    It may contain a whole quotation, as in: End each reply with "Over".
    """
    return occurs_unquoted(quote, readable_part(text))


def _find(text: str, sentences: list[Sentence]) -> Iterator[_Found]:
    taken = 0
    under_heading = False
    message = _Message(sentences)
    for index, sentence in enumerate(sentences):
        under_heading = under_heading and sentence.listed
        if sentence.words.endswith(":") and pattern(_RULES_HEADING).search(sentence.words[-100:]):
            under_heading = True
        elif sentence.start >= taken and (found := _judge(sentence, under_heading, message)):
            start, end = with_context(text, sentences, index)
            reaches_back = found.start == sentence.start and start >= taken
            yield _Found(start if reaches_back else found.start, end, found.points)
            taken = end


def _judge(sentence: Sentence, under_heading: bool, message: _Message) -> _Found | None:
    """Weigh the sentence, or the part of it that was typed on after text with no final punctuation."""
    words = sentence.words
    if under_heading and len(words) <= _LONGEST_SENTENCE:
        return _Found(sentence.start, sentence.end, max(ENOUGH, _weigh(words).points + 2))
    for start in _possible_starts(words):
        weight = _weigh(words[start:])
        if weight.points >= ENOUGH or message.has_aside(sentence, start, weight):
            return _Found(sentence.start + start, sentence.end, weight.points)
    return None


def _possible_starts(words: str) -> list[int]:
    earliest = max(0, len(words) - _LONGEST_SENTENCE)
    starts = [] if earliest else [0]
    for gap in islice(pattern(_RUN_ON).finditer(words, earliest), 4):
        before, after = words[earliest : gap.start()], words[gap.end() :]
        if pattern(_VALUE).search(before[-30:]):
            # After a statement that ends in a value, a new sentence is likelier than a longer one.
            starts.insert(len(starts) if _weigh(before).points >= 1 else 0, gap.end())
        elif after[0].isupper() and opens(_OPENER, after.lower()):
            starts.append(gap.end())
    return starts


@lru_cache(maxsize=1024)
def _weigh(words: str) -> Weight:
    words = _plain(words)
    foreign, may_be_english = weigh_foreign(words)
    if " " not in words or not may_be_english:
        return foreign
    # A rule can be tacked on to a one-off request, whose signs must not count against it.
    parts = pattern(_OWN_PART).split(words)
    return max(foreign, *map(weigh_english, {words, *parts[:4]}))


def _plain(words: str) -> str:
    return " ".join(pattern(r"\x01+").sub("quote_", words).lower().replace("’", "'").split())


def _topics(words: str) -> set[str]:
    """Return the first letters of the content words, so that "flight" and "flights" are one topic."""
    return set(pattern(_TOPIC).findall(words.lower()))
