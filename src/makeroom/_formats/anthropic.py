"""Anthropic Messages, where calls, results and thinking are blocks inside messages."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any

import orjson

from makeroom._base.json import Json, as_text, field
from makeroom._formats.arguments import Edit, edit_arguments
from makeroom._formats.base import WINDOW_STOP, Format, Kind, Piece, without_deferred
from makeroom._formats.content import block_pieces, blocks, content_pieces, result_pieces, unmarked, with_text

_THINKING = ("thinking", "redacted_thinking")
_SETS_STATE = ("tool_addition", "tool_removal", "tool_reference", "container_upload")
_INPUT_COUNTS = ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
_ENCRYPTED_CHARS_PER_TOKEN = 6
_DROP_BLOCK_BETA = "thinking-binding-controls-2026-08-01"
_LEAST_THINKING_BUDGET = 1_024


class Anthropic(Format):
    name = "anthropic"
    fixed_keys = ("system", "tools")
    system_may_lead = False
    has_late_results = True

    def history(self, body: Json) -> list[Json] | None:
        return None if body.get("thread") or body.get("compaction") is not None else super().history(body)

    def loaded_tools(self, body: Json) -> Any:
        tools = body.get("tools")
        if not any(tool.get("defer_loading") for tool in blocks(tools)):
            return tools
        changes = [block for item in blocks(body.get("messages")) for block in _state_blocks(item)]
        return without_deferred(tools, {block.get("tool_name") or field(block, "tool", "name") for block in changes})

    def offered_tools(self, body: Json) -> list[Json]:
        changes = (block for item in blocks(body.get("messages")) for block in _state_blocks(item))
        return super().offered_tools(body) + blocks([field(block, "tool", "definition") for block in changes])

    def ignored(self, items: Sequence[Json]) -> int:
        for index in reversed(range(len(items))):
            content = items[index].get("content")
            if type(content) is list and content and _compacts(content[0]):
                return index
        return 0

    def needs_thinking(self, body: Json) -> bool:
        return bool(field(body, "thinking", "type") == "enabled")

    def must_repeat(self, body: Json) -> bool:
        return bool(field(body, "resumption", "token") or body.get("fallback_credit_token"))

    def rejects_stale_thinking(self, error: object) -> bool:
        return "bound to a different conversation" in str(error)

    def ignoring_stale_thinking(self, body: Json, betas: str) -> tuple[Json, dict[str, str]]:
        thinking = body["thinking"] | {"block_binding": {"prefix_mismatch_behavior": "drop_block"}}
        return body | {"thinking": thinking}, {"anthropic-beta": ",".join(filter(None, (betas, _DROP_BLOCK_BETA)))}

    def inherited(self, body: Json) -> Json:
        fields = super().inherited(body)
        config = {key: value for key, value in (fields.pop("output_config", None) or {}).items() if key != "format"}
        return fields | ({"output_config": config} if config else {})

    def question(self, like: Json, model: str, instructions: str, text: str, output_tokens: int) -> Json:
        body = {
            **self.inherited(like),
            "model": model,
            "system": instructions,
            "messages": [self.message("user", text)],
        }
        return _with_output_cap(body, output_tokens)

    def follow_up(self, body: Json, items: list[Json], output_tokens: int) -> Json:
        # Marks on the call's last messages are left out with them, and without one nothing is read from the cache.
        if _count_marks(items) < _count_marks(body["messages"]):
            marked = {"type": "text", "text": self.text(items[-1]), "cache_control": {"type": "ephemeral"}}
            items = [*items[:-1], {**items[-1], "content": [marked]}]
        return _with_output_cap(super().follow_up(body, items, output_tokens), output_tokens)

    def tool_definition(self, name: str, description: str, schema: Json) -> Json:
        return {"name": name, "description": description, "input_schema": schema}

    def kind(self, item: Json) -> Kind:
        for block in blocks(item.get("content")):
            if block.get("type") == "tool_result":
                return "result"
            if _compacts(block):
                return "anchor"
        return super().kind(item)

    def pieces(self, item: Json) -> list[Piece]:
        content = item.get("content")
        if not isinstance(content, list):
            return content_pieces(content)
        return [piece for block in content for piece in _block_pieces(block)]

    def state_keys(self, item: Json) -> Collection[str]:
        return [*(as_text(unmarked(block)) for block in _state_blocks(item)), *(item.get("output_config") or ())]

    def expires(self, item: Json) -> bool:
        return item.get("clear_at") == "next_user_message"

    def with_result(self, item: Json, slot: int, text: str) -> Json:
        content = list(item["content"])
        index = [i for i, block in enumerate(content) if _block_pieces(block)[0].kind == "result"][slot]
        block = content[index]
        if block["type"] not in ("tool_result", "mcp_tool_result"):
            return item
        shortened = with_text(block.get("content"), text, self.text_type)
        content[index] = {**block, "content": shortened}
        return item if shortened is block.get("content") else {**item, "content": content}

    def with_arguments(self, item: Json, slot: int, edit: Edit) -> Json:
        content = list(item["content"])
        index = [i for i, block in enumerate(content) if _block_pieces(block)[0].kind == "call"][slot]
        if content[index]["type"] != "tool_use":
            return item
        content[index] = {**content[index], "input": edit_arguments(content[index].get("input"), edit)}
        return {**item, "content": content}

    def without_thinking(self, items: list[Json]) -> list[Json]:
        return [_without_thinking(item) if type(item.get("content")) is list else item for item in items]

    def stopped_at_window(self, event: Any) -> bool:
        return WINDOW_STOP in (field(event, "stop_reason"), field(event, "delta", "stop_reason"))

    def usage(self, event: Any) -> int | None:
        usage = field(event, "usage") or field(event, "message", "usage")
        if iterations := field(usage, "iterations"):
            # Only the first pass read the request as it was sent, and none did if the server compacted it.
            kinds = [field(iteration, "type") for iteration in iterations]
            return _input_tokens(iterations[0]) if kinds[0] == "message" and "compaction" not in kinds else None
        return None if _used_server_tool(event) else _input_tokens(usage)

    def written(self, event: Any) -> int | None:
        passes = [each for each in field(event, "usage", "iterations") or () if field(each, "type") == "message"]
        if passes:
            return _input_tokens(passes[-1]) + int(field(passes[-1], "output_tokens") or 0) - _input_tokens(passes[0])
        return None if _used_server_tool(event) else super().written(event)

    def opens_stream(self, event: Json) -> bool:
        is_blank = field(event, "content_block", "text") == ""
        return is_blank or event.get("type") in ("message_start", "ping", "content_block_stop")

    def ends_stream(self, event: Json) -> bool:
        return event.get("type") == "message_stop"

    def assemble(self, events: Sequence[Json]) -> Json:
        content: dict[int, Json] = {}
        for event in events:
            if event.get("type") == "content_block_start":
                content[event["index"]] = dict(event["content_block"])
            elif event.get("type") == "content_block_delta":
                _merge_delta(content[event["index"]], event["delta"])
        for block in content.values():
            if arguments := block.pop("partial_json", None):
                block["input"] = orjson.loads(arguments)
        ending = next((event for event in events if event.get("type") == "message_delta"), {})
        usage = (field(events[0], "message", "usage") or {}) | (ending.get("usage") or {})
        return {"content": list(content.values()), "stop_reason": field(ending, "delta", "stop_reason"), "usage": usage}

    def reply_items(self, reply: Json) -> list[Json]:
        content = [
            {key: value for key, value in block.items() if value is not None and key != "parsed_output"}
            for block in blocks(reply.get("content"))
        ]
        return [{"role": "assistant", "content": content}] if content else []

    def ending(self, reply: Json) -> tuple[bool, int | None]:
        cut_off = reply.get("stop_reason") in ("max_tokens", WINDOW_STOP, "refusal")
        return cut_off, field(reply, "usage", "output_tokens")


def _nested(holder: Any) -> Iterator[Json]:
    """Every block inside a message or a block, however deep."""
    for key in ("content", "tool_references", "tool_changes"):
        inner = holder.get(key)
        for block in [inner] if isinstance(inner, dict) else blocks(inner):
            yield block
            yield from _nested(block)


def _state_blocks(item: Json) -> list[Json]:
    if type(item.get("content")) is not list:
        return []
    return [block for block in _nested(item) if block.get("type") in _SETS_STATE]


def _count_marks(items: list[Json]) -> int:
    return sum(bool(block.get("cache_control")) for item in items for block in _nested(item))


def _compacts(block: Any) -> bool:
    """A compaction block with nothing in it records a failure, and changes nothing."""
    return field(block, "type") == "compaction" and bool(block.get("content") or block.get("encrypted_content"))


def _with_output_cap(body: Json, output_tokens: int) -> Json:
    """The body with this cap, and with a thinking budget below it, as the API requires."""
    body = body | {"max_tokens": output_tokens}
    if (field(body, "thinking", "budget_tokens") or 0) < output_tokens:
        return body
    thinking, budget = body.pop("thinking"), output_tokens // 2
    return body | ({"thinking": thinking | {"budget_tokens": budget}} if budget >= _LEAST_THINKING_BUDGET else {})


def _block_pieces(block: Any) -> list[Piece]:
    kind = field(block, "type") or ""
    if kind.endswith("tool_use"):
        return [Piece("call", as_text(block.get("input")), as_text(block.get("name")), as_text(block.get("id")))]
    if kind == "web_search_tool_result":
        hits = blocks(block.get("content"))
        sealed = sum(len(hit.get("encrypted_content") or "") for hit in hits) // _ENCRYPTED_CHARS_PER_TOKEN
        text = "\n".join(f"{hit.get('title')} {hit.get('url')}" for hit in hits)
        return [Piece("result", text, call_id=as_text(block.get("tool_use_id")), tokens=sealed)]
    if kind.endswith("tool_result"):
        return result_pieces(
            block.get("content"), "", block.get("tool_use_id"), running=block.get("status") == "running"
        )
    if kind == "compaction":
        return [Piece("hidden", as_text(block.get("content")))]
    if kind in _THINKING:
        sealed = len(block.get("data") or "") // _ENCRYPTED_CHARS_PER_TOKEN
        return [Piece("hidden", as_text(block.get("thinking")), tokens=sealed)]
    return block_pieces(block)


def _input_tokens(usage: Any) -> int:
    return sum(field(usage, name) or 0 for name in _INPUT_COUNTS)


def _used_server_tool(event: Any) -> bool:
    """Whether the server read the input several times, so that the usage is the sum of them."""
    counts = (field(event, "usage", "server_tool_use", name) for name in ("web_search_requests", "web_fetch_requests"))
    kinds = (field(block, "type") for block in field(event, "content") or ())
    return any(counts) or any(kind in ("server_tool_use", "mcp_tool_use") for kind in kinds)


def _without_thinking(item: Json) -> Json:
    content = [block for block in item["content"] if field(block, "type") not in _THINKING]
    if len(content) == len(item["content"]):
        return item
    return {**item, "content": content or [{"type": "text", "text": "(no reply)"}]}


def _merge_delta(block: Json, delta: Json) -> None:
    for key, value in delta.items():
        if key == "citation":
            block["citations"] = [*(block.get("citations") or ()), value]
        elif key != "type" and isinstance(value, str):
            block[key] = (block.get(key) or "") + value
