"""How much of a scripted reply the model gets to write, after its thinking and within the room that it has."""

from __future__ import annotations

import json
import math
from collections.abc import Callable
from dataclasses import replace

from ._requests import Request
from ._wire import Exchange


def write(exchange: Exchange, count: Callable[[str], int], reasoning_tokens: int, room: float) -> Exchange:
    """The exchange with its output counted, and its reply cut where the output allowance or `room` ends."""
    request, reply = exchange.request, exchange.reply
    thought = reasoning_tokens if _thinks(request) else 0
    said = count(reply.text + "".join(call.name + json.dumps(dict(call.arguments)) for call in reply.tool_calls))
    # A script is not held to the allowance unless thinking uses it up, so that a test need not size its replies.
    allowance = request.max_output if thought and request.max_output else math.inf
    most = min(allowance, room)
    if thought + said <= most:
        return replace(exchange, output_tokens=thought + said)
    share = max(most - thought, 0) / max(said, 1)
    cut = replace(reply, text=reply.text[: int(len(reply.text) * share)], tool_calls=(), cut_off=True)
    return replace(exchange, reply=cut, output_tokens=max(int(most), 0), at_window=room < allowance)


def _thinks(request: Request) -> bool:
    body = request.body
    gemini = (body.get("generationConfig") or {}).get("thinkingConfig") or {}
    return not (
        "none" in (body.get("reasoning_effort"), (request.configuration.get("reasoning") or {}).get("effort"))
        or (body.get("thinking") or {}).get("type") == "disabled"
        or body.get("think") is False
        or 0 in (gemini.get("thinkingBudget"), gemini.get("thinking_budget"))
    )
