"""Real SDK clients that are connected to a provider. Each SDK is imported only when it is asked for."""

from __future__ import annotations

import importlib
import itertools
from abc import ABC, abstractmethod
from collections.abc import Mapping
from contextlib import AbstractContextManager
from ipaddress import IPv4Address
from typing import TYPE_CHECKING, Any, Literal

from ._http import Transport, http_library, serve
from ._wire import Wire

if TYPE_CHECKING:
    from anthropic import Anthropic, AsyncAnthropic
    from google import genai
    from groq import AsyncGroq, Groq
    from ollama import AsyncClient, Client
    from openai import AsyncOpenAI, OpenAI

_Sdk = Literal["openai", "anthropic", "groq"]
_hosts = itertools.count(int(IPv4Address("127.0.0.1")))


def fresh_url() -> str:
    """A loopback address for each provider, so that a limit learned from one is not applied to the next."""
    return f"http://{IPv4Address(next(_hosts))}:9"


class Clients(ABC):
    """Keyword arguments go to the SDK's constructor."""

    url: str

    @abstractmethod
    def _handle(self, method: str, path: str, headers: Mapping[str, str], content: bytes) -> Wire: ...

    def openai(self, **kwargs: Any) -> OpenAI:
        from openai import OpenAI

        return OpenAI(**self._options("openai", "/v1", asynchronous=False) | kwargs)

    def async_openai(self, **kwargs: Any) -> AsyncOpenAI:
        from openai import AsyncOpenAI

        return AsyncOpenAI(**self._options("openai", "/v1", asynchronous=True) | kwargs)

    def anthropic(self, **kwargs: Any) -> Anthropic:
        from anthropic import Anthropic

        return Anthropic(**self._options("anthropic", "", asynchronous=False) | kwargs)

    def async_anthropic(self, **kwargs: Any) -> AsyncAnthropic:
        from anthropic import AsyncAnthropic

        return AsyncAnthropic(**self._options("anthropic", "", asynchronous=True) | kwargs)

    def ollama(self, **kwargs: Any) -> Client:
        from ollama import Client

        return Client(**self._ollama_options() | kwargs)

    def async_ollama(self, **kwargs: Any) -> AsyncClient:
        from ollama import AsyncClient

        return AsyncClient(**self._ollama_options() | kwargs)

    def groq(self, **kwargs: Any) -> Groq:
        from groq import Groq

        return Groq(**self._options("groq", "", asynchronous=False) | kwargs)

    def async_groq(self, **kwargs: Any) -> AsyncGroq:
        from groq import AsyncGroq

        return AsyncGroq(**self._options("groq", "", asynchronous=True) | kwargs)

    def gemini(self, **kwargs: Any) -> genai.Client:
        """Its `aio` is the asynchronous client. Keep it in a variable: the SDK closes a client that nothing holds."""
        from google import genai

        transports = {name: {"transport": self.transport()} for name in ("client_args", "async_client_args")}
        options: dict[str, Any] = {"base_url": self.url, **transports, **kwargs.pop("http_options", {})}
        defaults: dict[str, Any] = {"api_key": "simulated", "vertexai": False, "http_options": options}
        return genai.Client(**defaults | kwargs)

    def transport(self) -> Any:
        """A transport for any httpx or httpx2 client, sync or async."""
        return Transport(self._handle)

    def http_client(self, sdk: _Sdk, *, asynchronous: bool = False) -> Any:
        """The `http_client=` for a client that you build yourself, such as Azure, Bedrock or Vertex."""
        library = http_library(importlib.import_module(sdk).DefaultHttpxClient)
        return (library.AsyncClient if asynchronous else library.Client)(transport=self.transport())

    def respond(self, request: Any) -> Any:
        """Answer one httpx request: a `side_effect` for respx. A reply's delay is not applied."""
        wire = self._handle(request.method, request.url.path, request.headers, request.read())
        return http_library(type(request)).Response(wire.status, headers=wire.headers, content=b"".join(wire.chunks))

    def serve(self) -> AbstractContextManager[str]:
        """Listen on a free loopback port and give the URL. OpenAI clients add `/v1` to it."""
        return serve(self._handle)

    def _options(self, sdk: _Sdk, path: str, *, asynchronous: bool) -> dict[str, Any]:
        http_client = self.http_client(sdk, asynchronous=asynchronous)
        return {"api_key": "simulated", "base_url": self.url + path, "max_retries": 0, "http_client": http_client}

    def _ollama_options(self) -> dict[str, Any]:
        # Without a key of its own the SDK takes a real one from the environment, and it would be recorded.
        return {"host": self.url, "transport": self.transport(), "headers": {"authorization": "Bearer simulated"}}
