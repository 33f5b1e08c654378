"""What the core asks of an adapter."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from makeroom._base.json import Json
from makeroom._base.steps import Effect, Steps
from makeroom._formats import Format

if TYPE_CHECKING:
    from makeroom._pipeline.watcher import Watcher

PURPOSE_HEADER = "x-makeroom-purpose"


class Connection(ABC):
    """A client, as a way to send requests of our own to its server. They bypass any wrapping."""

    format: Format

    @property
    @abstractmethod
    def server(self) -> str:
        """The base URL."""

    @abstractmethod
    def post(self, body: Json, purpose: str, seconds: float) -> Steps[Json]:
        """Send a request in `format`. Raises the SDK's errors."""

    @abstractmethod
    def probe(self, path: str, body: Json | None, seconds: float) -> Steps[Any]:
        """GET, or POST `body` to, a path beside the server's `/v1`. Returns the JSON answer."""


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

    @property
    def betas(self) -> str:
        """The beta features in effect, since they can change the window."""
        return ""

    @abstractmethod
    def send(self, body: Json, headers: Mapping[str, str], watcher: "Watcher") -> Steps[Sent]:
        """Send the call with this body. `watcher` sees the reply, or a stream's opening, before this returns."""
