"""Cutting text into spans that are short enough to rank, and whole enough to quote."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

MIN_SPAN_CHARS = 200
MAX_SPAN_CHARS = 500

_BOUNDARIES = [
    re.compile(f".*(?:{boundary})", re.DOTALL)
    for boundary in (r"\n\n", r"\n", r"[.!?] |[。！？।]|\\n|\}, ?", r"[,;] |[，；、]", r"\s", r"[,;>]", r"\W")
]
"""Each finds the last boundary of its kind. The best kind comes first: paragraph, line, sentence, clause, word."""


class Span(NamedTuple):
    """`text[start:end]` of the `slot`-th passage of the message at `position`. Spans sort in reading order."""

    position: int
    slot: int
    start: int
    end: int


def split(text: str) -> Iterator[tuple[int, int]]:
    """The start and end of each span. Together they cover `text`, and a short text stays whole."""
    start = 0
    while len(text) - start > MAX_SPAN_CHARS:
        end = _boundary(text, start + MIN_SPAN_CHARS, start + MAX_SPAN_CHARS)
        yield start, end
        start = end
    if text:
        yield start, len(text)


def _boundary(text: str, earliest: int, latest: int) -> int:
    for pattern in _BOUNDARIES:
        if found := pattern.match(text, earliest, latest):
            return found.end()
    return latest


def merge(spans: Iterable[Span]) -> list[Span]:
    """In reading order, with spans that touch joined into one."""
    merged: list[Span] = []
    for span in sorted(spans):
        if merged and merged[-1][:2] == span[:2] and merged[-1].end >= span.start:
            merged[-1] = merged[-1]._replace(end=max(merged[-1].end, span.end))
        else:
            merged.append(span)
    return merged
