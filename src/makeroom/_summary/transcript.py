"""Dropped messages as plain text for a summariser, in pieces that fit its window.

Pieces are lists of passages, and become text only when they are sent, so that a large history is not held twice.
"""

from array import array
from collections.abc import Iterable, Iterator, Sequence
from math import ceil, inf
from typing import NamedTuple

from makeroom._base.passage import Passage
from makeroom._history.frame import defuse
from makeroom._models.tokens import Counter, clip

TOOL_CHARS = 4_000
"""What a call or result keeps at least. It keeps more where that takes no further request."""
_PACKED_SHARE = 0.8
"""Of several pieces, since a passage that does not fit starts a new one."""
_SHRINK = 0.7
_LEAST_LEVEL = 40
_LABELS = {"system": "[System]", "user": "[User]", "assistant": "[Assistant]", "summary": "[Summary of the next part]"}
_LABEL_TOKENS = 8
_SHORTEST_SPLIT = 8
_SPLIT_SHARE = 0.9


class Chunk(NamedTuple):
    passages: list[Passage]
    level: float
    """The most tokens that one passage may take."""
    tool_chars: float

    def text(self, count: Counter) -> str:
        clipped = (_clipped(passage, self.tool_chars) for passage in self.passages)
        return "\n".join(_entry(_shortened(passage, self.level, count)) for passage in clipped)


def joined(parts: Sequence[Chunk]) -> Chunk:
    return Chunk([passage for part in parts for passage in part.passages], parts[0].level, parts[0].tool_chars)


def write_out(passages: Iterable[Passage]) -> str:
    """For a reader whose window is unknown."""
    return "\n".join(_entry(_clipped(passage, TOOL_CHARS)) for passage in passages)


def chunks(passages: Sequence[Passage], size: float, count: Counter, most: int) -> list[Chunk]:
    """Pieces of at most `size` tokens. Past `most` of them, the longest passages give way, then the middle ones."""
    sizes = array("d", (_measure(_clipped(passage, TOOL_CHARS), count) for passage in passages))
    tool_chars = _widen_tool_text(passages, sizes, size, count)

    def measure(passage: Passage, level: float = inf) -> float:
        return _measure(_shortened(_clipped(passage, tool_chars), level, count), count)

    allowed, level = _capacity(size, most), inf
    if sum(sizes) > allowed:
        passages, level = _thin(passages, sizes, allowed)
        sizes = array("d", (measure(passage, level) for passage in passages))

    def split(passage: Passage, cost: float) -> Iterator[tuple[Passage, float]]:
        if cost <= size or len(text := _shortened(_clipped(passage, tool_chars), level, count).text) < _SHORTEST_SPLIT:
            yield passage, cost
            return
        step = max(int(len(text) * size / cost * _SPLIT_SHARE), 1)
        for part in (passage._replace(text=text[start : start + step]) for start in range(0, len(text), step)):
            yield from split(part, measure(part))

    packed: list[list[Passage]] = [[]]
    free = size
    for passage, whole in zip(passages, sizes, strict=True):
        for part, cost in split(passage, whole) if whole > size else [(passage, whole)]:
            if cost > free and packed[-1]:
                packed.append([])
                free = size
            packed[-1].append(part)
            free -= cost
    return [Chunk(part, level, tool_chars) for part in packed]


def _widen_tool_text(passages: Sequence[Passage], sizes: "array[float]", size: float, count: Counter) -> float:
    """The most characters that each call and result can keep, in as many pieces as the shortest form would take.

    `sizes` are those of the shortest form, and are updated.
    """
    long = [at for at, passage in enumerate(passages) if len(passage.text) > TOOL_CHARS and passage.role not in _LABELS]
    least, chars = sum(sizes), TOOL_CHARS
    allowed = _capacity(size, 1 if least <= size else ceil(least / _PACKED_SHARE / size))
    while long := [at for at in long if len(passages[at].text) > chars]:
        wider = {at: _measure(_clipped(passages[at], 2 * chars), count) for at in long}
        if sum(sizes) + sum(wider[at] - sizes[at] for at in long) > allowed:
            break
        for at in long:
            sizes[at] = wider[at]
        chars *= 2
    return chars


def _capacity(size: float, pieces: int) -> float:
    return max(_PACKED_SHARE * size * pieces, size)


def _measure(passage: Passage, count: Counter) -> float:
    return count(_entry(passage)) + 1


def _shortened(passage: Passage, level: float, count: Counter) -> Passage:
    return passage if level == inf else passage._replace(text=clip(passage.text, level - _LABEL_TOKENS, count))


def _clipped(passage: Passage, chars: float) -> Passage:
    """Only tool text is shortened; code has already taken its identifiers."""
    if passage.role in _LABELS or len(passage.text) <= chars:
        return passage
    return passage._replace(text=clip(passage.text, chars, len))


def _entry(passage: Passage) -> str:
    label = _LABELS.get(passage.role) or f"[Tool {passage.role}: {passage.tool[:64]}]"
    # Indented, a line of a tool's output cannot pass for a new speaker.
    return defuse(f"{label} {passage.text}").replace("\n[", "\n [")


def _thin(passages: Sequence[Passage], sizes: Sequence[float], allowed: float) -> tuple[list[Passage], float]:
    """The passages that stay, and the size to which each must be shortened."""
    level = max(sizes)
    while level > _LEAST_LEVEL and sum(min(size, level) for size in sizes) > allowed:
        level *= _SHRINK
    fit = min(len(sizes), int(len(sizes) * allowed / sum(min(size, level) for size in sizes)))
    return [*passages[: fit // 4], *passages[len(sizes) - (fit - fit // 4) :]], level
