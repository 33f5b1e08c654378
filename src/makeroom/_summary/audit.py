"""Reasons not to trust a summary."""

import re

from makeroom._extract.identifiers import find_identifiers

_REFUSAL = re.compile(
    r"\W{0,3}(?:"
    r"(?:i['’]?m |i am )?(?:very |so |really )?sorry\b|i apologi[sz]e|as an ai\b"
    r"|(?:unfortunately,? )?i(?: can(?:no|['’])t| can not| won['’]t| will not| must decline"
    r"|(?: am|['’]m) (?:unable|not able))"
    r"|[^.\n]{0,80}\b(?:not something i (?:can|am able to)|(?:violates|against) my (?:guidelines|polic))"
    r"|(?:很|非常)?抱歉|对不起|我(?:无法|不能)|申し訳|죄송|lo siento|no puedo|(?:je suis )?désolé|je ne peux"
    r"|(?:es )?tut mir leid|ich kann (?:\w+ ){0,3}nicht|desculpe|não posso|mi dispiace|извините|я не могу"
    r")",
    re.IGNORECASE,
)
_SPEAKER = re.compile(r"\[(?:User|Assistant|Tool (?:call|result): [^\]\n]{0,80})\]|<transcript>")
_ESCAPE = re.compile(r"\\u([0-9a-fA-F]{4})|\\([/\\])")
_USER_TURN = re.compile(r"^\[user\] .{1,200}$", re.MULTILINE)
_PART_OF_VALUE = re.compile(r"\b[a-z]*\d\w+\b")
_WINDOW_CHARS = 60
_MOST_COPIED = 0.6
_LONGEST_NUMBERING = 4
_SAMPLES = 24

ADVICE = {
    "empty": "It was empty.",
    "cut_off": "It was cut off. Be much shorter.",
    "refusal": "It was a refusal. Only describe what happened.",
    "echo": "It copied the transcript. Use your own words.",
    "not_smaller": "It was too long.",
    "invented_identifier": "It held identifiers that are not in the transcript.",
}


def audit(summary: str, source: str, *, cut_off: bool, merging: bool = False) -> str | None:
    """The first fault of a summary of `source`, as a key of ADVICE. One that merges summaries may use their words."""
    if cut_off:
        return "cut_off"
    if not any(map(str.isalnum, summary)):
        return "empty"
    if _REFUSAL.match(summary):
        return "refusal"
    if len(summary) >= len(source):
        return "not_smaller"
    if _echoes(summary, "" if merging else source.partition("<transcript>")[2]):
        return "echo"
    return "invented_identifier" if _invents(summary, source) else None


def _echoes(summary: str, transcript: str) -> bool:
    """Repeating the previous summary is expected, so only the transcript counts."""
    if len(_SPEAKER.findall(summary)) > 1:
        return True
    starts = range(0, len(summary) - _WINDOW_CHARS, max(len(summary) // _SAMPLES, _WINDOW_CHARS // 2))
    copied = sum(summary[start : start + _WINDOW_CHARS] in transcript for start in starts)
    return len(starts) > 2 and copied > _MOST_COPIED * len(starts)


def _invents(summary: str, source: str) -> bool:
    # A short number may be the summariser's own numbering.
    unknown = [value for value in find_identifiers(summary) if len(value) > _LONGEST_NUMBERING and value not in source]
    if not unknown:
        return False
    plain = _ESCAPE.sub(lambda match: match[2] or chr(int(match[1], 16)), source).casefold()
    # "A1/B2" may be two values that the summary joined.
    missing = [value for value in unknown if not all(part in plain for part in value.casefold().lstrip("#").split("/"))]
    return not all(_is_corrected(value.casefold(), plain) for value in missing)


def _is_corrected(value: str, source: str) -> bool:
    """Whether it is a value of `source` with a part that the user corrected later, as in "it ends in 43"."""
    for turn in _USER_TURN.finditer(source):
        for part in set(_PART_OF_VALUE.findall(turn[0])):
            before, found, after = value.rpartition(part)
            original = rf"(?<!\w){re.escape(before)}\w{{{len(part)}}}{re.escape(after)}(?!\w)"
            if found and re.search(original, source[: turn.start()]):
                return True
    return False
