"""What makeroom tells its user: events as they happen, and running totals. Counts only, never text."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, ClassVar, Literal, Self, TypeAlias

if TYPE_CHECKING:
    from makeroom._events.compaction import Compaction

EventKind: TypeAlias = Literal[
    "overflow",
    "retry",
    "prune",
    "compaction_start",
    "compaction",
    "squeeze",
    "recall",
    "summary_request",
    "summary_rejected",
    "fallback",
    "rules_evicted",
    "flush",
    "error",
]


@dataclass(frozen=True, slots=True)
class Event:
    """One thing that happened during a call."""

    kind: EventKind
    reason: str = ""
    model: str = ""
    session: str | None = None
    tokens_before: int | None = None
    tokens_after: int | None = None
    seconds: float | None = None
    tokens_spent: int = 0
    """Input and output of a request of makeroom's own."""

    @property
    def tokens_saved(self) -> int:
        """What a prune, compaction or squeeze took out of the request."""
        if self.kind not in ("prune", "compaction", "squeeze"):
            return 0
        return max((self.tokens_before or 0) - (self.tokens_after or 0), 0)


@dataclass(frozen=True)
class Status:
    """Totals for a client or a session."""

    compactions: int = 0
    prunes: int = 0
    retries: int = 0
    windows: dict[str, int] = field(default_factory=dict)
    """The learned windows, by model."""
    tokens_saved: int = 0
    """What prunes, compactions and squeezes took out of requests, each counted once."""
    tokens_spent: int = 0
    """Input and output of summary and memory-flush requests."""

    _latest: ClassVar["Compaction | None"] = None
    """For notebooks. It holds text, so it is no field: `repr` and `asdict` stay safe to log."""

    def _showing(self, latest: "Compaction | None") -> Self:
        object.__setattr__(self, "_latest", latest)
        return self

    def _repr_html_(self) -> str:
        from makeroom._events.html import status_html

        return status_html(self, self._latest)
