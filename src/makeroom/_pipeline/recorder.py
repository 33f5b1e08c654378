"""How a session takes part in the calls that are made inside it."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from makeroom._base.active_session import active_recorder
from makeroom._base.json import Json
from makeroom._base.steps import Steps
from makeroom._events.reporter import Reporter, Tally
from makeroom._history.past import Archive
from makeroom._models.connection import Connection
from makeroom._models.endpoint import ModelEndpoint
from makeroom._pipeline.engine import Engine

if TYPE_CHECKING:  # `wrap` does not load what only a call needs.
    from makeroom._pipeline.draft import RequestDraft
    from makeroom._pipeline.records import HistoryRecords
    from makeroom._summary.state import SummaryState


class Compacted(NamedTuple):
    """A compaction that was placed in this call."""

    state: "SummaryState"
    tokens_before: int
    tokens_after: int


class Turn(NamedTuple):
    """A call, as a session is shown it."""

    draft: "RequestDraft"
    endpoint: ModelEndpoint
    records: "HistoryRecords"
    reporter: Reporter
    compacted: Compacted | None


class RequestOptions(NamedTuple):
    """The policy of a session's last call."""

    format: str | None = None
    body: Mapping[str, Any] = {}
    headers: Mapping[str, Any] = {}
    query: Mapping[str, Any] = {}
    withheld: Sequence[str] = ()
    """The names of its other options, which only an earlier process knew."""

    def are_complete_for(self, connection: Connection) -> bool:
        return all(name in connection.fixed for name in self.withheld)


class Recorder(Protocol):
    """An error in any of its steps is reported, and the call goes on."""

    engine: Engine
    key: str
    name: str
    """The key in a form that is safe as a folder name."""

    @property
    def tally(self) -> Tally: ...

    @property
    def notes_folder(self) -> Path | None:
        """Where this session's memory-flush notes go, if into a folder."""

    def request_options(self) -> Steps[RequestOptions]: ...

    def before(self, turn: Turn) -> Steps[bool]:
        """Runs before a stored plan is looked for. True asks for a compaction whatever the size."""

    def archive(self, turn: Turn) -> Steps[Archive]:
        """What recall may search besides the caller's list."""

    def accepted(self, turn: Turn, *, manual: bool = False) -> Steps[None]:
        """The server took the draft, or it was compacted by hand."""

    def is_deleted(self, turn: Turn) -> bool:
        """Whether the call's conversation is known to have been deleted, so that nothing of it may be kept."""

    def clean_up_if_deleted(self, turn: Turn) -> Steps[None]:
        """Remove what the call has stored, if its session was deleted since it began."""

    def replied(self, turn: Turn, reply: list[Json]) -> Steps[None]:
        """The reply is complete. The caller gets it, or a stream's last event, only after this."""


def recorder_for(engine: Engine) -> Recorder | None:
    """The recorder of the innermost session of this client whose block the caller is in."""
    recorder: Recorder | None = active_recorder(lambda each: each.engine.knowledge is engine.knowledge)
    return recorder
