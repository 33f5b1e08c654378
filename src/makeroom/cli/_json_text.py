"""A file of one or more JSON values, read so that a fault in any of them can be given a line."""

import json
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from makeroom._formats.reading import MOST_NESTING
from makeroom.cli._failure import CommandError

MOST_BYTES = 64 * 2**20
STDIN = "-"
_TOO_DEEP = f"nested more than {MOST_NESTING} levels deep"

# Not orjson: it turns integers beyond 64 bits into floats, and what is kept must come out as it went in.
_DECODER = json.JSONDecoder()
_CONTENT = re.compile(r"[^ \t\r\n]")
_NEXT_MEMBER = re.compile(r"[^ \t\r\n,:]")
# What people type and paste, by the text at which the decoder stops. Its own message would be "Expecting value".
_SLIPS = {
    ("```",): "remove the Markdown fence",
    ("//", "/*", "#"): "JSON has no comments",
    ("'", "None", "True", "False"): "this is Python's notation; save the list with json.dump",
    ("“", "”"): "use straight quotes",
}

Place: TypeAlias = tuple[str | int, ...]
"""The keys and indices that lead to a value."""


class Value(NamedTuple):
    data: Any
    start: int
    end: int


@dataclass(frozen=True)
class JsonText:
    name: str
    text: str

    @classmethod
    def read(cls, file: str) -> "JsonText":
        name = "standard input" if file == STDIN else file
        with nullcontext(sys.stdin.buffer) if file == STDIN else Path(file).open("rb") as source:
            data = source.read(MOST_BYTES + 1)
        if len(data) > MOST_BYTES:
            raise CommandError(f"{name}: larger than the limit of {MOST_BYTES // 2**20} MiB")
        try:
            return cls(name, data.decode(json.detect_encoding(data)))
        except UnicodeDecodeError as error:
            line = data.count(b"\n", 0, error.start) + 1
            raise CommandError(f"{name}, line {line}: not UTF-8 text; save it as UTF-8") from None

    def values(self) -> Iterator[Value]:
        end = 0
        while found := _CONTENT.search(self.text, end):
            value = self._value(found.start())
            if _is_too_deep(value.data):
                raise self.fault(value.start, _TOO_DEEP)
            yield value
            end = value.end

    def locate(self, value: Value, place: Iterable[str | int]) -> Value:
        """The value that these keys and indices lead to."""
        for step in place:
            members = self._members(value)
            if isinstance(step, int):
                value = next(islice(members, step, None))
            else:
                value = {name.data: member for name, member in zip(members, members, strict=True)}[step]
        return value

    def fault(self, place: int, cause: str) -> CommandError:
        line = self.text.count("\n", 0, place) + 1
        return CommandError(f"{self.name}, line {line}: {cause}")

    def _members(self, container: Value) -> Iterator[Value]:
        """The items of an array, or the keys and values of an object in turn."""
        end = container.start + 1
        while found := _NEXT_MEMBER.search(self.text, end, container.end - 1):
            value = self._value(found.start())
            yield value
            end = value.end

    def _value(self, start: int) -> Value:
        try:
            data, end = _DECODER.raw_decode(self.text, start)
        except json.JSONDecodeError as error:
            raise self._syntax_fault(start, error) from None
        except RecursionError:
            raise self.fault(start, _TOO_DEEP) from None
        except ValueError:
            raise self.fault(start, "a number has too many digits") from None
        return Value(data, start, end)

    def _syntax_fault(self, start: int, error: json.JSONDecodeError) -> CommandError:
        if not _CONTENT.search(self.text, error.pos):
            return self.fault(start, "invalid JSON: the file ends before the value that starts here does")
        cause = f"invalid JSON at column {error.colno}: {_reason(error)}"
        # In JSONL, a line that lacks its end is noticed only on the next one.
        first = self.text.count("\n", 0, start) + 1
        return self.fault(error.pos, cause + (f" (in the value from line {first})" if first != error.lineno else ""))


def _is_too_deep(data: Any) -> bool:
    level = [data]
    for _ in range(MOST_NESTING):
        containers = [
            value.values() if isinstance(value, dict) else value for value in level if type(value) in (dict, list)
        ]
        level = [inner for container in containers for inner in container]
    return bool(level)


def _reason(error: json.JSONDecodeError) -> str:
    if error.doc.startswith(("]", "}"), error.pos) and error.doc[: error.pos].rstrip().endswith(","):
        return f"remove the comma before this {error.doc[error.pos]}"  # Python 3.13 and later say so themselves.
    slips = (advice for starts, advice in _SLIPS.items() if error.doc.startswith(starts, error.pos))
    return next(slips, error.msg.removesuffix(" at").removesuffix(" starting"))
