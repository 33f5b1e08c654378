"""One model on one server, for one call: its window, and what rejections and replies teach about it."""

import math
import time

from makeroom._base.errors import ContextOverflowError
from makeroom._base.json import Json
from makeroom._base.steps import Steps
from makeroom._base.tasks import Deadline
from makeroom._models.catalog import Catalog
from makeroom._models.connection import Connection
from makeroom._models.counter import TokenCounter
from makeroom._models.ollama_server import ask_window, count_exactly, running_window
from makeroom._models.tokens import counter_for, estimate
from makeroom._overflow.classify import Overflow
from makeroom._settings.settings import Settings

_TEMPLATE_TOKENS = 100
_TRUNCATION_MARGIN = 0.98
_NEVER = Deadline()


class ModelEndpoint:
    """`request` is the call whose policy and window options apply."""

    def __init__(
        self,
        catalog: Catalog,
        settings: Settings,
        connection: Connection,
        model: str,
        request: Json,
        betas: str = "",
    ) -> None:
        self.connection = connection
        self.format = connection.format
        self.model = model
        self.request = request
        self._betas = betas
        self.window = catalog.window(connection.server, model, self.format.variant(request) + betas)
        self.settings = settings
        self._catalog = catalog

    def sibling(self, connection: Connection | None, model: str | None) -> "ModelEndpoint":
        """The endpoint for a summary or a memory flush. What is not given is this one's.

        On the same server the call's policy holds, also through another client.
        """
        if connection is None and model in (None, self.model):
            return self
        connection = connection or self.connection
        same = connection.server == self.connection.server and connection.format is self.format
        request = self.request if same else {}
        return ModelEndpoint(self._catalog, self.settings, connection, model or self.model, request)

    @property
    def limit(self) -> int | None:
        learned, given = self.window.limit, self.settings.context_window
        given = given.get(self.model) if isinstance(given, dict) else given
        return min(learned, given) if learned and given else learned or given

    @property
    def truncates(self) -> bool:
        """Whether an oversized request would be cut silently."""
        return self.window.on_ollama and not self.format.refuses_truncation

    @property
    def reserved_output(self) -> int:
        """The part of the window that the requested output needs, on a server where the two compete."""
        window = self.window
        if not (window.counts_output or window.cuts_replies):
            return 0
        asked = self.format.output_tokens(self.request)
        return asked if window.counts_output else min(asked, (self.limit or 0) // 2)

    @property
    def counts_at_once(self) -> bool:
        """Whether the usage that opens a stream is a count. Ollama's is a guess."""
        return not self.window.on_ollama

    def outgoing(self, body: Json, *, edited: bool) -> tuple[Json, dict[str, str]]:
        """The body as this server needs it, and any headers to add."""
        body = self.format.outgoing(body)
        if edited and self.window.drops_blocks and self.format.needs_thinking(body):
            return self.format.ignoring_stale_thinking(body, self._betas)
        return body, {}

    def counter(self, body: Json) -> TokenCounter:
        local = self.window.on_ollama or self.format.refuses_truncation
        count = estimate if local else counter_for(self.model)
        return TokenCounter(self._catalog.readings, self.window, count, self.format, body)

    def look_up(self, deadline: Deadline = _NEVER) -> Steps[None]:
        """Find out what other workers, or the server itself, know of the window."""
        if self._catalog.is_shared:
            yield from self._catalog.fetch(self.window)
        if time.time() >= self.window.ollama_expires:
            yield from self._ask_ollama(deadline)

    def as_loaded(self) -> Steps[Json]:
        """The request, with the window that Ollama has the model loaded with if it names none. That spares a reload."""
        if not self.format.refuses_truncation or self.format.variant(self.request):
            return self.request
        try:
            loaded = yield from running_window(self.connection, self.model, math.inf)
        except Exception:
            loaded = None
        return self.format.with_window(self.request, loaded) if loaded else self.request

    def output_in(self, overflow: Overflow, tokens: float) -> int:
        """The requested output, if the size that a rate limit states has it in. That differs between providers."""
        output, used = self.format.output_tokens(self.request), overflow.used or 0
        return output if overflow.kind == "rate_limit_size" and output <= used and used - tokens > output / 2 else 0

    def learn(self, overflow: Overflow, counter: TokenCounter, deadline: Deadline = _NEVER) -> Steps[bool]:
        """Learn from the rejection of the request that `counter` last read. False if it is not believed."""
        output = self.format.output_tokens(self.request) if overflow.kind == "output_budget" else 0
        if overflow.used and overflow.kind != "payload_bytes" and not self.output_in(overflow, counter.last):
            if overflow.limit and 0 < overflow.used + output - overflow.limit < 3:
                counter.raise_to(overflow.used)  # vLLM stops counting at the first token too many.
            else:
                counter.calibrate(overflow.used, certain=True)
        if overflow.kind not in ("context", "output_budget"):
            return True
        if self.window.on_ollama and (yield from self._ask_ollama(deadline)):
            return True
        if not overflow.limit and counter.guesses_media:
            return True  # The size of this request is unknown, so it says nothing about anyone else's.
        believed = self.window.reject(overflow.limit, counter.last)
        if believed:
            self.window.counts_output |= overflow.kind == "output_budget"
            yield from self._catalog.publish(self.window)
        return believed

    def learn_from_cut_reply(self, tokens: int) -> None:
        """Learn from a reply that stopped at the end of the window, after `tokens` of input and output."""
        self.window.cuts_replies |= self.window.reject(tokens, tokens)

    def check_fit(
        self, body: Json, items: list[Json], counter: TokenCounter, deadline: Deadline = _NEVER
    ) -> Steps[None]:
        """Raise ContextOverflowError if a server that truncates silently would cut this request."""
        if not self.truncates:
            return
        limit, tokens = self.window.ollama, counter.read(items)
        if limit and min(tokens + counter.uncounted_bytes, counter.size_in_bytes(items) + _TEMPLATE_TOKENS) < limit:
            return
        counted = yield from count_exactly(self.connection, body, items, deadline.spare)
        if not limit and counted:
            limit = yield from self._ask_ollama(deadline)
        if counted and counted < math.inf:
            counter.calibrate(counted, certain=True)
        if (counted or tokens) >= (limit or math.inf) * _TRUNCATION_MARGIN:
            size = f"Ollama has loaded it with {limit:,} tokens, and" if limit else "Ollama"
            raise ContextOverflowError(
                f"The input exceeds the context window of {self.model}: {size} would drop messages silently."
            )

    def _ask_ollama(self, deadline: Deadline) -> Steps[int | None]:
        yield from ask_window(self.connection, self.window, self.request, deadline.spare)
        return self.window.ollama
