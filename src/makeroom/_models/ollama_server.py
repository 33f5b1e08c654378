"""Questions to a server that may be Ollama, which drops old messages silently instead of rejecting a request."""

import math
import time
from typing import Any
from urllib.parse import urlsplit

from makeroom._base.json import Json, as_text, field
from makeroom._base.steps import Steps
from makeroom._formats import OLLAMA, Format, Piece
from makeroom._formats.ollama import load_settings
from makeroom._models.connection import Connection
from makeroom._models.windows import Window
from makeroom._overflow.classify import classify

_HOSTED = (
    ".openai.com",
    ".anthropic.com",
    ".azure.com",
    ".amazonaws.com",
    ".api.aws",
    ".googleapis.com",
    ".openrouter.ai",
    ".groq.com",
    ".cerebras.ai",
    ".sambanova.ai",
    ".ollama.com",
)
_ASK_SECONDS = 3
_LOAD_SECONDS = 600
_OLLAMA_TRUSTED_SECONDS = 60
_OTHER_TRUSTED_SECONDS = 3_600
_SILENT_TRUSTED_SECONDS = 30


def ask_window(connection: Connection, window: Window, like: Json, seconds: float) -> Steps[None]:
    """Note on `window` what Ollama loads the model with, if the server is Ollama."""
    trusted: float = _OTHER_TRUSTED_SECONDS
    hosted = f".{urlsplit(connection.server).hostname}".endswith(_HOSTED) or window.model.endswith((":cloud", "-cloud"))
    try:
        if not hosted and _is_ollama((yield from _running(connection, seconds))):
            trusted = _OLLAMA_TRUSTED_SECONDS
            window.on_ollama = True
            window.ollama = yield from _loaded_window(connection, window.model, like, seconds)
    except Exception as error:
        # One caller's short timeout must not leave the others unguarded.
        hurried = seconds < _ASK_SECONDS or window.on_ollama
        trusted = 0 if hurried and not hasattr(error, "status_code") else _trust_after(error)
    window.ollama_expires = time.time() + trusted


def count_exactly(connection: Connection, body: Json, items: list[Json], seconds: float) -> Steps[float | None]:
    """Have Ollama's own route count a request, which is infinite if it overflows.

    The server keeps the prompt that it evaluated, so the real request does not pay for it again.
    """
    system = body.get("system") or body.get("instructions")
    items = [{"role": "system", "content": system}, *items] if system else items
    messages: list[Json] = []
    for message in (message for item in items for message in _native_messages(connection.format, item)):
        if messages and "tool_calls" in message and "tool_calls" in messages[-1]:
            messages[-1]["tool_calls"] += message["tool_calls"]  # Responses has an item for each parallel call.
        else:
            messages.append(message)
    native = {
        "model": body["model"],
        "messages": messages,
        "tools": [_native_tool(tool) for tool in body.get("tools") or ()],
        "options": {"num_predict": 1},
        "stream": False,
        "truncate": False,
    }
    try:
        return OLLAMA.usage((yield from connection.probe("/api/chat", native, min(seconds, _LOAD_SECONDS))))
    except Exception as error:
        return math.inf if classify(error) else None


def _running(connection: Connection, seconds: float) -> Steps[Any]:
    return connection.probe("/api/ps", None, min(seconds, _ASK_SECONDS))


def _is_ollama(running: Any) -> bool:
    return isinstance(field(running, "models"), list)


def _loaded_window(connection: Connection, model: str, like: Json, seconds: float) -> Steps[int | None]:
    """Loads the model as the call would, since it may be running with another caller's window, or not at all."""
    try:
        yield from connection.probe(
            "/api/generate", {"model": model, "stream": False, **load_settings(like)}, min(seconds, _LOAD_SECONDS)
        )
    except Exception as error:
        if not hasattr(error, "status_code"):
            raise
    return (yield from running_window(connection, model, seconds)) or field(like, "options", "num_ctx")


def running_window(connection: Connection, model: str, seconds: float) -> Steps[int | None]:
    """The window that the model is loaded with, if it is loaded."""
    for running in field((yield from _running(connection, seconds)), "models"):
        if _full_name(model) in (_full_name(running.get("name", "")), _full_name(running.get("model", ""))):
            return running.get("context_length")  # type: ignore[no-any-return]
    return None


def _full_name(model: str) -> str:
    name = model.lower().removeprefix("registry.ollama.ai/").removeprefix("library/")
    return name if ":" in name.rpartition("/")[2] else f"{name}:latest"


def _trust_after(error: Exception) -> float:
    """How long a failed question stands. A server that is not up yet must be asked again before it gets a call."""
    if 400 <= getattr(error, "status_code", 0) < 429:
        return _OTHER_TRUSTED_SECONDS
    return 0 if "Connect" in type(error).__name__ else _SILENT_TRUSTED_SECONDS


def _native_messages(form: Format, item: Json) -> list[Json]:
    pieces, kind = form.pieces(item), form.kind(item)
    results = [{"role": "tool", "content": piece.text} for piece in pieces if piece.kind == "result"]
    calls = [_native_call(piece) for piece in pieces if piece.kind == "call"]
    role = {"result": "user", "anchor": "assistant"}.get(kind, kind)
    said = {"role": role, "content": form.text(item), **({"tool_calls": calls} if calls else {})}
    return results + ([said] if said["content"] or calls else [])


def _native_call(call: Piece) -> Json:
    """Only the size matters, so the arguments need not be parsed."""
    return {"function": {"name": call.tool, "arguments": {"a": call.text}}}


def _native_tool(tool: Json) -> Json:
    inner = tool.get("function") or tool
    schema = inner.get("parameters") or inner.get("input_schema") or {}
    function = {"name": as_text(inner.get("name")), "description": as_text(inner.get("description"))}
    return {"type": "function", "function": function | {"parameters": schema}}
