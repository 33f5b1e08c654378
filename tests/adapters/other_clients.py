"""LiteLLM, google-genai, the SDKs generated like openai's, and plain functions, each behind one way of asking."""

import asyncio
import contextlib
import inspect
import json
import os
from unittest import mock

import httpx
import pytest

from makeroom._base.json import field
from workloads import MODEL, ask, text_of

LITELLM_ROUTES = ["anthropic", "hosted_vllm", "ollama_chat", "openai"]
KINDS = ["function", "groq", "gemini", "litellm anthropic", "litellm hosted_vllm", "litellm ollama_chat"]
KEY = "sk-kept-out-of-every-file"
# Unless told not to, LiteLLM downloads tables, and reads a .env file.
LITELLM_OFFLINE = {
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS": "True",
    "LITELLM_MODE": "PRODUCTION",
}
_GENERATED = {"groq": ("groq", "Groq"), "cerebras": ("cerebras.cloud.sdk", "Cerebras")}
_GENERATED["sambanova"] = ("sambanova", "SambaNova")


def each_kind(*kinds):
    """Run a test for each kind of client. LiteLLM is slow to import, so its cases go with the frameworks."""
    cases = [pytest.param(kind, marks=[pytest.mark.frameworks] if "litellm" in kind else []) for kind in kinds]
    return pytest.mark.parametrize("kind", cases)


@contextlib.contextmanager
def litellm_at(url):
    """LiteLLM, offline and with `url` as its default Ollama. What it writes to the environment is undone."""
    with mock.patch.dict(os.environ, LITELLM_OFFLINE | {"OLLAMA_API_BASE": url}):
        import litellm

        litellm.suppress_debug_info, litellm.telemetry = True, False
        yield litellm


def litellm_options(route, url):
    path = "/v1" if route in ("hosted_vllm", "openai") else ""
    return {"model": f"{route}/{MODEL}", "api_base": url + path, "api_key": KEY, "max_retries": 0}


def http_function(provider, asynchronous=False):
    """A function with no SDK inside, which returns dicts."""
    url, options = f"{provider.url}/v1/chat/completions", {"transport": provider.transport()}

    def read(response, stream):
        if response.is_error:
            raise RuntimeError(response.text)
        lines = (line[6:] for line in response.text.splitlines() if line.startswith("data: {"))
        return map(json.loads, lines) if stream else response.json()

    def chat(model, messages, extra_headers=None, **fields):
        body = {"model": model, "messages": messages, **fields}
        return read(httpx.Client(**options).post(url, json=body, headers=extra_headers), fields.get("stream"))

    async def achat(model, messages, extra_headers=None, **fields):
        async def events(chunks):
            for chunk in chunks:
                yield chunk

        result = chat(model, messages, extra_headers, **fields)
        return events(result) if fields.get("stream") else result

    return achat if asynchronous else chat


class Caller:
    """A client of some kind, not yet wrapped, and how to send it a history in Chat Completions form."""

    def __init__(self, client, format="chat", **options):
        self.client = client
        self.format = format
        self.options = {"model": MODEL} | options

    def start(self, client, history, **options):
        if callable(client):
            return client(messages=history, **self.options | options)
        return ask(client, self.format, history, **self.options | options)

    def send(self, client, history, **options):
        """The text of the reply."""
        result = self.start(client, history, **options)
        if inspect.isawaitable(result):
            result = asyncio.run(_collect(result, options.get("stream")))
        if isinstance(result, dict):
            return result["choices"][0]["message"]["content"]
        if options.get("stream") and self.format == "chat":
            choices = [choice for chunk in result for choice in field(chunk, "choices")]
            return "".join(field(choice, "delta", "content") or "" for choice in choices)
        return text_of(self.format, result)


async def _collect(pending, stream):
    result = await pending
    return [event async for event in result] if stream else result


@contextlib.contextmanager
def caller_of(kind, provider, asynchronous=False):
    if kind == "function":
        yield Caller(http_function(provider, asynchronous))
    elif kind == "gemini":
        pytest.importorskip("google.genai")
        client = provider.gemini(api_key=KEY)
        yield Caller(client.aio if asynchronous else client, "gemini")
    elif kind in _GENERATED:
        yield Caller(_generated_client(kind, provider, asynchronous))
    else:
        route = kind.removeprefix("litellm ")
        provider.server = "ollama" if route == "ollama_chat" else "hosted"
        with provider.serve() as url, litellm_at(url) as litellm:
            yield Caller(litellm.acompletion if asynchronous else litellm.completion, **litellm_options(route, url))


def _generated_client(kind, provider, asynchronous):
    module, name = _GENERATED[kind]
    sdk = pytest.importorskip(module)
    http = (sdk.DefaultAsyncHttpxClient if asynchronous else sdk.DefaultHttpxClient)(transport=provider.transport())
    options = {"warm_tcp_connection": False} if kind == "cerebras" else {}
    url = provider.url + ("/v1" if kind == "sambanova" else "")
    make = getattr(sdk, f"Async{name}" if asynchronous else name)
    return make(api_key=KEY, base_url=url, http_client=http, max_retries=0, **options)
