"""The size of each request of a session, as a column chart."""

from collections.abc import Sequence
from itertools import pairwise

from makeroom.sessions import CallRecord, CompactionRecord

_HEIGHT = 8
_EIGHTHS = " ▁▂▃▄▅▆▇█"
_WIDEST_CALL = 3


def draw(timeline: Sequence[CallRecord | CompactionRecord], width: int) -> list[str]:
    """The chart's lines. A column shows the largest of its calls, and ▲ marks the call after a compaction."""
    sizes = [record.tokens for record in timeline if isinstance(record, CallRecord)]
    top = max(*sizes, 1)
    margin = len(f"{top:,}")
    spans = _spans(len(sizes), max(width - margin - 4, 10))
    heights = [max(round(max(sizes[call] for call in span) / top * _HEIGHT * 8), 1) for span in spans]
    labels = [f"{top:,} ┤", *["│"] * (_HEIGHT - 1), "0 └", ""]
    rows = [*(_row(heights, level) for level in reversed(range(_HEIGHT))), "─" * len(spans), _marks(timeline, spans)]
    return [f"{label:>{margin + 2}}{row}".rstrip() for label, row in zip(labels, rows, strict=True)]


def _spans(calls: int, most: int) -> list[range]:
    """The calls of each column."""
    columns = most if calls > most else calls * min(most // calls, _WIDEST_CALL)
    edges = [column * calls // columns for column in range(columns + 1)]
    return [range(start, max(end, start + 1)) for start, end in pairwise(edges)]


def _row(heights: list[int], level: int) -> str:
    return "".join(_EIGHTHS[min(max(height - 8 * level, 0), 8)] for height in heights)


def _marks(timeline: Sequence[CallRecord | CompactionRecord], spans: list[range]) -> str:
    marks, calls = [" "] * (len(spans) + 1), 0
    for record in timeline:
        if isinstance(record, CallRecord):
            calls += 1
        else:
            marks[next((column for column, span in enumerate(spans) if calls in span), len(spans))] = "▲"
    return "".join(marks)
