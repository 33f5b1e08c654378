"""What the SDKs that Stainless generates share, such as openai, anthropic and groq: a request is an options object."""

import contextlib
import copy
import functools
import sys
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import orjson

from makeroom._base.json import Json, field
from makeroom._base.sdks import Sdk
from makeroom._base.steps import Invoke, Steps, arun, run
from makeroom._events.receipts import Receipt
from makeroom._formats import CHAT, Format
from makeroom._models.connection import PURPOSE_HEADER, Connection, Exchange, ReplyWatcher, Sent
from makeroom._overflow.classify import classify
from makeroom_adapters._base import Options, seconds_of, with_seconds
from makeroom_adapters._client_pair import ClientPairAdapter
from makeroom_adapters._final_replies import follow_final_replies
from makeroom_adapters._tap import Tap, read_whole
from makeroom_adapters._threads import is_threaded_runner, leave_thread_on_overflow
from makeroom_adapters._wire import decoder_for
from makeroom_adapters._wrapping import Wrapping

_PER_CALL_HEADERS = ("x-stainless-", "idempotency-key")


class _Handled:
    """The reply parser of a request that has been intercepted, or is our own. Its type is the mark."""

    def __init__(self, parser: Any = None, receipt: Receipt | None = None) -> None:
        self._parser = parser
        self._receipt = receipt

    def __call__(self, reply: Any) -> Any:
        # The `parse` helpers trip over a reply that holds only an error.
        error = field(reply, "error") if self._parser else None
        parsed = self._parser(reply) if self._parser and not (error and classify(error)) else reply
        if self._receipt:  # A raw response is parsed after the call has returned.
            self._receipt.attach(parsed)
        return parsed


class StainlessAdapter(ClientPairAdapter):
    copiers = ("copy", "with_options")

    def __init__(self, sdk: Sdk, routes: Mapping[str, Format], seam: str = "request") -> None:
        super().__init__(sdk)
        self.routes = routes
        self.seam = seam
        self.formats = tuple(routes.values())

    @property
    def classes(self) -> tuple[type, type]:
        base = sys.modules[f"{self.sdk.module}._base_client"]
        return base.SyncAPIClient, base.AsyncAPIClient

    def connect(
        self, client: Any, form: Format | None = None, headers: Options = None, query: Options = None
    ) -> Connection:
        path, form = next(route for route in self.routes.items() if form in (None, route[1]))
        return _Connection(self, client, path, form, headers, query)

    def intercept(self, wrapping: Wrapping, client: Any, inner: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        cast_to, options = *args, *(kwargs.pop(name) for name in ("cast_to", "options")[len(args) :])
        form = self.routes.get(options.url.partition("?")[0])
        if not form or not isinstance(options.json_data, dict) or isinstance(options.post_parser, _Handled):
            return inner(cast_to, options, **kwargs)
        asynchronous = self.is_async(client)
        exchange = _Exchange(self, client, form, options, functools.partial(inner, cast_to, **kwargs))
        exchange.streams = bool(kwargs.get("stream"))
        items = form.history(exchange.body)
        if items is not None:
            steps = wrapping.call(exchange, items)
        elif wrapping.engine.settings.auto and is_threaded_runner(options):
            steps = leave_thread_on_overflow(lambda: inner(cast_to, options, **kwargs), asynchronous)
        else:
            return inner(cast_to, options, **kwargs)
        return arun(steps) if asynchronous else run(steps)


def make_adapter(sdk: Sdk) -> StainlessAdapter:
    """For an SDK that needs only its row in the registry."""
    return StainlessAdapter(sdk, {sdk.chat_path: CHAT})


class _Connection(Connection):
    def __init__(
        self, adapter: StainlessAdapter, client: Any, path: str, form: Format, headers: Options, query: Options
    ) -> None:
        self.format = form
        self._client = client
        self._module = adapter.sdk.module
        self._asynchronous = adapter.is_async(client)
        self._path = path
        self.headers = {k: v for k, v in (headers or {}).items() if not k.lower().startswith(_PER_CALL_HEADERS)}
        self.query = query or {}

    @property
    def server(self) -> str:
        return str(self._client.base_url)

    def post(self, body: Json, purpose: str, seconds: float) -> Steps[Json]:
        retries = min(self._client.max_retries, 1)
        options = self._options(seconds, retries, {PURPOSE_HEADER: purpose}) | {"params": self.query}
        send = functools.partial(self._client.post, self._path, cast_to=object, body=body, options=options)
        if not body.get("stream"):
            return (yield Invoke(send, self._asynchronous))  # type: ignore[no-any-return]
        streams = sys.modules[f"{self._module}._streaming"]
        stream_class = streams.AsyncStream if self._asynchronous else streams.Stream
        send = functools.partial(send, stream=True, stream_cls=stream_class[object])
        return (yield from read_whole(self.format, (yield Invoke(send, self._asynchronous))))

    def probe(self, path: str, body: Json | None, seconds: float) -> Steps[Any]:
        url = self.server.rstrip("/").removesuffix("/v1") + path
        send = self._client.get if body is None else functools.partial(self._client.post, body=body)
        options = self._options(seconds, 0, {}) | {"follow_redirects": False}
        return (yield Invoke(lambda: send(url, cast_to=object, options=options), self._asynchronous))

    def _options(self, seconds: float, retries: int, headers: Json) -> Json:
        headers, timeout = {**self.headers, **headers}, with_seconds(self._client.timeout, seconds)
        return {"headers": headers, "timeout": timeout, "max_retries": retries, "post_parser": _Handled()}


class _Exchange(_Connection, Exchange):
    streams = False

    def __init__(
        self, adapter: StainlessAdapter, client: Any, form: Format, options: Any, inner: Callable[..., Any]
    ) -> None:
        super().__init__(adapter, client, options.url, form, options.headers, options.params)
        self._original = options
        self._inner = inner
        self._sent_headers = options.headers or {}
        own = options.timeout  # Its NOT_GIVEN is false, and None means no limit.
        self.timeout = seconds_of(own if own or own is None else client.timeout)
        self.body = {**options.json_data, **options.extra_json} if options.extra_json else options.json_data

    @property
    def betas(self) -> str:
        if self.format.name != "anthropic":
            return ""
        headers = (*self._client._custom_headers.items(), *self._sent_headers.items())
        return ",".join(value for name, value in headers if name.lower() == "anthropic-beta" and isinstance(value, str))

    def send(
        self, body: Json, headers: Mapping[str, str], watcher: ReplyWatcher, timeout: float | None = None
    ) -> Steps[Sent]:
        options = copy.copy(self._original)
        changes: Json = {"post_parser": _Handled(options.post_parser, watcher.receipt)}
        if body is not self.body:
            extra = options.extra_json and {name: body[name] for name in options.extra_json if name in body}
            changes |= {"json_data": body, "extra_json": extra}
        if headers:
            changes["headers"] = {**self._sent_headers, **headers}
        if timeout is not None and (retries := options.get_max_retries(self._client.max_retries)):
            # The SDK gives each try the whole timeout, so the time that was spent costs one try.
            changes["max_retries"] = retries - 1
        elif timeout is not None:
            changes["timeout"] = with_seconds(options.timeout or self._client.timeout, timeout)
        vars(options).update(changes)
        result = yield Invoke(functools.partial(self._inner, options), self._asynchronous)
        response = field(result, "http_response") or (field(result, "response") if self.streams else None)
        if response is None:
            watcher.see_reply(result)
            return Sent(result)
        close = Invoke(response.aclose if self._asynchronous else response.close, self._asynchronous)
        try:
            yield from self._watch(response, watcher)
        except BaseException:
            yield close
            raise
        return Sent(result, close, functools.partial(_note_stream_error, result, self._asynchronous))

    def _watch(self, response: Any, watcher: ReplyWatcher) -> Steps[None]:
        if not self.streams:
            content = yield Invoke(response.aread if self._asynchronous else response.read, self._asynchronous)
            with contextlib.suppress(orjson.JSONDecodeError):
                watcher.see_reply(orjson.loads(content))
            return
        follow_final_replies(self._module)
        prefix = "a" if self._asynchronous else ""
        tap = Tap(
            getattr(response, f"{prefix}iter_bytes")(), decoder_for(response, watcher), watcher, self._asynchronous
        )
        yield from tap.read_ahead()
        _replace_body(response, prefix, tap)


def _replace_body(response: Any, prefix: str, tap: Tap) -> None:
    """Every way of reading a response goes through one of two methods. The first to be used gets the tap."""
    names = (f"{prefix}iter_bytes", f"{prefix}iter_raw")

    def read(chunk_size: int | None = None) -> Any:
        for name in names:
            delattr(response, name)
        if chunk_size is None:
            return tap.replay()
        return getattr(type(response)(200, content=tap.replay()), names[0])(chunk_size)

    for name in names:
        setattr(response, name, read)


def _note_stream_error(stream: Any, asynchronous: bool, note: str) -> None:
    @contextlib.contextmanager
    def noted() -> Iterator[None]:
        try:
            yield
        except Exception as error:
            error.add_note(note)
            raise

    def relay(events: Any) -> Any:
        with noted():
            yield from events

    async def arelay(events: Any) -> Any:
        with noted():
            async for event in events:
                yield event

    if hasattr(stream, "_iterator"):
        stream._iterator = (arelay if asynchronous else relay)(stream._iterator)
