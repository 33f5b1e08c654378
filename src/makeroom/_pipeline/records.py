"""Finds one history's plans and summaries again, by its content.

A record is stored under the hash of the first items of the history, as many as it `covered`. Conversations may open
alike, so a record covers enough of them to be right for any history that starts so. To spare a lookup from trying
every length, an index under the first few items lists the lengths that have records.
"""

import hashlib
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, TypeVar

from makeroom._base.json import Json, dump
from makeroom._base.steps import Steps
from makeroom._history.history import History
from makeroom._history.plan import Plan
from makeroom._stores.records import LIFETIME_SECONDS, Records, unseal
from makeroom._summary.state import SummaryState

T = TypeVar("T")

ANY_MODEL = "any"
"""The scope of a plan made by hand, which holds whatever the model."""

_OPENINGS = (1, 4, 12)
_FIRST_BATCH = 2
_BATCH_GROWTH = 8
_SCOPE_CHARS = 24
_WORD = re.compile(r"[\u3040-\u9fff]{2}|[^\W_\u3040-\u9fff]{3,}")
_WORDS_OF_ANY_SUMMARY = frozenset({"assistant", "user", "the", "and", "was", "system", "content", "role"})


@dataclass(frozen=True)
class Summary:
    """A summary state, and the items that it was made from."""

    state: SummaryState
    covered: int
    """The items that decide who may reuse it: those that it stands for, or more if its prose saw more."""
    start: int = 0
    """The first item that the prose is about. Earlier ones were changing from call to call."""
    made_for: tuple[int, str] = (0, "")
    """The length and hash of the history that needed it."""
    holds_prompt: bool = False
    """Whether the prose has words from the system prompt, and so is for conversations with that very prompt."""

    @property
    def cut(self) -> int:
        return self.state.cut


class HistoryRecords:
    """The records of one history. `scope` stands for the model and the settings that its plans were made for."""

    def __init__(self, records: Records, history: History, scope: str, fixed: Sequence[Any], redact_scope: str) -> None:
        """`fixed` is the request's tools, and its system prompt where that is no message."""
        self._redact_scope = redact_scope
        self._fixed = fixed
        self.records = records
        self.scope = scope
        self._history = history

    def for_history(self, history: History) -> "HistoryRecords":
        """Those of another list, under the same model and settings."""
        return HistoryRecords(self.records, history, self.scope, self._fixed, self._redact_scope)

    @cached_property
    def _prompt(self) -> bytes:
        return dump([self._history.format.canonical(self._history.head), self._fixed])

    @cached_property
    def _prompt_scope(self) -> str:
        return hashlib.sha256(self._prompt).hexdigest()[:_SCOPE_CHARS]

    @property
    def plan_scopes(self) -> tuple[str, ...]:
        return self.scope, ANY_MODEL, self.scope + self._prompt_scope, ANY_MODEL + self._prompt_scope

    def repeats_prompt(self, prose: str) -> bool:
        """Whether `prose` has a word that is in the system prompt or the tools, and in no message."""
        shared = set(_WORD.findall(prose.casefold())) & set(_WORD.findall(self._prompt.decode().casefold()))
        shared -= _WORDS_OF_ANY_SUMMARY
        for passage in self._history.passages(reversed(range(len(self._history)))):
            if not shared:
                break
            text = passage.text.casefold()
            shared = {word for word in shared if word not in text}
        return bool(shared)

    def find_plan(self) -> Steps[Plan | None]:
        """The latest plan for this history. One that only a longer history needed does not apply."""
        history = self._history

        def applies(plan: Plan) -> bool:
            follows = history.items[plan.cut : plan.cut + 1] if plan.cut else []
            return plan.made_at <= len(history) and all(history.format.kind(item) != "result" for item in follows)

        plans = yield from self._find("plan", self.plan_scopes, 0, read_plan, applies)
        return max(plans, key=lambda plan: (plan.covered, plan.serial), default=None)

    def save_plan(self, plan: Plan, scope: str | None = None) -> Steps[None]:
        return self._save(
            "plan", (scope or self.scope) + self._prompt_scope * plan.holds_prompt, plan.covered, plan.to_json()
        )

    def find_summary(
        self, shortest: int, longest: int, accept: Callable[[Summary], bool] = lambda summary: True
    ) -> Steps[Summary | None]:
        """The latest summary whose cut is within these bounds, at a place where this history can be cut."""
        history = self._history

        def applies(summary: Summary) -> bool:
            at_step = summary.cut == len(history) or summary.cut in history.starts
            return shortest <= summary.cut <= longest and at_step and accept(summary)

        summaries = yield from self._find("summary", ("", self._prompt_scope), shortest, _read_summary, applies)
        return max(summaries, key=lambda summary: (summary.cut, summary.covered), default=None)

    def save_summary(self, summary: Summary) -> Steps[None]:
        scope = self._prompt_scope * summary.holds_prompt
        return self._save("summary", scope, summary.covered, vars(summary) | {"state": summary.state.to_json()})

    def was_made_for(self, summary: Summary) -> bool:
        """Whether this very conversation needed the summary, and not just one that opens alike."""
        length, prefix_hash = summary.made_for
        return 0 < length <= len(self._history) and self._history.prefix_hash(length) == prefix_hash

    def announce(self, covered: int, seconds: float) -> Steps[None]:
        """Tell other calls that a summary of this many items is being made."""
        return self._save("summarising", "", covered, {"covered": covered}, seconds)

    def find_announced(self, shortest: int) -> Steps[int | None]:
        found = yield from self._find("summarising", ("",), shortest, unseal, lambda record: True)
        return found[0]["covered"] if found else None

    def lease_key(self, covered: int) -> str:
        return f"{self.records.prefix}lease:{self._history.prefix_hash(covered)}"

    def _key(self, kind: str, scope: str, prefix_hash: str) -> str:
        return f"{kind}:{self._redact_scope}{scope}:{prefix_hash}"

    def _find(
        self, kind: str, scopes: Sequence[str], shortest: int, decode: Callable[[bytes], T], accept: Callable[[T], bool]
    ) -> Steps[list[T]]:
        """A few of the records for the longest prefixes that have any, longest first."""
        history = self._history
        if self.records.store.is_empty:
            return []
        openings = history.prefix_hashes(count for count in _OPENINGS if count <= len(history))
        listed = yield from self.records.numbers([f"index:{kind}:{opening}" for opening in openings])
        counts, batch = (
            sorted((count for count in listed if shortest <= count <= len(history)), reverse=True),
            _FIRST_BATCH,
        )
        while counts:
            keys = [self._key(kind, scope, each) for each in history.prefix_hashes(counts[:batch]) for scope in scopes]
            if found := [each for each in (yield from self.records.read(keys, decode)) if each and accept(each)]:
                return found
            counts, batch = counts[batch:], batch * _BATCH_GROWTH
        return []

    def _save(self, kind: str, scope: str, count: int, data: Json, seconds: float = LIFETIME_SECONDS) -> Steps[None]:
        opening, prefix = self._history.prefix_hashes([max(n for n in _OPENINGS if n <= count), count])
        yield from self.records.write(self._key(kind, scope, prefix), data, seconds)
        yield from self.records.add_number(f"index:{kind}:{opening}", count)


@lru_cache(64)
def read_plan(value: bytes) -> Plan:
    """Decodes a plan. Cached, since every call until the next edit reads the same one."""
    return Plan.from_json(unseal(value))


def _read_summary(value: bytes) -> Summary:
    data = unseal(value)
    rebuilt: Json = {"state": SummaryState.from_json(data["state"]), "made_for": tuple(data["made_for"])}
    return Summary(**data | rebuilt)
