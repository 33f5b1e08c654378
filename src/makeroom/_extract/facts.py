"""The pool of identifiers that is carried across compactions, and the choice of those that the model sees."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from itertools import islice
from math import log

from makeroom._base.passage import Passage
from makeroom._extract.fact_lines import ASSISTANT, SYSTEM, USER, Fact, Layout, find_root, lay_out, parse_facts
from makeroom._extract.identifiers import MAX_LENGTH, find_identifiers, parse_json, scan

__all__ = ["Fact", "collect_facts", "parse_facts", "render_facts"]

POOL_SIZE = 1500

_MAX_PER_PASSAGE = 5000
_MAX_OWNER_LENGTH = 100
_MAX_OPENING_CROWD = 8  # More than this is a pasted log, not the subject of the task.
_HEADING_TOKENS = 6
_LAST_TRIES = 12
_CONTEXT_WORDS = {"user": 4, "system": 4, "assistant": 3}
_SPEAKERS = {"user": USER, "assistant": ASSISTANT, "system": SYSTEM}


def collect_facts(previous: Sequence[Fact], dropped: Sequence[Passage]) -> list[Fact]:
    """The pool after `dropped` has left the conversation, in order of first sight. It holds at most `POOL_SIZE`."""
    pool = {fact.value: fact._replace(age=fact.age + len(dropped)) for fact in previous}
    opened = any(fact.opening for fact in previous)
    for at, passage in enumerate(dropped):
        if keys := _read_keys(passage, dropped[at - 1] if at else None):
            opening = not opened and passage.role == "user"
            opened = opened or opening
            _absorb(pool, passage, keys, len(dropped) - 1 - at, opening)
        if len(pool) > 4 * POOL_SIZE:
            pool = _keep_best(pool)
    return list(_keep_best(pool).values())


def _absorb(pool: dict[str, Fact], passage: Passage, keys: Mapping[str, str], age: int, opening: bool) -> None:
    role = passage.role
    source, owner = _describe_origin(passage, next(iter(keys)))
    crowds = Counter(keys.values())
    signs = int(role in ("user", "system")), int(role == "call"), int(role == "assistant"), int(role == "result")
    for value, key in keys.items():
        crowd = max(crowds[key], len(keys) // 4)
        fact = Fact(value, key, source, "" if owner == value and role != "user" else owner, crowd, age, *signs, opening)
        known = pool.get(value)
        pool[value] = _merge(known, fact) if known else fact


def _read_keys(passage: Passage, preceding: Passage | None) -> dict[str, str]:
    """Each identifier in the passage, with the key or the words that say what it is."""
    keys: dict[str, str] = {}
    for value, key, start in scan(passage.text):
        if value not in keys:
            keys[value] = _last_words(key, 3) if key or start < 0 else _words_near(passage, start, len(value))
            if len(keys) == _MAX_PER_PASSAGE:
                break
    if len(keys) <= 2 and passage.role == "assistant" and preceding and preceding.role == "user":
        # A bare answer means nothing without its question.
        return {value: key if len(key) > 4 else _last_words(preceding.text[-100:], 6) for value, key in keys.items()}
    return keys


@lru_cache(4096)
def _last_words(text: str, words: int) -> str:
    """A few words without punctuation: too little to give an order, or to forge a line."""
    label = " ".join(re.findall(r"\w+(?:['-]\w+)*", text)[-words:])
    return label[-(12 if label.isascii() or " " in label else 5) * words :].strip()


def _words_near(passage: Passage, start: int, length: int) -> str:
    """The words that lead up to a value in its clause or, for want of any, the user's words after it."""
    before = _label(passage.text[max(0, start - 48) : start], _CONTEXT_WORDS.get(passage.role, 2))
    if before or passage.role != "user":
        return before
    after = re.match(r" is ((?:[^\W\d]+ ?){1,4})", passage.text[start + length : start + length + 48])
    return _last_words(after[1], 4) if after else ""


@lru_cache(4096)
def _label(before: str, words: int) -> str:
    # A clause ends at punctuation, and at an earlier value, whose pieces must not pass for context.
    clause = re.split(r"[.!?;,] |[\n\t。！？；，、]|\\n|  |(?:[\d/@]|\.\w)[!-~]*", before)[-1]
    if len(clause) == 48 and " " in clause:
        clause = clause.partition(" ")[2]
    return _last_words(clause.rstrip(" :*`#是").removesuffix(" is"), words)


def _describe_origin(passage: Passage, first_value: str) -> tuple[str, str]:
    """The source and the owner of the passage's facts."""
    if passage.role in _SPEAKERS:
        return _SPEAKERS[passage.role], first_value if passage.role == "user" else ""
    arguments = passage.arguments if passage.role == "result" else passage.text
    name = _tool_name(passage.tool[:64])
    if passage.role == "call":
        return name, first_value if len(first_value) <= _MAX_OWNER_LENGTH else ""
    for value, _, _ in islice(scan(arguments), 5):
        if len(value) <= _MAX_OWNER_LENGTH:
            return name, value
    query = _describe_query(arguments)
    return f"{name} for {query}" if query else name, ""


@lru_cache(256)
def _tool_name(tool: str) -> str:
    return re.sub(r"[^\w.-]", "_", tool) or "tool"


def _describe_query(arguments: str) -> str:
    document = parse_json(arguments)
    values = document.values() if isinstance(document, dict) else ()
    words = " ".join(value for value in values if isinstance(value, str))[:MAX_LENGTH].split()
    return _last_words(" ".join(words[:3]), 3)


def _merge(known: Fact, new: Fact) -> Fact:
    # Once a value has been looked up, its records hang from it. Moving it beneath one of them would make a cycle.
    settled = known.opening or (known.used and known.source != ASSISTANT)
    context = new if not settled and _telling(new) > _telling(known) else known
    return Fact(
        known.value,
        context.key,
        context.source,
        context.owner,
        min(known.crowd, new.crowd),
        new.age,
        known.typed + new.typed,
        known.used + new.used,
        known.echoed + new.echoed,
        known.returned + new.returned,
        known.opening,
    )


def _telling(fact: Fact) -> int:
    """How well a fact's context says what the value is, and whose."""
    if fact.source == ASSISTANT:
        return 0
    if fact.source in (USER, SYSTEM):
        return 2
    return 3 if fact.owner and fact.key and fact.returned else 1


def _need(fact: Fact) -> float:
    """The log-odds, up to a constant, that a fact is needed again, going by its own history."""
    dilution, staleness = 0.7 * log(fact.crowd), 0.6 * log(1 + fact.age / 50)
    if not (fact.typed or fact.used or fact.returned):
        # The assistant alone said it, and may have made it up. Saying it again proves nothing.
        return -1 - dilution - staleness
    need = 1.2 * bool(fact.typed) + 0.2 * bool(fact.used) + 0.6 * min(fact.echoed, 2) - dilution
    if fact.opening and fact.crowd <= _MAX_OPENING_CROWD:
        return need + 3
    if not (fact.typed or fact.used or fact.echoed) and _is_detail(fact):
        need -= 2
    return need - staleness


def _is_detail(fact: Fact) -> bool:
    """Whether it describes a record, as a link or a postcode does, and is seldom the handle to one."""
    if len(fact.value) <= 5 and fact.value.isdigit():
        return not fact.key.lower().endswith(("id", "ids", "number", "port", "ticket"))
    return "@" in fact.value or "://" in fact.value


def _keep_best(pool: dict[str, Fact]) -> dict[str, Fact]:
    if len(pool) <= POOL_SIZE:
        return pool
    kept = {fact.value for fact in sorted(pool.values(), key=_need, reverse=True)[:POOL_SIZE]}
    return {value: fact for value, fact in pool.items() if value in kept}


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

    ranked = [fact for fact in _rank(pool, set(find_identifiers(visible)), measure) if measure(fact.value) < budget]
    chosen = _fill(ranked[:budget], fits)
    return lines(chosen, "spelled" if fits(chosen, "spelled") else "brief" if fits(chosen, "brief") else "dense")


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
        need = _need(fact) + 0.4 * (root in active)
        if (owner := pool.get(fact.owner)) and fact.returned:
            # A record that was asked for by name outlasts search results, above all one that was talked about.
            need += 0.5 + 0.5 * (root[1] == owner.value) + 0.3 * bool(owner.echoed or owner.typed)
        if fact.returned:
            # Calls will go on taking the kinds of value that they have taken so far.
            need += 0.4 * log(3 * (used[fact.key] + 0.5) / (seen[fact.key] + 2))
        return need - 0.8 * log(1 + count(fact.value) + _HEADING_TOKENS / fact.crowd)

    return sorted((fact for fact in pool.values() if fact.value not in visible), key=worth, reverse=True)
