"""What a history must satisfy in the Anthropic Messages format, thinking aside."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from itertools import pairwise, takewhile

from ._requests import Json, Request, betas, blocks
from ._rules import Ledger, require
from ._state import nodes

_MAX_CACHE_MARKS = 4
_TAB_TOOLS = ("new_tab", "list_tabs", "switch_tab", "close_tab")
# Under this beta the server ignores what precedes a compaction block, so the block may sit in any message.
_THRESHOLD_COMPACTION = "compact-2026-01-12"


def check_anthropic(request: Request, ledger: Ledger) -> None:
    messages = request.messages
    require(request.max_output, "max_tokens: Field required")
    require(messages, "messages: at least one message is required")
    require(messages[0].get("role") != "system", "messages.0: use the top-level `system` parameter for the prompt")
    for index, message in enumerate(messages):
        require(message.get("role") in ("user", "assistant", "system"), f"messages.{index}: Unexpected role")
    running: set[str] = set()
    for index, (before, message) in enumerate(pairwise([{}, *messages, {}])):
        _check_results(before, message, index, running)
        _check_tab_results(before, message, index)
    _check_system_messages(messages)
    _check_needed_tools(request)
    _check_server_tools(messages)
    _check_text(request)
    _check_cache_marks(request)
    _check_compaction(request, ledger)


def is_result(block: Json) -> bool:
    return block.get("type") == "tool_result"


def starts_turn(message: Json) -> bool:
    return message["role"] == "user" and not any(map(is_result, blocks(message)))


def _check_results(before: Json, message: Json, index: int, running: set[str]) -> None:
    """`running` holds the calls that may still get results, and is kept up to date."""
    calls = Counter(block["id"] for block in blocks(before) if block["type"] == "tool_use")
    results = Counter(block["tool_use_id"] for block in blocks(message) if is_result(block))
    results = Counter({call_id: count for call_id, count in results.items() if call_id not in running})
    for block in filter(is_result, blocks(message)):
        (running.add if block.get("status") == "running" else running.discard)(block["tool_use_id"])
    require(
        not results - calls,
        f"messages.{index}: unexpected `tool_use_id` found in `tool_result` blocks: {', '.join(results - calls)}. "
        "Each `tool_result` block must have a corresponding `tool_use` block in the previous message.",
    )
    leading = takewhile(is_result, blocks(message) if message.get("role") == "user" else [])
    missing = calls - Counter(block["tool_use_id"] for block in leading)
    require(
        not missing,
        f"messages.{index - 1}: `tool_use` ids were found without `tool_result` blocks immediately after: "
        f"{', '.join(missing)}. Each `tool_use` block must have a corresponding `tool_result` block in the next "
        "message.",
    )


def _check_tab_results(before: Json, message: Json, index: int) -> None:
    tab_calls = [b["id"] for b in blocks(before) if b.get("toolset_name") == "browser" and b.get("name") in _TAB_TOOLS]
    for block in filter(is_result, blocks(message)):
        require(
            block["tool_use_id"] not in tab_calls
            or block.get("is_error")
            or [inner["type"] for inner in blocks(block)] == ["browser_state"],
            f"messages.{index}: the result of a tab tool must be exactly one `browser_state` block",
        )


def _check_system_messages(messages: list[Json]) -> None:
    """One with no content only sets options, and may stand anywhere."""
    others = [(index, message) for index, message in enumerate(messages) if message["role"] != "system"]
    for (start, before), (end, after) in pairwise([*others, (len(messages), {"role": "assistant"})]):
        if any(message.get("content") for message in messages[start + 1 : end]):
            ends_in_server_result = any(block["type"].endswith("_tool_result") for block in blocks(before)[-1:])
            require(
                before["role"] == "user" or ends_in_server_result,
                f"messages.{start + 1}: role 'system' must follow a 'user' message or an 'assistant' message ending in "
                "a server tool result",
            )
            require(
                after["role"] == "assistant",
                f"messages.{end - 1}: role 'system' must precede an 'assistant' message or end the array",
            )


def _check_needed_tools(request: Request) -> None:
    declared = {tool.get("name") for tool in request.body.get("tools") or []}
    for block in nodes(request.messages):
        if block.get("type") == "tool_reference":
            name = block["tool_name"]
            require(name in declared, f"Tool reference '{name}' not found in available tools")
        if is_result(block) and block.get("status") == "running":
            require("wait" in declared, "A `tool_result` with the status `running` needs the `wait` tool in `tools`")


def _check_server_tools(messages: list[Json]) -> None:
    """A server tool may still be running in the open turn, but not once the next one starts."""
    waiting: list[str] = []
    for index, message in enumerate(messages):
        require(
            not (waiting and starts_turn(message)),
            f"messages.{index}: server tool use with id {', '.join(waiting)} was found without its result block",
        )
        for block in blocks(message):
            if block["type"].endswith("_tool_use"):
                waiting.append(block["id"])
            elif block["type"].endswith("_tool_result"):
                call_id = block["tool_use_id"]
                require(call_id in waiting, f"messages.{index}: unexpected `tool_use_id` in a server result: {call_id}")
                waiting.remove(call_id)


def _check_text(request: Request) -> None:
    for index, message in enumerate(request.messages):
        is_prefill = index == len(request.messages) - 1 and message["role"] == "assistant"
        require(
            message.get("content") or is_prefill or message["role"] == "system",
            f"messages.{index}: all messages must have non-empty content except for the optional final assistant "
            "message",
        )
    for block in _all_blocks(request):
        require(block["type"] != "text" or block["text"].strip(), "messages: text content blocks must be non-empty")


def _check_cache_marks(request: Request) -> None:
    holders = [request.body, *(request.body.get("tools") or []), *_all_blocks(request)]
    marks = sum(bool(holder.get("cache_control")) for holder in holders)
    require(
        marks <= _MAX_CACHE_MARKS,
        f"A maximum of {_MAX_CACHE_MARKS} blocks with cache_control may be provided. Found {marks}.",
    )


def _all_blocks(request: Request) -> Iterator[Json]:
    for message in [{"content": request.system}, *request.messages]:
        for block in blocks(message) if message.get("content") else []:
            yield block
            if is_result(block) and isinstance(block.get("content"), list):
                yield from block["content"]


def _check_compaction(request: Request, ledger: Ledger) -> None:
    anywhere = _THRESHOLD_COMPACTION in betas(request)
    for index, message in enumerate(request.messages):
        for position, block in enumerate(blocks(message)):
            if block["type"] == "compaction":
                require(
                    position == 0 and (index == 0 or anywhere),
                    f"messages.{index}.content.{position}: a `compaction` block must come first",
                )
                ledger.check_sealed(block.get("signature") or block.get("encrypted_content"), block.get("content"))
