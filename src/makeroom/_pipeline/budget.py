"""How a window is shared out. Every budget scales down with a small window."""

from dataclasses import dataclass
from typing import Self

from makeroom._settings.settings import Settings

DEFAULT_TOKENS = 20_000
_LARGEST_FRAME = 12_000
_SMALLEST_USEFUL_FRAME = 320


@dataclass(frozen=True, slots=True)
class Budget:
    window: float
    limit: float
    """The most input that the server takes."""
    threshold: float
    """Above this, make room."""
    fixed: float
    """The system prompt and the tools."""
    tail: float
    frame: float
    lead: float
    """How far ahead of the threshold a memory flush or a background summary is due."""

    @classmethod
    def of(cls, settings: Settings, window: float, fixed: float, output: int = 0) -> Self:
        """`output` is the requested output, where the server counts it against the window."""
        free = max(window - fixed, 0)
        reserve = settings.reserve_tokens
        if reserve is None or reserve > 0.8 * free:
            reserve = int(min(reserve or DEFAULT_TOKENS, window / 4, free / 2))
        limit = window - output
        threshold = min(window - reserve, limit - 0.1 * max(limit - fixed, 0) if output else limit)
        room = max(threshold - fixed, 0)
        tail = settings.keep_recent_tokens
        if tail is None or tail > 0.7 * room:
            tail = int(min(tail or DEFAULT_TOKENS, window / 5, 0.35 * room))
        frame = max(min(0.26 * room, _LARGEST_FRAME), min(0.45 * room, _SMALLEST_USEFUL_FRAME))
        soft = min(settings.memory_flush.soft_threshold_tokens, 0.15 * room) if settings.memory_flush else 0
        return cls(window, limit, threshold, fixed, tail, frame, 0.3 * room if settings.background else soft)

    @property
    def room(self) -> float:
        """What the conversation may take up."""
        return max(self.threshold - self.fixed, 0)

    @property
    def ceiling(self) -> float:
        """Above this, a request is too likely to be rejected to be worth sending whole."""
        return max(self.threshold, self.limit - 0.08 * max(self.limit - self.fixed, 0))

    @property
    def settled(self) -> float:
        """An edit that gets below this lasts long enough to be worth the loss of the prompt cache."""
        return self.fixed + 0.6 * self.room

    @property
    def summary(self) -> float:
        """The share of the frame for prose."""
        return min(0.3 * self.frame, 2_000)
