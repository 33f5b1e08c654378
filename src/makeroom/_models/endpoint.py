"""One model on one server: its window, and requests of our own to it."""

import math
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

from makeroom._base.errors import ContextOverflowError, MakeroomError
from makeroom._base.json import Json
from makeroom._base.steps import Steps, Within
from makeroom._events.reporter import Reporter
from makeroom._formats import OLLAMA, Answer
from makeroom._models.connection import Connection
from makeroom._models.counter import TokenCounter
from makeroom._models.ollama_server import ask_window, count_exactly
from makeroom._models.windows import STATED_SECONDS
from makeroom._overflow.classify import Overflow, classify

if TYPE_CHECKING:
    from makeroom._pipeline.engine import Engine

T = TypeVar("T")

_SHRINKS = 4
_TEMPLATE_TOKENS = 100


class AnsweredWithError(MakeroomError):
    """A request of our own got HTTP 200 with an error in it."""

    def __init__(self, body: Any) -> None:
        super().__init__("the reply held an error")
        self.body = body


class ModelEndpoint:
    """`like` is the call whose routing and window options apply."""

    def __init__(self, engine: "Engine", link: Connection, model: str, like: Json, betas: str = "") -> None:
        self.engine = engine
        self.link = link
        self.model = model
        self.like = like
        self.window = engine.window(link.server, model, link.format.variant(like) + betas)
        self._asked = 0.0
        configured = engine.settings.context_window
        self._configured = configured.get(model) if isinstance(configured, dict) else configured

    @property
    def limit(self) -> int | None:
        learned = self.window.limit
        return min(learned, self._configured) if learned and self._configured else learned or self._configured

    @property
    def truncates(self) -> bool:
        """Whether an oversized request would be cut silently. Ollama's own route is told not to."""
        return self.window.on_ollama and self.link.format is not OLLAMA

    def meter(self, body: Json) -> TokenCounter:
        return TokenCounter(self.engine.readings, self.window, self.link.format, body)

    def look_up(self) -> Steps[None]:
        """Find out what other workers, or the server itself, know of the window."""
        if self.engine.storage.shared and self.window.limit is None:
            for shared in (yield from self.engine.records.read(f"window:{self.window.scope}")):
                self.window.adopt(shared)
        if time.time() >= self.window.ollama_expires:
            yield from ask_window(self.link, self.window, self.like)

    def output_in(self, overflow: Overflow, meter: TokenCounter) -> int:
        """The requested output, if the size that a rate limit states has it in. That differs between providers."""
        output, used = self.link.format.output_tokens(self.like), overflow.used or 0
        beyond_input = used - meter.estimated * meter.ratio
        return output if overflow.kind == "rate_limit_size" and output <= used and beyond_input > output / 2 else 0

    def learn(self, overflow: Overflow, meter: TokenCounter) -> Steps[bool]:
        """Learn from the rejection of the request that `meter` last read. False if it is not believed."""
        output = self.link.format.output_tokens(self.like) if overflow.kind == "output_budget" else 0
        if overflow.used and overflow.kind != "payload_bytes" and not self.output_in(overflow, meter):
            # vLLM stops counting at the first token too many.
            meter.calibrate(
                overflow.used, exact=not (overflow.limit and 0 < overflow.used + output - overflow.limit < 3)
            )
        if overflow.kind not in ("context", "output_budget"):
            return True
        if self.window.on_ollama and (yield from self._ask_ollama_again()):
            return True
        believed = self.window.reject(overflow.limit, meter.estimated * meter.ratio / self.window.ratio)
        if believed:
            self.window.counts_output |= overflow.kind == "output_budget"
            if self.engine.storage.shared:
                yield from self.engine.records.write(
                    f"window:{self.window.scope}", self.window.to_json(), STATED_SECONDS
                )
        return believed

    def check_fit(self, body: Json, items: list[Json], meter: TokenCounter) -> Steps[None]:
        """Raise ContextOverflowError if a server that truncates silently would cut this request."""
        if not self.truncates:
            return
        limit, tokens = self.window.ollama, meter.read(items)
        if limit and min(tokens + meter.uncounted_bytes, meter.size_in_bytes(items) + _TEMPLATE_TOKENS) < limit:
            return
        counted = yield from count_exactly(self.link, body, items)
        if not limit and counted:
            limit = yield from self._ask_ollama_again()
        if counted and counted < math.inf:
            meter.calibrate(counted)
        if (counted or tokens) >= (limit or math.inf) * 0.98:
            size = f"Ollama has loaded it with {limit:,} tokens, and" if limit else "Ollama"
            raise ContextOverflowError(
                f"The input exceeds the context window of {self.model}: {size} would drop messages silently."
            )

    def _ask_ollama_again(self) -> Steps[int | None]:
        yield from ask_window(self.link, self.window, self.like)
        return self.window.ollama

    def shrinking(self, window: float, attempt: Callable[[float], Steps[T]]) -> Steps[T]:
        """Run `attempt` with the window that its requests may use, and after each overflow with a smaller one."""
        for _ in range(_SHRINKS):
            try:
                return (yield from attempt(window))
            except Exception as error:
                if not (overflow := classify(error)):
                    raise
            stated = overflow.limit or self.window.ollama
            window = stated if stated and stated < window else min(window, self._asked) * (0.6 if stated else 0.4)
        return (yield from attempt(window))

    def ask(self, purpose: str, instructions: str, text: str, output_tokens: int, reporter: Reporter) -> Steps[Answer]:
        form, seconds = self.link.format, self.engine.settings.summary_timeout
        body = form.question(self.like, self.model, instructions, text, output_tokens)
        meter, start = self.meter(body), time.monotonic()
        self._asked = meter.read(body[form.history_key]) + output_tokens
        try:
            yield from self.check_fit(body, body[form.history_key], meter)
            reply = yield Within(seconds, self.link.post(body, purpose, seconds))
            if error := form.error(reply):
                raise AnsweredWithError(error)
        except Exception as error:
            if overflow := classify(error):
                yield from self.learn(overflow, meter)
            raise
        answer = form.answer(reply)
        self.window.accept(answer.input_tokens)
        spent = answer.input_tokens + answer.output_tokens or round(meter.estimated + meter.text(answer.text))
        reporter.emit(
            "summary_request", purpose, model=self.model, tokens_spent=spent, seconds=time.monotonic() - start
        )
        return answer
