"""The pool of identifiers that is carried across compactions."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import islice
from math import log

from makeroom._base.passage import Passage
from makeroom._extract.fact_lines import ASSISTANT, SYSTEM, USER, Fact
from makeroom._extract.identifiers import MAX_LENGTH, parse_json, scan
from makeroom._extract.whole_values import is_clutter, is_code_detail, is_path

POOL_SIZE = 1000

_OVERFILL = 4
_LARGEST_RECORD = 50  # The values of a longer listing outrank nothing.
_MAX_PER_PASSAGE = 5000
_MAX_OWNER_LENGTH = 100
_MAX_OPENING_CROWD = 8  # More than this is a pasted log, not the subject of the task.
_LONG_TEXT = 600
_MOST_PROSE = 30_000  # Characters of long replies.
_MOST_ARGUMENT_LINES = 2
_DEEPEST_ARGUMENT = 8
_CONTEXT_CHARS = 48
_WORD_CHARS = 12
_UNSPACED_WORD_CHARS = 5
_CONTEXT_WORDS = {"user": 4, "system": 4, "assistant": 3}
_LABEL_WORD = re.compile(
    r"\w[\w\u0300-\u036f]*(?:['’-]\w[\w\u0300-\u036f]*)*"
)  # An accent may be a character of its own.
_SPEAKERS = {"user": USER, "assistant": ASSISTANT, "system": SYSTEM}

# What each sign adds to the log-odds that a value is needed again.
_OPENING, _TYPED, _ECHOED, _USED, _UNCONFIRMED, _DETAIL = 3.0, 1.2, 0.6, 0.2, -1.0, -2.0
# The weights of signs that count by their logarithm.
_CROWD_WEIGHT, _AGE_WEIGHT = 0.7, 0.6
_RECENT_PASSAGES = 50


def collect_facts(previous: Sequence[Fact], dropped: Sequence[Passage]) -> list[Fact]:
    """The pool after `dropped` has left the conversation, in order of first sight. It holds at most `POOL_SIZE`."""
    pool = {fact.value: fact._replace(age=fact.age + len(dropped)) for fact in previous}
    opened = any(fact.opening for fact in previous)
    for at, keys in _read_all(dropped):
        opening = not opened and dropped[at].role == "user"
        opened = opened or opening
        _absorb(pool, dropped[at], keys, len(dropped) - 1 - at, opening)
        if len(pool) > _OVERFILL * POOL_SIZE:
            pool = _keep_best(pool)
    return list(_keep_best(pool).values())


def without_old_prose(passages: Sequence[Passage]) -> list[Passage]:
    """With the text of all but the latest long replies taken out, since their values would never be shown."""
    kept, prose = list(passages), 0
    for at in reversed(range(len(kept))):
        if kept[at].role == "assistant" and len(kept[at].text) > _LONG_TEXT:
            prose += len(kept[at].text)
            kept[at] = kept[at] if prose <= _MOST_PROSE else Passage("assistant", "")
    return kept


def _read_all(passages: Sequence[Passage]) -> Iterator[tuple[int, dict[str, str]]]:
    """The passages that hold values, by place. Replies and results whose values could never be shown are not read."""
    seen: set[str] = set()
    latest: dict[int, dict[str, str]] = {}
    for at in reversed(range(len(passages))):
        if len(seen) >= POOL_SIZE:
            break
        latest[at] = _read_at(passages, at)
        seen.update(islice(latest[at], _LARGEST_RECORD))
    for at, passage in enumerate(passages):
        if at not in latest and passage.role not in ("assistant", "result"):
            latest[at] = _read_at(passages, at)
        if keys := latest.pop(at, None):
            yield at, keys


def _read_at(passages: Sequence[Passage], at: int) -> dict[str, str]:
    passage = passages[at]
    if passage.role == "call" and "\\n" in passage.text and (arguments := parse_json(passage.text)):
        passage = passage._replace(text=json.dumps(_without_bodies(arguments), ensure_ascii=False))
    return _read_keys(passage, passages[at - 1] if at else None) if passage.text else {}


def _without_bodies(node: object, depth: int = 0) -> object:
    """A call's arguments without what it only writes, such as a file's content."""
    if isinstance(node, dict) and depth < _DEEPEST_ARGUMENT:
        return {key: _without_bodies(child, depth + 1) for key, child in node.items()}
    if isinstance(node, list) and depth < _DEEPEST_ARGUMENT:
        return [_without_bodies(child, depth + 1) for child in node]
    return node if isinstance(node, str) and node.count("\n") <= _MOST_ARGUMENT_LINES else None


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
    text, is_typed = passage.text, passage.role in ("user", "system") and len(passage.text) <= _LONG_TEXT
    for value, key, start in scan(text):
        if value not in keys and (is_typed or _is_worth_room(value, text, start)):
            keys[value] = _last_words(key, 3) if key or start < 0 else _words_near(passage, start, len(value))
            if len(keys) == _MAX_PER_PASSAGE:
                break
    if len(keys) <= 2 and passage.role == "assistant" and preceding and preceding.role == "user":
        # A bare answer means nothing without its question.
        return {value: key if len(key) > 4 else _last_words(preceding.text[-100:], 6) for value, key in keys.items()}
    return keys


def _is_worth_room(value: str, text: str, start: int) -> bool:
    """The paths in a long text, such as a listing or a source file, can be looked up again."""
    in_long_prose = start >= 0 and len(text) > _LONG_TEXT
    return not (is_clutter(value) or is_code_detail(text, start) or (in_long_prose and is_path(value)))


@lru_cache(4096)
def _last_words(text: str, words: int) -> str:
    """A few words without punctuation: too little to give an order, or to forge a line."""
    label = " ".join(_LABEL_WORD.findall(text)[-words:])
    if not (label.isascii() or " " in label):
        return label[-_UNSPACED_WORD_CHARS * words :]
    while len(label) > _WORD_CHARS * words:
        label = label.partition(" ")[2]
    return label


def _words_near(passage: Passage, start: int, length: int) -> str:
    """The words that lead up to a value in its clause or, for want of any, the user's words after it."""
    before = _label(passage.text[max(0, start - _CONTEXT_CHARS) : start], _CONTEXT_WORDS.get(passage.role, 2))
    if before or passage.role != "user":
        return before
    after = re.match(r" is ((?:[^\W\d]+ ?){1,4})", passage.text[start + length : start + length + _CONTEXT_CHARS])
    return _last_words(after[1], 4) if after else ""


@lru_cache(4096)
def _label(before: str, words: int) -> str:
    # A clause ends at punctuation, and at an earlier value, whose pieces must not pass for context.
    clause = re.split(r"[.!?;,] |[\n\t。！？；，、]|\\n|  |(?:[\d/@]|\.\w)[!-~]*", before)[-1]
    if len(clause) == _CONTEXT_CHARS and " " in clause:
        clause = clause.partition(" ")[2]
    return _last_words(clause.rstrip(" :*`#是").removesuffix(" is"), words)


def _describe_origin(passage: Passage, first_value: str) -> tuple[str, str]:
    """The source and the owner of the passage's facts."""
    if passage.role in _SPEAKERS:
        return _SPEAKERS[passage.role], first_value if passage.role == "user" else ""
    arguments = passage.arguments if passage.role == "result" else passage.text
    name = _tool_name(passage.tool[:64])
    if passage.role == "call":
        return name, first_value if _can_own(first_value, arguments) else ""
    for value, _, _ in islice(scan(arguments), 5):
        if _can_own(value, arguments):
            return name, value
    query = _describe_query(arguments)
    return f"{name} for {query}" if query else name, ""


def _can_own(value: str, arguments: str) -> bool:
    """Whether a call can be about this value. A path that is only part of an argument, as in a command, is not."""
    return len(value) <= _MAX_OWNER_LENGTH and (not is_path(value) or f'"{value}"' in arguments)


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


def estimate_need(fact: Fact) -> float:
    """The log-odds, up to a constant, that a fact is needed again, going by its own history."""
    dilution, staleness = _CROWD_WEIGHT * log(fact.crowd), _AGE_WEIGHT * log(1 + fact.age / _RECENT_PASSAGES)
    if not (fact.typed or fact.used or fact.returned):
        # The assistant alone said it, and may have made it up. Saying it again proves nothing.
        return _UNCONFIRMED - dilution - staleness
    need = _TYPED * bool(fact.typed) + _USED * bool(fact.used) + _ECHOED * min(fact.echoed, 2) - dilution
    if fact.opening and fact.crowd <= _MAX_OPENING_CROWD:
        return need + _OPENING
    if not (fact.typed or fact.used or fact.echoed) and _is_detail(fact):
        need += _DETAIL
    return need - staleness


def _is_detail(fact: Fact) -> bool:
    """Whether it describes a record, as a link or a postcode does, and is seldom the handle to one."""
    if len(fact.value) <= 5 and fact.value.isdigit():
        return not fact.key.lower().endswith(("id", "ids", "number", "port", "ticket"))
    return "@" in fact.value or "://" in fact.value


def _keep_best(pool: dict[str, Fact]) -> dict[str, Fact]:
    if len(pool) <= POOL_SIZE:
        return pool
    kept = {fact.value for fact in sorted(pool.values(), key=estimate_need, reverse=True)[:POOL_SIZE]}
    return {value: fact for value, fact in pool.items() if value in kept}
