"""Turning text into words that can be searched, and a request into the terms to search for."""

import itertools
import re
import unicodedata
from typing import NamedTuple

MAX_QUERY_CHARS = 2_000
MAX_QUERY_WORDS = 28
MAX_QUERY_PHRASES = 8

_MOST_QUESTION_WORDS = 14
_PAIRS_PER_WORD = 3
"""Of characters, in a script without spaces, for each word that carries meaning."""
_SHORTEST_CODE = 5
_SHORTEST_STEM = 4
_ENDING_LETTERS = 2
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\U00020000-\U000323af"
_UNSPACED_RUN = re.compile(f"[{_UNSPACED}]+")
_JSON_ESCAPE = re.compile(r"\\(?:u([0-9a-fA-F]{4})|[nrt])")
_BASE64 = re.compile(r"(?<![A-Za-z0-9+/])(?=[A-Za-z+/]{0,30}\d)[A-Za-z0-9+/]{72,}")
_ASCII_WORD = re.compile(r"[A-Za-z0-9]+")
_IDENTIFIER = re.compile(r"\w+(?:[-./:@]\w+)*")
_COMMON_WORDS = frozenset(
    """
    a about after again all also am an and any are as at be because been before being both but by can could d did do
    does doing for from had has have having he her here him his how i if in into is it its just ll m many me mention
    mentioned more most much my no not of on or our re s said say she should so some such t tell than that the their
    them then there these they this those to told too us ve very was we were what when where which while who whom why
    will with would you your
    """.split()  # noqa: SIM905
)


class Terms(NamedTuple):
    """What to look for. An entry that holds spaces matches those words in a row."""

    words: list[str]
    phrases: list[str]
    """Identifiers of several parts, and words that stand side by side."""

    @property
    def is_short(self) -> bool:
        """Whether there are no more words than in a plain question."""
        return sum(1 / _PAIRS_PER_WORD if " " in word else 1 for word in self.words) <= _MOST_QUESTION_WORDS


def searchable(text: str) -> str:
    """`text` with JSON escapes decoded and base64 removed. In a script without spaces, each character is a word."""
    text = _plain(text)
    return text if text.isascii() else _UNSPACED_RUN.sub(lambda run: f" {' '.join(run[0])} ", text)


def query_terms(query: str, *, common: bool = False) -> Terms:
    """The terms of `query`, or of its two ends if it is long. Words such as "the" are left out, unless `common`."""
    text, ignored = _plain(ends_of(query)).lower(), frozenset() if common else _COMMON_WORDS
    words = _words(text)
    pairs = [f"{a} {b}" for a, b in itertools.pairwise(words) if {a, b}.isdisjoint(ignored) and " " not in a + b]
    names = (_words(name) for name in _IDENTIFIER.findall(_UNSPACED_RUN.sub(" ", text)) if not name.isalnum())
    identifiers = [" ".join(parts) for parts in names if len(parts) > 1]
    wanted = [word for word in words if word not in ignored]
    most = MAX_QUERY_WORDS * (_PAIRS_PER_WORD if any(" " in word for word in wanted) else 1)
    return Terms(_ends(wanted, most), _ends(identifiers + pairs, MAX_QUERY_PHRASES))


def ends_of(query: str) -> str:
    """A short text whole, and of a long one the start and the end."""
    half = MAX_QUERY_CHARS // 2
    return query if len(query) <= MAX_QUERY_CHARS else f"{query[:half]}\n{query[-half:]}"


def is_code(word: str) -> bool:
    """Whether a term names one thing, as a booking code or an order number does. A year is too short."""
    return len(word) >= _SHORTEST_CODE and word.isalnum() and any(map(str.isdigit, word))


def without_ending(word: str) -> str:
    """What the other forms of a word are likely to start with. It is empty for a short word, a number or a code."""
    is_long_word = len(word) > _SHORTEST_STEM and " " not in word and not any(map(str.isdigit, word))
    return word[: max(len(word) - _ENDING_LETTERS, _SHORTEST_STEM)] if is_long_word else ""


def _plain(text: str) -> str:
    if "\\" in text:
        text = _JSON_ESCAPE.sub(lambda escape: chr(int(escape[1], 16)) if escape[1] else " ", text)
    if " " not in text:
        text = _BASE64.sub(" ", text)
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text.encode(errors="replace").decode())
    return text


def _words(text: str) -> list[str]:
    """In a script without spaces, every two characters in a row count as a word, since many words are that short."""
    if text.isascii():
        return _ASCII_WORD.findall(text)
    letters = "".join(char if unicodedata.category(char)[0] in "LNM" else " " for char in text)
    words = []
    for word in _UNSPACED_RUN.sub(r" \g<0> ", letters).split():
        pairs = map(" ".join, itertools.pairwise(word)) if _UNSPACED_RUN.match(word) else ()
        words += list(pairs) or [word]
    return words


def _ends(terms: list[str], most: int) -> list[str]:
    """Each term once. Of too many, the first and the last, since a request stands before or after what it pastes."""
    half = most // 2
    first, last = list(dict.fromkeys(terms)), list(dict.fromkeys(reversed(terms)))
    return first if len(first) <= most else list(dict.fromkeys(first[:half] + last[:half]))
