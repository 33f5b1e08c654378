"""`wrap`, `install` and `status`."""

import importlib.util
from typing import Any, TypeVar

from makeroom._base.errors import SettingsError, UnsupportedClientError
from makeroom._events.events import Status
from makeroom._events.reporter import log
from makeroom._pipeline.engine import Engine
from makeroom._pipeline.recorder import Recorder
from makeroom._settings.settings import Settings
from makeroom_adapters import SDKS, adapter_for, connection_to, load
from makeroom_adapters._base import Adapter
from makeroom_adapters._wrapping import Wrapping

Client = TypeVar("Client")

_installed: list[Adapter] = []


def wrap(client: Client, settings: Settings | None = None, /, **overrides: Any) -> Client:
    """Return a client of the same type whose conversations never overflow. `client` itself is not changed.

    Wrapping a wrapped client replaces its wrapping. Its settings stay unless new ones are given.
    """
    adapter = adapter_for(client)
    current = adapter.own_wrapping(client)
    wrapping = Wrapping(_engine(current, settings, overrides), current.bound if current else None)
    return adapter.wrap(client, wrapping)  # type: ignore[no-any-return]


def bound_to(client: Client, recorder: Recorder) -> Client:
    """A copy of a wrapped client whose calls, and those of its copies, go to `recorder` from any thread or task."""
    return adapter_for(client).wrap(client, Wrapping(engine_of(client), recorder))  # type: ignore[no-any-return]


def recorder_of(client: object) -> Recorder | None:
    """The recorder that a client is bound to, or else the one whose block is open."""
    wrapping = _find_wrapping(client)
    return wrapping.recorder if wrapping else None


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
        adapter.install(Wrapping(engine))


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
    installed = _installed[0].installed if client is None else None
    engine = installed.engine if installed else engine_of(client)
    return engine.tally.status(engine.windows())


def find_engine(client: object) -> Engine | None:
    wrapping = _find_wrapping(client)
    return wrapping.engine if wrapping else None


def _find_wrapping(client: object) -> Wrapping | None:
    adapter = adapter_for(client)
    return adapter.own_wrapping(client) or adapter.installed


def engine_of(client: object) -> Engine:
    engine = find_engine(client)
    if engine is None:
        raise UnsupportedClientError("this client is not wrapped: use the one that makeroom.wrap(client) returns")
    return engine


def _engine(current: Wrapping | None, settings: Settings | None, overrides: dict[str, Any]) -> Engine:
    """The current engine is kept if the settings are the same, so that re-running a cell forgets nothing."""
    if settings is not None and not isinstance(settings, Settings):
        raise SettingsError(f"settings must be a makeroom.Settings, not {type(settings).__name__}; or use keywords")
    base = settings or (current.engine.settings if current else None)
    wanted = base.replace(**overrides) if base else Settings(**overrides)
    return current.engine if current and current.engine.settings == wanted else Engine(wanted, connection_to)
