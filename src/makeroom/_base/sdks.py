"""The SDKs that can be wrapped, and the clients that a setting can name. Every list of them derives from these two."""

from collections.abc import Iterable
from typing import NamedTuple


class Sdk(NamedTuple):
    module: str
    """The name to import."""
    package: str
    """The name to install."""
    oldest: tuple[int, ...]
    adapter: str
    """The module of `makeroom_adapters` that intercepts it."""
    chat_path: str = ""
    """The Chat Completions route of an SDK that Stainless generated and that has no adapter of its own."""


class NamedClient(NamedTuple):
    """A client that is set up from the environment."""

    sdk: str
    client_class: str
    key_variable: str
    base_url: str | None = None
    """For a service that is reached through another's SDK. `<NAME>_BASE_URL` in the environment replaces it."""


SDKS = {
    sdk.module: sdk
    for sdk in (
        Sdk("openai", "openai", (1, 109), "_openai"),
        Sdk("anthropic", "anthropic", (0, 49), "_anthropic"),
        Sdk("ollama", "ollama", (0, 4), "_ollama"),
        Sdk("google.genai", "google-genai", (1, 50), "_gemini"),
        Sdk("groq", "groq", (0, 31), "_stainless", "/openai/v1/chat/completions"),
        Sdk("cerebras.cloud.sdk", "cerebras-cloud-sdk", (1, 50), "_stainless", "/v1/chat/completions"),
        Sdk("sambanova", "sambanova", (1, 2), "_stainless", "/chat/completions"),
        Sdk("litellm", "litellm", (1, 84), "_litellm"),
    )
}

NAMED_CLIENTS = {
    "openai": NamedClient("openai", "OpenAI", "OPENAI_API_KEY"),
    "anthropic": NamedClient("anthropic", "Anthropic", "ANTHROPIC_API_KEY"),
    "ollama": NamedClient("ollama", "Client", "OLLAMA_API_KEY"),
    "openrouter": NamedClient("openai", "OpenAI", "OPENROUTER_API_KEY", "https://openrouter.ai/api/v1"),
}


def either(names: Iterable[str]) -> str:
    """Names as a phrase: "a, b or c"."""
    *others, last = names
    return f"{', '.join(others)} or {last}" if others else last


MODEL_SPECS = either(f"{name}/NAME" for name in sorted(NAMED_CLIENTS, key=lambda name: name != "ollama"))
"""How a model is named on the command line. Ollama comes first, since it needs no key."""
