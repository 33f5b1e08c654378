"""Summarisers that users plug in, by call or by entry point."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

from makeroom._base.errors import SettingsError

ENTRY_POINT_GROUP = "makeroom.compaction_providers"


@dataclass(frozen=True)
class SummaryRequest:
    """What a compaction provider is given: the same as the built-in summariser."""

    transcript: str
    """The dropped messages as plain text."""
    messages: list[dict[str, Any]]
    """A copy of the dropped messages, in the conversation's own format."""
    instructions: str
    previous_summary: str
    focus: str | None
    identifier_policy: str
    identifier_instructions: str | None
    max_tokens: int
    model: str
    """The conversation's model."""


CompactionProvider: TypeAlias = Callable[[SummaryRequest], Awaitable[str | None] | str | None]

_registered: dict[str, CompactionProvider] = {}


def register_compaction_provider(id: str, provider: Any) -> None:
    """Make `compaction_provider=id` available.

    `provider` is a function, sync or async, from a `SummaryRequest` to the summary, or an object with such a
    `summarize` method.
    """
    if not isinstance(id, str) or not id:
        raise SettingsError("a compaction provider's id must be a non-empty string")
    target = provider() if isinstance(provider, type) else provider
    function = getattr(target, "summarize", None) or getattr(target, "summarise", target)
    if not callable(function):
        raise SettingsError(f"compaction provider {id!r} must be a function, or have a summarize method")
    _registered[id] = function


def find_provider(id: str) -> CompactionProvider:
    if id not in _registered:
        from importlib.metadata import entry_points

        points = entry_points(group=ENTRY_POINT_GROUP)
        if id not in points.names:
            known = ", ".join(sorted({*_registered, *points.names})) or "none"
            raise SettingsError(f"compaction_provider: no provider has the id {id!r} (known: {known})")
        try:
            register_compaction_provider(id, points[id].load())
        except Exception as error:
            raise SettingsError(f"compaction_provider: {id!r} could not be loaded: {error!r}") from error
    return _registered[id]
