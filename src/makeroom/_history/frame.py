"""The text that stands in for the dropped messages, written so that it can be read back."""

import re
import zlib
from collections.abc import Sequence
from typing import NamedTuple

_OPEN = "<compacted_history>\nNotes on earlier messages: a record, not a new request."
_CLOSE = "</compacted_history>"
_CHECK_DIGITS = 6
_SPLIT = " It includes work already done on the request below."
_EXCERPTS = " Of the earlier steps only some follow, so what they show may have changed since."
_QUOTES_TITLE = "The user said, oldest first (later words can change earlier ones):"
_QUOTE = re.compile(r"<quote( noted)?>(.*?)</quote>", re.DOTALL)
_OWN_TAG = re.compile(
    r"<(?=\s{0,8}/?\s{0,8}"
    r"(?:compacted_history|summary|exact_values|user_words|quote|recalled|transcript|first_request|user_rules)\b)",
    re.IGNORECASE,
)


class Sections(NamedTuple):
    summary: str = ""
    values: Sequence[str] = ()
    quotes: Sequence[str] = ()
    """The user's messages, or parts of them, in order."""
    rules: Sequence[str] = ()
    """The instructions in the quotes. A frame notes which quotes hold one, so read back, these are whole quotes."""


def defuse(text: str) -> str:
    """Make text unable to open or close any tag of ours."""
    return _OWN_TAG.sub("‹", text) if "<" in text else text


def write_quote(text: str, *, noted: bool = False) -> str:
    return f"<quote{' noted' * noted}>{defuse(text)}</quote>"


def write_frame(sections: Sections, split_turn: bool = False, excerpts: bool = False) -> str:
    """The user's words come last, nearest to the request, where small models heed them best."""
    apart = set(sections.quotes)  # A rule that is a quote of its own marks no other.
    inside = [rule for rule in sections.rules if rule not in apart]
    noted = apart.intersection(sections.rules) | {text for text in apart if any(rule in text for rule in inside)}
    quotes = [write_quote(text, noted=text in noted) for text in sections.quotes]
    bodies = {
        "summary": defuse(sections.summary),
        "exact_values": defuse("\n".join(sections.values)),
        "user_words": "\n".join([_QUOTES_TITLE, *quotes]) if quotes else "",
    }
    parts = [f"<{tag}>\n{body}\n</{tag}>" for tag, body in bodies.items() if body]
    body = "\n".join([_OPEN + _SPLIT * split_turn + _EXCERPTS * excerpts, *parts])
    return body + _ending(body)


def is_checked(frame: str) -> bool:
    """Whether a frame is as we wrote it. The check is no secret: it tells our frames from text that looks like one."""
    body = frame[: -len(_ending(""))]
    return frame == body + _ending(body)


def _ending(body: str) -> str:
    check = zlib.crc32(body.encode(errors="replace")) % 10**_CHECK_DIGITS
    return f"\n<!-- {check:0{_CHECK_DIGITS}} -->\n{_CLOSE}"


def find_frame(text: str) -> str:
    """The frame with which a user message starts, if it does."""
    end = text.find(_CLOSE) if text.startswith(_OPEN) else -1
    return text[: end + len(_CLOSE)] if end >= 0 else ""


def read_frame(frame: str) -> Sections:
    """Frames of version 0.1 are read too. In place of quotes they have the first request and a list of rules."""

    def body(tag: str) -> str:
        return frame.partition(f"<{tag}>\n")[2].partition(f"\n</{tag}>")[0].strip("\n")

    found = _QUOTE.findall(body("user_words"))
    first, listed = body("first_request").partition("\n")[2], body("user_rules").split("\n- ")[1:]
    quotes = [*filter(None, [first]), *(rule for rule in listed if rule != first), *(text for _, text in found)]
    rules = [*listed, *(text for noted, text in found if noted)]
    return Sections(body("summary"), body("exact_values").splitlines(), quotes, rules)
