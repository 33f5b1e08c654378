"""Cutting one large text down to the parts that a request is about."""

from collections.abc import Callable

from makeroom._base.passage import Passage
from makeroom._recall.index import Index
from makeroom._recall.selection import fill


def best_spans(text: str, query: str, budget: float, count: Callable[[str], float]) -> list[tuple[int, int]]:
    """The start and end of each part of `text` to keep, in order. Their tokens, by `count`, are within `budget`."""
    index = Index()
    index.add(0, 0, Passage("result", text))
    spans = fill(index.search(query), budget, lambda span: count(text[span.start : span.end]))
    return [(span.start, span.end) for span in spans]
