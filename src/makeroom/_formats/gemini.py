"""Gemini's `generateContent`, where a message is a list of parts.

The API takes each field in camelCase or snake_case, and its SDK sends a mix, so both are read.
"""

import base64
import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from makeroom._base.json import Json, as_text, field
from makeroom._formats.arguments import Edit, edit_arguments, is_signed
from makeroom._formats.base import Format, Kind, Piece
from makeroom._formats.content import ATTACHMENT_TOKENS, MEDIA_NOTE, blocks

_CALLERS_DATA = ("args", "response", "partMetadata")
_SPELLINGS_KEPT = 256


class Gemini(Format):
    name = "gemini"
    history_key = "contents"
    fixed_keys = ("systemInstruction", "tools", "cachedContent")
    system_may_lead = False

    def output_tokens(self, body: Json) -> int:
        return _read(body, "generationConfig", "maxOutputTokens") or 0

    def inherited(self, body: Json) -> Json:
        thinking = _read(body, "generationConfig", "thinkingConfig")
        return super().inherited(body) | ({"generationConfig": {"thinkingConfig": thinking}} if thinking else {})

    def question(self, like: Json, model: str, instructions: str, text: str, output_tokens: int) -> Json:
        body = self.inherited(like) | {"model": model, "systemInstruction": {"parts": [{"text": instructions}]}}
        return self.follow_up(body, [self.message("user", text)], output_tokens)

    def can_follow_up(self, body: Json) -> bool:
        config = _camel_keys(body.get("generationConfig") or {})
        return (
            not config.keys() & {"responseSchema", "responseJsonSchema", "responseModalities", "stopSequences"}
            and config.get("responseMimeType") in (None, "text/plain")
            and _read(body, "toolConfig", "functionCallingConfig", "mode") != "ANY"
            and all(_camel_keys(tool).keys() == {"functionDeclarations"} for tool in blocks(body.get("tools")))
        )

    def follow_up(self, body: Json, items: list[Json], output_tokens: int) -> Json:
        config = {key: value for key, value in (body.get("generationConfig") or {}).items() if key != "candidateCount"}
        return body | {"contents": items, "generationConfig": config | {"maxOutputTokens": output_tokens}}

    def tool_definition(self, name: str, description: str, schema: Json) -> Json:
        return {"functionDeclarations": [{"name": name, "description": description, "parametersJsonSchema": schema}]}

    def kind(self, item: Json) -> Kind:
        if any(_read(part, "functionResponse") for part in _parts(item)):
            return "result"
        return "assistant" if item.get("role") == "model" else "user"

    def pieces(self, item: Json) -> list[Piece]:
        return [piece for part in _parts(item) for piece in _part_pieces(part)]

    def glued(self, previous: Json, item: Json) -> bool:
        # The SDK's chats keep each chunk of a streamed reply as a message of its own.
        return previous.get("role") == item.get("role") == "model"

    def canonical(self, items: Sequence[Json]) -> Sequence[Json]:
        return [{"role": "user", **_one_spelling(item)} for item in items]

    def message(self, role: str, text: str) -> Json:
        return {"role": "model" if role == "assistant" else "user", "parts": [{"text": text}]}

    def with_lead(self, item: Json, text: str) -> Json:
        parts = _parts(item)
        start = max((n for n, part in enumerate(parts, 1) if _read(part, "functionResponse")), default=0)
        return {**item, "parts": [*parts[:start], {"text": text}, *parts[start:]]}

    def without_lead(self, item: Json, text: str) -> Json:
        first, *others = _parts(item)
        rest = first["text"].removeprefix(text).removeprefix("\n\n")
        return {**item, "parts": [{**first, "text": rest}, *others] if rest else others}

    def with_result(self, item: Json, slot: int, text: str) -> Json:
        parts = _parts(item)
        index = [n for n, part in enumerate(parts) if _part_pieces(part)[0].kind == "result"][slot]
        if not (result := _read(parts[index], "functionResponse")):
            return item
        parts[index] = _camel_keys(parts[index]) | {"functionResponse": _with_output(result, text)}
        return {**item, "parts": parts}

    def with_arguments(self, item: Json, slot: int, edit: Edit) -> Json:
        parts = _parts(item)
        index = [n for n, part in enumerate(parts) if _part_pieces(part)[0].kind == "call"][slot]
        call = _read(parts[index], "functionCall")
        if is_signed(item) or not field(call, "args"):
            return item
        parts[index] = _camel_keys(parts[index]) | {"functionCall": call | {"args": edit_arguments(call["args"], edit)}}
        return {**item, "parts": parts}

    def with_words(self, item: Json, slot: int, text: str) -> Json:
        parts = _parts(item)
        index = [n for n, part in enumerate(parts) if _part_pieces(part)[0].kind == "text"][slot]
        if is_signed(parts[index]):
            return item
        parts[index] = parts[index] | {"text": text}
        return {**item, "parts": parts}

    def without_media(self, item: Json) -> Json:
        return {**item, "parts": [_without_media(part) for part in _parts(item)]}

    def usage(self, event: Any) -> int | None:
        return _read(event, "usageMetadata", "promptTokenCount")  # type: ignore[no-any-return]

    def written(self, event: Any) -> int | None:
        counts = (_read(event, "usageMetadata", name) for name in ("candidatesTokenCount", "thoughtsTokenCount"))
        return sum(filter(None, counts)) or None

    def opens_stream(self, event: Json) -> bool:
        return not self.ends_stream(event) and not self.reply_items(event)

    def ends_stream(self, event: Json) -> bool:
        return bool(_stop_reason(event))

    def assemble(self, events: Sequence[Json]) -> Json:
        parts: list[Json] = []
        for part in (part for event in events for item in self.reply_items(event) for part in _parts(item)):
            if parts and _continues(parts[-1], part):
                parts[-1] = part | {"text": parts[-1]["text"] + part["text"]}
            else:
                parts.append(part)
        reason = next(filter(None, map(_stop_reason, events)), None)
        candidate = {"content": {"role": "model", "parts": parts}, "finishReason": reason}
        return {"candidates": [candidate], "usageMetadata": _read(events[-1], "usageMetadata")}

    def reply_items(self, reply: Json) -> list[Json]:
        content = _first_candidate(reply).get("content") or {}
        return [{"role": "model", **content}] if _parts(content) else []

    def ending(self, reply: Json) -> tuple[bool, int | None]:
        return _stop_reason(reply) not in (None, "STOP"), self.written(reply)


def _parts(item: Json) -> list[Json]:
    return blocks(item.get("parts"))


def _part_pieces(part: Json) -> list[Piece]:
    if isinstance(part.get("text"), str):
        return [Piece("hidden" if part.get("thought") else "text", part["text"])]
    part = _camel_keys(part)
    if call := part.get("functionCall") or part.get("toolCall"):
        return [Piece("call", as_text(call.get("args")), as_text(call.get("name")), as_text(call.get("id")))]
    if result := part.get("functionResponse") or part.get("toolResponse"):
        attachments = [piece for inner in _parts(result) for piece in _part_pieces(inner) if piece.kind == "media"]
        return [Piece("result", _output(result), as_text(result.get("name")), as_text(result.get("id"))), *attachments]
    if code := part.get("executableCode"):
        return [Piece("call", as_text(code.get("code")), "code_execution")]
    if run := part.get("codeExecutionResult"):
        return [Piece("result", as_text(run.get("output")), "code_execution")]
    if part.get("inlineData") or part.get("fileData"):
        return [Piece("media", tokens=ATTACHMENT_TOKENS)]
    return [Piece("hidden", as_text({key: value for key, value in part.items() if key != "thoughtSignature"} or None))]


def _output(result: Json) -> str:
    """A function's output as text. The API wants an object, so a plain value comes wrapped under one key."""
    key = _wrapping_key(result)
    return as_text(result["response"][key] if key else result.get("response"))


def _with_output(result: Json, text: str) -> Json:
    return result | {"response": {_wrapping_key(result) or "output": text}}


def _wrapping_key(result: Json) -> str | None:
    keys = list(result.get("response") or ())
    return keys[0] if len(keys) == 1 and keys[0] in ("output", "result", "content", "error") else None


def _without_media(part: Json) -> Json:
    if _part_pieces(part)[0].kind == "media":
        signature = _read(part, "thoughtSignature")
        return {"text": MEDIA_NOTE} | ({"thoughtSignature": signature} if signature else {})
    result = _read(part, "functionResponse")
    if not result or not _parts(result):
        return part
    # The output becomes text, because as an object it may refer to the attachments by name.
    noted = _with_output(result, f"{_output(result)}\n{MEDIA_NOTE}")
    del noted["parts"]
    return _camel_keys(part) | {"functionResponse": noted}


def _continues(before: Json, part: Json) -> bool:
    """Whether a streamed part is more of the same text. A signature ends a part."""
    return "text" in part and before.keys() - {"thought"} == {"text"} and before.get("thought") == part.get("thought")


def _first_candidate(reply: Json) -> Json:
    return next((candidate for candidate in blocks(reply.get("candidates")) if not candidate.get("index")), {})


def _stop_reason(reply: Json) -> Any:
    return _read(_first_candidate(reply), "finishReason") or _read(reply, "promptFeedback", "blockReason")


def _read(value: Any, *path: str) -> Any:
    """Follow a camelCase path in either spelling."""
    for name in path:
        value = field(value, name) or field(value, _snake(name))
    return value


def _one_spelling(value: Any) -> Any:
    """A value in camelCase, with its bytes as the SDK would send them."""
    if isinstance(value, dict):
        fields = _camel_keys(value).items()
        return {key: inner if key in _CALLERS_DATA else _one_spelling(inner) for key, inner in fields}
    if isinstance(value, list):
        return [_one_spelling(inner) for inner in value]
    return base64.urlsafe_b64encode(value).decode() if isinstance(value, bytes) else value


def _camel_keys(fields: Json) -> Json:
    return {_camel(key): value for key, value in fields.items() if value is not None}


@lru_cache(_SPELLINGS_KEPT)
def _camel(name: str) -> str:
    return re.sub(r"_([a-z])", lambda letter: letter[1].upper(), name)


@lru_cache(_SPELLINGS_KEPT)
def _snake(name: str) -> str:
    return re.sub(r"[A-Z]", lambda letter: f"_{letter[0].lower()}", name)
