"""What a compaction did, for the caller to look at."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any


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
        from makeroom._events.html import compaction_html

        return compaction_html(self)
