"""Finds opaque values in text: those that can be copied but never guessed."""

import json
import re
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import Any

from makeroom._extract.identifier_shapes import HUMP, Shape, read_token
from makeroom._extract.whole_values import is_code_detail, is_colour, value_end

MAX_LENGTH = 300
"""Anything longer is a payload, such as a base64 blob, and not the name of something."""

_MAX_JSON = 1_000_000  # Parsing multiplies memory, so larger documents are read as prose.
_CONTEXT = 60
_FILLER = " \t\r\n:：=*`\"'("
_COPULAS = ("is", "was", "are", "es", "est", "ist", "lautet", "é", "è")


# Scripts written without spaces are left out, so that their characters end a token.
_LETTER = "A-Za-zÀ-ÖØ-öø-ɏΑ-ωЀ-ӿ"
_INNER = rf"{_LETTER}0-9_./@:+~\-"
_NOUNS = (
    "order|ticket|case|invoice|account|booking|reservation|confirmation|tracking|reference|serial|claim|policy|issue"
    "|incident|bug|pr|job|build|run|commit|port|pid|room|seat|gate|flight|train|customer|member|sku|voucher|coupon"
    "|phone|tel|telephone|mobile|fax|ext|extension|zip|postcode|version|host|hostname|server|pod|node|cluster|region"
    "|bucket|branch|pedido|commande|bestellung|rechnung|factura|facture|reserva|ordine|заказа?"
)
_LABELS = r"id|identifier|number|no\.|nr|num|ref|code|pin|otp|n[uú]m[eé]ro|c[oó]digo|[a-z]{0,12}nummer|номер|код"
_SPACED_CODE = (  # Phone and account numbers, and postcodes.
    r"\+\d{1,3}(?: \(\d{1,4}\))?(?:[ -]\d{1,5}){0,4}[ -]\d{2,8}|\(\d{3}\) ?\d{3}-\d{4}|\d{3} \d{3} \d{4}"
    r"|(?!19|20)\d{4}(?: \d{4}){2,7}(?: \d\d)?|[A-Z]{2}\d\d(?: [A-Z\d]{4}){2,7}(?: \d{1,3})?"
    r"|[A-Z]{1,2}\d[A-Z\d]? \d[A-Z][A-Z\d]\b"
)


class _Patterns:
    """Compiled on first use, since most processes never compact.

    Only `token` and `escape` see a whole text. The others get a slice of bounded length, which keeps scanning linear.
    """

    def __init__(self) -> None:
        self.token = re.compile(
            # Plain words, the bulk of any text, are turned down without leaving the regex engine.
            rf"(?<![{_LETTER}0-9_])(?=[A-Z]?+[a-z]*+(?:[0-9A-Z_/@+~\-À-ӿ]|['’][\w.]{{1,40}}@|[.:][{_INNER}\\])|\()"
            # So is a short number with no word before it to announce it, the bulk of tables and listings.
            r"(?!(?<=[,;)\]}][ \n])[0-9]{1,6}+:?(?:[,;)\]}\n]| (?![iI][sS] |[\d(])))"
            r"(?:[a-z][a-z0-9+]{1,15}://[!#-&(-;=?-\[\]_a-z~]++"
            rf"|[A-Z]:\\[{_LETTER}0-9_.\\\-]++|(?:{_SPACED_CODE})(?![\d-])"
            rf"|[{_INNER}]++(?:['’][\w.+-]{{1,40}}@[\w.-]++)?)"
        )
        self.escape = re.compile(
            # Each branch starts with a literal, which lets the engine skip ahead. The first spares Windows paths.
            r":(?<=[A-Z]:)(?<![A-Za-z]..)(\\[\w.\\-]++(?:(?: [\w()-]++){1,3}\\[\w.\\-]++)*)"
            r"|\\(?:[nrt]|u[0-9a-fA-F]{4}|x1b\[[0-9;]{0,20}m)|\x1b\[[0-9;]{0,20}m"
        )
        self.key = re.compile(
            r"(?:^|[ _.-])(?:id|uuid|guid|number|no|nr|ref|code|pin|key|token|hash|sha|path|file|filename|dir|url|arn"
            rf"|username|login|namespace|repo|last_?4|last_four|{_NOUNS})(?:e?s)?$|[号码]$|电话$"
        )
        self.measure = re.compile(
            r"^(?:num|max|min|total|available)_(?!.*(?:id|path|file|dir|version)$)|(?:status|exit|line)_(?:code|number)$"
            r"|(?:^|_)(?:price|amount|total|count|size|bytes|balance|time|timestamp|ts|at|ms|created|updated|tokens)$"
        )
        self.whole = re.compile(
            r"[#\w./~+\\][\w./@:+~#=\\()-]*(?<![:.])|[+(\d][\d ()-]{1,24}\d"
            r"|(?:~?/|[A-Z]:\\)[\w./\\-]*(?: [\w./\\()-]+){1,3}"
        )
        self.assignment = re.compile(r"""(?<![\w.-])([A-Za-z_][\w.-]*+)(?:\\*["']\s?:|=)\s?\[?\\*["']?#?$""")
        self.cue = re.compile(
            rf"(?:(?<![a-z])(?:(?<!status )(?:{_LABELS})s?(?: de (?:\w+ )?\w+)?|{_NOUNS}|orders|tickets|invoices|ports)"
            r"|[号码號碼#№]|电话|電話|번호|端口|邮编|订单|工单)"
            rf"(?:\s(?:{'|'.join(_COPULAS)}))?"
            r"""[\s:=*`"'(#：是为為はが는은]{0,6}$"""
        )
        self.cue_after = re.compile(rf" is (?:my|the|our) (?:[a-z]{{1,16}} )?(?:{_LABELS}|{_NOUNS})\b", re.IGNORECASE)
        self.owned = re.compile(r"\b(?:my|our) (?:[a-z]+ ){1,2}is $", re.IGNORECASE)
        self.odd_number = re.compile(r"(?!(?:19|20)\d\d$)\d{4,6}(?<!00)")
        self.unit = re.compile(
            r"[%€元块个天人年月日分]|[,.:]\d| (?!(?:is|was|has|as|needs)\b)(?:[a-z]+s|USD|EUR|more)\b"
        )


_patterns = cache(_Patterns)
_decode = json.JSONDecoder(parse_int=str, parse_float=lambda _: None, strict=False).decode

Sighting = tuple[str, str, int]
"""A value, its key if it has one, and its offset in the text (-1 in parsed JSON)."""


def find_identifiers(text: str) -> list[str]:
    """The opaque values in `text`: verbatim, unique and in order. JSON strings are unescaped first."""
    return list(dict.fromkeys(value for value, _, _ in scan(text)))


def scan(text: str) -> Iterator[Sighting]:
    """Every sighting of an identifier, repeats included."""
    document = parse_json(text)
    if document is None:
        return _scan_prose(text)
    found: list[Sighting] = []
    try:
        _walk(document, "", found)
    except RecursionError:
        return _scan_prose(text)
    return iter(found)


def parse_json(text: str) -> Any:
    """The object or array in `text`, else None. Integers stay strings, so that no digit is lost."""
    if len(text) > _MAX_JSON or not text.lstrip().startswith(("{", "[")):
        return None
    try:
        document = _decode(text)
    except (ValueError, RecursionError):
        return None
    return document


def _key_before(text: str, start: int) -> str:
    """The key of the value at `start`, as in `key=value` or `"key": value`, or an empty string."""
    if not text.endswith(('"', "'", "=", ": ", ":", "[", "#"), 0, start):
        return ""
    before = text[max(0, start - _CONTEXT) : start]
    may_assign = "=" in before or (":" in before and ('"' in before or "'" in before))
    match = _patterns().assignment.search(before) if may_assign else None
    return match[1] if match else ""


def _walk(node: dict[str, Any] | list[Any], key: str, found: list[Sighting]) -> None:
    if isinstance(node, list):
        _walk_list(node, key, found)
        return
    for name, child in node.items():
        if len(name) > MAX_LENGTH:
            name = key
        elif _is_opaque(name):
            found.append((name, key, -1))
            name = key
        elif name == "id" and key:
            name = f"{key[-_CONTEXT:]} id"
        if type(child) is str:
            found += _read_short_field(name, child) if len(child) <= _CONTEXT else _read_field(name, child)
        elif isinstance(child, (dict, list)):
            _walk(child, name, found)


def _walk_list(items: list[Any], key: str, found: list[Sighting]) -> None:
    # A code that happens to look like a word is given away by its neighbours.
    lengths = {len(item) for item in items if type(item) is str and len(item) <= _CONTEXT and _is_opaque(item)}
    for item in items:
        if isinstance(item, (dict, list)):
            _walk(item, key, found)
        elif type(item) is str:
            alike = len(item) in lengths and read_token(item) == (item, Shape.AMBIGUOUS)
            found += [(item, key, -1)] if alike else _read_field(key, item)


@lru_cache(4096)
def _is_opaque(name: str) -> bool:
    return bool(_patterns().token.fullmatch(name)) and read_token(name) == (name, Shape.OPAQUE)


def _read_field(key: str, text: str) -> tuple[Sighting, ...]:
    if len(text) <= MAX_LENGTH and _names_identifier(key) and _is_whole_value(key, text):
        return ((text, key, -1),)
    if len(text) <= MAX_LENGTH and text.startswith("#") and text[1:].isalnum() and _is_opaque(text[1:]):
        return ((text, key, -1),)
    if text.isdigit() and _is_measure(key):
        return ()
    return tuple((value, inner or key, -1) for value, inner, start in scan(text) if not is_code_detail(text, start))


_read_short_field = lru_cache(8192)(_read_field)


@lru_cache(1024)
def _names_identifier(key: str) -> bool:
    return bool(_patterns().key.search(_snake_case(key))) and not _is_measure(key)


@lru_cache(1024)
def _is_measure(key: str) -> bool:
    return bool(_patterns().measure.search(_snake_case(key)))


def _snake_case(key: str) -> str:
    return HUMP.sub("_", key).lower()


def _is_whole_value(key: str, text: str) -> bool:
    """Whether `text`, under a key that names an identifier, is one from end to end."""
    if not _patterns().whole.fullmatch(text) or text[0] == " ":
        return False
    if " " in text:
        return True
    explicit = key.lower().endswith(("id", "ids", "number", "username", "namespace", "branch", "host", "path", "name"))
    if text.isdigit():
        # Under a plural, such as "seats", a small number is a count.
        return explicit or len(text) > (3 if key.endswith("s") else 2)
    if text.isalpha() and not text.isupper():
        return explicit and len(text) > 2 and text.lower() not in ("none", "null", "unknown", "true", "false")
    return (
        len(text) > 1
        and text.lower() != "n/a"
        and any(map(str.isalnum, text))
        and (explicit or read_token(text)[1] is not Shape.PLAIN)
    )


def _scan_prose(text: str) -> Iterator[Sighting]:
    patterns = _patterns()
    if "\\" in text or "\x1b" in text:
        text = patterns.escape.sub(lambda match: match[0] if match[1] else " " * len(match[0]), text)
    reached = 0
    for match in patterns.token.finditer(text):
        token = match[0]
        if len(token) > MAX_LENGTH or match.start() < reached:
            continue
        value, shape = read_token(token)
        if shape is Shape.PLAIN:
            continue
        start = match.start() + token.find(value)
        before = text[start - 1 : start]
        if before and before in "$€£¥￥" and value[0].isdigit():
            continue
        if shape is Shape.OPAQUE or _is_announced(text, start, value, shape):
            end, is_whole = value_end(text, start, start + len(value))
            reached = end
            start -= before == "#" and (value[0].isalpha() or is_colour(f"#{value}"))
            if is_whole:
                yield text[start:end], _key_before(text, start), start


def _is_announced(text: str, start: int, value: str, shape: Shape) -> bool:
    """Whether the words around a doubtful value say that it is an identifier."""
    patterns = _patterns()
    if key := _key_before(text, start):
        quoted = text[start - 1] in "\"'"
        return (quoted or shape is Shape.AMBIGUOUS) and _names_identifier(key) and _is_whole_value(key, value)
    before, end = text[max(0, start - 32) : start], start + len(value)
    if shape is Shape.NAME:
        named = before.lower().rstrip(_FILLER).removesuffix(" is").endswith((" id", "branch", "pod", "host"))
        return named and _ends_with_cue(before)
    if not _ends_with_cue(before):
        return bool(patterns.cue_after.match(text, end)) or _is_owned(before, value, text[end : end + 20])
    if "." in value:
        return "version" in before[-14:].lower()
    if value.isdigit() and len(value) < 4:
        return len(value) > 1 and not patterns.unit.match(text, end, end + 20)
    return True


def _is_owned(before: str, value: str, after: str) -> bool:
    """As in "my locker is 4471": a number that is neither round, nor a year, nor a quantity."""
    patterns = _patterns()
    return bool(
        patterns.odd_number.fullmatch(value) and patterns.owned.search(before) and not patterns.unit.match(after)
    )


def _ends_with_cue(before: str) -> bool:
    # The last word nearly always settles it, and words repeat far more often than whole contexts do.
    word = before.rstrip(_FILLER).rpartition(" ")[2].lower()
    if not (word[-1:].isalpha() or word[-1:] in "#№."):
        return False
    may_follow_cue = word.endswith(_COPULAS) or not word.isascii() or " de " in before.lower()
    return (may_follow_cue or _has_cue(word)) and _has_cue(before)


@lru_cache(4096)
def _has_cue(before: str) -> bool:
    return bool(_patterns().cue.search(before.lower()))
