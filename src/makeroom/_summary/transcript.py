"""Dropped messages as plain text for a summariser, in pieces that fit its window.

Pieces are lists of passages, and become text only when they are sent, so that a large history is not held twice.
"""

from array import array
from collections.abc import Iterable, Iterator, Sequence
from math import inf
from typing import NamedTuple

from makeroom._base.passage import Passage
from makeroom._history.frame import defuse
from makeroom._models.tokens import Counter, clip

TOOL_CHARS = 4_000
_LABELS = {"system": "[System]", "user": "[User]", "assistant": "[Assistant]", "summary": "[Summary of the next part]"}
_LABEL_TOKENS = 8


class Chunk(NamedTuple):
    passages: list[Passage]
    level: float
    """The most tokens that one passage may take."""

    def text(self, count: Counter) -> str:
        return write_out(_shortened(passage, self.level, count) for passage in self.passages)


def joined(parts: Sequence[Chunk]) -> Chunk:
    return Chunk([passage for part in parts for passage in part.passages], parts[0].level)


def write_out(passages: Iterable[Passage]) -> str:
    return "\n".join(map(_entry, passages))


def chunks(passages: Sequence[Passage], size: float, count: Counter, most: int) -> list[Chunk]:
    """Pieces of at most `size` tokens. Past `most` of them, the longest passages give way, then the middle ones."""

    def measure(passage: Passage) -> float:
        return count(_entry(passage)) + 1

    sizes = array("d", map(measure, passages))
    allowed, level = max(0.8 * size * most, size), inf
    if sum(sizes) > allowed:
        passages, level = _thin(passages, sizes, allowed)
        sizes = array("d", (measure(_shortened(passage, level, count)) for passage in passages))

    def split(passage: Passage, cost: float) -> Iterator[tuple[Passage, float]]:
        if cost <= size or len(text := _text(_shortened(passage, level, count))) < 8:
            yield passage, cost
            return
        step = max(int(len(text) * size / cost * 0.9), 1)
        for part in (passage._replace(text=text[start : start + step]) for start in range(0, len(text), step)):
            yield from split(part, measure(part))

    packed: list[list[Passage]] = [[]]
    free = size
    for passage, whole in zip(passages, sizes, strict=True):
        for part, cost in split(passage, whole):
            if cost > free and packed[-1]:
                packed.append([])
                free = size
            packed[-1].append(part)
            free -= cost
    return [Chunk(part, level) for part in packed]


def _shortened(passage: Passage, level: float, count: Counter) -> Passage:
    return passage if level == inf else passage._replace(text=clip(_text(passage), level - _LABEL_TOKENS, count))


def _text(passage: Passage) -> str:
    """Only tool text is shortened; code has already taken its identifiers."""
    return passage.text if passage.role in _LABELS else clip(passage.text, TOOL_CHARS, len)


def _entry(passage: Passage) -> str:
    label = _LABELS.get(passage.role) or f"[Tool {passage.role}: {passage.tool[:64]}]"
    # Indented, a line of a tool's output cannot pass for a new speaker.
    return defuse(f"{label} {_text(passage)}").replace("\n[", "\n [")


def _thin(passages: Sequence[Passage], sizes: Sequence[float], allowed: float) -> tuple[list[Passage], float]:
    """The passages that stay, and the size to which each must be shortened."""
    level = max(sizes)
    while level > 40 and sum(min(size, level) for size in sizes) > allowed:
        level *= 0.7
    fit = min(len(sizes), int(len(sizes) * allowed / sum(min(size, level) for size in sizes)))
    return [*passages[: fit // 4], *passages[len(sizes) - (fit - fit // 4) :]], level
