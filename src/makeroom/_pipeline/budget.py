"""How a window is shared out. Every budget scales down with a small window."""

from dataclasses import dataclass, replace
from typing import Self

from makeroom._settings.settings import Settings

UNKNOWN_WINDOW = 10**9
DEFAULT_TOKENS = 20_000
"""For the reserve and for the tail."""
RESERVE_SHARE = 0.25
LARGEST_RESERVE_SHARE = 0.8
OUTPUT_MARGIN = 0.1
TAIL_SHARE = 0.2
TAIL_SHARE_OF_ROOM = 0.35
LARGEST_TAIL_SHARE = 0.7
FRAME_SHARE = 0.26
MAX_FRAME_TOKENS = 12_000
AGENT_FRAME_SHARE = 0.34
AGENT_TAIL_SHARE = 0.18
ROOMY_FRAME_TOKENS = 1_800
TINY_WINDOW_FRAME_SHARE = 0.45
MIN_USEFUL_FRAME_TOKENS = 320
SUMMARY_SHARE = 0.3
MAX_SUMMARY_TOKENS = 2_000
RECALL_SHARE = 0.15
MAX_RECALL_TOKENS = 8_000
BACKGROUND_LEAD = 0.3
FLUSH_LEAD = 0.15
ESTIMATE_MARGIN = 0.08
SETTLED_SHARE = 0.6
LEAST_ROOM_SHARE = 0.5
"""Of `compact_at`, which the conversation gets however large the system prompt and tools are."""


@dataclass(frozen=True, slots=True)
class Budget:
    window: float
    limit: float
    """The most input that the server takes."""
    threshold: float
    """Above this, make room."""
    slack: float
    """How far above the threshold a request may go, where that spares or improves an edit."""
    fixed: float
    """The system prompt and the tools."""
    tail: float
    frame: float
    recall: float
    lead: float
    """How far ahead of the threshold a memory flush or a background summary is due."""

    @classmethod
    def of(cls, settings: Settings, model: str, window: float, fixed: float, output: int = 0) -> Self:
        """`output` is the requested output, where it counts against the window."""
        limit = window - output
        threshold = window - _reserve(settings, window, fixed)
        if output:
            threshold = min(threshold, limit - OUTPUT_MARGIN * max(limit - fixed, 0))
        slack = (limit - threshold) / 2 if settings.reserve_tokens is None else 0
        scale = window
        if (target := compaction_target(settings, model, window)) and target < threshold:
            threshold, slack = min(threshold, max(target, fixed + LEAST_ROOM_SHARE * target)), 0
            scale = threshold
        room = max(threshold - fixed, 0)
        recall = (
            min(RECALL_SHARE * scale, MAX_RECALL_TOKENS) if settings.recall_tokens is None else settings.recall_tokens
        )
        shares = _tail(settings, scale, room), _frame(room), min(recall, room / 2), _lead(settings, room)
        return cls(window, limit, threshold, slack, fixed, *shares)

    @property
    def room(self) -> float:
        """What the conversation may take up."""
        return max(self.threshold - self.fixed, 0)

    @property
    def ceiling(self) -> float:
        """Above this, a request is too likely to be rejected to be worth sending whole."""
        return max(self.threshold, self.limit - ESTIMATE_MARGIN * max(self.limit - self.fixed, 0))

    @property
    def settled(self) -> float:
        """An edit that gets below this lasts long enough to be worth the loss of the prompt cache."""
        return self.filled(SETTLED_SHARE)

    @property
    def summary(self) -> float:
        """The share of the frame for prose."""
        return min(SUMMARY_SHARE * self.frame, MAX_SUMMARY_TOKENS)

    def for_tools(self, *, fixed_tail: bool) -> Self:
        """The budget of a conversation with tool calls. In a small window their values get some of the tail's room."""
        frame = min(AGENT_FRAME_SHARE * self.room, ROOMY_FRAME_TOKENS)
        if fixed_tail or frame <= self.frame:
            return self
        tail = max(self.tail - 2 * (frame - self.frame), min(AGENT_TAIL_SHARE * self.room, self.tail))
        return replace(self, frame=frame, tail=tail)

    def filled(self, share: float) -> float:
        """The size of a request whose conversation takes this share of its room."""
        return self.fixed + share * self.room


def compaction_target(settings: Settings, model: str, window: float) -> float | None:
    """`compact_at` in tokens. A fraction means nothing while the window is unknown."""
    target = settings.compact_at.get(model) if isinstance(settings.compact_at, dict) else settings.compact_at
    if target and target <= 1:
        return None if window == UNKNOWN_WINDOW else target * window
    return target


def _reserve(settings: Settings, window: float, fixed: float) -> float:
    free, given = max(window - fixed, 0), settings.reserve_tokens
    if given is not None and given <= LARGEST_RESERVE_SHARE * free:
        return given
    return int(min(given or DEFAULT_TOKENS, RESERVE_SHARE * window, free / 2))


def _tail(settings: Settings, window: float, room: float) -> float:
    given = settings.keep_recent_tokens
    if given is not None and given <= LARGEST_TAIL_SHARE * room:
        return given
    return int(min(given or DEFAULT_TOKENS, TAIL_SHARE * window, TAIL_SHARE_OF_ROOM * room))


def _frame(room: float) -> float:
    usual = min(FRAME_SHARE * room, MAX_FRAME_TOKENS)
    floor = min(TINY_WINDOW_FRAME_SHARE * room, MIN_USEFUL_FRAME_TOKENS)
    return max(usual, floor)


def _lead(settings: Settings, room: float) -> float:
    if settings.background:
        return BACKGROUND_LEAD * room
    return min(settings.memory_flush.soft_threshold_tokens, FLUSH_LEAD * room) if settings.memory_flush else 0
