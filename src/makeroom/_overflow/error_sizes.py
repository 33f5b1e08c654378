"""Read the window and the size of the request out of an error's wording.

Each number gets a role from the words around it, so a sentence in a new order needs no new pattern.
"""

from itertools import islice
from typing import Literal, NamedTuple

from makeroom._overflow.signatures import INPUT, INPUT_AND_OUTPUT, OVER, WINDOW, compiled

_Role = Literal["limit", "input", "part", "output", "total", "other"]

# Digits that touch letters or hyphens belong to a model name, an id or a date.
_NUMBER = r"(?<![\w.\-/])(\d{1,10}(?:\.\d{3})*|\d{1,4}\.\d{1,2}(?=[km]))([km])?(?=tokens?\b|[^\w\-/]|$)(?!\.\d)"
_MAX_NUMBERS = 60
_REACH = 90

_LINK = (
    r"(?:[ :=(\[：（]|\b(?:is|of|at|was|are|only|just|about|approximately|around|estimated|least|set to|currently"
    r"|tokens?|ids|value|count|length|len|size|limit|allowed|supported|(?:for|of) (?:this|the) model)\b){0,16}"
)
_UNIT = r"(?: ?tokens?)?\)?"
_IS_OVER = rf"{_UNIT},? (?:which |that )?(?:is |has |cannot |(?:should|must) not )?{OVER}"
_PART = r"(?:(?:text|tool|image|file|audio) input|input|messages?|prompt|functions|tools)"
_STATED = r"resulted in|contains?|has|have|supplied|provided|passed|sent|given|got|received|actual|current|found|used"

# `#` is the number in question. The first match decides.
_ROLES: tuple[tuple[_Role, str], ...] = (
    ("other", r"(?:^|\b(?:code|status|http|error|id|line|index|port))[ :=(\[]{0,3}#(?! tokens ?(?:>|exceed))"),
    ("other", r"(?:\bby|upper bound for) #|<#>|\[#,|# tokens? (?:over|too many|more)"),
    ("other", r"# ?(?:draft|bytes|char|[km]i?b\b|ms\b|seconds|images|messages|turns|bad request|%|个?字符|[条轮张])"),
    # vLLM repeats the offending parameter, which can be a count of characters.
    ("other", r"value=#"),
    # MiniMax appends its error code.
    ("other", r"context window exceeds limit \(#\)"),
    ("part", rf"#(?: tokens)? (?:in|of|from|for) (?:the |your )?{_PART}"),
    ("output", r"#(?: tokens)? (?:(?:in|for|of|from) (?:the )?|\()?(?:max_tokens|output|completion|new tokens)"),
    # With no number beside the input, the one after "input and output" is their sum.
    ("total", rf"{INPUT}[a-z ]{{0,20}}(?:\+|\band|\bplus)[a-z ]{{0,20}}(?:max_tokens|output){_LINK}#(?! ?\+)"),
    ("total", r"and prediction\).{0,40}received #|max total tokens \(#\) must"),
    ("limit", rf"{OVER}(?: the| models?){{0,2}} max_tokens{_LINK}#"),
    ("output", rf"(?:max_tokens(?: is too large)?|\b(?:output|completion|generat(?:e|ion|ing)|new tokens)){_LINK}#"),
    ("output", r"\d(?: tokens)?\)? ?\+ ?#(?! \(?(?:input|prompt))"),
    ("input", r"# ?\+ ?\d"),
    ("limit", rf"[<>]=? ?\(?#|\[[01], ?#\]|\d{_UNIT} ?(?:/|vs\.?) ?#"),
    ("limit", r"# (?:tokens? )?(?:max(?:imum)?|limit|context)\b(?![a-z ]{0,20}[ :=(]\d)"),
    ("input", rf"#{_UNIT} ?(?:>|/ ?\d|vs\b)|n keep: #|keep the first #"),
    ("input", rf"(?<!max )(?<!maximum )(?:{INPUT}|context (?:length|size)){_LINK}#{_IS_OVER} (?!by)[a-z]"),
    ("limit", rf"(?:{WINDOW}|\bmax(?:imum)?(?: number of)?(?: input| prompt)?|\b(?:limit|allowed|capacity)){_LINK}#"),
    ("limit", rf"(?:{OVER}|up to|at most|(?:less|fewer) than(?: or equal to)?|supports?|accepts?|handles?){_LINK}#"),
    ("limit", rf"(?<!output )(?<!thinking )\b(?:budget|threshold|cap|window){_LINK}#"),
    ("limit", rf"(?:{WINDOW}|\blimit) (?:of|for|in|on) [^\n]{{1,60}} is #"),
    ("limit", r"(?:最大|上限|限制|最多|超[过過出])[^\d\n,，。]{0,12}#"),
    ("total", rf"\b(?:total|requested|will take|requires(?: a sequence)?|needs?)\b{_LINK}#(?! (?:input|prompt))"),
    ("limit", rf"(?:{OVER}[a-z -]{{1,50}}|\bmax [a-z ]{{1,25}})[ :=(]{{1,3}}#"),
    ("input", rf"(?:{INPUT}|\b(?:{_STATED}|request|too long)){_LINK}#"),
    ("input", rf"#{_UNIT} (?:is|was|were|are) (?:{_STATED}|requested)\b"),
    ("input", rf"# \(?(?:{INPUT}|tokens)|#{_IS_OVER}|(?:当前|实际|输入|请求)[^\d\n,，。]{{0,12}}#"),
)

_CAP = (
    rf"(?:>|\b(?:at most|up to|only|max(?:imum)?|limit(?:ed to)?|allowed|{OVER})|最多|上限|超[过過出])"
    r"[^\d\n,;.>]{0,45}(\d{1,7}|\bone\b|\bsingle\b)(?!\d| (?:provided|given|sent))"
)
# Anthropic's smaller pixel cap applies from the 21st image. Its error does not give that number.
_IMAGES_AT_FULL_SIZE = 20


class Sizes(NamedTuple):
    """Token counts. `used` is the input alone."""

    limit: int | None
    used: int | None
    output: int | None
    total: int | None

    @property
    def output_is_to_blame(self) -> bool:
        """The input would have fitted with a smaller output allowance."""
        if self.limit is None:
            return False
        if self.used is None:
            return (self.output or 0) >= self.limit
        return self.used < self.limit and bool(self.output or (self.total or 0) > self.used)


def read_sizes(text: str) -> Sizes:
    """The sizes that normalised text states."""
    found: dict[_Role, list[int]] = {}
    for number in islice(compiled(_NUMBER).finditer(text), _MAX_NUMBERS):
        before = text[max(0, number.start() - _REACH) : number.start()].rpartition("\n")[2]
        after = text[number.end() : number.end() + _REACH].partition("\n")[0]
        role = _role(f"{before.replace('#', ' ')}#{after.replace('#', ' ')}")
        found.setdefault(role, []).append(parse_count(number[0]) or 0)
    first = {role: values[0] for role, values in found.items()}
    output, total = first.get("output"), first.get("total")
    # Gateways repeat the upstream message, so each part counts once.
    used = sum(set(found.get("part", ()))) or first.get("input") or _input_share(text, total, output)
    return Sizes(first.get("limit") or None, used or None, output, total)


def read_cap(text: str) -> int | None:
    """How many attachments or messages normalised text says that a request may hold."""
    if "many-image" in text:
        return _IMAGES_AT_FULL_SIZE
    cap = compiled(_CAP).search(text)
    return (1 if cap[1].isalpha() else int(cap[1]) or None) if cap else None


def parse_count(text: str | None) -> int | None:
    """Read `8192`, `8,192`, `8.192` or `128k`. A `k` is 1,000, which errs on the side of a request that fits."""
    number = compiled(r"(\d[\d,._ ]{0,14}?) ?([km]?)").fullmatch((text or "").strip(" ,.").lower())
    if not number:
        return None
    digits, suffix = number.groups()
    if suffix and compiled(r"\d+(?:\.\d+)?").fullmatch(digits):
        return round(float(digits) * (1_000 if suffix == "k" else 1_000_000))
    return None if suffix else int("".join(filter(str.isdigit, digits)))


def _role(surroundings: str) -> _Role:
    return next((role for role, pattern in _ROLES if compiled(pattern).search(surroundings)), "other")


def _input_share(text: str, total: int | None, output: int | None) -> int | None:
    if total is None:
        return None
    if output is not None:
        return max(0, total - output)
    return None if compiled(f"{INPUT_AND_OUTPUT}|max total tokens").search(text) else total
