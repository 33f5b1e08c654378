"""Tells a whole value from a fragment of one, and a value worth carrying from clutter."""

from functools import lru_cache

from makeroom._extract.patterns import pattern

_GLANCE = 14
_REACH = 200
_GROUP_CHARS = 4
_ROOTED = r"[A-Z]:\\|~?/|\.\.?/"
_HAS_ENDING = r"[^/\\.]\.\w{1,5}(?::\d+)?\Z"
_PART = r"[^\s/\\:*?\"<>|,;`'=]"
# Up to three more words of a folder's or a file's name, and then a separator or the file's ending.
_PATH_GOES_ON = (
    rf"(?: (?![-.~@$&#])(?!(?:and|or|to|in|into|with|from|for|is|on|as|at|not|then|has|was) ){_PART}+){{1,3}}?"
    rf"(?:(?:[/\\]{_PART}+)+|\.[a-z]{{2,4}}\b)"
)
_GLUED_BEFORE = r"(?:[A-Za-z0-9][&!$%*^'’]+|[/\\](?:[^\s!-~]+|\$))\Z"
_GLUED_AFTER = (
    r"[&!$%*^]+[A-Za-z0-9](?![\w-]*=)|['’](?!s\b|ll\b|d\b)[A-Za-z0-9]|(?<=[/\\])[^\W\d]|[^\s!-~]+[/\\]\w"
    r"|(?<=[/$=])(?:[{\[(]|\$\w|<\w)|\(\w{1,6}\)\w"  # A placeholder, or a part in brackets.
)
_GROUPED = r"(?=[A-Z]{0,4}\d)[A-Z\d]{2,4}(?: [A-Z\d]{2,5}\b(?![.:/-]\w)){2}"
"""The first groups of a number that is written with spaces."""
_COLOUR = r"#(?=\d*[a-fA-F])[0-9a-fA-F]{6}(?:[0-9a-fA-F]{2})?\Z"
_CLUTTER = (
    r"0x(?:0{2,10})?[0-9a-fA-F]{6,12}\Z"  # a memory address
    rf"|{_COLOUR}"
    r"|.*(?:/pytest-|node_modules/|site-packages/|__pycache__|/var/folders/|\\Temp\\|/tmp[\w-]{6,})"
    r"|node:|/dev/|/usr/bin/env"
)
_BEFORE_CLUTTER = r"(?:(?:\bfrom|\bimport|\brequire) ?\(?\\?[\"']|#include [<\"]|(?i:colou?r)\W{1,5})\Z"
_PATH = r"[^:]*[/\\]|[A-Z]:\\|[\w@.-]*[A-Za-z_-]\.(?!com\Z|org\Z|net\Z|io\Z)[a-z]{1,5}(?::\d+)?\Z"


def value_end(text: str, start: int, end: int) -> tuple[int, bool]:
    """Where the value that seems to lie between `start` and `end` really ends, and whether it is surely whole."""
    is_rooted, before = pattern(_ROOTED).match(text, start, end), text[start - 1] if start else " "
    if not before.isspace() and pattern(_GLUED_BEFORE).search(text, max(start - _GLANCE, 0), start):
        return end, False
    if not is_rooted:
        is_first_group = end - start <= _GROUP_CHARS and pattern(_GROUPED).match(text, start)
        return end, not (is_first_group or pattern(_GLUED_AFTER).match(text, end, end + _GLANCE))
    if text.endswith(("}", ")", "]", "/*", "/**"), 0, start) or pattern(_GLUED_AFTER).match(text, end, end + _GLANCE):
        return end, False
    limit, is_whole = end + _REACH, True
    while not pattern(_HAS_ENDING).search(text, start, end) and (
        more := pattern(_PATH_GOES_ON).match(text, end, limit)
    ):
        end += len(more[0].rstrip(".!"))
        # Unquoted and in lower case, the next word is as likely to be a second path.
        is_whole &= not more[0][1].islower() or (before in "\"'`" and text.startswith(before, end))
    return end, is_whole


def is_colour(value: str) -> bool:
    return pattern(_COLOUR).match(value) is not None


def is_clutter(value: str) -> bool:
    """Whether it is a memory address, a colour, or the path of a temporary or installed file."""
    return pattern(_CLUTTER).match(value) is not None


def is_code_detail(text: str, start: int) -> bool:
    """Whether the words before the value at `start` make it an import or a colour."""
    return start > 0 and pattern(_BEFORE_CLUTTER).search(text, max(start - _GLANCE, 0), start) is not None


@lru_cache(4096)
def is_path(value: str) -> bool:
    return pattern(_PATH).match(value) is not None and not ("@" in value[1:] and "/" not in value)
