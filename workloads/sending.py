"""One way to connect, ask and read the answer in every wire format."""

from collections.abc import Sequence
from typing import Any

from makeroom.testing import Provider
from workloads.conversion import History, Json, to_request


def connect(provider: Provider, format: str, asynchronous: bool = False) -> Any:
    if format == "gemini":
        return provider.gemini().aio if asynchronous else provider.gemini()
    sdk = {"chat": "openai", "responses": "openai", "anthropic": "anthropic", "ollama": "ollama"}[format]
    return getattr(provider, f"async_{sdk}" if asynchronous else sdk)()


def ask(client: Any, format: str, chat_history: History, *, tools: Sequence[Json] = (), **kwargs: Any) -> Any:
    """Make one call and return what the SDK does: a response, a stream, or an awaitable of either."""
    return send(client, format, to_request(format, chat_history, tools=tools) | kwargs)


def send(client: Any, format: str, request: Json) -> Any:
    if format == "gemini":
        method = client.models.generate_content_stream if request.get("stream") else client.models.generate_content
        return method(**{key: value for key, value in request.items() if key != "stream"})
    if format == "ollama":
        return client.chat(**request)
    if format == "chat":
        return client.chat.completions.create(**request)
    return (client.responses if format == "responses" else client.messages).create(**request)


def text_of(format: str, result: Any) -> str:
    """The text of a response, of a sync stream, or of a list of stream events."""
    if not hasattr(result, "model_dump"):
        return "".join(_delta(format, event) or "" for event in result)
    if format == "gemini":
        return result.text or ""
    if format == "anthropic":
        return "".join(block.text for block in result.content if block.type == "text")
    if format == "responses":
        return result.output_text
    return (result.choices[0] if format == "chat" else result).message.content or ""


def _delta(format: str, event: Any) -> str | None:
    if format == "chat":
        return event.choices[0].delta.content if event.choices else None
    if format == "responses":
        return event.delta if event.type == "response.output_text.delta" else None
    if format == "anthropic":
        return getattr(event.delta, "text", None) if event.type == "content_block_delta" else None
    return event.text if format == "gemini" else event.message.content
