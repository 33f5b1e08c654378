"""How a session takes part in the calls that are made inside it."""

from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from makeroom._base.active_session import active_recorder
from makeroom._base.json import Json
from makeroom._base.steps import Steps
from makeroom._events.reporter import Tally

if TYPE_CHECKING:
    from makeroom._pipeline.draft import RequestDraft
    from makeroom._pipeline.engine import Engine


class Recorder(Protocol):
    """An error in any of its steps is reported, and the call goes on."""

    engine: "Engine"
    key: str
    name: str
    """The key in a form that is safe as a folder name."""

    @property
    def tally(self) -> Tally: ...

    @property
    def notes_folder(self) -> Path | None:
        """Where memory-flush notes go when the settings name no folder."""

    def before(self, draft: "RequestDraft") -> Steps[bool]:
        """Runs before a stored plan is looked for. True asks for a compaction whatever the size."""

    def accepted(self, draft: "RequestDraft") -> Steps[None]:
        """The server took the request that `draft.plan` describes."""

    def replied(self, draft: "RequestDraft", reply: list[Json]) -> Steps[None]:
        """The reply is complete. The caller gets it, or a stream's last event, only after this."""


def recorder_for(engine: "Engine") -> Recorder | None:
    """The recorder of the innermost session of this engine whose block the caller is in."""
    recorder: Recorder | None = active_recorder(lambda each: each.engine is engine)
    return recorder
