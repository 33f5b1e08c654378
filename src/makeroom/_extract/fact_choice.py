"""Chooses the identifiers that the model sees."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from math import log

from makeroom._extract.fact_lines import Fact, Layout, find_root, lay_out
from makeroom._extract.facts import estimate_need
from makeroom._extract.whole_values import is_path

_HEADING_TOKENS = 6
_LAST_TRIES = 12
_QUOTAS = {"file worked on": 25, "other path": 10, "in a file": 15, "only in a reply": 40}
_PLAIN_VALUE = re.compile(r"[\w./@:+~#\\-]+", re.ASCII)

# What each sign adds to the log-odds that a value is needed again. The last two count by their logarithm.
_LOOKED_UP, _FAMILY_IN_SIGHT, _OWNER_DISCUSSED = 0.5, 0.4, 0.3
_KIND_WEIGHT, _SIZE_WEIGHT = 0.4, 0.8


def render_facts(facts: Sequence[Fact], budget: int, count: Callable[[str], float], visible: str = "") -> list[str]:
    """Lines within `budget` tokens that hold the facts most likely to be needed, other than those in `visible`."""
    if not facts or budget <= 0:
        return []
    pool = {fact.value: fact for fact in facts}
    position = {value: at for at, value in enumerate(pool)}
    measure = lru_cache(None)(count)

    def lines(chosen: Sequence[Fact], layout: Layout) -> list[str]:
        return lay_out(sorted(chosen, key=lambda fact: position[fact.value]), pool, layout)

    def fits(chosen: Sequence[Fact], layout: Layout = "dense") -> bool:
        return sum(measure(line) + 1 for line in lines(chosen, layout)) <= budget

    ranked = [fact for fact in _rank(pool, _held_by(visible, pool), measure) if measure(fact.value) < budget]
    chosen = _fill(list(_within_quotas(ranked))[:budget], fits)
    return lines(chosen, "spelled" if fits(chosen, "spelled") else "brief" if fits(chosen, "brief") else "dense")


def _held_by(text: str, values: Iterable[str]) -> set[str]:
    """The values that stand in `text` whole."""
    words = {word.rstrip(".:") for word in set(_PLAIN_VALUE.findall(text))}
    return {value for value in values if value in words or (not _PLAIN_VALUE.fullmatch(value) and value in text)}


def _within_quotas(ranked: Sequence[Fact]) -> Iterator[Fact]:
    """Only the best few of the kinds that come in floods."""
    left = dict(_QUOTAS)
    for fact in ranked:
        if kind := _flood_kind(fact):
            left[kind] -= 1
        if not kind or left[kind] >= 0:
            yield fact


def _flood_kind(fact: Fact) -> str:
    if fact.typed:
        return ""
    if is_path(fact.value):
        return "file worked on" if fact.used and re.search(r"(?i)path|file", fact.key) else "other path"
    if not fact.used and not fact.returned:
        return "only in a reply"
    return "in a file" if is_path(fact.owner) and not fact.used else ""


def _fill(ranked: Sequence[Fact], fits: Callable[[Sequence[Fact]], bool]) -> list[Fact]:
    """The longest run from the top that fits, then whichever of the next few still do."""
    if fits(ranked):
        return list(ranked)
    size = bisect_right(range(1, len(ranked) + 1), False, key=lambda size: not fits(ranked[:size]))
    chosen = list(ranked[:size])
    for fact in ranked[size + 1 : size + 1 + _LAST_TRIES]:
        if fits([*chosen, fact]):
            chosen.append(fact)
    return chosen


def _rank(pool: Mapping[str, Fact], visible: set[str], count: Callable[[str], float]) -> list[Fact]:
    """The facts that are not visible, by need per token."""
    roots = {value: find_root(fact, pool) for value, fact in pool.items()}
    active = {
        roots[value] for value, fact in pool.items() if fact.owner and (value in visible or fact.owner in visible)
    }
    seen = Counter(fact.key for fact in pool.values())
    used = Counter(fact.key for fact in pool.values() if fact.used)

    def worth(fact: Fact) -> float:
        root = roots[fact.value]
        need = estimate_need(fact) + _FAMILY_IN_SIGHT * (root in active)
        if (owner := pool.get(fact.owner)) and fact.returned:
            # A record that was asked for by name outlasts search results, above all one that was talked about.
            need += _LOOKED_UP * (1 + (root[1] == owner.value)) + _OWNER_DISCUSSED * bool(owner.echoed or owner.typed)
        if fact.returned:
            # Calls will go on taking the kinds of value that they have taken so far.
            need += _KIND_WEIGHT * log(3 * (used[fact.key] + 1 / 2) / (seen[fact.key] + 2))
        return need - _SIZE_WEIGHT * log(1 + count(fact.value) + _HEADING_TOKENS / fact.crowd)

    return sorted((fact for fact in pool.values() if fact.value not in visible), key=worth, reverse=True)
