"""`wrap`, `install` and `status`."""

import importlib.util
from typing import Any, TypeVar

from makeroom._base.errors import SettingsError, UnsupportedClientError
from makeroom._events.events import Status
from makeroom._events.reporter import log
from makeroom._pipeline.engine import Engine
from makeroom._settings.settings import Settings
from makeroom_adapters import SDKS, adapter_for, load
from makeroom_adapters._base import Adapter

Client = TypeVar("Client")

_installed: list[Adapter] = []


def wrap(client: Client, settings: Settings | None = None, /, **overrides: Any) -> Client:
    """Return a client of the same type whose conversations never overflow. `client` itself is not changed.

    Wrapping a wrapped client replaces its wrapping. Its settings stay unless new ones are given.
    """
    adapter = adapter_for(client)
    return adapter.wrap(client, _engine(adapter.own_engine(client), settings, overrides))  # type: ignore[no-any-return]


def install(settings: Settings | None = None, /, **overrides: Any) -> None:
    """Do what `wrap` does for every client in the process, made before or after. A wrapped one keeps its settings."""
    current = _installed[0].installed if _installed else None
    engine = _engine(current, Settings() if settings is None else settings, overrides)
    adapters = []
    for adapter in (load(sdk) for sdk in SDKS if importlib.util.find_spec(sdk)):
        try:
            adapter.check_version()
        except UnsupportedClientError as error:
            log.warning("%s", error)
        else:
            adapters.append(adapter)
    if not adapters:
        raise UnsupportedClientError("no supported version of openai, anthropic or ollama is installed")
    _installed[:] = adapters
    for adapter in adapters:
        adapter.install(engine)


def uninstall() -> None:
    """Undo `install`."""
    while _installed:
        _installed.pop().uninstall()


def is_installed() -> bool:
    return bool(_installed)


def status(client: object = None) -> Status:
    """The totals of a wrapped client, or with no client, those of `install`."""
    if client is None and not _installed:
        raise UnsupportedClientError("status() needs a wrapped client, or makeroom.install() first")
    engine = _installed[0].installed if client is None else engine_of(client)
    assert engine is not None
    return engine.tally.status(engine.windows())


def find_engine(client: object) -> Engine | None:
    adapter = adapter_for(client)
    return adapter.own_engine(client) or adapter.installed


def engine_of(client: object) -> Engine:
    engine = find_engine(client)
    if engine is None:
        raise UnsupportedClientError("this client is not wrapped: use the one that makeroom.wrap(client) returns")
    return engine


def _engine(current: Engine | None, settings: Settings | None, overrides: dict[str, Any]) -> Engine:
    """The current engine is kept if the settings are the same, so that re-running a cell forgets nothing."""
    if settings is not None and not isinstance(settings, Settings):
        raise SettingsError(f"settings must be a makeroom.Settings, not {type(settings).__name__}; or use keywords")
    base = settings or (current.settings if current else None)
    wanted = base.replace(**overrides) if base else Settings(**overrides)
    return current if current and current.settings == wanted else Engine(wanted)
