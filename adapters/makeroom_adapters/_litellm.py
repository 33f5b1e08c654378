"""LiteLLM's `completion`, `acompletion` and `Router`.

A router picks a deployment and then calls one of the two functions. That is where its calls are intercepted, so each
deployment has its own window, and a summary goes to the same server under the same key.
"""

import functools
import inspect
import os
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from importlib import metadata
from typing import Any

import httpx
import litellm
import wrapt

from makeroom._base.json import Json, as_text, field
from makeroom._base.sdks import Sdk
from makeroom._formats.base import WINDOW_STOP
from makeroom_adapters._base import SdkAdapter, Seam, behind_partials
from makeroom_adapters._function import FunctionAdapter, intercept
from makeroom_adapters._function_call import ChatFunction, without_address_mark
from makeroom_adapters._scope import Scope
from makeroom_adapters._wrapping import HANDLED, Wrapping

_ENTRY_POINTS = ("completion", "acompletion")
_OLLAMA_ROUTES = ("ollama", "ollama_chat")
_OLLAMA_ADDRESS = "http://localhost:11434"
_OLLAMA_LOAD_OPTIONS = ("num_ctx", "num_gpu", "num_thread")
_ONE_CALL_ONLY = ("litellm_call_id", "litellm_logging_obj", "id", "fallbacks", "prompt_id", "prompt_variables")


@dataclass(eq=False)
class _WrappedRouter:
    router: Any
    wrapping: Wrapping

    def method(self, original: Callable[..., Any]) -> Callable[..., Any]:
        """A method of the router whose calls to LiteLLM get this wrapping, or a later one that is around it."""
        method = _routing.around(original, lambda: _routing.get() or self)
        vars(method)["_self_wrapped"] = self
        return method


_routing = Scope[_WrappedRouter]("makeroom_routing")


class _LiteLLM(FunctionAdapter, SdkAdapter):
    advice = "Of LiteLLM, only completion, acompletion and a Router can be wrapped"

    def version(self) -> str:
        return _version()

    def accepts(self, client: Any) -> bool:
        return isinstance(client, litellm.Router) or getattr(behind_partials(client), "__name__", "") in _ENTRY_POINTS

    def describe(self, client: Any) -> ChatFunction:
        if (router := _router_of(client)) is None:
            return _Completion(client)
        return _RouterFunction(client.completion if client is router else client, router)

    def wrap(self, client: Any, wrapping: Wrapping) -> Any:
        if (router := _router_of(client)) is None:
            return super().wrap(client, wrapping)
        wrapped = _WrappedRouter(router.__wrapped__ if type(router) is _RouterProxy else router, wrapping)
        self.keep_hooks_for(wrapped)
        return _RouterProxy(wrapped) if client is router else wrapped.method(client)

    def own_wrapping(self, client: Any) -> Wrapping | None:
        if _router_of(client) is None:
            return super().own_wrapping(client)
        wrapped: _WrappedRouter | None = getattr(client, "_self_wrapped", None)
        return wrapped.wrapping if wrapped else None

    def seams(self) -> list[Seam]:
        # Recent versions call these inside, which also covers a `from litellm import completion` before `install`.
        dispatch = sys.modules.get("litellm.chat_completions.dispatch")
        inner = [Seam(dispatch, f"_PYTHON_{name.upper()}") for name in _ENTRY_POINTS]
        return [Seam(litellm, name) for name in _ENTRY_POINTS] + [seam for seam in inner if hasattr(*seam)]

    def hooked(self, client: Any, inner: Callable[..., Any], args: Sequence[Any], kwargs: Json) -> Any:
        routed = _routing.get()
        wrapping = routed.wrapping if routed else self.installed
        if wrapping is None or HANDLED.get() or kwargs.get("acompletion"):
            return inner(*args, **kwargs)
        return intercept(wrapping, _Completion(inner, routed.router if routed else None), args, kwargs)


def make_adapter(sdk: Sdk) -> SdkAdapter:
    return _LiteLLM(sdk)


class _RouterProxy(wrapt.BaseObjectProxy[Any]):
    """A router cannot be copied or subclassed, so this stands in for it, and shares all of its state."""

    def __init__(self, wrapped: _WrappedRouter) -> None:
        super().__init__(wrapped.router)
        self._self_wrapped = wrapped

    def __getattr__(self, name: str) -> Any:
        value = getattr(self.__wrapped__, name)
        return self._self_wrapped.method(value) if "completion" in name and callable(value) else value

    def __copy__(self) -> "_RouterProxy":
        return _RouterProxy(self._self_wrapped)


class _Completion(ChatFunction):
    """`completion` or `acompletion`, and the router that called it, if one did."""

    def __init__(self, function: Callable[..., Any], router: Any = None) -> None:
        super().__init__(function)
        self._router = router

    def server(self, arguments: Mapping[str, Any]) -> str:
        known = {**self.defaults, **arguments}
        # Ollama loads a model anew for each `num_ctx`.
        variant = f"#{known['num_ctx']}" if known.get("num_ctx") else ""
        return (self._reachable_at(known) or "litellm") + variant

    def send(self, arguments: Json, by_position: int) -> Any:
        known = self.defaults | arguments
        # A fallback would get the field too, and may refuse it. The pipeline also counts what it sends to Ollama.
        if self._goes_to_ollama(known) and not (known.get("fallbacks") or litellm.model_fallbacks):
            arguments = arguments | {"extra_body": {"truncate": False, **(known.get("extra_body") or {})}}
        return super().send(arguments, by_position)

    def read(self, reply: Any, body: Json) -> Any:
        """LiteLLM gives Anthropic's stop at the window as "length". No other cap stops it before its first token."""
        data = super().read(reply, body)
        wrote_nothing = field(data, "usage", "completion_tokens") == 0
        allows_output = 0 not in (body.get("max_tokens"), body.get("max_completion_tokens"))
        if wrote_nothing and allows_output and "claude" in as_text(body.get("model")):
            for choice in data["choices"]:
                choice["native_finish_reason"] = WINDOW_STOP if choice.get("finish_reason") == "length" else None
        return data

    def ask(self, body: Json, original: Mapping[str, Any], purpose: str, seconds: float) -> Any:
        """A summary model is a group of the router, or shares the call's key only if it shares its provider."""
        model = body["model"]
        inherited = {name: value for name, value in original.items() if name not in _ONE_CALL_ONLY and name[0] != "_"}
        known = {**self.defaults, **original}
        if known.get("model", model) != model:
            if self._router is not None and _deployments(self._router, model):
                through = self._router.acompletion if self.asynchronous else self._router.completion
                return _RouterFunction(through, self._router).ask(body, {}, purpose, seconds)
            if self.address(original) and not _prefix(model):
                inherited["custom_llm_provider"] = _provider(known)
            elif _provider({"model": model}) != _provider(known):
                fresh = _Completion(behind_partials(self.function))
                return fresh.ask(without_address_mark(body), {}, purpose, seconds)
        return super().ask(body, inherited, purpose, seconds)

    def understands(self, name: str, original: Mapping[str, Any]) -> bool:
        return True

    def probe(self, path: str, body: Json | None, original: Mapping[str, Any], seconds: float) -> Any:
        """Ask a server that may be Ollama. It knows a model without LiteLLM's prefix, which the answer gets back."""
        known = {**self.defaults, **original}
        if not (address := self._reachable_at(known)):
            return None
        prefix = _prefix(as_text(known.get("model")))
        if body is not None:
            options = {name: known[name] for name in _OLLAMA_LOAD_OPTIONS if known.get(name)} | body.get("options", {})
            body = body | {"model": body["model"].removeprefix(prefix), "options": options}
        url = address.rstrip("/").removesuffix("/api/chat").removesuffix("/v1") + path
        headers = _headers(known) if self.address(original) else {}
        response = httpx.request("POST" if body else "GET", url, json=body, headers=headers, timeout=seconds)
        if not response.is_success:
            raise _ProbeError(response)
        answer = response.json()
        for running in answer.get("models") or ():
            running["name"] = prefix + running.get("name", "")
        return answer

    def _goes_to_ollama(self, known: Mapping[str, Any]) -> bool:
        return _route(known) in _OLLAMA_ROUTES

    def _reachable_at(self, known: Mapping[str, Any]) -> str | None:
        """The server of a call, unless it is left to LiteLLM's default for a hosted API."""
        is_ollama = _route(known) in _OLLAMA_ROUTES
        route = "OLLAMA" if is_ollama else _route(known).upper()
        from_environment = os.environ.get(f"{route}_API_BASE") or os.environ.get(f"{route}_BASE_URL")
        if is_ollama:  # Only here does LiteLLM's global address win over the call's.
            return litellm.api_base or self.address(known) or from_environment or _OLLAMA_ADDRESS
        return self.address(known) or litellm.api_base or from_environment


class _RouterFunction(_Completion):
    """A router's own method, for requests of ours. The router knows the servers and their keys."""

    def ask(self, body: Json, original: Mapping[str, Any], purpose: str, seconds: float) -> Any:
        return ChatFunction.ask(self, without_address_mark(body), {}, purpose, seconds)

    def _goes_to_ollama(self, known: Mapping[str, Any]) -> bool:
        return all(_route(one) in _OLLAMA_ROUTES for one in _deployments(self._router, known["model"]) or [known])

    def _reachable_at(self, known: Mapping[str, Any]) -> str | None:
        return None


class _ProbeError(Exception):
    """Carries the status and the body where the SDKs' errors do."""

    def __init__(self, response: httpx.Response) -> None:
        super().__init__(response.status_code)
        self.status_code, self.body = response.status_code, response.text


def _router_of(client: Any) -> Any:
    """The router that `client` is, or is a method of. None for LiteLLM's own functions."""
    if isinstance(client, litellm.Router):
        return client
    function = inspect.unwrap(behind_partials(client), stop=inspect.ismethod)
    return getattr(behind_partials(function), "__self__", None)


def _deployments(router: Any, group: str) -> list[Mapping[str, Any]]:
    find = router.registry().deployments if hasattr(router, "registry") else router.get_model_list
    return [entry["litellm_params"] for entry in find(model_name=group) or ()]


def _prefix(model: str) -> str:
    """The start of a model's name that names its route, such as "ollama_chat/"."""
    route, slash, _ = model.partition("/")
    return route + slash if slash and route in litellm.provider_list else ""


def _route(known: Mapping[str, Any]) -> str:
    return known.get("custom_llm_provider") or _prefix(as_text(known.get("model"))).rstrip("/")


def _provider(known: Mapping[str, Any]) -> str:
    """The route, also of a name that LiteLLM knows without a prefix."""
    return _route(known) or litellm.get_llm_provider(known["model"])[1]


def _headers(known: Mapping[str, Any]) -> dict[str, str]:
    key = {"Authorization": f"Bearer {known['api_key']}"} if known.get("api_key") else {}
    return key | (known.get("headers") or {}) | (known.get("extra_headers") or {})


@functools.cache
def _version() -> str:
    return metadata.version("litellm")
