"""What a token's own characters say about whether it is an identifier, whatever stands around it."""

import re
from enum import Enum
from functools import cache, lru_cache

HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")


class Shape(Enum):
    PLAIN = "never an identifier"
    NAME = "one only under a key that says so"
    AMBIGUOUS = "one if a key or a nearby word says so"
    OPAQUE = "one wherever it stands"


_DIRECTORIES = "src|lib|bin|tests?|docs?|apps?|pkg|cmd|etc|usr|var|scripts|packages|origin|refs|feature|feat|fix|hotfix"
_ENDINGS = (
    "py|pyi|ipynb|js|jsx|mjs|ts|tsx|vue|rs|go|java|kt|swift|rb|php|cs|c|h|cc|cpp|hpp|sh|ps1|sql|proto|tf|html|css|scss"
    "|md|rst|txt|tex|json|jsonl|ya?ml|toml|ini|cfg|conf|env|lock|xml|csv|tsv|parquet|log|db|sqlite|pdf|docx?|xlsx?"
    "|pptx?|png|jpe?g|gif|svg|webp|mp[34]|wav|zip|tar|gz|tgz|whl|jar|exe|dll|so|bin|bak|pem|crt|patch|service"
    "|com|org|net|edu|gov|io|ai|dev|cloud|local|internal|lan|corp|svc|example|co|uk|de|fr|cn|jp|ru|eu|ca|au|br"
)
# For each letter, those that follow it in ordinary words. A random code soon leaves this table.
_FOLLOWERS = (
    "a:bcdefghijklmnpqrstuvwxyz b:abcdeijlmorstuy c:acehikloqrstuy d:abdegijlmorsuvy e:abcdefghijklmnopqrstuvwxyz "
    "f:aefilorstuy g:aeghilmnorstuy h:aeilmnorstuy i:abcdefgklmnopqrstuvxz j:aeiou k:aeilnsuy l:abcdefiklmopstuvwy "
    "m:abeilmnopsuy n:acdefghijklmnopstuvy o:abcdefghijklmnoprstuvwxyz p:adehiloprstuy q:lu "
    "r:abcdefgiklmnoprstuvwy s:acdefhiklmnopqstuwy t:acdefhilmoprstuwy u:abcdefgilmnprstxy v:aeiou w:aehilnors "
    "x:acehipt y:abcdeilmnoprstw z:aeioz"
)
_UNITS = (
    r"st|nd|rd|th|[ap]\.?m|[kmgt]i?b(?:ps)?|[kmg]?hz|[kcm]?[mg]|[mn]?s|[hxkp]|lbs?|oz|ml|ft|px|mph|fps"
    r"|(?:min|hr|sec|day|hour|week|year|bit)s?|usd|eur|gbp|h\d\d?m?"
)
# Letters and digits together, and yet nothing opaque.
_ORDINARY = (
    r"\d{4}-\d\d-\d\d(?:T[\d:.+\-Z]*)?",  # 2024-05-20T10:00Z
    r"\d\d?([/.-])\d\d?\1(?:19|20)\d\d|\d{4}/\d\d?/\d\d?|\d\d?-[A-Z][a-z]{2}-\d{2,4}|[\d/]{1,5}/\d{1,4}",  # 20.5.2024
    r"(?:\d\d?(?::\d\d){1,2}(?:\.\d+)?(?i:[ap]\.?m|z)?(?:[-+~/]\d?|$)){1,3}",  # 10:00-22:00
    r"\d{1,4}(?:\.\d+)?[-~+]+\d{1,3}(?:\.\d+)?|(?:19|20)\d\d-(?:19|20)\d\d|\d{1,3}00-\d{1,3}00",  # 50-100
    r"~[\d.-]+|\d{1,4}:[\d/]{1,2}",  # ~200, and a line and column
    r"\d{1,3}(?:\.000)+|[\d.]{1,8}e[-+]\d\d?|\de\d\d?|(?:USD|EUR|GBP|CNY|RMB|JPY|UTC|GMT)[-+]?[\d.:]+",  # 1e-5, USD450
    r"\d+(?:\.\d+)?(?:[-x:]\d{1,4}(?:\.\d+)?)?(?:[-/][A-Za-z][a-z]+)+|\d{3,4}x\d{3,4}",  # 3-day, 100/night
    rf"(?!\d{{5,}}[A-Z])(?:\d{{1,6}}(?:[.:-]\d{{1,4}}){{0,2}}(?i:{_UNITS})(?:[-/]|$)){{1,3}}[a-z/-]*",  # 2nd, 9am-5pm
    r"(?i:(?:utf|sha|covid|gpt|base|u?int|float|ipv|python|oauth|x|arm|win|top)-?(?:\d\d?|256|512))(?:-[a-z]+)?",
    r"(?i:(?:mid|pre|post)-\d{4}s?|x86[-_]64|(?:node|next|vue|react)\.js|i18n)",
)
_OPAQUE = (
    r".+://.+|[^@]+@[^@]+\.[^@]+|[a-z][\w.-]+:\d{4,5}",  # URL, e-mail address, host and port
    r"[A-Z]+\d\w* \d\w\w|\+\d[\d ()-]{7,}|\(\d{3}\).+|v\d+\.\d.*|\d+\.\d+\.\d.*",  # postcode, phone, version
    r"[A-Z]:\\.+|(?:~|\.\.?)/\W*\w.*|/(?=\W*[^\W\d])[\w.-]+[/.]\W*\w.*|\.(?:env|git|ssh|bash|docker).*",  # rooted path
    rf"(?:{_DIRECTORIES})/.+|.*(?:\w\w|/\w|^\w)\.(?:{_ENDINGS})(?::\d+)?(?:/.*)?",  # relative path, file, host
    r"[a-z]{2,8}_(?=(?:[a-z]*[A-Z]){4})[A-Za-z]{10,}",  # cus_NffrFeUfNV
)


class _Patterns:
    """Compiled on first use, since most processes never compact."""

    def __init__(self) -> None:
        self.prefix = re.compile(r"\d{1,6}:(?=[A-Za-z_/]{3})|[A-Za-z_]+:(?=[A-Z/]|\d{6})|-+|\.{3,}|:(?!:)|\+(?=\D)")
        self.suffix = re.compile(r"(\.[a-z]{1,4})(?::\d{1,3}|:\d+:.*)$|(\d)\.[A-Z][a-z]+$")
        self.ordinary = re.compile("|".join(_ORDINARY))
        self.opaque = re.compile("|".join(_OPAQUE))
        self.doubtful = re.compile(r"[A-Z]?[a-z_]+-?[1-9]\d?(?:-[a-z]+)*|[A-Za-z\d]{2,4}|\d+\.\d+|\d-\d+")
        self.sum = re.compile(r"[\d.]*(?:[+/][\d.-]+)+|[\d.-]*\.\d\d?-[\d.-]*")
        self.pairs = frozenset(row[0] + follower for row in _FOLLOWERS.split() for follower in row[2:])
        self.digit = re.compile(r"[0-9]")


_patterns = cache(_Patterns)


@lru_cache(8192)
def read_token(token: str) -> tuple[str, Shape]:
    """The token without the punctuation around it, and what its shape says."""
    value = _trim(token)
    return value, _shape_of(value) if value else Shape.PLAIN


def _trim(token: str) -> str:
    if token.isalnum():
        return token
    if "://" in token:
        token = token.partition("](")[0].rstrip(".,;:!?*")
        while token.endswith((")", "]")) and token.count("(") + token.count("[") < token.count(")") + token.count("]"):
            token = token[:-1].rstrip(".,;:!?*")
        return token
    patterns = _patterns()
    if prefix := patterns.prefix.match(token):
        token = token[prefix.end() :]
    if suffix := patterns.suffix.search(token):  # A line number, or the start of the next sentence.
        token = token[: suffix.start()] + (suffix[1] or suffix[2])
    if token.startswith("_") and token.endswith("_"):  # Markdown emphasis.
        token = token.strip("_")
    return token.partition("...")[0].rstrip(".:-+~@\\")


def _shape_of(value: str) -> Shape:
    patterns = _patterns()
    if value.isdigit():
        return Shape.OPAQUE if len(value) >= 7 and not value.endswith("000") else Shape.AMBIGUOUS
    if value.isalpha():
        return _shape_of_letters(value)
    if patterns.ordinary.fullmatch(value):
        return Shape.PLAIN
    if patterns.opaque.fullmatch(value):
        return Shape.OPAQUE
    if not patterns.digit.search(value):
        tail = value.rpartition("_")[2].rpartition("-")[2]
        return Shape.OPAQUE if tail.isalpha() and _shape_of_letters(tail) is Shape.OPAQUE else Shape.NAME
    if patterns.doubtful.fullmatch(value):
        return Shape.AMBIGUOUS
    return Shape.PLAIN if len(value) < 4 or patterns.sum.fullmatch(value) else Shape.OPAQUE


def _shape_of_letters(value: str) -> Shape:
    if len(value) < 5 or not value.isascii():
        return Shape.PLAIN
    if value.isupper():
        # Long compounds, such as KEYWORDS or CHECKPOINT, have an odd pair at the seam.
        return Shape.OPAQUE if len(value) >= 6 and _odd_pairs(value) > len(value) // 7 else Shape.AMBIGUOUS
    humps = len(HUMP.findall(value))
    return Shape.OPAQUE if humps >= 3 and humps * 4 >= len(value) and _odd_pairs(value) > 2 else Shape.PLAIN


def _odd_pairs(letters: str) -> int:
    letters, usual = letters.lower(), _patterns().pairs
    return sum(letters[at : at + 2] not in usual for at in range(len(letters) - 1))
