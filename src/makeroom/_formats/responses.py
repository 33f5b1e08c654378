"""OpenAI Responses, where messages, reasoning, calls and outputs are all items of one list."""

from collections.abc import Collection, Sequence
from typing import Any

from makeroom._base.json import Json, as_text, field
from makeroom._formats.arguments import Edit, edit_arguments, is_signed
from makeroom._formats.base import Format, Kind, Piece
from makeroom._formats.content import ATTACHMENT_TOKENS, blocks, content_pieces, result_pieces, with_text, without_media

_NOT_OURS = ("previous_response_id", "conversation", "background")
_ADDS_TOOLS = ("additional_tools", "tool_search_output")
_HOLDS_UNTIL_THE_NEXT = ("mcp_list_tools", "current_time_reminder", "reasoning_deadline")
_FROM_THE_MODEL = ("reasoning", "item_reference", "_call", "_approval_request", "_message")
_TAKES_TEXT_BLOCKS = ("function_call_output", "custom_tool_call_output")
_BOOKKEEPING = ("type", "id", "call_id", "status", "name", "output", "outputs", "result", "results")
_ENCRYPTED_CHARS_PER_TOKEN = 8
_LEAST_OUTPUT_TOKENS = 16
# A screenshot is a required field, so a shed one becomes a single pixel.
_PIXEL = (
    "data:image/png;base64,"
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
)


class Responses(Format):
    name = "responses"
    history_key = "input"
    text_type = "input_text"
    fixed_keys = ("instructions", "tools", "text")
    raises_in_stream = False
    has_late_results = True
    output_keys = ("max_output_tokens",)

    def history(self, body: Json) -> list[Json] | None:
        if any(body.get(key) for key in _NOT_OURS):
            return None
        if isinstance(body.get("input"), str):
            return [self.message("user", body["input"])]
        items = super().history(body)
        return None if items and field(items[-1], "type") == "compaction_trigger" else items

    def question(self, like: Json, model: str, instructions: str, text: str, output_tokens: int) -> Json:
        return {
            "store": False,
            **self.inherited(like),
            "model": model,
            "instructions": instructions,
            "input": [self.message("user", text)],
            "max_output_tokens": max(output_tokens, _LEAST_OUTPUT_TOKENS),
        }

    def can_follow_up(self, body: Json) -> bool:
        updates = [item for item in blocks(body.get("input")) if item.get("type") == "configuration_update"]
        texts = [update["text"] for update in updates if update.get("text")]
        return super().can_follow_up(body | {"text": texts[-1]} if texts else body)

    def offered_tools(self, body: Json) -> list[Json]:
        tools = blocks(body.get("tools"))
        for item in blocks(body.get("input")):
            tools += [tool for change, tool in _tool_changes(item) if change != "remove"]
        return [inner for tool in tools for inner in blocks(tool.get("tools")) or [tool]]

    def tool_definition(self, name: str, description: str, schema: Json) -> Json:
        return {"type": "function", "name": name, "description": description, "parameters": schema, "strict": True}

    def kind(self, item: Json) -> Kind:
        kind = item.get("type") or "message"
        if kind == "message":
            return super().kind(item)
        if kind == "compaction":
            return "anchor"
        if kind.endswith(("_output", "_approval_response")):
            return "result"
        return "assistant" if kind.endswith(_FROM_THE_MODEL) or item.get("call_id") else "system"

    def pieces(self, item: Json) -> list[Piece]:
        kind = item.get("type") or "message"
        if kind.endswith("message"):
            return content_pieces(item.get("content"))
        if kind in ("reasoning", "compaction"):
            sealed = len(item.get("encrypted_content") or "") // _ENCRYPTED_CHARS_PER_TOKEN
            return [Piece("hidden", as_text(item.get("content") or item.get("summary") or None), tokens=sealed)]
        role = self.kind(item)
        if role == "system":
            return [Piece("hidden", as_text(item))]
        call_id = item.get("call_id") or item.get("approval_request_id") or item.get("id")
        if role == "result":
            output = item.get("output", item.get("tools", item.get("result")))
            return result_pieces(output, item.get("name"), call_id)
        return _call_pieces(item, as_text(item.get("name") or kind), as_text(call_id))

    def state_keys(self, item: Json) -> Collection[str]:
        kind = item.get("type")
        if kind in _HOLDS_UNTIL_THE_NEXT:
            return [f"{kind} {item.get('server_label')}"]
        keys = [f"{change} {as_text(tool)}" for change, tool in _tool_changes(item)]
        if kind == "configuration_update":
            keys += ["replace"] if field(item, "tools", "replace") is not None else []
            for name in item.keys() - {"type", "id", "tools"}:
                keys += [f"{name}.{part}" for part in item[name]] if isinstance(item[name], dict) else [name]
        return keys

    def glued(self, previous: Json, item: Json) -> bool:
        if previous.get("type") == "reasoning":
            return True
        if self.kind(previous) != "assistant" or self.kind(item) != "assistant":
            return False
        # Everything in one response may depend on the reasoning that opened it.
        return not ("role" in previous and ("role" in item or item.get("type") == "reasoning"))

    def message(self, role: str, text: str) -> Json:
        return {"type": "message", "role": role, "content": text}

    def with_result(self, item: Json, slot: int, text: str) -> Json:
        output = item.get("output")
        if item.get("type") == "shell_call_output" and blocks(output):
            return {**item, "output": [{**blocks(output)[-1], "stdout": text, "stderr": ""}]}
        editable = isinstance(output, str) or (isinstance(output, list) and item.get("type") in _TAKES_TEXT_BLOCKS)
        return {**item, "output": with_text(output, text, self.text_type)} if editable else item

    def with_arguments(self, item: Json, slot: int, edit: Edit) -> Json:
        key = {"function_call": "arguments", "custom_tool_call": "input"}.get(item.get("type", ""))
        return {**item, key: edit_arguments(item[key], edit)} if key and key in item and not is_signed(item) else item

    def without_media(self, item: Json) -> Json:
        if item.get("type") == "computer_call_output":
            return {**item, "output": {"type": "computer_screenshot", "image_url": _PIXEL}}
        if "output" in item:
            return {**item, "output": without_media(item["output"], self.text_type)}
        return super().without_media(item)

    def error(self, event: Any) -> Any:
        if field(event, "type") == "error":
            return event
        return field(event, "error") or field(event, "response", "error")

    def usage(self, event: Any) -> int | None:
        reply = field(event, "response") or event
        # A hosted tool makes the server read the input several times, and the usage adds them up.
        kinds = {field(item, "type") for item in field(reply, "output") or ()}
        own = kinds <= {"message", "reasoning", "function_call", "custom_tool_call"}
        return field(reply, "usage", "input_tokens") if own else None

    def opens_stream(self, event: Json) -> bool:
        return event.get("type") in ("response.created", "response.queued", "response.in_progress", "keepalive")

    def ends_stream(self, event: Json) -> bool:
        return event.get("type") in ("response.completed", "response.incomplete")

    def assemble(self, events: Sequence[Json]) -> Json:
        done = [event["item"] for event in events if event.get("type") == "response.output_item.done"]
        reply = field(events[-1], "response") or {}
        return {**reply, "output": reply.get("output") or done}

    def reply_items(self, reply: Json) -> list[Json]:
        return blocks(reply.get("output"))

    def ending(self, reply: Json) -> tuple[bool, int | None]:
        return reply.get("status") == "incomplete", field(reply, "usage", "output_tokens")


def _tool_changes(item: Json) -> list[tuple[str, Json]]:
    """Each tool that an item adds, removes or puts in place of all others, after the word for that change."""
    tools = item.get("tools")
    if item.get("type") in _ADDS_TOOLS:
        tools = {"add": tools}
    elif item.get("type") != "configuration_update" or not isinstance(tools, dict):
        return []
    return [(change, tool) for change, listed in tools.items() for tool in blocks(listed)]


def _call_pieces(item: Json, tool: str, call_id: str) -> list[Piece]:
    """A call of any family. One that the server ran holds its own output."""
    arguments = item.get("arguments") or item.get("input")
    rest = {key: value for key, value in item.items() if key not in _BOOKKEEPING}
    call = Piece("call", as_text(arguments or rest), tool, call_id, running=bool(item.get("async")))
    if item.get("type") == "image_generation_call":
        return [call, Piece("hidden", tokens=ATTACHMENT_TOKENS)]
    if item.get("output") or item.get("approval_request_id"):
        # The result comes first so that it pairs with the approval request, which has the same id.
        return [*result_pieces(item.get("output"), tool, call_id), call]
    found = item.get("results") or item.get("outputs")
    return [call, result_pieces(found, tool, call_id)[0]] if found else [call]
