"""Writes all output, escaped so that no user's or model's text can act on the terminal."""

import json
import os
import re
import sys
from typing import Any, Literal, TextIO, TypeAlias

Style: TypeAlias = Literal["", "bold", "dim", "red", "green"]

_CODES = {"bold": 1, "dim": 2, "red": 31, "green": 32}
# Control characters other than tab and newline, the marks that reorder a line, and halves of surrogate pairs.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def safe(text: str) -> str:
    """Escape control characters one by one, which also catches a sequence that is split across chunks."""
    return _UNSAFE.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r", ""))


def excerpt(text: str, width: int) -> str:
    """The start of `text`, on one line."""
    line = safe(" ".join(text[: 20 * width].split()))
    return line if len(line) <= width else f"{line[: width - 1].rstrip()}…"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def say(text: str = "", style: Style = "", *, end: str = "\n") -> None:
    _write(sys.stdout, text, style, end)


def note(text: str) -> None:
    """Write a remark about the work to standard error, which keeps the result clean for a pipe."""
    _write(sys.stderr, text, "dim", "\n")


def complain(text: str) -> None:
    _write(sys.stderr, f"makeroom: {text}", "red", "\n")


def as_json(value: Any, indent: int | None = None) -> bytes:
    """One JSON document and a newline, in UTF-8 whatever the locale, with the unsafe characters as escapes."""
    text = json.dumps(value, ensure_ascii=False, indent=indent)
    return _UNSAFE.sub(lambda found: f"\\u{ord(found[0]):04x}", text).encode() + b"\n"


def emit(data: bytes) -> None:
    sys.stdout.flush()
    sys.stdout.buffer.write(data)


def _write(stream: TextIO, text: str, style: Style, end: str) -> None:
    coloured = style and stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM", "dumb") != "dumb"
    print(f"\x1b[{_CODES[style]}m{safe(text)}\x1b[0m" if coloured else safe(text), end=end, file=stream, flush=True)
