"""Finds passwords that stand near their name, in a table's column, or in the answer to a question."""

import csv
import re
from collections.abc import Iterator, Sequence

_LOOK_BACK = 100
_QUESTION_CHARS = 300
_LONGEST_ANSWER = 200
_LONGEST_HEADER = 300

_BEFORE_NAME = re.compile(r"(?<!\S)[\"'`]?(\S{4,}?)[\"'`]? (?:as|is) (?:the|my|your|our|a) (?:\w+ )?\Z")
_NOT_A_WORD = re.compile(r"\d|[a-z][A-Z]|[!#$%&@]\w")
_REST_OF_HEADER = re.compile(r"(?i:passwords?)[ *]{0,40}\|[^\n]{0,300}\n[ |:]*-[ |:-]*\r?\n")
_ROW = re.compile(r" *\|[^\n]*\n?")
_CELL = re.compile(r"\|[ `]*([^|\s`]*)")
_DELIMITED_HEADER = re.compile(r'(?:"?[A-Za-z_][\w.-]*(?: [\w.-]+)?"?([,;\t]))+"?[A-Za-z_][\w .-]*"?\r?\n')
_PASSWORD_COLUMN = re.compile(r"(?i)\w*password")
_LINE = re.compile(r"[^\r\n]{1,4000}(?:\r?\n|\Z)")
_QUESTION = re.compile(
    r"(?i)\b(?:what(?: is|['’]s)|enter|provide|send|give|tell|share|type|paste|confirm|have|need)(?: me| us)?"
    r" (?:your|the|a) (?:[\w-]+ ){0,2}(?:pass(?:word|phrase|code)|pin|api key|access token)"
    r"(?: (?:for|to|of|here|please|so)\b[^.?!\n]*|, please)?(?:[.?!:]|\Z)"
)
_ANSWER = re.compile(r"(?i)\s*(?:(?:sure|ok|okay|yes)[,.] )?(?:it['’]?s |it is )?(\S{4,}?)\.?\s*")
_SMALL_TALK = re.compile(
    r"(?i)(?:sure|okay|yeah|nope|never|done|thanks|sorry|wait|what|why|help|cancel|skip|yes|no)\W*"
)
_MOST_WORDS_BETWEEN = 3
_PIECE = re.compile(r"(?:\\[nt]|[\s\"'`\\,;:=|(){}\[\]<>「」“”：])*+([!#-&*+\--9?-Z^_a-z~]++|[^\s!-~「“：]++)")
_REST_OF_NAME = re.compile(r"[A-Za-z]{0,3}(?:_?[Cc]onfirm(?:ation)?)?(?![A-Za-z0-9_./-])")
_NEW_CLAUSE = re.compile(r"[,;.!?\n。，、]|\\n")
_LEADS_TO_VALUE = frozenset({"value", "text", "default"})
_OTHER_SUBJECT = re.compile(
    r"(?i)for|of|and|but|or|in|at|with|by|from|reset|\w*(?:id|name|hash)|user|account|order|ticket|code|error|true|false"
)
_CHOSEN = re.compile(r"(?=.*[a-z])(?=.*\d)(?=.*(?:[A-Z]|[!#$%&*@^]))[A-Za-z0-9][\w!#$%&*@^?+-]{7,63}")


def looks_chosen(value: str) -> bool:
    """Whether it mixes kinds of characters, as password rules demand, and as order numbers and hashes do not."""
    return bool(_CHOSEN.fullmatch(value))


def find_passwords_near(text: str, folded: str, name: str) -> Iterator[tuple[int, int]]:
    """Values that look like a password and closely follow `name`, whatever language or syntax joins the two."""
    at = folded.find(name)
    while at >= 0:
        if (rest := _REST_OF_NAME.match(text, at + len(name))) and (span := _chosen_value(text, rest.end())):
            yield span
        at = folded.find(name, at + 1)


def _chosen_value(text: str, at: int) -> tuple[int, int] | None:
    for words in range(_MOST_WORDS_BETWEEN + 1):
        if not (piece := _PIECE.match(text, at, at + _LONGEST_ANSWER)):
            return None
        word, gap, at = piece[1].rstrip("."), text[at : piece.start(1)], piece.end()
        is_code = text.startswith(("(", "[", "=", ":", '":'), at)
        if looks_chosen(word) and not is_code:
            apart = _NEW_CLAUSE.search(gap) if words else "\n" in gap.replace("|\n", "")  # YAML's `|` joins two lines.
            return None if apart else (piece.start(1), piece.start(1) + len(word))
        other = _NEW_CLAUSE.search(gap + piece[1]) or _OTHER_SUBJECT.fullmatch(word) or "=" in gap
        if (other or any(map(str.isdigit, word))) and word.lower() not in _LEADS_TO_VALUE:
            return None
    return None


def find_placed_passwords(text: str, lowered: bytes) -> Iterator[tuple[int, int]]:
    """Where the passwords are in "use X as the password", and in a Markdown or CSV column of that name."""
    at = lowered.find(b"password")
    while at >= 0:
        start = max(at - _LOOK_BACK, 0)
        named = _BEFORE_NAME.search(text, start, at)
        if named and _NOT_A_WORD.search(named[1]) and not lowered.startswith((b"password reset", b"password_"), at):
            yield named.span(1)
        if header := _REST_OF_HEADER.match(text, at):
            yield from _column(text, text.count("|", text.rfind("\n", 0, at) + 1, at) - 1, header.end())
        elif text[at + len("password") : at + len("password") + 1] in ',;\t"\r\n':
            earliest = max(at - _LONGEST_HEADER, 0)
            line = max(text.rfind("\n", earliest, at) + 1, earliest)
            if header := _DELIMITED_HEADER.match(text, line, at + _LONGEST_HEADER):
                yield from _delimited_column(text, header)
        at = lowered.find(b"password", header.end() if header else at + 1)


def _column(text: str, column: int, at: int) -> Iterator[tuple[int, int]]:
    while row := _ROW.match(text, at):
        cells = list(_CELL.finditer(text, at, row.end()))
        yield from (cell.span(1) for cell in cells[column : column + 1] if cell[1].strip("-*"))
        at = row.end()


def _delimited_column(text: str, header: re.Match[str]) -> Iterator[tuple[int, int]]:
    """The table ends at the first line with another number of cells."""
    names, at = next(csv.reader([header[0]], delimiter=header[1])), header.end()
    columns = [column for column, name in enumerate(names) if _PASSWORD_COLUMN.fullmatch(name)]
    while columns and (row := _LINE.match(text, at)):
        cells = next(csv.reader([row[0]], delimiter=header[1]))
        if len(cells) != len(names) or cells == names:
            return
        for column, cell in enumerate(cells):
            quotes = int(text.startswith('"', at))
            written = cell.replace('"', '""') if quotes else cell
            if cell and column in columns:
                yield at + quotes, min(at + quotes + len(written), row.end())
            at += len(written) + 2 * quotes + 1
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
