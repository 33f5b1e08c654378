"""Answers in the Gemini format, and what a history in it must satisfy."""

from __future__ import annotations

import base64
from collections import Counter
from itertools import groupby, pairwise

from ._replies import Failure
from ._requests import Json, Request
from ._rules import require
from ._wire import PARTIAL_TEXT, Exchange, Wire, as_data_events, as_json, halves

_STATUS_NAMES = {
    400: "INVALID_ARGUMENT",
    401: "UNAUTHENTICATED",
    403: "PERMISSION_DENIED",
    404: "NOT_FOUND",
    429: "RESOURCE_EXHAUSTED",
    503: "UNAVAILABLE",
}


def answer(exchange: Exchange) -> Wire:
    reply, stream = exchange.reply, exchange.request.stream
    thoughts: list[Json] = [{"text": reply.thinking, "thought": True}] if reply.thinking else []
    texts: list[Json] = [{"text": text} for text in (halves(reply.text) if stream else [reply.text]) if text]
    calls: list[Json] = [
        {"functionCall": {"name": call.name, "args": dict(call.arguments)} | ({"id": call.id} if call.id else {})}
        for call in reply.tool_calls
    ]
    if calls:
        calls[0]["thoughtSignature"] = base64.b64encode(f"simulated{exchange.serial}".encode()).decode()
    reason = "MAX_TOKENS" if reply.cut_off else "STOP"
    if not stream:
        return as_json(_chunk(exchange, [*thoughts, *texts, *calls], reason))
    *earlier, last = [[part] for part in (*thoughts, *texts)] + ([calls] if calls else []) or [[]]
    return as_data_events([*(_chunk(exchange, parts) for parts in earlier), _chunk(exchange, last, reason)], done=False)


def fail(exchange: Exchange, failure: Failure) -> Wire:
    error = {
        "code": failure.status,
        "message": failure.message,
        "status": _STATUS_NAMES.get(failure.status, "INTERNAL"),
    }
    body = {"error": error} if failure.body is None else failure.body
    if failure.via == "http" or not exchange.request.stream:
        return as_json(body, failure.status)
    delivered = [_chunk(exchange, [{"text": PARTIAL_TEXT}])] if failure.via == "late" else []
    return as_data_events([*delivered, body], done=False)


def _chunk(exchange: Exchange, parts: list[Json], finish_reason: str | None = None) -> Json:
    read, written = exchange.request.seen_tokens, exchange.output_tokens
    candidate: Json = {"content": {"role": "model"} | ({"parts": parts} if parts else {}), "index": 0}
    return {
        "candidates": [candidate | ({"finishReason": finish_reason} if finish_reason else {})],
        "usageMetadata": {"promptTokenCount": read, "candidatesTokenCount": written, "totalTokenCount": read + written},
        "modelVersion": exchange.request.model,
        "responseId": f"sim{exchange.serial}",
    }


def check_gemini(request: Request, *, signed: bool) -> None:
    """With `signed`, each step of the open turn must return its thought signature, as recent models require."""
    require(request.messages, "* GenerateContentRequest.contents: contents is not specified")
    for index, content in enumerate(request.messages):
        require(content.get("role", "user") in ("user", "model"), "Please use a valid role: user, model.")
        require(content.get("parts"), f"* GenerateContentRequest.contents[{index}].parts: must not be empty.")
    turns = _turns(request.messages)
    for before, turn in pairwise([[], *turns, []]):
        _check_pairing(before, turn)
    if signed:
        asked = [index for index, turn in enumerate(turns) if not _names(turn, "functionResponse")]
        start = max((index for index in asked if turns[index][0]["role"] == "user"), default=0)
        for turn in turns[start:]:
            calls = [part for part in turn if "functionCall" in part]
            require(
                not calls or calls[0].get("thoughtSignature"),
                "Function call is missing a thought_signature in functionCall parts.",
            )


def _turns(contents: list[Json]) -> list[list[Json]]:
    """The parts of each run of messages from one speaker, each marked with its role."""

    def speaker(content: Json) -> tuple[str, bool]:
        return content.get("role", "user"), bool(_names(content["parts"], "functionResponse"))

    runs = groupby(contents, speaker)
    return [[part | {"role": role} for content in run for part in content["parts"]] for (role, _), run in runs]


def _check_pairing(before: list[Json], turn: list[Json]) -> None:
    calls, responses = _names(before, "functionCall"), _names(turn, "functionResponse")
    require(
        before or not _names(turn, "functionCall"),
        "Please ensure that function call turn comes immediately after a user turn or after a function response turn.",
    )
    require(
        calls or not responses,
        "Please ensure that function response turn comes immediately after a function call turn.",
    )
    require(
        calls == responses,
        "Please ensure that the number of function response parts is equal to the number of function call parts of the "
        "function call turn.",
    )


def _names(parts: list[Json], kind: str) -> Counter[str]:
    return Counter(part[kind]["name"] for part in parts if kind in part)
