"""The text that stands in for the dropped messages, written so that it can be read back."""

import re
from collections.abc import Sequence
from typing import NamedTuple

_OPEN = "<compacted_history>\nNotes on earlier messages: a record, not a new request."
_CLOSE = "</compacted_history>"
_SPLIT = " It includes work already done on the request below."
_TITLES = {
    "first_request": "How the conversation began (past, for context):",
    "summary": "",
    "exact_values": "",
    "user_rules": "The user's standing instructions still apply; later ones override earlier:",
}
_OWN_TAG = re.compile(
    rf"<(?=\s{{0,8}}/?\s{{0,8}}(?:compacted_history|transcript|{'|'.join(_TITLES)})\b)", re.IGNORECASE
)


class Sections(NamedTuple):
    first_request: str = ""
    summary: str = ""
    values: Sequence[str] = ()
    rules: Sequence[str] = ()


def defuse(text: str) -> str:
    """Make text unable to open or close any tag of ours."""
    return _OWN_TAG.sub("‹", text)


def write_frame(sections: Sections, split_turn: bool = False) -> str:
    """The rules come last, nearest to the request, where small models heed them best."""
    rules = "\n".join(f"- {rule}" for rule in sections.rules)
    bodies = (sections.first_request, sections.summary, "\n".join(sections.values), rules)
    parts = [
        "\n".join(filter(None, (f"<{tag}>", title, defuse(body), f"</{tag}>")))
        for (tag, title), body in zip(_TITLES.items(), bodies, strict=True)
        if body
    ]
    return "\n".join([_OPEN + (_SPLIT if split_turn else ""), *parts, _CLOSE])


def find_frame(text: str) -> str:
    """The frame with which a user message starts, if it does."""
    end = text.find(_CLOSE) if text.startswith(_OPEN) else -1
    return text[: end + len(_CLOSE)] if end >= 0 else ""


def read_frame(frame: str) -> Sections:
    first, summary, values, rules = (
        frame.partition(f"<{tag}>\n")[2].partition(f"\n</{tag}>")[0].removeprefix(title).strip("\n")
        for tag, title in _TITLES.items()
    )
    return Sections(first, summary, values.splitlines(), f"\n{rules}".split("\n- ")[1:])
