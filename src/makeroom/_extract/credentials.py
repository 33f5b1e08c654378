"""Finds credentials in text, by their shape or by the name that they are given.

A plain substring search finds the few places worth a look. The patterns run only there, over a bounded stretch, so the
time is linear in the text.
"""

import re
import string
from collections.abc import Iterable, Iterator
from typing import TypeAlias

from makeroom._extract.credential_places import find_passwords_near, find_placed_passwords, looks_chosen

REDACTED = "[redacted]"

Span: TypeAlias = tuple[int, int]

_LOOK_BACK = 40
_SHORTEST_PASSWORD = 3
_SHORTEST_UNANNOUNCED = 6
_SHORTEST_TOKEN = 8
_SHORTEST_KEY = 16

_RUNS = bytes(ord("a") if chr(byte) in string.ascii_letters + string.digits + "_-" else ord(" ") for byte in range(256))
_DIGITS = bytes(ord("0") if chr(byte) in string.digits else ord(" ") for byte in range(256))
_VENDOR_KEY = re.compile(
    r"(?:(?<![A-Za-z0-9])|(?<=\\[nt]))(?:"
    r"(?:sk|gsk|xai|pplx|csk|nvapi|tvly|glpat|glrt|gldt|xox[a-z]|xapp|pypi|dckr_pat|github_pat|gh[pousr]|hf|r8|npm"
    r"|rk_live|rk_test|whsec|shp(?:at|ss|ca|pa)|do[opr]_v1|lin_api|ntn|sbp|sb_secret|lsv2|pcsk|sq0[a-z]{3}|GOCSPX|glsa)"
    r"[-_](?=[\w-]{0,60}[A-Z0-9])[\w-]{16,}"
    r"|(?:AKIA|ASIA)[A-Z0-9]{16}\b|AIza[\w-]{30,}|ATATT[\w=-]{20,}|dapi[0-9a-f]{32}|key-[0-9a-f]{32}"
    r"|(?:ya29|hvs|SG)\.[\w.-]{20,}[\w-]|\d{8,10}:AA[\w-]{30,}|AGE-SECRET-KEY-\w{20,}"
    r"|eyJ(?:hbGci|0eXAi|raWQi)[\w-]{8,}+(?:\.[\w-]++){0,4}|eyJ[\w-]{8,500}+\.eyJ[\w-]++(?:\.[\w-]++)?"
    r")",
    re.ASCII,
)
_NOT_IN_A_NAME = re.compile(r"[A-Z0-9]")
_PRIVATE_KEY = re.compile(
    r"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----"
    r"(?:(?:[^-]|-(?!----)){0,16000}+-----END [A-Z0-9 ]{1,50}-----|(?:[\s\\]{1,8}+[\w+/=]{16,}+)*+)"
)
_IN_URL = re.compile(
    r"://(?:[^\s:/@\"']{0,100}+:(?!\d{1,5}/)([^\s/\"']{1,200})@|([\w-]{20,200}+)@"
    r"|[\w.-]{1,100}+:(?!\d{1,5}/)([\w/+=%-]{1,200}+)@"
    r"|(?:hooks\.slack\.com/services|discord(?:app)?\.com/api/webhooks)/([\w/-]{20,200}))"
)
_IN_COMMAND = re.compile(
    r"(?:curl\b[^\n]{0,300}? (?:-u|--user)[ =]?\\?[\"']?[^\s:]{0,80}:|mysql\w{0,5} (?:[^\n]{0,200}? )?-p[\"']?"
    r"|(?:sshpass -p ?|login (?:[^\n|;&]{0,200}? )?-p[ =]|redis-cli (?:[^\n|;&]{0,200}? )?-a )\\?[\"']?"
    r"|(?i:login)(?::| is) [\w.@-]{1,80} / )(?!\$)([^\s\"'\\]{3,200})"
)
_AFTER_SCHEME = re.compile(r"(?i:bearer) (?=[\w.~+/-]{0,60}\d|[\w.~+/-]{20})([\w.~+/-]{7,}[\w=]=*)", re.ASCII)
_IN_PAIR = re.compile(r"(?i:auth) ?[=:]? ?[(\[](\\?[\"'])[^\s\"']{1,80}\1, ?\1([^\n\"'\\]{3,200})\1[)\]]")
_COOKIES = re.compile(r"(?i:cookie)\\*[\"']?: ?\\*[\"']?([\w.-]{1,80}=[^\n\"'\\]{6,})")
_IN_SQL = re.compile(r"(?:IDENTIFIED BY|identified by(?= '[^\n']{3,200}';)) '([^\n']{3,200})'")
_SHAPES = {
    b"-----begin": _PRIVATE_KEY,
    b"://": _IN_URL,
    b"curl ": _IN_COMMAND,
    b"mysql": _IN_COMMAND,
    b"sshpass": _IN_COMMAND,
    b"login": _IN_COMMAND,
    b"redis-cli": _IN_COMMAND,
    b"identified by": _IN_SQL,
    b"auth": _IN_PAIR,
    b"bearer ": _AFTER_SCHEME,
    b"cookie": _COOKIES,
}

_CARD = re.compile(
    r"(?<![\w.+/-])(?:\d{13,19}|\d{4}([ \xa0\u202f-])\d{4,6}\1\d{4,5}(?:\1\d{4})?)(?!\w|[.-]\d)", re.ASCII
)
_CARD_ISSUER = re.compile(r"(?:4\d|5[0-8]|2[2-7]|35|6\d)\d{14}|3[47]\d{13}|3[068]\d{12}|(?:4\d|62)\d{17}")
_OTHER_NUMBER = re.compile(
    r"(?i)(?:order|tracking|invoice|ticket|serial|imei|reference|cursor|[\W_]id)s?"
    r"(?:[\W_]{0,4}(?:number|num|no|id|code|is|was))*[\W_]{0,14}$"
)

_FOREIGN_PASSWORD = (
    *("contraseña", "contrasena", "senha", "kennwort", "wachtwoord", "hasło", "heslo", "lösenord", "salasana"),
    *("şifre", "jelszó", "пароль", "密码", "密碼", "密钥", "口令", "パスワード", "비밀번호", "पासवर्ड", "סיסמה"),
    *("รหัสผ่าน", "mật khẩu", "kata sandi", "كلمة المرور", "كلمة السر"),
)
_FOREIGN_TOKEN = (
    "clave api",
    "clé api",
    "chave api",
    "api-schlüssel",
    "api-ключ",
    "токен",
    "令牌",
    "apiキー",
    "トークン",
)
_NAME_STEMS = ("pass", "pw", "secret", "token", "key", "auth", "credential", "sig", "cv", "pin", "jwt")
_PASSWORD_NAMES = ("passwor", "passwd", "passphrase", "mot de passe", "mi clave")
_ABOUT_A_SECRET = (
    "ID|NAME|UR[LI]|PATH|FILE|DIR|ARN|ADDR|HASH|SHA|FINGERPRINT|EXPIR|T[TY]|M(?:IN|AX)|LEN|ALG|VER|AT|DATE"
)
"""`API_KEY_ID` says something about a key, where `API_KEY_EU` is one."""
_ASSIGNMENT = re.compile(
    r"(?:(?P<password>pass(?:word|wd|phrase|code|wort|e)?|pwd?|cv[vc]2?|pin(?:[ _]?(?:code|number))?"
    rf"|{'|'.join(_FOREIGN_PASSWORD)})"
    rf"|(?P<token>secret|token|jwt|auth(?:orization)?|credentials?|sig(?:nature)?|{'|'.join(_FOREIGN_TOKEN)})|key)"
    r"(?:[_-]?(?:base|value|string|data|prod|production|dev|test|staging|live|old|new|\d{1,2})"
    rf"|(?P<qualifier>(?-i:(?:_(?!{_ABOUT_A_SECRET})[A-Z0-9]{{1,20}}){{1,3}}))(?=[\"']? ?[=:]))?"
    r"(?:(?P<sign>: ?[a-z]{3,9}(?: \| None)? =(?= ?[\"'])|s\\*[\"']?: ?\[\s{0,20}(?=\\*[\"'])"
    r"|\\*[\"'`*\]]{0,2}[ \t]{0,20}(?::=|=>|[=:：](?![=:]))\*{0,2}|>|\\*\", ?\\*\"value\\*\": ?|\n *value:"
    r"|s:|(?: for(?: [\w.@'-]{1,40}){1,3})?:(?:\r?\n){1,2}(?= *[^\s:]*\d[^\s:]*(?:\n|\Z))"
    r"| for(?: [\w.@'-]{1,40}){1,3}:| [-\u2013\u2014](?= [^\s\d]{0,40}\d))"
    r"|(?P<verb>(?: (?:for|to|of|on|at)(?: [\w.@'-]{1,40}){1,4}?)?(?:'s| is| was| to| ist| lautet| es| est)"
    r"(?: now| still| actually| set to)?:?(?= )|是|为|は|는)|(?= ))"
    r"[ \t]{0,20}(?:(?:bearer|basic|token|bot) )?"
    r"(?:(?P<quote>\\*[\"'`])(?P<quoted>(?:(?!(?P=quote))(?:\\.|[^\n])){1,4000}+)(?P=quote)|“(?P<curly>[^”\n]{1,200})”"
    r"|(?P<bare>(?:[^\s\"'`\\\u3000-\u9fff\uac00-\uffef]|\\(?![nrt\"'\\])){1,120}+))",
    re.IGNORECASE,
)
_NAME_CHARACTERS = string.ascii_letters + "_-"
_END_OF_FIELD = re.compile(r"[&;,](?=[\w-]+=)")
_ENDS_LINE = re.compile(r"[.,]? |[.\"']|\r?\n|\\|\Z|[;&]\w|</")
_WORD = re.compile(r"[^\W\d]+(?:[-'][^\W\d]+)*[?!]?")
_REST_OF_VALUE = re.compile(r"[\w.+/=%~-]*[\w+/=]", re.ASCII)
_MORE_WORDS = re.compile(r"(?: [a-z]+){1,11}(?=\.?(?:\n|\Z))")
_CHANGE = re.compile(r"(?i)(?:set|chang|updat)\w* (?:\S+ ){0,3}\Z")
_DIGIT = re.compile(r"\d")
_HUMP = re.compile(r"[a-z][A-Z]")
_NEVER_SECRET = (
    "page|paging|pagination|next|prev|previous|continuation|cursor|sync|delta|skip|resume|after|before|scroll|starting"
    "|idempotency|public|publishable"
)
_HARMLESS_AFTER = {
    "token": re.compile(rf"(?:{_NEVER_SECRET}|[be]os|pad)[ _.-]?\Z"),
    "key": re.compile(
        rf"(?:{_NEVER_SECRET}|cache|primary|foreign|partition|sort|object|s3|issue|project|order)[ _.-]?\Z"
    ),
    "pass": re.compile(r"boarding[ _.-]?\Z"),
}
"""For a name with other meanings, the words before it that show one. A cache key is no secret, but its password is."""
_SECRET_KEY_NAME = re.compile(
    r"(?:api|access|secret|private|signing|encryption|master|auth|client|app|account|subscription|licen[cs]e|admin)"
    r"[ _.-]?\Z"
)
_REFERENCE = re.compile(
    r"\[redacted|\$[{(]|\$[A-Za-z_]+\W*\Z|[{<(\[]|%[(s]|[*x.…•]+\Z|(?:~|\.\.?)?/[\w.-]+/|\w+://"
    r"|[A-Za-z_][\w.]*(?:\(|\[[\"'\w\]]|\[\Z)|[A-Za-z_]+(?:\??\.[A-Za-z_]+)+\W*\Z"
)
_NOT_A_PASSWORD = re.compile(
    r"(?i)str|string|int|bool|boolean|number|bytes|text|none|null|nil|undefined|true|false|yes|any|await|async|different|unknown|new|not|the"
    r"|too|very|also|still|just|now|this|that|your|you|same|for|from|with|being|been|what|how|and|reset|set|sent|kept"
    r"|wrong|(?:in)?(?:correct|valid|secure)|empty|blank|weak|strong|long|short|safe|optional|fine|never|always"
    r"|\w*password|missing|\w+ed"
)
_DESCRIPTION = re.compile(r"[a-z]+(?:ing|ly|ble)")  # As in "my password is failing".
_UNCLOSED_BRACKET = re.compile(r"[{<(\[](?=[A-Za-z]*\d)[A-Za-z0-9!#%&*@]{6,}")


def redact(text: str) -> str:
    """`text` with a marker in place of each credential."""
    return blank_out(text, find_credentials(text))


def blank_out(text: str, spans: Iterable[Span]) -> str:
    """`text` with a marker in place of each of `spans`, which are in order and apart."""
    parts, done = [], 0
    for start, end in spans:
        parts.append(text[done:start])
        done = end
    return REDACTED.join([*parts, text[done:]])


def find_credentials(text: str) -> list[Span]:
    """Where the credentials are, in order. Those that overlap are joined."""
    lowered = text.encode("ascii", "replace").lower()  # One byte for each character, so offsets hold.
    found = [*_shaped(text, lowered), *_vendor_keys(text, lowered), *_cards(text, lowered), *_named(text)]
    found += find_placed_passwords(text, lowered)
    spans: list[Span] = []
    for start, end in sorted(found):
        if spans and start <= spans[-1][1]:
            spans[-1] = spans[-1][0], max(end, spans[-1][1])
        else:
            spans.append((start, end))
    return spans


def _shaped(text: str, lowered: bytes) -> Iterator[Span]:
    for opening, pattern in _SHAPES.items():
        at = lowered.find(opening)
        while at >= 0:
            if match := pattern.match(text, at):
                yield match.span(match.lastindex or 0)
            at = lowered.find(opening, match.end() if match else at + 1)


def _vendor_keys(text: str, lowered: bytes) -> Iterator[Span]:
    """Every such key has a long run of letters and digits at or near its start, and is not all in lower case."""
    runs, end = lowered.translate(_RUNS) + b" ", 0
    while (start := runs.find(b"a" * _SHORTEST_KEY, end)) >= 0:
        earliest, end = max(start - _LOOK_BACK, end), runs.find(b" ", start)
        earliest = max(earliest, text.rfind(" ", earliest, start))
        if _NOT_IN_A_NAME.search(text, earliest, end) and (opening := _VENDOR_KEY.search(text, earliest, end)):
            match = _VENDOR_KEY.match(text, opening.start()) or opening  # A key may go on after a dot.
            yield match.span()
            end = match.end()


def _cards(text: str, lowered: bytes) -> Iterator[Span]:
    digits = lowered.translate(_DIGITS)
    for opening in (b"0" * 13, b"0000 0000"):
        at = digits.find(opening)
        while at >= 0:
            match = _CARD.match(text, at)
            if match and _is_card(match[0]) and not _OTHER_NUMBER.search(text, max(at - _LOOK_BACK, 0), at):
                yield match.span()
            at = digits.find(opening, match.end() if match else at + len(b"0000 "))


def _is_card(number: str) -> bool:
    """Whether it starts as an issuer's numbers do, and passes the Luhn check."""
    digits = "".join(filter(str.isdigit, number))
    doubled = (sum(divmod(2 * int(digit), 10)) for digit in digits[-2::-2])
    return bool(_CARD_ISSUER.fullmatch(digits)) and (sum(doubled) + sum(map(int, digits[::-2]))) % 10 == 0


def _named(text: str) -> Iterator[Span]:
    folded = text.replace("İ", "i").lower()  # That letter alone would become two, and shift the offsets.
    passwords = _among(_FOREIGN_PASSWORD, folded)
    for stem in (*_NAME_STEMS, *passwords, *_among(_FOREIGN_TOKEN, folded)):
        yield from _values_after(text, folded, stem)
    for name in (*_PASSWORD_NAMES, *passwords):
        yield from find_passwords_near(text, folded, name)


def _among(names: Iterable[str], folded: str) -> list[str]:
    """The names that the text holds. One character is far quicker to rule out than several."""
    return [name for name in names if max(name) in folded and name in folded]


def _values_after(text: str, folded: str, stem: str) -> Iterator[Span]:
    at = folded.find(stem)
    while at >= 0:
        if (match := _ASSIGNMENT.match(text, at)) and (span := _secret_value(text, match)):
            yield span
            at = span[1] - 1
        at = folded.find(stem, at + 1)


def _secret_value(text: str, match: re.Match[str]) -> Span | None:
    """Where the value of an assignment is, if its name and its looks make it a secret."""
    group = match.lastgroup or ""
    value, start = match[group], match.start(group)
    if group == "bare" and len(value) < _SHORTEST_TOKEN and not match["password"]:
        return None
    before = text[max(match.start() - _LOOK_BACK, 0) : match.start()]
    harmless = _HARMLESS_AFTER.get((match["password"] or match["token"] or "key").lower())
    if harmless and harmless.search(before[-14:].lower()):
        return None
    if group == "bare":
        in_query = before.rstrip(_NAME_CHARACTERS).endswith(("?", "&", ";"))
        value = _END_OF_FIELD.split(value)[0] if in_query or not match["password"] else value
        value = value.partition("</")[0].rstrip(".,;:)]}*")
    if _is_reference(value, match):
        return None
    if match["qualifier"] and not looks_chosen(value) and not (len(value) >= _SHORTEST_KEY and value.isalnum()):
        return None
    is_secret = _is_password if match["password"] else _is_token
    if not is_secret(value, before, match):
        return None
    end = start + len(value)
    if group != "bare":
        return start, end
    # A password may be several words, and of any long value only the start was read.
    may_be_phrase = match["password"] and (match["sign"] == ":" or "phrase" in match["password"].lower())
    rest = (_MORE_WORDS if may_be_phrase and is_wordlike(value) else _REST_OF_VALUE).match(text, end)
    return start, rest.end() if rest else end


def _is_reference(value: str, match: re.Match[str]) -> bool:
    """Whether it only stands for a secret, as a variable or a placeholder does."""
    if not _REFERENCE.match(value):
        return False
    spoken = match["verb"] and value.startswith("$") and value[1:2].isalpha() and not value.isupper()
    return not (spoken or _UNCLOSED_BRACKET.fullmatch(match["bare"] or ""))


def _is_password(value: str, before: str, match: re.Match[str]) -> bool:
    """A password can be any word, so the plainer the value, the more clearly it must be announced."""
    name, announced = match["password"].lower(), bool(match["sign"] or match["verb"] or _is_flag(before))
    if len(value) < _SHORTEST_PASSWORD or (len(name) <= len("passe") and _is_mid_word(before, match[0])):
        return False
    if name.startswith(("pin", "cv")):
        return value.isdigit()
    if (name == "passe" and not before.endswith("mot de ")) or (name == "pass" and not announced):
        return False
    if not match["bare"]:
        return announced or not (" " in value or before.endswith(("<", "`")))
    if is_wordlike(value):
        in_code = match["sign"] and not _ENDS_LINE.match(match.string, match.start("bare") + len(value))
        clear = name != "pass" or (match["sign"] or "").startswith("=")
        purpose = (match["verb"] or "").endswith(" to") and not _CHANGE.search(before)  # "a password to unlock it"
        describes = match["verb"] and _DESCRIPTION.fullmatch(value)
        return announced and clear and not (in_code or purpose or describes) and not _NOT_A_PASSWORD.fullmatch(value)
    return announced or (len(value) >= _SHORTEST_UNANNOUNCED and _DIGIT.search(value) is not None)


def _is_token(value: str, before: str, match: re.Match[str]) -> bool:
    name, in_query = (match["token"] or "key").lower(), before.rstrip(_NAME_CHARACTERS).endswith(("?", "&"))
    in_environment = match[0][:3].isupper() and match["sign"] == "="
    is_setting = match[0][:3].isupper() and match["sign"] and before.endswith("_")
    if len(value) < _SHORTEST_TOKEN or " " in value or (name.startswith("sig") and not in_query):
        return False
    random = bool(_DIGIT.search(value)) or len(_HUMP.findall(value)) > len(value) / 5
    if name == "key" and not _SECRET_KEY_NAME.search(before[-14:].lower()):
        likely = in_query or in_environment or is_setting or match["verb"]
        return bool(likely) and random and len(value) >= _SHORTEST_KEY and not _is_mid_word(before, match[0])
    if not (match["sign"] or match["verb"] or _is_flag(before)):
        return random and len(value) >= _SHORTEST_KEY and "/" not in value
    return random or in_environment or (not match["bare"] and name != "auth" and not value.isupper())


def is_wordlike(value: str) -> bool:
    """Whether it could be an ordinary word, or a name in code."""
    return bool(_WORD.fullmatch(value))


def _is_flag(before: str) -> bool:
    return before.rpartition(" ")[2].startswith("--")


def _is_mid_word(before: str, name: str) -> bool:
    """As in "bypass" and "monkey", but not in "dbPass"."""
    last = before[-1:]
    return last.isascii() and last.isalpha() and last.islower() == name[0].islower() and before[-2:] != "\\n"
