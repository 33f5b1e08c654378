"""What happened to one call, for the caller to look at."""

from dataclasses import dataclass
from typing import Any, Literal

from makeroom._events import html
from makeroom._events.compaction import Compaction


@dataclass(frozen=True, kw_only=True, repr=False)
class Report(Compaction):
    """One request as it was sent. `messages` is what went out, and `tokens_before` counts the caller's whole list."""

    pruned: list[Any]
    """The caller's messages that were sent with a shortened tool result, or without their attachments."""
    recalled: list[str]
    """The earlier passages that were quoted in the request."""
    summary_by: Literal["model", "digest"] | None
    """None if the request holds no summary."""
    summary_reused: bool
    """Whether the summary was in place before this call."""

    def __repr__(self) -> str:
        """Counts only, so that it is safe to log."""
        return (
            f"Report(tokens_before={self.tokens_before}, tokens_after={self.tokens_after}, "
            f"messages={len(self.messages)}, dropped={len(self.dropped)}, pruned={len(self.pruned)}, "
            f"recalled={len(self.recalled)}, summary_by={self.summary_by!r}, summary_reused={self.summary_reused})"
        )

    def _repr_html_(self) -> str:
        changes = (
            (self.dropped, "message", "summarised"),
            (self.pruned, "message", "pruned"),
            (self.recalled, "passage", "recalled"),
        )
        done = [f"{html.counted(len(things), noun)} {verb}" for things, noun, verb in changes if things]
        title = ("Digest" if self.summary_by == "digest" else "Summary by a model") + ", reused" * self.summary_reused
        return html.card(
            f"{self._headline_html()}; {', '.join(done) or 'nothing left out'}",
            self._details_html(title),
            html.text_section("Recalled", self.recalled),
        )
