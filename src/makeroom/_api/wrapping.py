"""`wrap`, `install` and `status`."""

from collections.abc import Callable
from typing import Any, TypeVar, overload

from makeroom._api.repeated_wraps import RepeatedWraps
from makeroom._base.errors import SettingsError, UnsupportedClientError
from makeroom._events.events import Status
from makeroom._pipeline.engine import Engine
from makeroom._pipeline.recorder import Recorder
from makeroom._settings.settings import Settings
from makeroom_adapters import adapter_for, connection_to
from makeroom_adapters._installing import Installation
from makeroom_adapters._wrapping import Wrapping

Client = TypeVar("Client")

_NO_CLIENT: Any = object()
_installation = Installation()
_repeated_wraps = RepeatedWraps()


@overload
def wrap(settings: Settings = ..., /, **overrides: Any) -> Callable[[Client], Client]: ...
@overload
def wrap(client: Client, settings: Settings | None = None, /, **overrides: Any) -> Client: ...
def wrap(client: Any = _NO_CLIENT, settings: Settings | None = None, /, **overrides: Any) -> Any:
    """Return a client or function like this one, whose conversations never overflow. `client` is not changed.

    Wrapping a wrapped client changes the settings that are given, and shares its store, windows and totals.
    With settings alone, it returns a decorator.
    """
    if client is _NO_CLIENT or (isinstance(client, Settings) and settings is None):
        chosen = None if client is _NO_CLIENT else client
        return lambda function: wrap(function, chosen, **overrides)
    adapter = adapter_for(client)
    current = adapter.own_wrapping(client)
    wanted = _settings(current, settings, overrides)
    if current:
        return adapter.wrap(client, Wrapping(_changed(current.engine, wanted), current.bound))
    if wanted.store is None:
        _repeated_wraps.notice(adapter.connect(client).server, adapter.key_of(client))
    return adapter.wrap(client, Wrapping(Engine(wanted, connection_to)))


def bound_to(client: Client, recorder: Recorder) -> Client:
    """A copy of a wrapped client whose calls, and those of its copies, go to `recorder` from any thread or task."""
    return adapter_for(client).wrap(client, Wrapping(engine_of(client), recorder))  # type: ignore[no-any-return]


def recorder_of(client: object) -> Recorder | None:
    """The recorder that a client is bound to, or else the one whose block is open."""
    wrapping = _find_wrapping(client)
    return wrapping.recorder if wrapping else None


def install(settings: Settings | None = None, /, **overrides: Any) -> None:
    """Do what `wrap` does for every client in the process, made before or after. A wrapped one keeps its settings."""
    current, wanted = _installation.wrapping, _settings(None, settings, overrides)
    # With the same settings the engine is kept, so that running a notebook's cell again forgets nothing.
    unchanged = current and current.engine.settings == wanted
    _installation.start(current if current and unchanged else Wrapping(Engine(wanted, connection_to)))


def uninstall() -> None:
    """Undo `install`."""
    _installation.stop()


def is_installed() -> bool:
    return _installation.wrapping is not None


def status(client: object = None) -> Status:
    """The totals of a wrapped client, or with no client, those of `install`."""
    if client is not None:
        engine = engine_of(client)
    elif _installation.wrapping:
        engine = _installation.wrapping.engine
    else:
        raise UnsupportedClientError("status() needs a wrapped client, or makeroom.install() first")
    return engine.tally.status(engine.windows())


def find_engine(client: object) -> Engine | None:
    wrapping = _find_wrapping(client)
    return wrapping.engine if wrapping else None


def engine_of(client: object) -> Engine:
    engine = find_engine(client)
    if engine is None:
        raise UnsupportedClientError("this client is not wrapped: use the one that makeroom.wrap(client) returns")
    return engine


def _find_wrapping(client: object) -> Wrapping | None:
    adapter = adapter_for(client)
    return adapter.own_wrapping(client) or adapter.installed


def _settings(current: Wrapping | None, settings: Settings | None, overrides: dict[str, Any]) -> Settings:
    if settings is not None and not isinstance(settings, Settings):
        raise SettingsError(f"settings must be a makeroom.Settings, not {type(settings).__name__}; or use keywords")
    base = settings or (current.engine.settings if current else None)
    return base.replace(**overrides) if base else Settings(**overrides)


def _changed(engine: Engine, settings: Settings) -> Engine:
    return engine if engine.settings == settings else engine.with_settings(settings)
