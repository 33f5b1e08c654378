"""Cutting one large text down to the parts that a request is about."""

from collections.abc import Callable

from makeroom._base.passage import Passage
from makeroom._recall.index import Index
from makeroom._recall.selection import fill


def best_spans(text: str, query: str, budget: float, count: Callable[[str], float]) -> list[tuple[int, int]]:
    """The start and end of each part of `text` that matches `query` or stands near a match, in order.

    Together they are within `budget`, as `count` measures them. Without a match there are none.
    """
    index = Index()
    index.add(0, 0, Passage("result", text))
    spans = fill(index.search(query, limit=None), budget, lambda span: count(text[span.start : span.end]))
    return [(span.start, span.end) for span in spans]
