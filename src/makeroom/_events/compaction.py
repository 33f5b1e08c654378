"""What a compaction did, for the caller to look at."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from makeroom._events import html


@dataclass(frozen=True)
class Compaction:
    """The result of a compaction."""

    messages: list[Any] = field(repr=False)
    """What to send from now on."""
    summary: str
    tokens_before: int
    tokens_after: int
    dropped: list[Any] = field(repr=False)
    """The messages that the summary replaces."""
    identifiers: list[str]
    """The exact values that were carried."""
    rules: list[str]
    """The user's standing rules that were carried."""
    kinds_before: Mapping[str, int] = field(repr=False)
    """Tokens by kind of content: system, summary, user, assistant, tools and media."""
    kinds_after: Mapping[str, int] = field(repr=False)
    window: int | None = None

    @property
    def carried(self) -> list[str]:
        return [*self.rules, *self.identifiers]

    def _repr_html_(self) -> str:
        replaced = f"{html.counted(len(self.dropped), 'message')} summarised" if self.dropped else "no message dropped"
        return html.card(f"{self._headline_html()}; {replaced}", self._details_html())

    def _headline_html(self) -> str:
        return html.headline(self.tokens_before, self.tokens_after, self.window)

    def _details_html(self, summary_title: str = "Summary") -> str:
        return (
            html.chart(self.kinds_before, self.kinds_after, (self.tokens_before, self.tokens_after), self.window)
            + html.text_section(summary_title, [self.summary])
            + html.text_section("Rules carried", self.rules)
            + html.chip_section("Identifiers carried", self.identifiers)
        )
