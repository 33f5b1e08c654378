"""Finding the earlier text that a request needs. Nothing here does I/O or asks a model."""

from makeroom._recall.excerpts import best_spans
from makeroom._recall.index import Index, Match
from makeroom._recall.selection import Selector
from makeroom._recall.spans import Span

__all__ = ["Index", "Match", "Selector", "Span", "best_spans"]
