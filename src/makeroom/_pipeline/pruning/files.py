"""Which file a tool call reads or edits, told from the shape of its arguments and never from the tool's name."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from makeroom._formats.arguments import edit_arguments
from makeroom._pipeline.pruning.parts import Part, ToolUse

_FILE = re.compile(r"(?<![\w@:/\\.~-])(?:[A-Za-z]:)?[\w./\\~-]*\w\.[A-Za-z]\w{0,5}(?![\w(@/-]|\.\w)")
_LINE_NUMBER = re.compile(r"^\s*\d+[:|\t→]")
_OPENING_CHARS = 300
_SHORTEST_TELLING_LINE = 8


class FileUse(NamedTuple):
    use: ToolUse
    path: str
    edits: bool

    @property
    def views(self) -> list[Part]:
        """The parts that show the file's text."""
        return list(self.use) if self.edits else [self.use.result]


def file_uses(uses: Sequence[ToolUse]) -> Iterator[FileUse]:
    """A call edits a file if it brings text for it: several lines, or an old and a new phrase."""
    known: dict[str, list[str]] = {}
    for use in uses:
        values = strings_in(use.call.text)
        texts = [value for value in values if not _FILE.fullmatch(value)]
        edits = any("\n" in text for text in texts) or sum(" " in text for text in texts) > 1
        path = next((value for value in values if _FILE.fullmatch(value)), None)
        # An editor with an open file names it in its answer. A shell command names it among other words.
        named = (_only_file(text) for text in ([use.result.text] if edits else []) + texts[:1])
        if path := path or next(filter(None, named), None):
            yield FileUse(use, _first_spelling(path, known), edits)


def lines_of(part: Part) -> set[str]:
    """The lines that a part shows, without their numbers and indentation."""
    text = "\n".join(strings_in(part.text)) if part.role == "call" else part.text
    lines = (_LINE_NUMBER.sub("", line).strip() for line in text.splitlines())
    return {line for line in lines if len(line) >= _SHORTEST_TELLING_LINE}


def strings_in(arguments: str) -> list[str]:
    found: list[str] = []

    def note(value: str) -> str:
        found.append(value)
        return value

    edit_arguments(arguments, note)
    return found


def _only_file(text: str) -> str | None:
    paths = set(_FILE.findall("\n".join(text[:_OPENING_CHARS].splitlines()[:2])))
    return paths.pop() if len(paths) == 1 else None


def _first_spelling(path: str, known: dict[str, list[str]]) -> str:
    """One name for a file's relative and absolute paths. `known` holds the paths seen so far, by their last part."""
    path = "/" + path.replace("\\", "/").removeprefix("./").lstrip("/")
    namesakes = known.setdefault(path.rpartition("/")[2], [])
    same = next((other for other in namesakes if other.endswith(path) or path.endswith(other)), None)
    if same is None:
        namesakes.append(path)
    return same or path
