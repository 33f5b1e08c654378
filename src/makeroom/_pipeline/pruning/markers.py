"""The notes that stand where text was taken out."""

import re

from makeroom._base.passage import Passage
from makeroom._extract.redactor import Redactor
from makeroom._history.frame import defuse
from makeroom._models.tokens import Counter
from makeroom._summary.state import note_values

ARGUMENT_MARKER = "[… left out of this record to save space; the call was made in full …]"

_FAILURE = re.compile(
    r"^\W{0,3}(?:(?i:error|fatal|panic|exception|failed|failure)(?::|\[|\"\s?:\s?[\"{]| \w)|[\w.]*(?:Error|Exception):)"
    r"|\b(?:FAILED|FAILURE|FAIL|ERROR|ERR(?=!))\b(?![\"'_]| ?=)|\berror(?: [A-Z]+\d+|\[\w+\])?: (?=['\"`A-Z])|: error\b"
    r"|\b[1-9]\d* (?:failed|failing|errors?)\b|(?i:\b(?:exit(?:ed with)?|return)[ _]?(?:code|status)\"?:? [1-9])"
    r"|\b(?:Failures|Errors): [1-9]|^(?:E +\w+Error:|not ok \d|make: \*\*\*|Segmentation fault)|' panicked at "
    r"|^(?:\w+ ){1,2}(?:failed|timed out)\b|\"(?:success|ok)\": ?false"
    r"|\A\W{0,3}(?:Could not|Cannot|Unable to|No such) |: (?:No such file|Permission denied|command not found)",
    re.MULTILINE,
)
_FAILURE_SIGNS = (
    *("err", "fail", "fatal", "panic", "exception", "exit", "not", "unable", "no such", "denied"),
    *("returncode", "return code", "return_code", "make: ", " fault", "timed out", '"success"', '"ok"'),
)
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_FAILURE_CHARS = 160
_OPENING_CHARS = 200
_WORTH_A_SIZE = 2_000


class Markers:
    def __init__(self, count: Counter, redact: Redactor, *, carry_values: bool) -> None:
        self._count = count
        self._redact = redact
        self._carry_values = carry_values

    def write(self, passage: Passage, left: str, budget: float, elsewhere: str = "") -> str:
        """Says how much went and, within `budget` tokens, what failure and which values only that part held.

        `left` is what stays of the text. `elsewhere` is other text that the model sees.
        """
        if passage.role == "call":
            return ARGUMENT_MARKER
        gone = len(passage.text) - len(left)
        size = f" ({gone:,} characters)" if gone >= _WORTH_A_SIZE else ""
        notes = [f"… {gone:,} characters trimmed …" if left else f"Old tool result cleared{size}"]
        if budget > 0 and passage.role == "result" and (failure := self._failure(passage.text, left)):
            notes.append(f"it reported: {failure}")
            budget -= self._count(failure)
        if budget > 0 and self._carry_values:
            values = note_values(passage, "\n".join([left, elsewhere, *notes]), budget, self._count, self._redact)
            notes += [f"it held {values}"] if values else []
        return f"[{'; '.join(notes)}]"

    def _failure(self, text: str, left: str) -> str:
        """The first line that reports a failure, unless that is still to be seen."""
        text = _COLOUR.sub("", text)
        lowered = text.lower()
        signs = [sign for sign in _FAILURE_SIGNS if sign in lowered]  # Far quicker than the pattern.
        if not signs or not _FAILURE.search("\n".join(_lines_with(signs, text))):
            return ""
        text = self._redact(text)
        if not (found := _FAILURE.search(text)):
            return ""
        start = max(text.rfind("\n", 0, found.end()) + 1, found.start() - _FAILURE_CHARS // 2)
        line = text[start : start + _FAILURE_CHARS + 1].partition("\n")[0]
        words = line.split()[bool(start and not text[start - 1].isspace()) :]  # No word is given in part.
        shown = " ".join(words[:-1] if len(line) > _FAILURE_CHARS else words)
        return "" if shown in " ".join(_COLOUR.sub("", left).split()) else defuse(shown)


def _lines_with(signs: list[str], text: str) -> list[str]:
    """The first line, and those that hold one of `signs` in any case."""
    lines, lowered = text.split("\n"), text.lower().split("\n")
    found = {number for sign in signs for number, line in enumerate(lowered) if sign in line}
    return [lines[number] for number in sorted({0, *found})]


def is_failure(result: str) -> bool:
    """Whether a result opens with a failure."""
    return bool(_FAILURE.search(result[:_OPENING_CHARS].lstrip().partition("\n")[0]))
