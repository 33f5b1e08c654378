"""The simulated provider: decides what becomes of each request."""

from __future__ import annotations

import itertools
import json
import threading
from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Any, Literal, get_args

from . import _anthropic, _chat, _gemini, _limits, _ollama, _responses
from ._anthropic_rules import check_anthropic
from ._clients import Clients, fresh_url
from ._dialects import DIALECTS, Dialect
from ._replies import Delivery, Failure, Reply, Script, play
from ._requests import Format, Json, Outcome, Probe, Request, on_bedrock, route
from ._rules import Ledger, Malformed, check_chat, check_responses
from ._thinking import Binding, check_thinking
from ._tokens import MESSAGE_OVERHEAD, count_content, count_text
from ._wire import Exchange, Wire, as_json

_BLAND_SUMMARY = (
    "The user and the assistant talked through a number of requests. The assistant looked up what was needed, "
    "explained the options and carried out what was agreed. The conversation is still going on."
)
_SPEAKERS = {"chat": _chat, "responses": _responses, "anthropic": _anthropic, "ollama": _ollama, "gemini": _gemini}
"""The module that words the answers and errors of each format."""
_COUNTING: dict[str, Format] = {"count_tokens": "anthropic", "input_tokens": "responses"}

# No history is held here. On this answer, Anthropic's tool runner goes back to sending all of it.
_NO_THREADS = Failure(
    400,
    body={
        "type": "error",
        "error": {
            "type": "invalid_request_error",
            "message": "Threads are not supported.",
            "details": {"error_code": "thread_unsupported_request"},
        },
    },
)


class _Refusal(Exception):
    def __init__(self, outcome: Outcome, failure: Failure) -> None:
        self.outcome = outcome
        self.failure = failure


@dataclass(eq=False)
class Provider(Clients):
    """A strict simulated OpenAI, Anthropic, Gemini and Ollama server. Any option can be reassigned between calls."""

    window: int | Mapping[str, int] = 8192
    """In tokens: one number, or one per model, with "*" for the rest."""
    _: KW_ONLY
    reply: Script = "OK."
    summary: Script = _BLAND_SUMMARY
    """The reply to requests with the header `x-makeroom-purpose: summary`."""
    numbers: bool = True
    """Whether an overflow error states the window and the size."""
    overflow_via: Delivery = "http"
    output_budget: bool = False
    """Whether the requested output counts against the window."""
    max_bytes: int | None = None
    tokens_per_minute: int | None = None
    """A single request above this gets a 429. No clock runs, so smaller requests never add up."""
    dialect: Dialect | None = None
    bind_thinking: bool = False
    server: Literal["hosted", "ollama"] = "hosted"
    trained_window: int = 131_072
    """What Ollama's `/api/show` reports, and its silent cap on `num_ctx`."""
    count: Callable[[str], int] = count_text
    image_tokens: int = 400
    record: bool = True
    url: str = field(default_factory=fresh_url)
    requests: list[Request] = field(default_factory=list, init=False, repr=False)
    probes: list[Probe] = field(default_factory=list, init=False, repr=False)

    def __post_init__(self) -> None:
        choices = {"overflow_via": get_args(Delivery), "dialect": (None, *DIALECTS), "server": ("hosted", "ollama")}
        for name, allowed in choices.items():
            if getattr(self, name) not in allowed:
                raise ValueError(f"{name} must be one of {allowed}, not {getattr(self, name)!r}")
        self._lock = threading.Lock()
        self._serials = itertools.count(1)
        self._ledger = Ledger()
        self._queued: list[tuple[str | None, Failure]] = []
        self._loaded: dict[str, int] = {}

    def fail_next(self, failure: Failure, *, times: int = 1, purpose: str | None = None) -> None:
        """Fail the next model requests, or the next with this purpose, whatever they hold."""
        with self._lock:
            self._queued += [(purpose, failure)] * times

    def _handle(self, method: str, path: str, headers: Mapping[str, str], content: bytes) -> Wire:
        try:
            body = json.loads(content or b"{}")
        except ValueError:
            body = None
        if not isinstance(body, dict):
            wire = as_json({"error": {"message": "The request body is not a JSON object."}}, 400)
        elif method == "POST" and (found := route(path)):
            format, model = found
            lowered = {name.lower(): value for name, value in headers.items()}
            return self._converse(Request(format, model or body.get("model", ""), path, body, lowered, len(content)))
        else:
            wire = self._describe(path, body)
        if self.record:
            self.probes.append(Probe(method, path, body, wire.status))
        return wire

    def _converse(self, request: Request) -> Wire:
        self._measure(request)
        with self._lock:
            exchange = Exchange(request, next(self._serials), dialect=self.dialect)
            if self.record:
                self.requests.append(request)
        try:
            exchange = replace(exchange, binding=self._admit(request))
        except _Refusal as refusal:
            return self._fail(exchange, refusal.outcome, refusal.failure)
        # No lock is held here: a script may wait for another thread's request.
        answer = play(self.summary if request.purpose == "summary" else self.reply, request)
        return self._fail(exchange, "error", answer) if isinstance(answer, Failure) else self._answer(exchange, answer)

    def _answer(self, exchange: Exchange, reply: Reply) -> Wire:
        request = exchange.request
        request.outcome = "truncated" if request.seen_tokens < request.tokens else "answered"
        written = reply.text + "".join(call.name + json.dumps(dict(call.arguments)) for call in reply.tool_calls)
        exchange = replace(exchange, reply=reply, output_tokens=self.count(written))
        if request.format == "responses":
            with self._lock:
                self._ledger.link(_responses.output(exchange))
        wire: Wire = _SPEAKERS[request.format].answer(exchange)
        return replace(wire, delay=reply.delay)

    def _fail(self, exchange: Exchange, outcome: Outcome, failure: Failure) -> Wire:
        exchange.request.outcome = outcome
        exchange.request.error = failure.message if failure.body is None else str(failure.body)
        wire: Wire = _SPEAKERS[exchange.request.format].fail(exchange, failure)
        return replace(wire, headers={**wire.headers, **failure.headers}, delay=failure.delay)

    def _measure(self, request: Request) -> None:
        def size(node: Any) -> int:
            return MESSAGE_OVERHEAD + count_content(node, self.count, self.image_tokens)

        tools = request.body.get("tools")
        fixed = size([request.system, tools and json.dumps(tools, ensure_ascii=False)])
        request.message_tokens = [size(message) for message in request.messages]
        request.tokens = request.seen_tokens = fixed + sum(request.message_tokens)

    def _admit(self, request: Request) -> Binding:
        """Check form before size, so that an overflow cannot hide a malformed history."""
        with self._lock:
            self._raise_queued(request)
            if request.body.get("thread"):
                raise _Refusal("error", _NO_THREADS)
            try:
                binding = self._check_form(request)
                window = self._load(request.model, request.body if request.format == "ollama" else {})
            except Malformed as error:
                raise _Refusal("malformed", Failure(400, str(error))) from None
            except (AttributeError, KeyError, TypeError) as error:
                raise _Refusal("malformed", Failure(400, f"Missing or invalid field: {error}")) from None
        if window is None:
            message = f"The model `{request.model}` does not exist."
            raise _Refusal("error", Failure(404, message, code="model_not_found"))
        if failure := self._check_size(request, window):
            raise _Refusal("overflow", failure)
        return binding

    def _raise_queued(self, request: Request) -> None:
        for index, (purpose, failure) in enumerate(self._queued):
            if purpose in (None, request.purpose):
                del self._queued[index]
                raise _Refusal("error", failure)

    def _check_form(self, request: Request) -> Binding:
        binding = Binding()
        if request.format == "gemini":
            _gemini.check_gemini(request, signed=self.dialect == "gemini")
            return binding
        if request.format == "anthropic":
            check_anthropic(request, self._ledger)
            binding = check_thinking(request, bound=self.bind_thinking)
        elif request.format == "responses":
            check_responses(request)
            self._ledger.check_items(request.messages)
        else:
            check_chat(request)
        if on_bedrock(request):
            DIALECTS["bedrock"](request)
        if self.dialect:
            DIALECTS[self.dialect](request)
        return binding

    def _check_size(self, request: Request, window: int) -> Failure | None:
        if self.max_bytes is not None and request.bytes > self.max_bytes:
            return _limits.too_many_bytes()
        if self.tokens_per_minute is not None and request.tokens > self.tokens_per_minute:
            return _limits.over_allowance(request, self.tokens_per_minute)
        if self._truncates(request):
            request.seen_tokens = _ollama.size_after_truncation(request, window)
        elif request.tokens > window:
            return replace(_limits.too_many_tokens(request, window, numbers=self.numbers), via=self.overflow_via)
        elif self.output_budget and request.tokens + request.max_output > window:
            return replace(_limits.no_room_for_output(request, window, numbers=self.numbers), via=self.overflow_via)
        return None

    def _truncates(self, request: Request) -> bool:
        if request.format == "ollama":
            return request.body.get("truncate") is not False
        return self.server == "ollama"

    def _window_of(self, model: str) -> int | None:
        if isinstance(self.window, int):
            return self.window
        return self.window.get(model) or self.window.get(model.removesuffix(":latest")) or self.window.get("*")

    def _load(self, model: str, body: Json) -> int | None:
        """As in Ollama, each request reloads the model with its own `num_ctx`, or with the default."""
        window = self._window_of(model)
        if window is not None:
            window = min((body.get("options") or {}).get("num_ctx") or window, max(window, self.trained_window))
            self._loaded[_ollama.tagged(model)] = window
        return window

    def _describe(self, path: str, body: Json) -> Wire:
        if self.server == "ollama" and path.startswith("/api/"):
            with self._lock:
                return self._describe_ollama(path, body)
        if self.server != "ollama" and (format := _COUNTING.get(path.rpartition("/")[2])):
            request = Request(format, body.get("model", ""), path, body, {})
            self._measure(request)
            return as_json({"input_tokens": request.tokens})
        return as_json({"error": {"message": f"Invalid URL ({path})", "type": "invalid_request_error"}}, 404)

    def _describe_ollama(self, path: str, body: Json) -> Wire:
        if path == "/api/version":
            return as_json({"version": _ollama.VERSION})
        if path == "/api/ps":
            return as_json(_ollama.running(self._loaded))
        if path not in ("/api/show", "/api/generate") or body.get("prompt"):
            return as_json("404 page not found", 404)
        model = body.get("model") or body.get("name") or ""
        if (window := self._window_of(model)) is None:
            return as_json({"error": f"model '{model}' not found"}, 404)
        if path == "/api/show":
            return as_json(_ollama.shown(max(window, self.trained_window)))
        self._load(model, body)
        if body.get("keep_alive") == 0:
            del self._loaded[_ollama.tagged(model)]
            return as_json(_ollama.just_loaded(model) | {"done_reason": "unload"})
        return as_json(_ollama.just_loaded(model))
