"""Conversations in OpenAI chat form, ways to send them in each wire format, and the desk workload."""

from workloads.billing import CACHED_PRICE, billed
from workloads.conversion import FORMATS, MODEL, History, Json, for_dialect, to_request, tools_for
from workloads.desk import RULE, DeskResult, desk_history, run_desk
from workloads.generated import (
    OVERSIZED,
    coding_agent,
    huge_result,
    interleave,
    korean,
    long_turn,
    many_images,
    parallel_calls,
    plain_chat,
    support_conversation,
    support_desk,
)
from workloads.recorded import DATA_FILES, load
from workloads.sending import ask, connect, text_of
from workloads.stateful import ONE_TURN_INSTRUCTION, stateful_calls

__all__ = [
    "CACHED_PRICE",
    "DATA_FILES",
    "FORMATS",
    "MODEL",
    "ONE_TURN_INSTRUCTION",
    "OVERSIZED",
    "RULE",
    "DeskResult",
    "History",
    "Json",
    "ask",
    "billed",
    "coding_agent",
    "connect",
    "desk_history",
    "for_dialect",
    "huge_result",
    "interleave",
    "korean",
    "load",
    "long_turn",
    "many_images",
    "parallel_calls",
    "plain_chat",
    "run_desk",
    "stateful_calls",
    "support_conversation",
    "support_desk",
    "text_of",
    "to_request",
    "tools_for",
]
