"""Finds a history's plans and summaries again, by its content.

A record is stored under the fingerprint of the items that it depends on. So that a lookup need not try every
prefix, an index under the conversation's first few items lists the lengths that have records.
"""

import zlib
from collections.abc import Callable, Container, Sequence
from functools import lru_cache
from typing import TypeVar

import orjson

from makeroom._base.json import Json, dump
from makeroom._base.steps import Steps
from makeroom._events.reporter import Reporter
from makeroom._history.history import History
from makeroom._history.plan import Plan
from makeroom._stores.guarded import GuardedStore
from makeroom._summary.state import SummaryState

T = TypeVar("T")

VERSION = 1
LIFETIME_SECONDS = 7 * 86_400
ANY_MODEL = "any"
"""The scope of a plan made by hand, which holds whatever the model."""

_OPENINGS = (1, 4, 12)


class Records:
    def __init__(self, storage: GuardedStore, reporter: Reporter) -> None:
        self._storage = storage
        self._reporter = reporter

    def find_plan(self, history: History, scope: str) -> Steps[Plan | None]:
        """The latest plan for this history. One that only a longer history needed does not apply."""

        def applies(plan: Plan) -> bool:
            follows = history.items[plan.cut : plan.cut + 1] if plan.cut else []
            return plan.made_at <= len(history) and all(history.format.kind(item) != "result" for item in follows)

        kinds = (f"plan:{scope}", f"plan:{ANY_MODEL}")
        plans = yield from self._find(history, kinds, range(len(history) + 1), _read_plan, applies)
        return max(plans, key=lambda plan: (plan.covered, plan.cut), default=None)

    def find_memo(self, history: History, shortest: int, longest: int) -> Steps[SummaryState | None]:
        """The summary that covers the most items, among those that end where this history can be cut."""
        cuts = {*history.starts, len(history)}
        memos = yield from self._find(
            history, ("memo",), {cut for cut in cuts if shortest <= cut <= longest}, _read_memo
        )
        return memos[0] if memos else None

    def save_plan(self, history: History, scope: str, plan: Plan) -> Steps[None]:
        return self._save(history, f"plan:{scope}", plan.covered, plan.to_json())

    def save_memo(self, history: History, memo: SummaryState) -> Steps[None]:
        return self._save(history, "memo", memo.cut, memo.to_json())

    def read(self, key: str) -> Steps[list[Json]]:
        return self._read([key], _unseal)

    def _read(self, keys: Sequence[str], decode: Callable[[bytes], T]) -> Steps[list[T]]:
        """The records that exist and are intact."""
        records = []
        for value in (yield from self._storage.get([f"v{VERSION}:{key}" for key in keys])):
            if value:
                with self._reporter.guard("reading a stored record"):
                    records.append(decode(value))
        return records

    def write(self, key: str, data: Json, seconds: float = LIFETIME_SECONDS) -> Steps[None]:
        return self._storage.put(f"v{VERSION}:{key}", _seal(data), seconds)

    def _find(
        self,
        history: History,
        kinds: Sequence[str],
        allowed: Container[int],
        decode: Callable[[bytes], T],
        accept: Callable[[T], bool] | None = None,
    ) -> Steps[list[T]]:
        """A few of the records for the longest prefixes that have any, longest first."""
        if self._storage.is_empty:
            return []
        openings = [count for count in _OPENINGS if count <= len(history)]
        listed = yield from self._listed(history.prefix_hashes(openings), joined=True)
        counts, batch = sorted((count for count in listed if count in allowed), reverse=True), 2
        while counts:
            keys = [f"{kind}:{digest}" for digest in history.prefix_hashes(counts[:batch]) for kind in kinds]
            if found := list(filter(accept, (yield from self._read(keys, decode)))):
                return found
            counts, batch = counts[batch:], batch * 8
        return []

    def _save(self, history: History, kind: str, count: int, data: Json) -> Steps[None]:
        opening, digest = history.prefix_hashes([max(n for n in _OPENINGS if n <= count), count])
        yield from self.write(f"{kind}:{digest}", data)
        known = count in (yield from self._listed([opening], joined=False))  # Appending nothing still renews it.
        yield from self._storage.append(_index(opening), b"" if known else b" %d " % count, LIFETIME_SECONDS)

    def _listed(self, openings: Sequence[str], *, joined: bool) -> Steps[set[int]]:
        values = yield from self._storage.get([_index(digest) for digest in openings], joined=joined)
        words = {word for value in values if value for word in value.split()}
        return {int(word) for word in words if word.isdigit() and len(word) < 12}


@lru_cache(64)
def _read_plan(value: bytes) -> Plan:
    """Cached, since every call until the next edit reads the same one."""
    return Plan.from_json(_unseal(value))


def _read_memo(value: bytes) -> SummaryState:
    return SummaryState.from_json(_unseal(value))


def _index(opening: str) -> str:
    return f"v{VERSION}:index:{opening}"


def _seal(data: Json) -> bytes:
    payload = dump(data)
    return b'{"version":%d,"crc":"%08x","data":%s}' % (VERSION, zlib.crc32(payload), payload)


def _unseal(value: bytes) -> Json:
    record = orjson.loads(value)
    payload = value[value.index(b'"data":') + len(b'"data":') : -1]
    if record["version"] != VERSION or int(record["crc"], 16) != zlib.crc32(payload):
        raise ValueError("damaged record")
    return record["data"]  # type: ignore[no-any-return]
