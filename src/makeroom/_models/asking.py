"""Requests of makeroom's own: summaries and memory flushes."""

import re
import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple, TypeVar

from makeroom._base.errors import MakeroomError
from makeroom._base.json import Json, as_text, field
from makeroom._base.steps import Steps, Within
from makeroom._base.tasks import check_interrupted
from makeroom._events.reporter import Reporter
from makeroom._formats import Answer
from makeroom._formats.fields import THINKING_CONTROLS
from makeroom._models.endpoint import ModelEndpoint
from makeroom._models.tokens import Counter, estimate
from makeroom._overflow.classify import classify
from makeroom._overflow.error_text import status_of, text_of

T = TypeVar("T")

USABLE_SHARE = 0.9
"""Of a window, since sizes are estimates."""
_USABLE_WHEN_COUNTED = 0.97
_FAILED_FOLLOW_UPS = 2
_MOST_SHRINKS = 4
_SHRINK_BELOW_STATED = 0.6
_SHRINK_BLINDLY = 0.4
_MOST_ADAPTATIONS = 3
_BAD_REQUEST = (400, 422)
_THINKING_SHARE = 0.5
"""Of the window, which a model gets for its output once it has run out of room to think."""
_MOST_THINKING_TOKENS = 32_000
_HIDDEN_OUTPUT_TOKENS = 100
_NO_THINKING = (None, False, "none", "disabled")
_NAME = r"[a-z:_-]{0,16}(?:think|thought|reason|reflection|analysis|scratchpad|monologue)[a-z_-]{0,16}"
_TAG_END = r"(?: [^<>\n]{0,80})?\|?[>▷]"
_OPENS = rf"[<◁]\|?{_NAME}{_TAG_END}|\[think\]|<\|channel(?:\|>analysis|>thought)"
_CLOSES = rf"[<◁]\|?(?:/|end_){_NAME}{_TAG_END}|\[/think\]|<\|channel\|>final<\|message\|>|<channel\|>"
_THINKING_EDGE = re.compile(rf"(?:{_CLOSES}|({_OPENS}))(?!`)", re.IGNORECASE)


class AnsweredWithError(MakeroomError):
    """A request of our own got HTTP 200 with an error in it."""

    def __init__(self, body: Any) -> None:
        super().__init__("the reply held an error")
        self.body = body


class Cached(NamedTuple):
    """Messages that the provider has just read."""

    messages: list[Json]
    tokens: float
    count_text: Counter
    """Counts text as the provider counted those messages."""


class _NeedsRoomToThink(Exception):
    """The model spent its allowance on thinking, and is now known to."""


class Asker:
    """Asks one model on behalf of one compaction or flush."""

    def __init__(self, endpoint: ModelEndpoint, purpose: str, reporter: Reporter) -> None:
        self.endpoint = endpoint
        self._purpose = purpose
        self._reporter = reporter
        self._last_size = 0.0

    @property
    def thinks(self) -> bool:
        """Whether the call asks for thinking, or the model has been seen to think unasked."""
        controls = (self.endpoint.request.get(key) for key in THINKING_CONTROLS)
        levels = (field(c, "effort") or field(c, "type") if isinstance(c, dict) else c for c in controls)
        return self.endpoint.window.quirks.thinks or any(level not in _NO_THINKING for level in levels)

    def least_output(self, window: float, wanted: float) -> float:
        """What the input must leave free for an answer of `wanted` tokens."""
        ran_out = self.endpoint.window.quirks.thinks
        return max(wanted, min(_THINKING_SHARE * window, _MOST_THINKING_TOKENS)) if ran_out else wanted

    def allowance(self, window: float, used: float, wanted: float) -> int:
        """The cap on output. Thinking counts as output, so a model that thinks gets all that is free."""
        return int(max(wanted, min(USABLE_SHARE * window - used, _MOST_THINKING_TOKENS) if self.thinks else 0))

    def fitting(self, window: float, attempt: Callable[[float], Steps[T]]) -> Steps[T]:
        """Run `attempt` with the window that its requests may use: again if they need more room, or overflow."""
        for _ in range(_MOST_SHRINKS):
            try:
                return (yield from attempt(window))
            except _NeedsRoomToThink:
                continue
            except Exception as error:
                if not (overflow := classify(error)):
                    raise
            stated = overflow.limit or self.endpoint.window.ollama
            shrunk = min(window, self._last_size) * (_SHRINK_BELOW_STATED if stated else _SHRINK_BLINDLY)
            window = stated if stated and stated < window else shrunk
        return (yield from attempt(window))

    def ask(self, instructions: str, text: str, output_tokens: int) -> Steps[Answer]:
        """Send a plain question. Call it inside `fitting`."""
        endpoint = self.endpoint
        return self.send(endpoint.format.question(endpoint.request, endpoint.model, instructions, text, output_tokens))

    def follow_up(
        self, cached: Cached, instruction: str, window: float, wanted: float, is_good: Callable[[Answer], bool]
    ) -> Steps[Answer | None]:
        """Ask in a message after those that the provider has cached, which costs a tenth of asking afresh.

        None if that cannot be done, or the answer will not do. A tool that the model calls is never run.
        """
        endpoint, form, known = self.endpoint, self.endpoint.format, self.endpoint.window
        free = _USABLE_WHEN_COUNTED * window - cached.tokens - cached.count_text(instruction)
        if not cached.messages or free < wanted or not form.can_follow_up(endpoint.request):
            return None
        if known.failed_follow_ups >= _FAILED_FOLLOW_UPS:
            return None
        bridge = [form.message("assistant", "Understood.")] * (form.kind(cached.messages[-1]) != "assistant")
        items = [*cached.messages, *bridge, form.message("user", instruction)]
        allowance = int(min(free, _MOST_THINKING_TOKENS if self.thinks else 2 * wanted))
        try:
            answer = yield from self.send(form.follow_up(endpoint.request, items, allowance))
        except _NeedsRoomToThink:
            return None
        except Exception as error:
            if status_of(error) not in _BAD_REQUEST and not classify(error):
                raise
            answer = None
        good = answer is not None and not answer.calls_tool and is_good(answer)
        known.failed_follow_ups = 0 if good else known.failed_follow_ups + 1
        return answer if good else None

    def send(self, body: Json) -> Steps[Answer]:
        """The answer to a request, without any thinking in its text."""
        endpoint, form, thought = self.endpoint, self.endpoint.format, self.endpoint.window.quirks.thinks
        items, counter, start = form.history(body) or [], endpoint.counter(body), time.monotonic()
        self._last_size = counter.read(items) + form.output_tokens(body)
        try:
            yield from endpoint.check_fit(body, items, counter)
            answer = form.answer((yield from self._post(body)))
        except Exception as error:
            if overflow := classify(error):
                yield from endpoint.learn(overflow, counter)
            raise
        endpoint.window.accept(answer.input_tokens)
        spent = answer.input_tokens + answer.output_tokens or round(counter.last + counter.text(answer.text))
        figures = {"model": endpoint.model, "tokens_spent": spent, "seconds": time.monotonic() - start}
        self._reporter.emit("summary_request", self._purpose, **figures)
        text = without_thinking(answer.text)
        mostly_hidden = not text or answer.output_tokens > 2 * estimate(text) + _HIDDEN_OUTPUT_TOKENS
        if answer.cut_off and mostly_hidden and not thought:
            endpoint.window.quirks = replace(endpoint.window.quirks, thinks=True)
            raise _NeedsRoomToThink
        return answer._replace(text=text)

    def _post(self, body: Json) -> Steps[Json]:
        """Send the body. If the server refuses a parameter of ours, adapt, and remember what then works."""
        endpoint, seconds = self.endpoint, self.endpoint.settings.summary_timeout
        known = quirks = endpoint.window.quirks
        for adaptations_left in reversed(range(_MOST_ADAPTATIONS + 1)):
            check_interrupted()
            sent = quirks.apply(body)
            try:
                reply: Json = yield Within(seconds, endpoint.connection.post(sent, self._purpose, seconds))
                break
            except Exception as error:
                refused = status_of(error) in _BAD_REQUEST and not classify(error)
                if not (adaptations_left and refused and (adapted := quirks.adapted(sent, as_text(text_of(error))))):
                    raise
                quirks = adapted
        if failure := endpoint.format.error(reply):
            raise AnsweredWithError(failure)
        if quirks is not known:
            endpoint.window.quirks = quirks
        return reply


def without_thinking(text: str) -> str:
    """The text outside thinking tags. A chat template may have opened the first, and the last may never close.

    A tag in backticks is only being talked about, and so is one within a line that nothing closes.
    """
    kept: list[str] = []
    start, inside = 0, False
    edges = list(_THINKING_EDGE.finditer(text))
    while edges and edges[-1][1] and text[: edges[-1].start()].rpartition("\n")[2].strip():
        edges.pop()
    for edge in edges:
        if edge[1]:
            kept += [] if inside else [text[start : edge.start()]]
        elif not inside:
            kept = []
        start, inside = edge.end(), bool(edge[1])
    return "".join(kept if inside else [*kept, text[start:]]).strip()
