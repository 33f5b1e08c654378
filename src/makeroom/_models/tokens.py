"""Counting the tokens of text: a fast estimate, or tiktoken once its vocabulary is at hand."""

import re
import string
from collections.abc import Callable
from typing import Any, TypeAlias

from makeroom._base.steps import start_thread

Counter: TypeAlias = Callable[[str], float]

_LIGHT = (string.ascii_lowercase + " ").encode()
_OPENAI_MODEL = re.compile(r"(?:openai/|ft:)?(?:(gpt-3\.?5|gpt-4(?![o.]))|gpt-|chatgpt-|o\d|codex-)")
_SAMPLE_CHARS = 4_000
_exact: dict[str, Counter] = {}


def estimate(text: str) -> float:
    """Weigh bytes by class, since capitals, digits, punctuation and other scripts break into more tokens."""
    if text.isascii():
        return 0.19 * len(text) + 0.48 * len(text.encode().translate(None, _LIGHT))
    narrow = text.encode("ascii", "ignore")
    wide = len(text.encode("utf-8", "replace")) - len(narrow)
    return 0.19 * len(narrow) + 0.48 * len(narrow.translate(None, _LIGHT)) + 0.31 * wide


def counter_for(model: str) -> Counter:
    """The best counter that is ready now. A vocabulary loads on another thread, since that may be a download."""
    match = _OPENAI_MODEL.match(model)
    if not match:
        return estimate
    name = "cl100k_base" if match[1] else "o200k_base"
    if name not in _exact:
        _exact[name] = estimate
        start_thread(lambda: _load(name))
    return _exact[name]


def _load(name: str) -> None:
    try:
        import tiktoken

        _exact[name] = _counter(tiktoken.get_encoding(name))
    except Exception:  # Not installed, or offline: the estimate stays.
        return


def _counter(encoding: Any) -> Counter:
    def count(text: str) -> float:
        # tiktoken is quadratic on one long word, so a long text is scaled from its start.
        sample = text[:_SAMPLE_CHARS]
        tokens = len(encoding.encode_ordinary(sample))
        return tokens if len(text) <= _SAMPLE_CHARS else tokens * estimate(text) / estimate(sample)

    return count


def clip(text: str, budget: float, count: Counter, gap: str = " […] ") -> str:
    """The start and the end of `text`, within `budget` tokens."""
    size = count(text)
    if size <= budget:
        return text
    keep = len(text)
    while size > budget:
        keep = int(keep * min(budget / size, 0.95))
        if keep < 4:
            return ""
        short = text[: keep - keep // 3] + gap + text[-(keep // 3) :]
        size = count(short)
    return short
