"""What makeroom tells its user: events as they happen, and running totals. Counts only, never text."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, ClassVar, Literal, Self, TypeAlias

from makeroom._events import html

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
    """For a compaction, the caller's whole list."""
    tokens_after: int | None = None
    seconds: float | None = None
    tokens_spent: int = 0
    """Input and output of a request of makeroom's own."""
    tokens_saved: int = 0
    """What a prune, compaction or squeeze took out of the request, less what earlier ones had taken out."""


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
    """The latest compaction, for notebooks. It holds text, so it is no field: `repr` stays safe to log."""

    def _showing(self, latest: "Compaction | None") -> Self:
        object.__setattr__(self, "_latest", latest)
        return self

    def _repr_html_(self) -> str:
        figures = [
            ("Compactions", self.compactions),
            ("Prunes", self.prunes),
            ("Retries", self.retries),
            ("Tokens saved", self.tokens_saved),
            ("Tokens spent", self.tokens_spent),
            *((f"Window of {model}", window) for model, window in self.windows.items()),
        ]
        parts = ["<b>makeroom status</b>", html.figures(figures)]
        if latest := self._latest:
            parts += [html.heading(f"Latest compaction: {latest._headline_html()}"), latest._details_html()]
        return html.card(*parts)
