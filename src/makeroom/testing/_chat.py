"""Answers in the OpenAI Chat Completions format."""

from __future__ import annotations

import json
from collections.abc import Iterator

from ._replies import Failure
from ._requests import Json
from ._wire import PARTIAL_TEXT, WINDOW_STOP, Exchange, Wire, as_data_events, as_json, halves


def answer(exchange: Exchange) -> Wire:
    if exchange.request.stream:
        return as_data_events(_chunks(exchange))
    choice = {"index": 0, "message": _message(exchange), "finish_reason": _finish_reason(exchange)}
    return as_json({**_head(exchange, "chat.completion"), "choices": [choice], "usage": _usage(exchange)})


def fail(exchange: Exchange, failure: Failure) -> Wire:
    body = error_body(failure, "messages") if failure.body is None else failure.body
    if failure.via == "http":
        return as_json(body, failure.status)
    if not exchange.request.stream:
        return as_json(body)
    delivered = [_chunk(exchange, {"role": "assistant", "content": PARTIAL_TEXT})] if failure.via == "late" else []
    return as_data_events([*delivered, body])


def error_body(failure: Failure, param: str) -> Json:
    kind = "server_error" if failure.status >= 500 else "tokens" if failure.status == 429 else "invalid_request_error"
    blamed = param if failure.status == 400 else None
    return {"error": {"message": failure.message, "type": kind, "param": blamed, "code": failure.code}}


def _message(exchange: Exchange) -> Json:
    calls: list[Json] = [
        {"id": id, "type": "function", "function": {"name": call.name, "arguments": json.dumps(dict(call.arguments))}}
        for id, call in exchange.calls("call")
    ]
    message: Json = {"role": "assistant", "content": exchange.reply.text}
    if calls:
        message |= {"content": exchange.reply.text or None, "tool_calls": calls}
    if calls and exchange.dialect == "gemini":
        calls[0]["extra_content"] = {"google": {"thought_signature": f"simulated{exchange.serial}"}}
    if thinking := exchange.thinking(wanted=exchange.dialect == "deepseek"):
        message["reasoning_content"] = thinking
    return message


def _chunks(exchange: Exchange) -> Iterator[Json]:
    message = _message(exchange)
    calls = message.pop("tool_calls", [])
    yield _chunk(exchange, {**message, "content": None if calls else ""})
    for part in halves(exchange.reply.text):
        yield _chunk(exchange, {"content": part})
    for index, call in enumerate(calls):
        yield _chunk(exchange, {"tool_calls": [{"index": index, **call}]})
    yield _chunk(exchange, {}, _finish_reason(exchange))
    if (exchange.request.body.get("stream_options") or {}).get("include_usage"):
        yield {**_head(exchange, "chat.completion.chunk"), "choices": [], "usage": _usage(exchange)}


def _chunk(exchange: Exchange, delta: Json, finish_reason: str | None = None) -> Json:
    choice = {"index": 0, "delta": delta, "finish_reason": finish_reason}
    return {**_head(exchange, "chat.completion.chunk"), "choices": [choice]}


def _head(exchange: Exchange, kind: str) -> Json:
    return {"id": f"chatcmpl-sim{exchange.serial}", "object": kind, "created": 1, "model": exchange.request.model}


def _finish_reason(exchange: Exchange) -> str:
    if exchange.at_window:
        return WINDOW_STOP
    return "length" if exchange.reply.cut_off else "tool_calls" if exchange.reply.tool_calls else "stop"


def _usage(exchange: Exchange) -> Json:
    read, written = exchange.request.seen_tokens, exchange.output_tokens
    return {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written}
