"""What the parts of the rule finder share: the scale of points, and patterns that are compiled on first use."""

import re
from functools import cache
from typing import NamedTuple

ENOUGH = 3.0


class Weight(NamedTuple):
    """How much a sentence, taken alone, looks like a rule."""

    points: float
    doubtful: bool = False  # It directs and nothing speaks against it, but nothing shows that it lasts.
    foreign: bool = False


@cache
def pattern(source: str) -> re.Pattern[str]:
    """Compile once; other users of `re` cannot evict the result."""
    return re.compile(source)


def has(source: str, words: str) -> bool:
    """Tell whether `source` matches whole words anywhere."""
    return _bounded(source).search(words) is not None


def opens(source: str, words: str) -> bool:
    """Tell whether `source` matches at the start."""
    return pattern(source).match(words) is not None


@cache
def _bounded(source: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{source})(?:\b|$)")
