"""Finds passwords that stand before their name, in a table's column, or in the answer to a question."""

import re
from collections.abc import Iterator, Sequence

_LOOK_BACK = 100
_QUESTION_CHARS = 300
_LONGEST_ANSWER = 200

_BEFORE_NAME = re.compile(r"(?<!\S)[\"'`]?(\S{4,}?)[\"'`]? (?:as|is) (?:the|my|your|our|a) (?:\w+ )?\Z")
_NOT_A_WORD = re.compile(r"\d|[a-z][A-Z]|[!#$%&@]\w")
_REST_OF_HEADER = re.compile(r"(?i:passwords?)[ *]{0,40}\|[^\n]{0,300}\n[ |:]*-[ |:-]*\r?\n")
_ROW = re.compile(r" *\|[^\n]*\n?")
_CELL = re.compile(r"\|[ `]*([^|\s`]*)")
_QUESTION = re.compile(
    r"(?i)\b(?:what(?: is|['’]s)|enter|provide|send|give|tell|share|type|paste|confirm|have|need)(?: me| us)?"
    r" (?:your|the|a) (?:[\w-]+ ){0,2}(?:pass(?:word|phrase|code)|pin|api key|access token)"
    r"(?: (?:for|to|of|here|please|so)\b[^.?!\n]*|, please)?(?:[.?!:]|\Z)"
)
_ANSWER = re.compile(r"(?i)\s*(?:(?:sure|ok|okay|yes)[,.] )?(?:it['’]?s |it is )?(\S{4,}?)\.?\s*")
_SMALL_TALK = re.compile(
    r"(?i)(?:sure|okay|yeah|nope|never|done|thanks|sorry|wait|what|why|help|cancel|skip|yes|no)\W*"
)


def find_placed_passwords(text: str, lowered: bytes) -> Iterator[tuple[int, int]]:
    """Where the passwords are in "use X as the password", and in a Markdown table's column of that name."""
    at = lowered.find(b"password")
    while at >= 0:
        start = max(at - _LOOK_BACK, 0)
        named = _BEFORE_NAME.search(text, start, at)
        if named and _NOT_A_WORD.search(named[1]) and not lowered.startswith((b"password reset", b"password_"), at):
            yield named.span(1)
        if header := _REST_OF_HEADER.match(text, at):
            yield from _column(text, text.count("|", text.rfind("\n", 0, at) + 1, at) - 1, header.end())
        at = lowered.find(b"password", header.end() if header else at + 1)


def _column(text: str, column: int, at: int) -> Iterator[tuple[int, int]]:
    while row := _ROW.match(text, at):
        cells = list(_CELL.finditer(text, at, row.end()))
        yield from (cell.span(1) for cell in cells[column : column + 1] if cell[1].strip("-*"))
        at = row.end()


def find_answers(texts: Sequence[str]) -> Iterator[tuple[int, tuple[int, int]]]:
    """Each text that is a bare answer to a request for a password, by place, and where in it the password is."""
    asked = False
    for at, text in enumerate(texts):
        answer = _ANSWER.fullmatch(text) if asked and len(text) <= _LONGEST_ANSWER else None
        if answer and not _SMALL_TALK.fullmatch(answer[1]):
            yield at, answer.span(1)
        elif text and not answer:
            ending = text[-_QUESTION_CHARS:].lower()
            named = " pass" in ending or " pin" in ending or " api key" in ending or " access token" in ending
            asked = named and bool(_QUESTION.search(ending))
