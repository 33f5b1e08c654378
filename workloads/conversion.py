"""Histories in OpenAI chat form, and the same histories in the other wire formats."""

import base64
import json
from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from copy import deepcopy
from typing import Any

Json = dict[str, Any]
History = list[Json]

FORMATS = ("chat", "responses", "anthropic", "ollama")
MODEL = "simulated"


def to_request(format: str, history: History, *, tools: Sequence[Json] = ()) -> Json:
    """The SDK's keyword arguments. A history that grows keeps its converted prefix."""
    functions = [tool["function"] for tool in tools]
    if format == "gemini":
        return _to_gemini(history, functions)
    if format == "anthropic":
        request = _to_anthropic(with_unique_ids(history))
        tools = [{"name": f["name"], "input_schema": f["parameters"]} | _only(f, "description") for f in functions]
    elif format == "responses":
        request = {"input": [item for message in with_unique_ids(history) for item in _to_items(message)]}
        tools = [{"type": "function", **function} for function in functions]
    else:
        request = {"messages": history if format == "chat" else [_to_ollama(message) for message in history]}
    return {"model": MODEL, **request, **({"tools": list(tools)} if tools else {})}


def tools_for(history: History) -> list[Json]:
    """A chat-form definition of each tool that a history calls."""
    names = sorted({call["function"]["name"] for message in history for call in calls_of(message)})
    rest = {"description": "A tool of this agent.", "parameters": {"type": "object", "properties": {}}}
    return [{"type": "function", "function": {"name": name, **rest}} for name in names]


def for_dialect(history: History, dialect: str | None) -> History:
    """A copy whose calls carry what Gemini or DeepSeek attaches to them and wants back."""
    history = deepcopy(history)
    for index, message in enumerate(history):
        if calls_of(message) and dialect == "gemini":
            message["tool_calls"][0]["extra_content"] = {"google": {"thought_signature": f"signature{index}"}}
        if calls_of(message) and dialect == "deepseek":
            message["reasoning_content"] = "A tool will help here."
    return history


def _only(source: Json, key: str) -> Json:
    return {key: source[key]} if key in source else {}


def calls_of(message: Json) -> list[Json]:
    return message.get("tool_calls") or []


def arguments_of(call: Json) -> Json:
    return json.loads(call["function"]["arguments"] or "{}")


def message_text(message: Json) -> str:
    content = message.get("content") or ""
    return content if isinstance(content, str) else "\n".join(p["text"] for p in content if p["type"] == "text")


def _images(message: Json) -> list[str]:
    content = message.get("content")
    return [p["image_url"]["url"] for p in content if p["type"] == "image_url"] if isinstance(content, list) else []


def with_unique_ids(history: Iterable[Json]) -> Iterator[Json]:
    uses: Counter[str] = Counter()
    waiting: defaultdict[str, deque[str]] = defaultdict(deque)

    def renamed(call: Json) -> Json:
        uses[old := call["id"]] += 1
        waiting[old].append(old if uses[old] == 1 else f"{old}_{uses[old]}")
        return call | {"id": waiting[old][-1]}

    for message in history:
        if message["role"] == "tool" and waiting[message["tool_call_id"]]:
            yield message | {"tool_call_id": waiting[message["tool_call_id"]].popleft()}
        elif calls := calls_of(message):
            yield message | {"tool_calls": [renamed(call) for call in calls]}
        else:
            yield message


def _to_items(message: Json) -> Iterator[Json]:
    text = message_text(message)
    if message["role"] == "tool":
        yield {"type": "function_call_output", "call_id": message["tool_call_id"], "output": text}
    elif images := [{"type": "input_image", "image_url": url, "detail": "auto"} for url in _images(message)]:
        yield {"type": "message", "role": message["role"], "content": [{"type": "input_text", "text": text}, *images]}
    elif text or not calls_of(message):
        yield {"type": "message", "role": message["role"], "content": text}
    for call in calls_of(message):
        yield {"type": "function_call", "call_id": call["id"], **call["function"]}


def _to_anthropic(history: Iterator[Json]) -> Json:
    request: Json = {"max_tokens": 256, "messages": []}
    messages = request["messages"]
    for message in history:
        role = "assistant" if message["role"] == "assistant" else "user"
        if message["role"] in ("system", "developer"):
            request["system"] = f"{request.get('system', '')}\n\n{message_text(message)}".removeprefix("\n\n")
        elif messages and messages[-1]["role"] == role:
            messages[-1]["content"] += _to_blocks(message)
        elif content := list(_to_blocks(message)):
            messages.append({"role": role, "content": content})
    return request


def _to_blocks(message: Json) -> Iterator[Json]:
    text = message_text(message)
    if message["role"] == "tool":
        yield {"type": "tool_result", "tool_use_id": message["tool_call_id"]} | ({"content": text} if text else {})
    elif text.strip():
        yield {"type": "text", "text": text}
    for url in _images(message):
        media_type, inline, data = url.removeprefix("data:").partition(";base64,")
        source = {"type": "base64", "media_type": media_type, "data": data} if inline else {"type": "url", "url": url}
        yield {"type": "image", "source": source}
    for call in calls_of(message):
        yield {"type": "tool_use", "id": call["id"], "name": call["function"]["name"], "input": arguments_of(call)}


def _to_ollama(message: Json) -> Json:
    calls = [{"function": {"name": c["function"]["name"], "arguments": arguments_of(c)}} for c in calls_of(message)]
    images = [url.partition(";base64,")[2] for url in _images(message)]
    extras = {"tool_calls": calls, "images": images, "tool_name": message.get("name")}
    return {"role": message["role"], "content": message_text(message)} | {
        key: value for key, value in extras.items() if value
    }


def _to_gemini(history: History, functions: list[Json]) -> Json:
    contents: History = []
    system, names = [], {}
    for message in history:
        names |= {call["id"]: call["function"]["name"] for call in calls_of(message)}
        if message["role"] in ("system", "developer"):
            system.append(message_text(message))
        elif message["role"] == "tool":
            result = {"name": names[message["tool_call_id"]], "response": {"output": message_text(message)}}
            if contents[-1]["role"] == "model":
                contents.append({"role": "user", "parts": []})
            contents[-1]["parts"].append({"functionResponse": result})
        elif parts := list(_to_parts(message)):
            contents.append({"role": "model" if message["role"] == "assistant" else "user", "parts": parts})
    declared = [
        {"name": f["name"], "parameters_json_schema": f["parameters"]} | _only(f, "description") for f in functions
    ]
    config = {"system_instruction": "\n\n".join(system), "tools": declared and [{"function_declarations": declared}]}
    return {"model": MODEL, "contents": contents, "config": {key: value for key, value in config.items() if value}}


def _to_parts(message: Json) -> Iterator[Json]:
    if text := message_text(message):
        yield {"text": text}
    for url in _images(message):
        media_type, inline, data = url.removeprefix("data:").partition(";base64,")
        yield {"inlineData": {"mimeType": media_type, "data": data}} if inline else {"fileData": {"fileUri": url}}
    for index, call in enumerate(calls_of(message)):
        signature = {} if index else {"thoughtSignature": base64.urlsafe_b64encode(call["id"].encode()).decode()}
        yield {"functionCall": {"name": call["function"]["name"], "args": arguments_of(call)}} | signature
