"""The simulated provider: decides what becomes of each request."""

from __future__ import annotations

import itertools
import json
import math
import threading
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from . import _anthropic, _chat, _gemini, _limits, _ollama, _responses
from ._anthropic_rules import check_anthropic
from ._clients import Clients
from ._dialects import DIALECTS
from ._options import Options
from ._replies import Failure, Reply, play
from ._requests import Format, Json, Outcome, Probe, Request, messages_read, on_bedrock, route, tools_read
from ._rules import Ledger, Malformed, check_chat, check_responses, require
from ._thinking import Binding, check_resumption, check_thinking
from ._tokens import MESSAGE_OVERHEAD, Medium, count_content, count_media
from ._wire import Exchange, Wire, as_json
from ._writing import write

_SPEAKERS = {"chat": _chat, "responses": _responses, "anthropic": _anthropic, "ollama": _ollama, "gemini": _gemini}
"""The module that words the answers and errors of each format."""
_BAD_FIELD = (AttributeError, KeyError, TypeError)
_COUNTING: dict[str, Format] = {"count_tokens": "anthropic", "input_tokens": "responses"}

_OLD_OUTPUT_KEY = (
    "Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead."
)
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
class Provider(Options, Clients):
    """A strict simulated OpenAI, Anthropic, Gemini and Ollama server. Any option can be reassigned between calls."""

    requests: list[Request] = field(default_factory=list, init=False, repr=False)
    probes: list[Probe] = field(default_factory=list, init=False, repr=False)

    def __post_init__(self) -> None:
        super().__post_init__()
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
        with suppress(*_BAD_FIELD):  # The check of its form names the fault.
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
        room = (self._window_of(request.model) or 0) - request.tokens if self._stops_at_window(request) else math.inf
        exchange = write(replace(exchange, reply=reply), self.count, self.reasoning_tokens, room)
        if room < 0:
            request.outcome = "overflow"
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
        document_tokens = self.image_tokens if self.document_tokens is None else self.document_tokens
        prices = {Medium.IMAGE: self.image_tokens, Medium.DOCUMENT: document_tokens}

        def size(node: Any) -> int:
            return MESSAGE_OVERHEAD + count_content(node, self.count, prices) if node else 0

        tools = tools_read(request)
        fixed = size([request.system, tools and json.dumps(tools, ensure_ascii=False)])
        request.message_tokens = [size(message) for message in messages_read(request)]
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
            except _BAD_FIELD as error:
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
        require(request.stream or not self.stream_only, "Stream must be set to true")
        if self.reasoning_tokens and request.format == "chat" and self.server == "hosted":
            require("max_tokens" not in request.body, _OLD_OUTPUT_KEY)
        binding = Binding()
        if request.format == "gemini":
            _gemini.check_gemini(request, signed=self.dialect == "gemini")
            return binding
        if request.format == "anthropic":
            check_anthropic(request, self._ledger)
            check_resumption(request)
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
        if self.max_images is not None and (images := count_media(request.messages)) > self.max_images:
            return _limits.too_many_images(request, images, self.max_images)
        if self.max_items is not None and len(request.messages) > self.max_items:
            return _limits.too_many_items(request, self.max_items)
        via = "http" if self.overflow_via == "stop_reason" else self.overflow_via
        if self._truncates(request):
            request.seen_tokens = _ollama.size_after_truncation(request, window)
        elif self._stops_at_window(request):
            return None
        elif request.tokens > window:
            return replace(_limits.too_many_tokens(request, window, numbers=self.numbers), via=via)
        elif self.output_budget and request.tokens + request.max_output > window:
            return replace(_limits.no_room_for_output(request, window, numbers=self.numbers), via=via)
        return None

    def _stops_at_window(self, request: Request) -> bool:
        return self.overflow_via == "stop_reason" and request.format in ("chat", "anthropic")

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
