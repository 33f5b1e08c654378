"""Google's google-genai, for the Gemini API and Vertex AI.

Every way of generating content, chats and automatic function calling included, ends in one of four methods of the
client's inner `BaseApiClient`, which are handed the request's JSON body.
"""

import copy
import functools
import math
import re
import weakref
from collections.abc import Callable, Mapping, Sequence
from contextvars import ContextVar
from typing import Any

import orjson
import wrapt
from google.genai import _api_client, _transformers, types
from google.genai.client import AsyncClient, Client

from makeroom._base.json import Json
from makeroom._base.sdks import Sdk
from makeroom._base.steps import Invoke, Steps, arun, run
from makeroom._events.receipts import Receipt, pass_on
from makeroom._formats import GEMINI, Format
from makeroom._models.connection import PURPOSE_HEADER, Connection, Exchange, ReplyWatcher, Sent
from makeroom_adapters._base import Options, SdkAdapter, Seam
from makeroom_adapters._patches import lending, lent_to
from makeroom_adapters._tap import END, Tap, lazy_stream
from makeroom_adapters._wrapping import HANDLED, Wrapping

_METHODS = ("request", "request_streamed", "async_request", "async_request_streamed")
_REPLY_CHECK = "_verify_response"
"""The SDK builds a reply from each response that we hand it, and at once shows that reply to this method."""
_ROUTE = re.compile(r"(?:(?:publishers/google/)?models/)?(?P<model>.+):(?:generate|streamGenerate)Content(?:\?.*)?")
_MILLISECONDS = 1_000
_SHORTEST_DEADLINE_SECONDS = 10
"""The SDK tells the server its timeout, and the Gemini API refuses a shorter one."""

_handed_over: ContextVar[weakref.ref[Any] | None] = ContextVar("makeroom_gemini_response", default=None)
"""The response from which the SDK is about to build a reply."""


class _Gemini(SdkAdapter):
    formats = (GEMINI,)

    def accepts(self, client: Any) -> bool:
        return isinstance(client, Client | AsyncClient)

    def seams(self) -> list[Seam]:
        return [Seam(_api_client.BaseApiClient, name) for name in (*_METHODS, _REPLY_CHECK)]

    def hooked(self, client: Any, inner: Callable[..., Any], args: Sequence[Any], kwargs: Json) -> Any:
        if inner.__name__ == _REPLY_CHECK:
            return _check_reply(inner, *args, **kwargs)
        return _intercept(lent_to(client) or self.installed, client, inner, *args, **kwargs)

    def key_of(self, client: Any) -> object:
        return client._api_client.api_key or client._api_client.project

    def own_wrapping(self, client: Any) -> Wrapping | None:
        api = client.models._api_client
        return api._self_wrapping if type(api) is _WrappedApi else None

    def wrap(self, client: Any, wrapping: Wrapping) -> Any:
        """A shallow copy whose `models`, and so its chats, send through a stand-in for the inner client."""
        twin: Any = object.__new__(_never_closing(client.__class__))
        vars(twin).update(vars(client), _models=copy.copy(client.models))
        twin.models._api_client = api = _WrappedApi(client, wrapping)
        for name, patch in vars(client.models).items():
            if name.startswith("generate_content"):  # Such as a tracing wrapper, which calls the original client.
                vars(twin.models)[name] = lending(patch, client.models._api_client, api, wrapping)
                self.keep_hooks_for(vars(twin.models)[name])
        if isinstance(client, Client):
            twin._aio = self.wrap(client.aio, wrapping)
            twin.aio.models._api_client._self_client = client
        return twin

    def connect(
        self, client: Any, form: Format | None = None, headers: Options = None, query: Options = None
    ) -> Connection:
        options = types.HttpOptions(**{**(query or {}), "headers": dict(headers or {})})
        return _Connection(client._api_client, isinstance(client, AsyncClient), options)


def make_adapter(sdk: Sdk) -> SdkAdapter:
    return _Gemini(sdk)


@functools.cache
def _never_closing(cls: type) -> type:
    """A client closes its connections when it is collected. A copy must leave that to the original."""
    if getattr(cls, "__del__", _leave_open) is _leave_open:
        return cls
    return type(cls.__name__, (cls,), {"__del__": _leave_open, "__module__": cls.__module__})


def _leave_open(client: object) -> None:
    pass


class _WrappedApi(wrapt.BaseObjectProxy[Any]):
    def __init__(self, client: Any, wrapping: Wrapping) -> None:
        super().__init__(client._api_client)
        self._self_client = client  # It stays open for as long as it is held.
        self._self_wrapping = wrapping

    def __getattr__(self, name: str) -> Any:
        value = getattr(self.__wrapped__, name)
        if name == _REPLY_CHECK:
            return functools.partial(_check_reply, value)
        if name not in _METHODS:
            return value
        return functools.partial(_intercept, lent_to(self) or self._self_wrapping, self.__wrapped__, value)


def _hand_over(receipt: Receipt, response: Any) -> None:
    if response is not END:
        receipt.attach(response)
        _handed_over.set(weakref.ref(response))


def _check_reply(inner: Callable[..., Any], response_model: Any) -> Any:
    """Give a reply the receipt of the response that it was built from."""
    if response := _handed_over.get():
        _handed_over.set(None)
        pass_on(response(), response_model)
    return inner(response_model)


def _intercept(
    wrapping: Wrapping | None,
    api: Any,
    inner: Callable[..., Any],
    http_method: str,
    path: str,
    request_dict: Json,
    http_options: Any = None,
) -> Any:
    route = _ROUTE.fullmatch(path)
    items = GEMINI.history(request_dict) if route and wrapping and not HANDLED.get() else None
    if not (wrapping and route and items):
        return inner(http_method, path, request_dict, http_options)
    asynchronous, streams = inner.__name__.startswith("async"), ":stream" in path
    options = types.HttpOptions.model_validate(http_options or {})
    body = {name: value for name, value in request_dict.items() if name[0] != "_"} | {"model": route["model"]}
    exchange = _Exchange(api, asynchronous, options, body, functools.partial(inner, http_method, path), streams)
    steps = wrapping.call(exchange, items)
    if asynchronous:
        return arun(steps)
    return lazy_stream(steps) if streams else run(steps)


class _Connection(Connection):
    """Its `query` holds the call's own HTTP options, which may name another server."""

    format = GEMINI

    def __init__(self, api: Any, asynchronous: bool, options: types.HttpOptions) -> None:
        self._api = api
        self._asynchronous = asynchronous
        self._options = options
        self.headers = options.headers or {}
        self.query = options.model_dump(include={"base_url", "api_version", "extra_body"}, exclude_none=True)

    @property
    def server(self) -> str:
        return str(self._options.base_url or self._api._http_options.base_url)

    def post(self, body: Json, purpose: str, seconds: float) -> Steps[Json]:
        path = f"{_transformers.t_model(self._api, body['model'])}:generateContent"
        options = self._within(seconds, {PURPOSE_HEADER: purpose})
        request = self._api.async_request if self._asynchronous else self._api.request
        with HANDLED.holding(True):
            response = yield Invoke(lambda: request("post", path, _on_the_wire(body), options), self._asynchronous)
        return _read(response)

    def probe(self, path: str, body: Json | None, seconds: float) -> Steps[Any]:
        """Ollama does not speak this format, so there is nothing to ask."""
        yield from ()

    def _within(self, seconds: float, headers: Mapping[str, str]) -> types.HttpOptions:
        deadline = {"X-Server-Timeout": str(max(math.ceil(seconds), _SHORTEST_DEADLINE_SECONDS))}
        changes = {"timeout": math.ceil(seconds * _MILLISECONDS), "headers": {**deadline, **self.headers, **headers}}
        return self._options.model_copy(update=changes)


class _Exchange(_Connection, Exchange):
    def __init__(
        self, api: Any, asynchronous: bool, options: Any, body: Json, inner: Callable[..., Any], streams: bool
    ) -> None:
        super().__init__(api, asynchronous, options)
        self.body = body
        self._inner = inner
        self._streams = streams
        milliseconds = options.timeout or api._http_options.timeout
        self.timeout = milliseconds / _MILLISECONDS if milliseconds else None

    def send(
        self, body: Json, headers: Mapping[str, str], watcher: ReplyWatcher, timeout: float | None = None
    ) -> Steps[Sent]:
        options = self._options if timeout is None else self._within(timeout, headers)
        with HANDLED.holding(True):
            result = yield Invoke(lambda: self._inner(_on_the_wire(body), options), self._asynchronous)
        if not self._streams:
            watcher.see_reply(_read(result))
            _hand_over(watcher.receipt, result)
            return Sent(result)
        tap = Tap(result, lambda chunk: [_read(chunk)], watcher, self._asynchronous)
        tap.on_chunk = functools.partial(_hand_over, watcher.receipt)
        yield from tap.read_ahead()
        if tap.failure:
            watcher.see_event({"error": tap.failure})
        return Sent(tap.replay(), tap.closing, tap.failure.add_note if tap.failure else None)


def _on_the_wire(body: Json) -> Json:
    """The model is named by the path."""
    return {name: value for name, value in body.items() if name != "model"}


def _read(response: Any) -> Json:
    return orjson.loads(response.body or "{}")  # type: ignore[no-any-return]
