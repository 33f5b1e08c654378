"""The record of a request, and the URL paths that lead to a model."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

from . import _state
from ._tokens import readable

Json: TypeAlias = dict[str, Any]
Format: TypeAlias = Literal["chat", "responses", "anthropic", "ollama", "gemini"]
Outcome: TypeAlias = Literal["answered", "overflow", "malformed", "truncated", "error"]

_BEDROCK = re.compile(r"/model/(?P<model>.+)/invoke(-with-response-stream)?$")
_ROUTES: list[tuple[re.Pattern[str], Format]] = [
    (re.compile(r"(/deployments/(?P<model>[^/]+))?/chat/completions$"), "chat"),
    (re.compile(r"/responses$"), "responses"),
    (re.compile(r"/v1/messages$"), "anthropic"),
    (_BEDROCK, "anthropic"),
    (re.compile(r"/anthropic/models/(?!count-tokens)(?P<model>.+):(rawPredict|streamRawPredict)$"), "anthropic"),
    (re.compile(r"/api/chat$"), "ollama"),
    (re.compile(r"/models/(?P<model>[^/]+):(generateContent|streamGenerateContent)$"), "gemini"),
]
_HISTORY_KEYS = {"responses": "input", "gemini": "contents"}


@dataclass(frozen=True)
class Probe:
    """A request that asks no model for an answer, such as `GET /api/ps`."""

    method: str
    path: str
    body: Any
    status: int


@dataclass
class Request:
    """One request to a model, as it arrived. `tokens` is its whole size; `seen_tokens`, what truncation left."""

    format: Format
    model: str
    path: str
    body: Json = field(repr=False)
    headers: dict[str, str] = field(repr=False)
    bytes: int = 0
    tokens: int = 0
    seen_tokens: int = 0
    message_tokens: list[int] = field(default_factory=list, repr=False)
    outcome: Outcome = "error"
    error: str | None = None

    @property
    def purpose(self) -> str:
        """Either "summary", "flush", or "call" for the caller's own request."""
        return self.headers.get("x-makeroom-purpose", "call")

    @property
    def messages(self) -> list[Json]:
        """The `messages`, the `input` items of a Responses request, or Gemini's `contents`."""
        items = self.body.get(_HISTORY_KEYS.get(self.format, "messages"))
        if isinstance(items, str) and self.format == "responses":
            return [{"role": "user", "content": items}]
        return items if isinstance(items, list) else []

    @property
    def system(self) -> Any:
        """The system prompt, in the formats that keep it outside the messages."""
        return self.body.get("system") or self.body.get("instructions") or self.body.get("systemInstruction")

    @property
    def text(self) -> str:
        """All that the model can read, with no JSON escapes, so that `in` finds a phrase."""
        return "\n".join(readable([self.system, messages_read(self), tools_read(self)]))

    @property
    def active_tools(self) -> set[str]:
        """The names of the tools that the model can call, after all that the history has loaded and removed."""
        return _state.active_tools(self.body.get("tools"), messages_read(self))

    @property
    def configuration(self) -> Json:
        """The `reasoning` and `text` options in force, after each `configuration_update`."""
        return _state.configuration(self.body, self.messages)

    @property
    def stream(self) -> bool:
        by_path = self.path.endswith(("-response-stream", ":streamGenerateContent"))
        return by_path or bool(self.body.get("stream", self.format == "ollama"))

    @property
    def max_output(self) -> int:
        """The output allowance that was asked for, or 0."""
        names = ("max_completion_tokens", "max_output_tokens", "max_tokens", "maxOutputTokens")
        fields = self.body.get("generationConfig") or self.body
        return next((fields[name] for name in names if isinstance(fields.get(name), int)), 0)


def messages_read(request: Request) -> list[Json]:
    return _state.as_read(request.messages) if request.format == "anthropic" else request.messages


def tools_read(request: Request) -> list[Json]:
    """The declared tools, without the deferred ones that are not loaded yet."""
    tools: list[Json] = request.body.get("tools") or []
    active = request.active_tools if any(tool.get("defer_loading") for tool in tools) else set()
    return [tool for tool in tools if not tool.get("defer_loading") or tool.get("name") in active]


def route(path: str) -> tuple[Format, str | None] | None:
    """The format that a path speaks, and the model if the path names it."""
    for pattern, format in _ROUTES:
        if match := pattern.search(path):
            return format, match.groupdict().get("model")
    return None


def on_bedrock(request: Request) -> bool:
    return _BEDROCK.search(request.path) is not None


def betas(request: Request) -> set[str]:
    names = [*request.headers.get("anthropic-beta", "").split(","), *request.body.get("anthropic_beta", [])]
    return {name.strip() for name in names}


def blocks(message: Json) -> list[Json]:
    """A message's content, with a plain string spelt as one text block."""
    content = message.get("content")
    return [{"type": "text", "text": content}] if isinstance(content, str) else content or []
