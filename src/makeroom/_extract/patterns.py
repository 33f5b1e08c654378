"""Patterns that are compiled on first use, since most processes never compact."""

import re
from functools import cache


@cache
def pattern(source: str) -> re.Pattern[str]:
    """Compile once; other users of `re` cannot evict the result."""
    return re.compile(source)


@cache
def whole_words(source: str) -> re.Pattern[str]:
    """A pattern that matches only from the start of a word to the end of one."""
    return re.compile(rf"(?<!\w)(?=\w)(?:{source})(?:\b|$)")
