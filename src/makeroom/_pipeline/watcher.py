"""Follows one reply, whole or streamed, for its error, its usage and its content."""

from collections.abc import Callable
from typing import Any

from makeroom._base.json import Json, plain
from makeroom._base.steps import Steps
from makeroom._events.receipts import Receipt
from makeroom._events.reporter import Reporter
from makeroom._formats import Format
from makeroom._formats.base import WINDOW_STOP

_NO_ROOM = {"error": {"message": WINDOW_STOP}}


class Watcher:
    def __init__(
        self,
        form: Format,
        reporter: Reporter,
        on_usage: Callable[[int], None],
        on_window_stop: Callable[[int, int], None],
        *,
        receipt: Receipt,
        keep_reply: bool,
        trust_opening: bool = True,
    ) -> None:
        self._format = form
        self._reporter = reporter
        self._on_usage: Callable[[int], None] | None = on_usage
        self._on_window_stop = on_window_stop
        """Gets the input and output of a reply that was cut off by the end of the window."""
        self._input_tokens = 0
        self._at_window = False
        self._keep_reply = keep_reply
        self._trust_opening = trust_opening
        self._events: list[Json] = []
        self._reply: Any = None
        self._ended = False
        self.receipt = receipt
        self.opening = True
        """Nothing has come that a retry would duplicate."""
        self.error: Any = None
        """An error that came with HTTP 200, before any content."""
        self.on_reply: Callable[[list[Json]], Steps[None]] | None = None

    @property
    def wants_all(self) -> bool:
        """False once only an event with usage, or one that stops at the window, can matter."""
        return self.opening or self._keep_reply

    @property
    def counted(self) -> bool:
        """Whether the usage has come."""
        return self._on_usage is None

    def see_reply(self, reply: Any) -> None:
        with self._reporter.guard("reading a reply"):
            self.opening, self.error = False, self._format.error(reply)
            at_window = self._format.stopped_at_window(reply)
            if at_window and self._is_empty(reply):
                self.error = _NO_ROOM
            else:
                self._read_usage(reply, at_window=at_window)
            self._reply, self._ended = reply, not self.error

    def see_event(self, event: Json) -> None:
        was_opening, self.opening = self.opening, False
        with self._reporter.guard("reading a stream"):
            if error := self._format.error(event):
                self.error = error if was_opening else None
                return
            at_window = self._format.stopped_at_window(event)
            if was_opening and at_window and self._is_empty(self._format.assemble([event])):
                self.error = _NO_ROOM
                return
            self.opening = was_opening and self._format.opens_stream(event)
            if self._trust_opening or not self.opening:
                self._read_usage(event, at_window=at_window)
            if self._keep_reply and not self._ended:
                self._events.append(event)
                self._ended = self._format.ends_stream(event)

    def settle(self) -> Steps[None]:
        """Hand on the reply, once, if it is complete. Streams do this before they deliver their last event."""
        if not (self._ended and self.on_reply):
            return
        on_reply, self.on_reply = self.on_reply, None
        with self._reporter.guard("recording a reply"):
            reply = self._format.assemble(self._events) if self._reply is None else plain(self._reply)
            yield from on_reply(self._format.reply_items(reply))

    def _read_usage(self, event: Any, *, at_window: bool) -> None:
        if self._on_usage and isinstance(tokens := self._format.usage(event), int) and tokens > 0:
            on_usage, self._on_usage = self._on_usage, None
            self._input_tokens = tokens
            on_usage(tokens)
        self._at_window = self._at_window or at_window
        if self._at_window and self._input_tokens and (written := self._format.written(event)):
            self._on_window_stop(self._input_tokens, written)

    def _is_empty(self, reply: Any) -> bool:
        items = self._format.reply_items(reply if isinstance(reply, dict) else plain(reply))
        return not any(piece.text or piece.kind == "call" for item in items for piece in self._format.pieces(item))
