"""SDKs with a sync and an async client class, which send every request through one method."""

import copy
from abc import abstractmethod
from collections.abc import Callable, Sequence
from typing import Any

import wrapt

from makeroom_adapters._base import SdkAdapter, Seam
from makeroom_adapters._patches import detach, lent_to
from makeroom_adapters._wrapping import HANDLED, Wrapping

_WRAPPING = "_makeroom_wrapping"


class ClientPairAdapter(SdkAdapter):
    seam: str
    copiers: tuple[str, ...] = ()
    """Methods that return a new client, which must be wrapped too."""

    @property
    @abstractmethod
    def classes(self) -> tuple[type, type]:
        """The sync and the async base class, which define the seam."""

    @abstractmethod
    def intercept(self, wrapping: Wrapping, client: Any, inner: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        """Stand in for the seam. A request that has been through here once must pass untouched."""

    def is_async(self, client: Any) -> bool:
        return isinstance(client, self.classes[1])

    def accepts(self, client: Any) -> bool:
        return isinstance(client, self.classes)

    def seams(self) -> list[Seam]:
        return [Seam(cls, self.seam) for cls in self.classes]

    def own_wrapping(self, client: Any) -> Wrapping | None:
        wrapping: Wrapping | None = vars(client).get(_WRAPPING)
        return wrapping

    def wrap(self, client: Any, wrapping: Wrapping) -> Any:
        """A shallow copy, which shares the connection pool and works for any subclass."""
        twin = _unwrapped_copy(client) if self.own_wrapping(client) else copy.copy(client)
        own = vars(twin)
        own[_WRAPPING] = wrapping
        own[self.seam] = _StandIn(twin, self.seam, lambda inner, args, kwargs: self._around(twin, inner, args, kwargs))
        for name in self.copiers:
            own[name] = _StandIn(twin, name, lambda inner, args, kwargs: self.wrap(inner(*args, **kwargs), wrapping))
        # Without this, `copy.copy` would keep stand-ins that send with this client's key and address.
        own["__reduce_ex__"] = lambda protocol: (lambda: self.wrap(twin, wrapping), ())
        for patch in detach(twin, client, wrapping, self.sdk.module, self.seam):
            self.keep_hooks_for(patch)
        return twin

    def hooked(self, client: Any, inner: Callable[..., Any], args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
        return inner(*args, **kwargs) if self.own_wrapping(client) else self._around(client, inner, args, kwargs)

    def _around(self, client: Any, inner: Callable[..., Any], args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
        wrapping = lent_to(client) or self.own_wrapping(client) or self.installed
        if wrapping is None or HANDLED.get():
            return inner(*args, **kwargs)
        return self.intercept(wrapping, client, inner, *args, **kwargs)


class _StandIn(wrapt.FunctionWrapper[..., Any]):
    """Set on a wrapped client in place of one of its methods."""

    def __init__(self, client: Any, name: str, around: Callable[..., Any]) -> None:
        patch = vars(client).get(name)

        def wrapper(_method: Any, _client: Any, args: Any, kwargs: Any) -> Any:
            # Looked up at each call, so that instrumentation added to the class later is not skipped.
            return around(patch or getattr(type(client), name).__get__(client, type(client)), args, kwargs)

        super().__init__(getattr(client, name), wrapper)
        self._self_patch = patch


def _unwrapped_copy(client: Any) -> Any:
    """A shallow copy of a wrapped client, with other people's patches back in place of our stand-ins."""
    twin = object.__new__(client.__class__)
    for name, value in vars(client).items():
        if type(value) is not _StandIn:  # A wrapt proxy around one would pass `isinstance`.
            vars(twin)[name] = value
        elif value._self_patch:
            vars(twin)[name] = value._self_patch
    return twin
