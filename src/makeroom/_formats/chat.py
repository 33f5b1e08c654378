"""OpenAI Chat Completions, and the many servers that copy it."""

import re
from collections.abc import Sequence
from typing import Any

from makeroom._base.json import Json, as_text, field
from makeroom._formats.arguments import Edit, edit_arguments, is_signed
from makeroom._formats.base import WINDOW_STOPS, Format, Piece
from makeroom._formats.content import blocks, content_pieces, result_pieces

_NEEDS_NEW_OUTPUT_KEY = re.compile(r"gpt-(?:[5-9]|\d\d(?!-turbo))|o\d")
_THINKING_KEYS = ("reasoning_content", "reasoning", "thinking")
# OpenRouter passes the vendor's reason on in the second, and LiteLLM in the third.
_STOP_PATHS = (("finish_reason",), ("native_finish_reason",), ("provider_specific_fields", "native_finish_reason"))
_STREAMED_KEYS = ("content", "refusal", "arguments", *_THINKING_KEYS)


class Chat(Format):
    name = "chat"
    fixed_keys = ("tools", "functions", "response_format")
    output_keys = ("max_completion_tokens", "max_tokens")

    def question(self, like: Json, model: str, instructions: str, text: str, output_tokens: int) -> Json:
        return {
            **self.inherited(like),
            "model": model,
            "messages": [self.message("system", instructions), self.message("user", text)],
            _output_key(like, model): output_tokens,
        }

    def follow_up(self, body: Json, items: list[Json], output_tokens: int) -> Json:
        key = "max_tokens" if "max_tokens" in body else _output_key(body, as_text(body.get("model")))
        return super().follow_up(body | {key: output_tokens}, items, output_tokens)

    def pieces(self, item: Json) -> list[Piece]:
        if self.kind(item) == "result":
            return result_pieces(
                item.get("content"), item.get("name") or item.get("tool_name"), item.get("tool_call_id")
            )
        pieces = content_pieces(item.get("content"))
        if len(item) > 2 or "content" not in item:
            pieces += [Piece("hidden", as_text(item[key])) for key in _THINKING_KEYS if item.get(key)]
            pieces += map(_call_piece, blocks(item.get("tool_calls")))
            if item.get("function_call"):
                pieces.append(_call_piece({"function": item["function_call"]}))
        return pieces

    def with_arguments(self, item: Json, slot: int, edit: Edit) -> Json:
        calls = blocks(item.get("tool_calls"))
        if is_signed(item) or slot >= len(calls):
            return item
        kind, key = ("custom", "input") if calls[slot].get("custom") else ("function", "arguments")
        if not (arguments := field(calls[slot], kind, key)):
            return item
        calls[slot] = {**calls[slot], kind: {**calls[slot][kind], key: edit_arguments(arguments, edit)}}
        return {**item, "tool_calls": calls}

    def stopped_at_window(self, event: Any) -> bool:
        choices = field(event, "choices") or ()
        return any(field(choice, *path) in WINDOW_STOPS for choice in choices for path in _STOP_PATHS)

    def usage(self, event: Any) -> int | None:
        return field(event, "usage", "prompt_tokens")  # type: ignore[no-any-return]

    def opens_stream(self, event: Json) -> bool:
        deltas = (choice.get("delta") or {} for choice in blocks(event.get("choices")))
        return not self.ends_stream(event) and not any(d[key] for d in deltas for key in d if key != "role")

    def ends_stream(self, event: Json) -> bool:
        return bool(_first_choice(event).get("finish_reason"))

    def assemble(self, events: Sequence[Json]) -> Json:
        message: Json = {"role": "assistant", "content": None}
        calls: dict[Any, Json] = {}
        for event in events:
            delta = dict(_first_choice(event).get("delta") or {})
            for call in map(dict, blocks(delta.pop("tool_calls", None))):
                merge_delta(calls.setdefault(call.pop("index", len(calls)), {}), call)
            merge_delta(message, delta)
        message |= {"tool_calls": list(calls.values())} if calls else {}
        reason = next(filter(None, (_first_choice(event).get("finish_reason") for event in events)), None)
        return {"choices": [{"message": message, "finish_reason": reason}], "usage": field(events[-1], "usage")}

    def reply_items(self, reply: Json) -> list[Json]:
        message = _first_choice(reply).get("message") or {}
        said = {key: value for key, value in message.items() if value and key not in ("annotations", "parsed")}
        return [{"role": "assistant", "content": message.get("content"), **said}] if message else []

    def ending(self, reply: Json) -> tuple[bool, int | None]:
        cut_off = _first_choice(reply).get("finish_reason") in ("length", "content_filter", *WINDOW_STOPS)
        return cut_off, field(reply, "usage", "completion_tokens")


def merge_delta(whole: Json, delta: Json) -> None:
    for key, value in delta.items():
        if key in _STREAMED_KEYS and isinstance(value, str):
            whole[key] = (whole.get(key) or "") + value
        elif isinstance(value, dict):
            merge_delta(whole.setdefault(key, {}), value)
        elif isinstance(value, list):
            whole[key] = [*(whole.get(key) or ()), *value]
        elif value:
            whole[key] = value


def _output_key(like: Json, model: str) -> str:
    """Reasoning models refuse the old name of the output cap, and many other servers the new one."""
    is_new = "max_completion_tokens" in like or _NEEDS_NEW_OUTPUT_KEY.match(model)
    return "max_completion_tokens" if is_new else "max_tokens"


def _call_piece(call: Json) -> Piece:
    inner = call.get("function") or call.get("custom")
    arguments = field(inner, "arguments") or field(inner, "input")
    return Piece("call", as_text(arguments), as_text(field(inner, "name")), as_text(call.get("id")))


def _first_choice(reply: Json) -> Json:
    return next((choice for choice in blocks(reply.get("choices")) if not choice.get("index")), {})
