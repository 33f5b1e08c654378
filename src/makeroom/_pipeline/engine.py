"""The state that the calls of one wrapped client share."""

import hashlib
from collections.abc import Callable
from functools import cached_property, lru_cache, partial
from typing import TYPE_CHECKING, Any, Self

from makeroom._base.errors import SettingsError, UnsupportedClientError
from makeroom._base.json import Json, dump
from makeroom._base.recent import Recent
from makeroom._events.reporter import Reporter, Tally, log
from makeroom._models.catalog import Catalog
from makeroom._models.connection import Connection
from makeroom._models.endpoint import ModelEndpoint
from makeroom._pipeline.budget import Budget
from makeroom._settings.settings import Settings
from makeroom._stores import open_store
from makeroom._stores.guarded import GuardedStore
from makeroom._stores.records import Records, key_prefix
from makeroom._summary.health import Healths
from makeroom._summary.providers import find_provider

if TYPE_CHECKING:
    from makeroom._recall.cache import IndexCache

_MOST_KNOWN = 1_024
_SCOPE_CHARS = 8
_PLAN_SETTINGS = ("context_window", "compact_at", "reserve_tokens", "keep_recent_tokens", "recall", "oversized_request")
"""A plan made under other values of these is not used, though its summary is."""


class Knowledge:
    """All that a client has stored and learned. Copies of it with other settings share this."""

    def __init__(self, settings: Settings) -> None:
        self.tally = Tally()
        self.on_failure = Reporter(settings, [self.tally]).failure
        self.store = GuardedStore(open_store(settings.store), self.on_failure)
        self.catalog = Catalog(self.store, self.on_failure)
        self.healths = Healths()
        self.abandoned: Recent[str, bool] = Recent(_MOST_KNOWN)
        """The leases of summaries that a caller could not wait for."""

    @cached_property
    def indexes(self) -> "IndexCache":
        from makeroom._recall.cache import IndexCache  # It loads SQLite, which most processes never need.

        return IndexCache()

    def records(self, session: str | None) -> Records:
        return Records(self.store, self.on_failure, key_prefix(session))

    def forget(self, session: str) -> None:
        """Drop this process's copies of what a deleted session held."""
        from makeroom._pipeline.records import read_plan  # `wrap` does not load what only a call needs.

        self.tally.latest = None
        self.store.delete_local(key_prefix(session))
        self.indexes.forget(key_prefix(session))
        read_plan.cache_clear()


class Engine:
    def __init__(
        self, settings: Settings, connect: Callable[[Any], Connection], knowledge: Knowledge | None = None
    ) -> None:
        """`connect` makes a connection from a client, or from a client's name."""
        self.settings = settings
        self.knowledge = knowledge or Knowledge(settings)
        self.tally = self.knowledge.tally
        self.provider = find_provider(settings.compaction_provider) if settings.compaction_provider else None
        self.budget = lru_cache(_MOST_KNOWN)(partial(Budget.of, settings))
        chosen = dump([getattr(settings, name) for name in _PLAN_SETTINGS])
        self.plan_scope = hashlib.sha256(chosen).hexdigest()[:_SCOPE_CHARS] + _name_of(settings.pin)
        self.redact_scope = _name_of(settings.redact)
        """What was written without this `redact` function is not used with it."""
        self._connect = connect
        self._connect_by_name = lru_cache(None)(connect)
        self._check()

    def with_settings(self, settings: Settings) -> Self:
        """An engine with other settings. It shares the store, windows and totals, unless it has another store."""
        return type(self)(settings, self._connect, self.knowledge if settings.store == self.settings.store else None)

    def endpoint(self, connection: Connection, model: str, request: Json, betas: str = "") -> ModelEndpoint:
        return ModelEndpoint(self.knowledge.catalog, self.settings, connection, model, request, betas)

    def helper(self, conversation: ModelEndpoint, client: Any, model: str | None) -> ModelEndpoint:
        """The endpoint for a summary or a memory flush. What is not given is the conversation's."""
        return conversation.sibling(None if client is None else self._connection(client), model)

    def windows(self) -> dict[str, int]:
        return self.knowledge.catalog.limits()

    def _connection(self, client: Any) -> Connection:
        return self._connect_by_name(client) if isinstance(client, str) else self._connect(client)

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
                    self._connection(client)
            except UnsupportedClientError as error:
                raise SettingsError(f"{name}: {error}") from error
        if flush and not (flush.folder or flush.callback or settings.transcript_dir):
            log.warning("memory_flush is inactive: it needs a folder, a callback or transcript_dir")
        if settings.max_active_transcript_bytes and not settings.truncate_after_compaction:
            log.warning("max_active_transcript_bytes is inactive: it needs truncate_after_compaction")
        if settings.compact_at and not settings.proactive:
            log.warning("compact_at is inactive: it needs proactive")


def _name_of(function: Callable[..., object] | None) -> str:
    """A mark for a user's function that is the same on every worker."""
    name = getattr(function, "__qualname__", type(function).__qualname__)
    return hashlib.sha256(name.encode()).hexdigest()[:_SCOPE_CHARS] if function else ""
