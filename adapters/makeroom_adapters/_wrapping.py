"""What a wrapped client carries: the engine for its calls, and perhaps the session that they belong to."""

from dataclasses import dataclass
from typing import Any

from makeroom._base.json import Json
from makeroom._base.steps import Steps
from makeroom._models.connection import Exchange
from makeroom._pipeline.engine import Engine
from makeroom._pipeline.recorder import Recorder, recorder_for
from makeroom_adapters._scope import Scope

HANDLED = Scope[bool]("makeroom_handled")
"""True while the pipeline is sending through a function, so that the clients inside it pass the request on."""


@dataclass(frozen=True, slots=True)
class Wrapping:
    engine: Engine
    bound: Recorder | None = None

    @property
    def recorder(self) -> Recorder | None:
        """The session that the client is bound to, or else the one whose block is open."""
        return recorder_for(self.engine) if self.bound is None else self.bound

    def call(self, exchange: Exchange, items: list[Json]) -> Steps[Any]:
        """Hand an intercepted call to the pipeline."""
        from makeroom._pipeline.call import call  # Nearly half of the library, which `wrap` itself does not need.

        return call(self.engine, exchange, items, self.recorder)
