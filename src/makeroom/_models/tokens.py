"""Counting the tokens of text: a fast estimate, or tiktoken once its vocabulary is at hand."""

import re
import string
from collections.abc import Callable
from typing import Any, TypeAlias

from makeroom._base.steps import start_thread

Counter: TypeAlias = Callable[[str], float]

_LIGHT = (string.ascii_lowercase + " ").encode()
# Open models have no version after "gpt-", and a local server's names have a tag or a file's ending.
_OPENAI_MODEL = re.compile(
    r"(?:ft:|(?!.*(?::|\.gguf))(?:openai/)?)(?:(gpt-3\.?5|gpt-4(?![o.]))|gpt-[4-9]|gpt-\d\d|chatgpt-|o\d\b|codex-)"
)
_TOKENS_PER_CHAR = 0.19
_EXTRA_PER_HEAVY_CHAR = 0.48
_TOKENS_PER_WIDE_BYTE = 0.31
_LEAST_SHRINK = 0.95
_SAMPLE_CHARS = 4_000
_exact: dict[str, Counter] = {}


def estimate(text: str) -> float:
    """Weigh bytes by class, since capitals, digits, punctuation and other scripts break into more tokens."""
    narrow = text.encode("ascii", "ignore")
    wide = 0 if text.isascii() else len(text.encode("utf-8", "replace")) - len(narrow)
    heavy = len(narrow.translate(None, _LIGHT))
    return _TOKENS_PER_CHAR * len(narrow) + _EXTRA_PER_HEAVY_CHAR * heavy + _TOKENS_PER_WIDE_BYTE * wide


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
        keep = int(keep * min(budget / size, _LEAST_SHRINK))
        if keep < 4:
            return ""
        short = text[: keep - keep // 3] + gap + text[-(keep // 3) :]
        size = count(short)
    return short
