"""The desk workload: one agent serves many customers in rotation, and resends its whole history each time."""

import json
import re
from bisect import bisect_left
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from statistics import fmean
from typing import Any

from makeroom.testing import Provider, Request
from workloads.billing import billed
from workloads.conversion import MODEL, History, arguments_of, calls_of
from workloads.generated import interleave, support_conversation
from workloads.recorded import load
from workloads.sending import ask, connect

RULE = "Write every amount in euros, never in dollars."
_OPAQUE = re.compile(r"(?=.*\d)(?=.*[A-Za-z])[\w-]{5,}|[A-Z]{6}")


@dataclass(frozen=True)
class DeskResult:
    """Shares run from 0 to 1. A failed call counts as holding no identifier and using none of the window."""

    calls: int
    failed_calls: int
    rejected_requests: int
    truncated_requests: int
    summary_requests: int
    prefix_change_share: float
    window_used_share: float
    needed_identifiers: int
    needed_identifier_share: float
    rule_kept: bool
    billed_input: int


def desk_history(folder: str | Path | None = None, *, seed: int = 0, customers: int = 12, rule: str = RULE) -> History:
    """From generated customers, or from tau-bench, where seed 0 takes the first 12 conversations and 1 the next."""
    if folder is None:
        conversations = [support_conversation(seed * 1000 + customer) for customer in range(customers)]
    else:
        recorded = load(folder, "tau-bench")
        conversations = [recorded[(seed * customers + customer) % len(recorded)] for customer in range(customers)]
    history = interleave(conversations)
    early = [message for message in history if message["role"] == "user"][1]
    early["content"] += f" {rule}"
    return history


def run_desk(
    wrap: Callable[[Any], Any],
    format: str = "chat",
    *,
    history: History | None = None,
    provider: Provider | None = None,
    rule: str = RULE,
) -> DeskResult:
    """Replay a desk history through `wrap(client)`. Pass a fresh provider to set its options or read its requests."""
    history, provider = history or desk_history(rule=rule), provider or Provider(window=8192)
    window = provider.window if isinstance(provider.window, int) else provider.window[MODEL]
    client = wrap(connect(provider, format))
    ends = [index for index, message in enumerate(history) if message["role"] == "assistant"]
    sent = [replay(client, provider, format, history[:end]) for end in ends]
    outgrown = bisect_left(ends, True, key=lambda end: size_of(provider, format, history[:end]) > window)
    answered = [request for request in sent if request]
    needed = [(value, request) for end, request in zip(ends, sent, strict=True) for value in _needed(history, end)]
    return DeskResult(
        calls=len(ends),
        failed_calls=len(sent) - len(answered),
        rejected_requests=sum(request.outcome in ("overflow", "malformed") for request in provider.requests),
        truncated_requests=sum(request.outcome == "truncated" for request in provider.requests),
        summary_requests=sum(request.purpose == "summary" for request in provider.requests),
        prefix_change_share=sum(b.messages[: len(a.messages)] != a.messages for a, b in pairwise(answered)) / len(ends),
        window_used_share=fmean([request.seen_tokens / window if request else 0 for request in sent[outgrown:]] or [0]),
        needed_identifiers=len(needed),
        needed_identifier_share=fmean(
            [request is not None and value in request.text for value, request in needed] or [1]
        ),
        rule_kept=sent[-1] is not None and rule in sent[-1].text,
        billed_input=billed(provider.requests),
    )


def replay(client: Any, provider: Provider, format: str, history: History) -> Request | None:
    """The request that got this call its answer. One that the server cut silently is a failure, like an error."""
    start = len(provider.requests)
    try:
        ask(client, format, history)
    except Exception:
        return None
    calls = [request for request in provider.requests[start:] if request.purpose == "call"]
    return calls[-1] if calls and calls[-1].outcome == "answered" else None


def size_of(provider: Provider, format: str, history: History) -> int:
    scales = Provider(window=10**9, count=provider.count, image_tokens=provider.image_tokens)
    ask(connect(scales, format), format, history)
    return scales.requests[0].tokens


def _needed(history: History, end: int) -> set[str]:
    """The opaque arguments of `history[end]` that occur in an earlier turn, not in this one or the system prompt."""
    values = {
        value for call in calls_of(history[end]) for value in _strings(arguments_of(call)) if _OPAQUE.fullmatch(value)
    }
    if not values:
        return values
    start = max(index for index in range(end) if history[index]["role"] == "user")
    earlier = json.dumps(history[:start])
    at_hand = json.dumps(history[start:end] + [message for message in history if message["role"] == "system"])
    return {value for value in values if value in earlier and value not in at_hand}


def _strings(node: Any) -> Iterator[str]:
    if isinstance(node, str):
        yield node
    elif isinstance(node, dict | list):
        for child in node.values() if isinstance(node, dict) else node:
            yield from _strings(child)
