"""A measure's result, as Markdown that also reads well in a terminal."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

ABSENT = "n/a"


class Point(NamedTuple):
    label: str
    bill: float
    evidence: float


@dataclass(frozen=True)
class Table:
    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[object]]
    note: str = ""
    points: dict[str, list[Point]] = field(default_factory=dict)
    """What the plot shows of each contender, if anything."""

    def __str__(self) -> str:
        cells = [[str(cell) for cell in row] for row in (self.columns, *self.rows)]
        widths = [max(3, *map(len, column)) for column in zip(*cells, strict=True)]
        cells.insert(1, ["-" * width for width in widths])
        lines = ["| " + " | ".join(map(str.ljust, row, widths)) + " |" for row in cells]
        return "\n\n".join(filter(None, (f"**{self.title}**", "\n".join(lines), self.note)))


def judged(figure: str, met: bool) -> str:
    return figure if met else f"{figure} (miss)"


def at_most(value: float, target: float, spec: str = ".2f") -> str:
    return judged(format(value, spec), value <= target)


def at_least(value: float, target: float, spec: str = ".1%") -> str:
    return judged(format(value, spec), value >= target)


def count_of(outcomes: Sequence[bool]) -> str:
    return f"{sum(outcomes)} of {len(outcomes)}"


def share_of(outcomes: Sequence[bool]) -> str:
    return f"{sum(outcomes) / len(outcomes):.0%} ({count_of(outcomes)})" if outcomes else ABSENT
