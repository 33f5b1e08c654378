"""Answers in the Anthropic Messages format."""

from __future__ import annotations

import json
from collections.abc import Iterator

from ._replies import Failure
from ._requests import Json, on_bedrock
from ._thinking import resumption_token, thinking_mode
from ._wire import PARTIAL_TEXT, WINDOW_STOP, Exchange, Wire, as_aws_events, as_json, as_named_events, halves

_ERROR_TYPES = {
    400: "invalid_request_error",
    401: "authentication_error",
    403: "permission_error",
    404: "not_found_error",
    413: "request_too_large",
    429: "rate_limit_error",
    529: "overloaded_error",
}


def answer(exchange: Exchange) -> Wire:
    reply, content = exchange.reply, _content(exchange)
    reason = "max_tokens" if reply.cut_off else "tool_use" if reply.tool_calls else "end_turn"
    stop: Json = {"stop_reason": WINDOW_STOP if exchange.at_window else reason, "stop_sequence": None}
    if stop["stop_reason"] == "max_tokens" and (exchange.request.body.get("resumption") or {}).get("type") == "enabled":
        token = resumption_token(exchange.request, len(exchange.request.messages))
        stop["stop_details"] = {"type": "max_tokens", "resumption": {"type": "available", "token": token}}
    if not exchange.request.stream:
        return as_json(_message(exchange, exchange.output_tokens) | stop | {"content": content})
    events = [event for index, block in enumerate(content) for event in _block_events(block, index)]
    closing = {"type": "message_delta", "delta": stop, "usage": {"output_tokens": exchange.output_tokens}}
    return _stream(exchange, [*events, closing, {"type": "message_stop"}])


def fail(exchange: Exchange, failure: Failure) -> Wire:
    error = {"type": _ERROR_TYPES.get(failure.status, "api_error"), "message": failure.message}
    body = {"type": "error", "error": error} if failure.body is None else failure.body
    if failure.via != "http" and exchange.request.stream:
        delivered = list(_block_events({"type": "text", "text": PARTIAL_TEXT}, 0))[:2] if failure.via == "late" else []
        return _stream(exchange, [*delivered, body])
    if on_bedrock(exchange.request) and failure.body is None:
        body = {"message": failure.message}
    return as_json(body, failure.status)


def _content(exchange: Exchange) -> list[Json]:
    content: list[Json] = []
    if thinking := exchange.thinking(wanted=thinking_mode(exchange.request) != "disabled"):
        content.append({"type": "thinking", "thinking": thinking, "signature": exchange.binding.sign(thinking)})
    if exchange.reply.text:
        content.append({"type": "text", "text": exchange.reply.text})
    for id, call in exchange.calls("toolu"):
        content.append({"type": "tool_use", "id": id, "name": call.name, "input": dict(call.arguments)})
    return content


def _message(exchange: Exchange, output_tokens: int) -> Json:
    message: Json = {
        "id": f"msg_sim{exchange.serial}",
        "type": "message",
        "role": "assistant",
        "model": exchange.request.model,
        "content": [],
        "stop_reason": None,
        "stop_sequence": None,
        "usage": {"input_tokens": exchange.request.seen_tokens, "output_tokens": output_tokens},
    }
    if "context_management" in exchange.request.body:
        uncached = {"cache_creation_input_tokens": 0, "cache_read_input_tokens": 0}
        message["usage"]["iterations"] = [{"type": "message", **message["usage"], **uncached}]
    if exchange.binding.dropped:
        message["input_transformations"] = [
            {"type": "thinking_dropped", "reason": "prefix_binding_mismatch", "path": path}
            for path in exchange.binding.dropped
        ]
    return message


def _stream(exchange: Exchange, events: list[Json]) -> Wire:
    frame = as_aws_events if on_bedrock(exchange.request) else as_named_events
    return frame([{"type": "message_start", "message": _message(exchange, 1)}, *events])


def _block_events(block: Json, index: int) -> Iterator[Json]:
    blank, deltas = _split(block)
    yield {"type": "content_block_start", "index": index, "content_block": block | blank}
    for delta in deltas:
        yield {"type": "content_block_delta", "index": index, "delta": delta}
    yield {"type": "content_block_stop", "index": index}


def _split(block: Json) -> tuple[Json, list[Json]]:
    """The fields that start empty, and the deltas that fill them."""
    if block["type"] == "text":
        return {"text": ""}, [{"type": "text_delta", "text": part} for part in halves(block["text"])]
    if block["type"] == "tool_use":
        return {"input": {}}, [{"type": "input_json_delta", "partial_json": json.dumps(block["input"])}]
    names = ("thinking", "signature")
    return dict.fromkeys(names, ""), [{"type": f"{name}_delta", name: block[name]} for name in names]
