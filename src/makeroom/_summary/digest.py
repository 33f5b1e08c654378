"""A summary made without a model: the previous one, then a line for each of the latest things that happened."""

import re
import string
from collections.abc import Callable, Sequence
from itertools import chain

from makeroom._base.passage import Passage
from makeroom._models.tokens import Counter, clip

_TITLE = "Log of later steps (done, shortened):"
_FAILURE = re.compile(r"\W{0,3}(?:error|exception|traceback|fail|fatal)", re.IGNORECASE)
_PROSE_SHARE = 2 / 3
_LINE_CHARS = 160
_VALUE_CHARACTERS = string.ascii_letters + string.digits + string.punctuation.replace('"', "")
"""A line does not end in the middle of these, where it would leave half a value."""


def digest(
    previous: str, dropped: Sequence[Passage], budget: float, count: Counter, redact: Callable[[str], str]
) -> str:
    prose, _, log = previous.partition(_TITLE)
    prose = clip(prose.strip(), budget * _PROSE_SHARE, count)
    budget -= count(prose) + count(_TITLE)
    lines: list[str] = []
    for line in chain((_line(passage, redact) for passage in reversed(dropped)), reversed(log.splitlines())):
        if line and line not in lines[-1:]:
            budget -= count(line) + 1
            if budget < 0:
                break
            lines.append(line)
    return "\n".join(filter(None, [prose, _TITLE if lines else "", *reversed(lines)]))


def is_digest(summary: str) -> bool:
    return _TITLE in summary


def is_bare_digest(summary: str) -> bool:
    """Whether no earlier prose comes with it."""
    return summary.startswith(_TITLE)


def _line(passage: Passage, redact: Callable[[str], str]) -> str:
    """A tool's output is never quoted: this text goes into a user message, where it could pass for an order."""
    if passage.role == "result":
        return f"- {passage.tool or 'the tool'} failed" if _FAILURE.match(passage.text) else ""
    text = " ".join(redact(passage.text)[: 4 * _LINE_CHARS].split())
    text = text if len(text) <= _LINE_CHARS else text[:_LINE_CHARS].rstrip(_VALUE_CHARACTERS).rstrip() + " …"
    return f"- called {passage.tool} {text}" if passage.role == "call" else f"- {passage.role} said: {text}"
