"""Anthropic's thinking blocks and resumption tokens: signing them, and checking them when they come back.

A signature holds a hash of the block and a hash of all before it, so any provider can check what another issued.
"""

from __future__ import annotations

import hashlib
import json
import re
from dataclasses import dataclass, field
from typing import Any

from ._anthropic_rules import starts_turn
from ._requests import Json, Request, betas, blocks
from ._rules import require

_BETA = "thinking-binding-controls-2026-08-01"
_KINDS = ("thinking", "redacted_thinking")
_ISSUER = "simulated"


@dataclass
class Binding:
    """The conversation that the model saw, and the paths of the blocks that were dropped from it."""

    prefix: str = ""
    dropped: list[str] = field(default_factory=list)

    def add(self, *parts: Any) -> None:
        self.prefix = _hash(self.prefix + json.dumps(_canonical(list(parts)), sort_keys=True))

    def sign(self, thinking: str) -> str:
        return f"{_ISSUER}.{_hash(thinking)}.{self.prefix}"


def thinking_mode(request: Request) -> str:
    return str((request.body.get("thinking") or {}).get("type", "disabled"))


def check_thinking(request: Request, *, bound: bool) -> Binding:
    if bound and thinking_mode(request) == "enabled":
        _check_open_turn(request.messages)
    may_drop = _may_drop(request)
    binding = Binding()
    binding.add(blocks({"content": request.system}), request.body.get("tools") or [])
    for index, message in enumerate(request.messages):
        for position, block in enumerate(blocks(message)):
            path = f"messages.{index}.content.{position}"
            if block["type"] == "thinking":
                _check_unedited(block, path, bound=bound)
            if bound and block["type"] == "thinking" and block["signature"] != binding.sign(block["thinking"]):
                require(
                    may_drop,
                    f"{path}: Invalid `signature` in `thinking` block. The block is bound to a different conversation. "
                    'Remove the block, or set `thinking.block_binding.prefix_mismatch_behavior` to "drop_block".',
                )
                binding.dropped.append(path)
            else:
                binding.add(message["role"], block)
    return binding


def resumption_token(request: Request, length: int) -> str:
    """A token for a request that was paused with `length` messages."""
    binding = Binding()
    binding.add(request.system, request.body.get("tools"), request.messages[:length])
    return f"{_ISSUER}.{length}.{binding.prefix}"


def check_resumption(request: Request) -> None:
    """A made-up token passes, so that a test can write a request by hand."""
    token = (request.body.get("resumption") or {}).get("token") or ""
    if issued := re.fullmatch(rf"{_ISSUER}\.(\d+)\.\w+", token):
        require(token == resumption_token(request, int(issued[1])), "The request differs from the paused request.")


def _check_unedited(block: Json, path: str, *, bound: bool) -> None:
    """Without binding, a made-up signature passes, so that a test can write a history by hand."""
    signature = block["signature"]
    if not signature.startswith(f"{_ISSUER}."):
        require(not bound, f"{path}: Invalid `signature` in `thinking` block")
        return
    require(
        signature.split(".")[1] == _hash(block["thinking"]),
        f"{path}: `thinking` or `redacted_thinking` blocks cannot be modified. These blocks must remain as they were "
        "in the original response.",
    )


def _may_drop(request: Request) -> bool:
    controls = (request.body.get("thinking") or {}).get("block_binding")
    if controls is None:
        return False
    require(_BETA in betas(request), "thinking.block_binding: Extra inputs are not permitted")
    return bool(controls.get("prefix_mismatch_behavior") == "drop_block")


def _check_open_turn(messages: list[Json]) -> None:
    start = max((index for index, message in enumerate(messages) if starts_turn(message)), default=-1)
    for index in range(start + 1, len(messages)):
        if messages[index]["role"] == "assistant":
            kinds = [block["type"] for block in blocks(messages[index]) if block["type"] != "compaction"]
            require(
                not kinds or kinds[0] in _KINDS,
                f"messages.{index}.content.0.type: Expected `thinking` or `redacted_thinking`. When `thinking` is "
                "enabled, a final `assistant` message must start with a thinking block.",
            )
            return


def _canonical(node: Any) -> Any:
    """Cache marks move from call to call, and SDK objects come back with null fields: neither is a change."""
    if isinstance(node, dict):
        return {key: _canonical(value) for key, value in node.items() if key != "cache_control" and value is not None}
    return [_canonical(child) for child in node] if isinstance(node, list) else node


def _hash(text: str) -> str:
    return hashlib.blake2b(text.encode(errors="replace"), digest_size=12).hexdigest()
