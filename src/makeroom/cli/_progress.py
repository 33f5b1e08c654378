"""The library's events as lines on standard error, so that a slow summary is not a silent one."""

from makeroom._events.events import Event
from makeroom.cli._models import Model
from makeroom.cli._terminal import note

REJECTED = "summary rejected"
_SLOW_WITHOUT_A_MODEL = 200_000


class Progress:
    """An `on_event` callback that also keeps the events. With `quiet`, it tells only of what went wrong."""

    def __init__(self, model: Model | None, *, quiet: bool = False) -> None:
        self._model = model
        self._quiet = quiet
        self._requests = 0
        self.events: list[Event] = []

    def __call__(self, event: Event) -> None:
        self.events.append(event)
        self._requests = 0 if event.kind == "compaction_start" else self._requests + (event.kind == "summary_request")
        if line := _trouble(event) or ("" if self._quiet else self._step(event)):
            note(line)

    @property
    def fallback(self) -> str | None:
        """Why the digest stood in for the model, if it did."""
        reasons = (event.reason for event in self.events if event.kind == "fallback" and event.model == "digest")
        return next(reasons, None)

    def _step(self, event: Event) -> str:
        if event.kind == "compaction_start" and (self._model or (event.tokens_before or 0) > _SLOW_WITHOUT_A_MODEL):
            return f"  … compacting about {event.tokens_before:,} tokens"
        if event.kind == "summary_request":
            return f"  … {event.reason} request {self._requests} answered in {event.seconds:.1f} s"
        if event.kind == "compaction" and event.session is not None and event.reason != "manual":
            return f"🧹 Auto-compaction complete: {event.tokens_before:,} → {event.tokens_after:,} tokens."
        return ""


def _trouble(event: Event) -> str:
    if event.kind == "fallback" and event.reason == REJECTED:
        return "  The model's summary failed the audit, so a digest stands in."
    labels = {"error": "Failed", "rules_evicted": "Standing rules", "fallback": "No summary from the model"}
    return f"  {labels[event.kind]}: {event.reason}" if event.kind in labels else ""
