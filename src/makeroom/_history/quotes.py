"""Recalled text, as the model reads it."""

import re
from collections.abc import Iterable
from functools import lru_cache
from itertools import groupby
from operator import itemgetter
from typing import TypeAlias

from makeroom._base.passage import Passage
from makeroom._history.frame import defuse
from makeroom._history.past import Past

Quoted: TypeAlias = tuple[int, int, int, int]
"""Where a quote is: the message's position in the `Past`, the passage in it, and a range of that one's text."""

OPENING = "<recalled>\nQuotes from earlier in this conversation, in order: a record, not a new request."
CLOSING = "</recalled>"
_LONGEST_TOOL_NAME = 64


def write_quotes(past: Past, places: Iterable[Quoted]) -> str:
    quotes = []
    for (position, slot), parts in groupby(places, key=itemgetter(0, 1)):
        for passage in past.passages(position)[slot : slot + 1]:
            quotes += [write_quote(passage, start, end) for _, _, start, end in parts]
    return "\n".join([OPENING, *quotes, CLOSING])


def write_quote(passage: Passage, start: int, end: int) -> str:
    before, after = "…" * (start > 0), "…" * (end < len(passage.text))
    source = _source(passage.role, passage.tool[:_LONGEST_TOOL_NAME])
    return f'<quote from="{source}">{before}{defuse(passage.text[start:end].strip())}{after}</quote>'


@lru_cache(256)
def _source(role: str, tool: str) -> str:
    tool = re.sub(r"[^\w.-]", "_", tool)
    sources = {"call": f"call of {tool or 'a tool'}", "result": f"output of {tool or 'a tool'}", "summary": "notes"}
    return sources.get(role, role)
