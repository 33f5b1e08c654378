"""What the core asks of an adapter."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from types import MappingProxyType
from typing import Any, Protocol

from makeroom._base.json import Json
from makeroom._base.steps import Effect, Steps
from makeroom._events.receipts import Receipt
from makeroom._formats import Format

PURPOSE_HEADER = "x-makeroom-purpose"
_HARMLESS_HEADERS = {"accept", "anthropic-beta", "content-type"}


class Connection(ABC):
    """A client, as a way to send requests of our own to its server. They bypass any wrapping."""

    format: Format
    headers: Mapping[str, Any] = MappingProxyType({})
    """The call's own headers, less those that belong to one request. They may hold credentials: never store them."""
    query: Mapping[str, Any] = MappingProxyType({})
    """The call's own query parameters."""
    fixed: Collection[str] = ()
    """The names of options that the client adds to every request by itself."""

    @property
    def option_names(self) -> set[str]:
        """Those of the call's own options that travel beside the body, and may state a policy."""
        headers = {name.lower() for name, value in self.headers.items() if isinstance(value, str)}
        return {*(headers - _HARMLESS_HEADERS), *self.query}

    @property
    @abstractmethod
    def server(self) -> str:
        """The base URL."""

    @abstractmethod
    def post(self, body: Json, purpose: str, seconds: float) -> Steps[Json]:
        """Send a request in `format`, and return the reply, assembled if it was streamed. Raises the SDK's errors."""

    @abstractmethod
    def probe(self, path: str, body: Json | None, seconds: float) -> Steps[Any]:
        """GET, or POST `body` to, a path beside the server's `/v1`. Returns the JSON answer."""


class ReplyWatcher(Protocol):
    """Is shown the reply to an intercepted call, whole or event by event."""

    opening: bool
    """Nothing has come that a retry would duplicate, so a stream is still read ahead."""
    receipt: Receipt
    """The pipeline attaches it to the result. An adapter does so for what else the caller may take for the reply."""

    @property
    def wants_all(self) -> bool:
        """False once only an event with usage can matter."""

    def see_reply(self, reply: Any) -> None: ...

    def see_event(self, event: Json) -> None: ...

    def settle(self) -> Steps[None]:
        """Runs before each event of a stream is delivered."""


@dataclass(slots=True)
class Sent:
    """A request that got HTTP 200."""

    result: Any
    """What the SDK hands to the caller."""
    close: Effect | None = None
    """Gives up a stream that is not handed on."""
    add_note: Callable[[str], None] | None = None
    """Puts a note on the error that a stream is going to raise."""


class Exchange(Connection):
    """One intercepted call."""

    body: Json
    timeout: float | None = None
    """The call's own timeout in seconds, or else the client's."""

    @property
    def betas(self) -> str:
        """The beta features in effect, since they can change the window."""
        return ""

    @abstractmethod
    def send(
        self, body: Json, headers: Mapping[str, str], watcher: ReplyWatcher, timeout: float | None = None
    ) -> Steps[Sent]:
        """Send the call with this body, and with `timeout` in place of its own if one is given.

        `watcher` sees the reply, or a stream's opening, before this returns.
        """
