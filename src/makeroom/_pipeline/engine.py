"""The state that the calls of one wrapped client share."""

import threading
from collections.abc import Callable
from functools import lru_cache
from typing import Any, TypeVar, cast

from makeroom._base.errors import SettingsError, UnsupportedClientError
from makeroom._base.json import Json
from makeroom._base.recent import Recent
from makeroom._events.reporter import Reporter, Tally, log
from makeroom._formats import Format
from makeroom._models.connection import Connection
from makeroom._models.counter import Readings
from makeroom._models.endpoint import ModelEndpoint
from makeroom._models.windows import Window
from makeroom._pipeline.budget import Budget
from makeroom._pipeline.records import Records
from makeroom._settings.settings import Settings
from makeroom._stores import open_store
from makeroom._stores.guarded import GuardedStore
from makeroom._summary.health import Health
from makeroom._summary.providers import find_provider

T = TypeVar("T")

_MOST_KNOWN = 1_024


class Engine:
    def __init__(self, settings: Settings, connect: Callable[[Any], Connection]) -> None:
        """`connect` makes a connection from a client, or from a client's name."""
        self.settings = settings
        self._connect = connect
        self.tally = Tally()
        reporter = Reporter(settings, [self.tally])
        self.storage = GuardedStore(open_store(settings.store), reporter.failure)
        self.records = Records(self.storage, reporter)
        self.readings = Readings()
        self.bare_budget = lru_cache(_MOST_KNOWN)(lambda window, output: Budget.of(settings, window, 0, output))
        """The budget without a system prompt or tools, whose threshold is the lowest that this window can have."""
        self.provider = find_provider(settings.compaction_provider) if settings.compaction_provider else None
        self.last_calls: Recent[str, tuple[Format, Json]] = Recent(_MOST_KNOWN)
        """For each model, the route and options that a compaction by hand should use too."""
        self._known: Recent[tuple[str, ...], Any] = Recent(_MOST_KNOWN)
        self._lock = threading.Lock()
        self._check()

    def window(self, server: str, model: str, variant: str) -> Window:
        return self._once(("window", server, model, variant), lambda: Window(server, model, variant))

    def health(self, summariser: str) -> Health:
        return self._once(("health", summariser), Health)

    def helper(self, conversation: ModelEndpoint, client: Any, model: str | None) -> ModelEndpoint:
        """The target for a summary or a memory flush. What is not given is the conversation's."""
        model = model or conversation.model
        if client is None and model == conversation.model:
            return conversation
        if client is None:
            return ModelEndpoint(self, conversation.link, model, conversation.like)
        return ModelEndpoint(self, self._link(client), model, {})

    def windows(self) -> dict[str, int]:
        windows = [known for known in self._known.values() if isinstance(known, Window)]
        return {window.model: limit for window in windows if (limit := window.limit)}

    def _link(self, client: Any) -> Connection:
        if isinstance(client, str):
            return self._once(("client", client), lambda: self._connect(client))
        return self._connect(client)

    def _once(self, key: tuple[str, ...], make: Callable[[], T]) -> T:
        if (known := self._known.get(key)) is None:
            with self._lock:
                self._known.put(key, known := self._known.get(key) or make())
        return cast(T, known)

    def _check(self) -> None:
        settings = self.settings
        flush = settings.memory_flush
        # A named fallback is built when it is needed: a missing key there must not stop the rest from working.
        spares = [("fallbacks", pair[0]) for pair in settings.fallbacks if not isinstance(pair[0], str)]
        for name, client in [
            ("summary_client", settings.summary_client),
            ("memory_flush", flush and flush.client),
            *spares,
        ]:
            try:
                if client is not None:
                    self._link(client)
            except UnsupportedClientError as error:
                raise SettingsError(f"{name}: {error}") from error
        if flush and not (flush.folder or flush.callback or settings.transcript_dir):
            log.warning("memory_flush is inactive: it needs a folder, a callback or transcript_dir")
        if settings.max_active_transcript_bytes and not settings.truncate_after_compaction:
            log.warning("max_active_transcript_bytes is inactive: it needs truncate_after_compaction")
