"""Ollama's own client."""

import functools
import sys
from collections.abc import Callable, Mapping
from typing import Any

import ollama
import orjson

from makeroom._base.json import Json
from makeroom._base.sdks import Sdk
from makeroom._base.steps import Invoke, Steps, arun, run
from makeroom._formats import OLLAMA, Format
from makeroom._models.connection import PURPOSE_HEADER, Connection, Exchange, ReplyWatcher, Sent
from makeroom_adapters._base import Options, seconds_of
from makeroom_adapters._client_pair import ClientPairAdapter
from makeroom_adapters._tap import Tap, lazy_astream, lazy_stream, read_whole
from makeroom_adapters._wrapping import Wrapping

_ROUTE = ("POST", "/api/chat")


class _Ollama(ClientPairAdapter):
    formats = (OLLAMA,)
    classes = (ollama.Client, ollama.AsyncClient)
    seam = "_request"

    def version(self) -> str:
        return str(getattr(sys.modules["ollama._client"], "__version__", "0"))

    def key_of(self, client: Any) -> object:
        return client._client.headers.get("authorization")

    def connect(
        self, client: Any, form: Format | None = None, headers: Options = None, query: Options = None
    ) -> Connection:
        return _Connection(client, self.is_async(client))

    def intercept(self, wrapping: Wrapping, client: Any, inner: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        body = kwargs.get("json") or {}
        items = OLLAMA.history(body) if args[1:] == _ROUTE and "truncate" not in body else None
        if items is None:
            return inner(*args, **kwargs)
        asynchronous, streams = self.is_async(client), bool(kwargs.get("stream"))
        exchange = _Exchange(client, asynchronous, body, functools.partial(inner, *args, **kwargs), streams)
        steps = wrapping.call(exchange, items)
        if streams:
            return _ready(lazy_astream(steps)) if asynchronous else lazy_stream(steps)
        return arun(steps) if asynchronous else run(steps)


def make_adapter(sdk: Sdk) -> ClientPairAdapter:
    return _Ollama(sdk)


async def _ready(value: Any) -> Any:
    return value


def _event(line: str) -> Json:
    event: Json = orjson.loads(line)
    if event.get("error"):
        raise ollama.ResponseError(event["error"])
    return event


class _Connection(Connection):
    format = OLLAMA

    def __init__(self, client: Any, asynchronous: bool) -> None:
        self._client = client
        self._asynchronous = asynchronous

    @property
    def server(self) -> str:
        return str(self._client._client.base_url)

    def post(self, body: Json, purpose: str, seconds: float) -> Steps[Json]:
        response = yield from self._send(*_ROUTE, seconds, json=body, headers={PURPOSE_HEADER: purpose})
        if not body.get("stream"):
            return response.json()  # type: ignore[no-any-return]
        return (yield from read_whole(OLLAMA, map(_event, response.iter_lines())))

    def probe(self, path: str, body: Json | None, seconds: float) -> Steps[Any]:
        method = "GET" if body is None else "POST"
        return (yield from self._send(method, path, seconds, json=body, follow_redirects=False)).json()

    def _send(self, method: str, path: str, seconds: float, **options: Any) -> Steps[Any]:
        send = functools.partial(self._client._request_raw, method, path, timeout=seconds, **options)
        return (yield Invoke(send, self._asynchronous))


class _Exchange(_Connection, Exchange):
    def __init__(self, client: Any, asynchronous: bool, body: Json, inner: Callable[..., Any], streams: bool) -> None:
        super().__init__(client, asynchronous)
        self.body = body
        self.timeout = seconds_of(client._client.timeout)
        self._inner = inner
        self._streams = streams

    def send(
        self, body: Json, headers: Mapping[str, str], watcher: ReplyWatcher, timeout: float | None = None
    ) -> Steps[Sent]:
        limit = {} if timeout is None else {"timeout": timeout}
        result = yield Invoke(functools.partial(self._inner, json=body, **limit), self._asynchronous)
        if not self._streams:
            watcher.see_reply(result)
            return Sent(result)

        def decode(part: Any) -> list[Json]:
            return [part.model_dump(exclude_none=True)] if watcher.wants_all or part.done else []

        tap = Tap(result, decode, watcher, self._asynchronous)
        yield from tap.read_ahead()
        if tap.failure:
            raise tap.failure
        return Sent(tap.replay())
