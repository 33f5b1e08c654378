"""A carried identifier, and the lines in which a model reads it.

    user said: my ticket number = 48213
    get_customer: cards of ana_77 = card_12, card_98
      get_order: item_id of W5512 = 4402917, 8810236
    search_trains for Lyon Paris: train = TGV6610

A family is a record, then the records that were looked up from its values. So one customer's identifiers never mix
with another's. Each key names its owner, because a small model otherwise takes the value from a neighbouring record.
When room is short, a family gets one line, and at the last that loses its commas, the tools' names, and the keys of
values that name their own kind:

    get_customer(ana_77): cards = card_12, card_98 | get_order(W5512): item_id = 4402917, 8810236
    (ana_77): card_12 card_98 | (W5512): item_id = 4402917 8810236 | (W5513): 7710042
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

USER, ASSISTANT, SYSTEM = "user said", "assistant said", "system said"
_SPEAKERS = (USER, ASSISTANT, SYSTEM)
_MAX_GENERATIONS = 3
_LONGEST_REPEATED_OWNER = 36
_OF = " of "
_INDENT = "  "

Layout = Literal["spelled", "brief", "dense"]
_Origin = tuple[str, str]
_Record = dict[str, list[str]]
_Family = dict[_Origin, _Record]


class Fact(NamedTuple):
    """An identifier, where it came from, and the signs that it will be needed again."""

    value: str
    key: str = ""
    """Its key, or the words next to it."""
    source: str = ""
    """Who said it, or the tool that it came from."""
    owner: str = ""
    """The identifier that the tool was asked about, or the first one in the user's message."""
    crowd: int = 1
    """How many values of its kind it came with: few in a record, many in a listing."""
    age: int = 0
    """Passages since it was last seen."""
    typed: int = 0
    """User messages that held it."""
    used: int = 0
    """Calls that held it."""
    echoed: int = 0
    """Assistant messages that held it."""
    returned: int = 0
    """Results that held it."""
    opening: bool = False
    """Whether it is from the first user message, which states the task."""


def find_root(fact: Fact, pool: Mapping[str, Fact]) -> _Origin:
    """The source and owner of the record from which the look-ups that led to `fact` began."""
    for _ in range(_MAX_GENERATIONS):
        parent = pool.get(fact.owner)
        if not parent or not parent.owner or parent.source in _SPEAKERS or fact.source in _SPEAKERS:
            break
        fact = parent
    return fact.source, fact.owner


def lay_out(facts: Sequence[Fact], pool: Mapping[str, Fact], layout: Layout) -> list[str]:
    """Lines that hold every one of `facts`, the family of the first one first."""
    families: dict[_Origin, _Family] = {}
    for fact in _without_headings(facts) if layout == "dense" else facts:
        root = find_root(fact, pool)
        # Even with nothing else to show, the first record says whose the others are.
        record = families.setdefault(root, {root: {}}).setdefault((fact.source, fact.owner), {})
        # A tool's own key must not read as naming an owner.
        key = fact.key if fact.source in _SPEAKERS else fact.key.replace(" of", "_of")
        record.setdefault("" if layout == "dense" and _names_its_kind(fact) else key, []).append(fact.value)
    if layout == "spelled":
        return [line for records in families.values() for line in _spell_family(records)]
    if layout == "dense":
        families = _join_lone_values(families)
    return [_format_family(records, layout == "dense") for records in families.values()]


def _names_its_kind(fact: Fact) -> bool:
    """Whether a value from a tool opens with a word, as `card_12` does, and so needs no key."""
    return fact.source not in _SPEAKERS and bool(re.match(r"[a-z]{4,}[_-]", fact.value))


def _join_lone_values(families: Mapping[_Origin, _Family]) -> dict[_Origin, _Family]:
    """Values that the user gave one to a message, after the same words, share a line."""
    joined: dict[_Origin, _Family] = {}
    for root, records in families.items():
        if root[0] == USER and sum(map(len, records[root].values())) == 1:
            ((key, values),) = records[root].items()
            joined.setdefault((USER, f"{key} ="), {(USER, ""): {key: []}})[USER, ""][key] += values
        else:
            joined[root] = records
    return joined


def _spell_family(records: Mapping[_Origin, _Record]) -> Iterator[str]:
    for place, ((source, owner), record) in enumerate(records.items()):
        if record and 0 < len(owner) <= _LONGEST_REPEATED_OWNER and source not in _SPEAKERS:
            record, owner = {f"{key or 'value'}{_OF}{owner}": values for key, values in record.items()}, ""
        yield _INDENT * bool(place) + _format_family({(source, owner): record}, dense=False)


def _without_headings(facts: Sequence[Fact]) -> list[Fact]:
    """Leaves out the values that will stand in a heading anyway."""
    owners = {fact.owner for fact in facts}
    headed = {fact.owner for fact in facts if fact.value not in owners and fact.source not in _SPEAKERS}
    return [fact for fact in facts if fact.opening or fact.value not in headed]


def _format_family(records: Mapping[_Origin, _Record], dense: bool) -> str:
    parts: list[str] = []
    last_source = None
    last_keys: list[str] = []
    for (source, owner), record in records.items():
        repeated = dense and source == last_source and bool(owner) and "" not in record
        title = source or "seen"
        if owner and source not in _SPEAKERS:
            title = f"({owner})" if dense else f"{title}({owner})"
        keyless = repeated and len(record) == 1 and list(record) == last_keys
        # Values without a key go first, where they cannot be taken for more of the key before them.
        keys = sorted(record, key=bool)
        groups = [_format_group("" if keyless else key, record[key], dense) for key in keys]
        parts.append(f"{title}: {'; '.join(groups)}" if groups else title)
        last_source, last_keys = source, list(record)
    return " | ".join(parts)


def _format_group(key: str, values: Sequence[str], dense: bool) -> str:
    # Numbers with only a space between them would read as one number.
    separator = " " if dense and not any(value[:1].isdigit() and value[-1:].isdigit() for value in values) else ", "
    listed = separator.join(f'"{value}"' if " " in value else value for value in values)
    return f"{key} = {listed}" if key else listed


def parse_facts(lines: Sequence[str]) -> list[Fact]:
    """Reads rendered lines back. Values and their context survive; how often they were seen does not."""
    facts: dict[str, Fact] = {}
    for line in "\n".join(lines).replace("\n" + _INDENT, " | ").split("\n"):
        for fact in _parse_family(line):
            known = facts.get(fact.value, fact)
            # A listed value has more context than the same value in a heading.
            best = fact if known.used and not known.echoed else known
            facts[fact.value] = best._replace(used=known.used or fact.used)
    if first := next((fact for fact in facts.values() if fact.typed), None):
        facts[first.value] = first._replace(opening=True)
    return list(facts.values())


def _parse_family(line: str) -> Iterator[Fact]:
    source, key = "", ""
    head: Fact | None = None
    for record in line.split(" | "):
        title, _, body = record.partition(": ")
        name, _, owner = title.removesuffix(")").partition("(")
        source, key = name or source, "" if name else key
        if not owner and source not in _SPEAKERS:
            owner = body.partition(" = ")[0].partition(_OF)[2] if " = " in body else ""
            body = body.replace(f"{_OF}{owner} = ", " = ")
        if owner:
            yield (head or Fact(owner, source=source, used=1))._replace(value=owner)
            head = head or Fact(owner, "", source, owner, used=1)
        for group in filter(None, body.split("; ")):
            label, _, listed = group.rpartition(" = ")
            key = label or ("" if "; " in body else key)
            values = [quoted or bare.removesuffix(",") for quoted, bare in re.findall(r'"([^"]+)",?|(\S+)', listed)]
            typed, returned = int(source in (USER, SYSTEM)), int(source not in _SPEAKERS)
            # Having been chosen once counts as much as an echo.
            yield from (Fact(value, key, source, owner, 1, 0, typed, 0, 1, returned) for value in values)
