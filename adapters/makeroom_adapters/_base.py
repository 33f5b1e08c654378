"""What wrapping and installing come down to, for any SDK: one method of the client is intercepted."""

import copy
import functools
import inspect
import re
import weakref
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import Any

from makeroom._base.errors import UnsupportedClientError
from makeroom._formats import Format
from makeroom._models.connection import Connection
from makeroom_adapters._patches import detach, lent_to
from makeroom_adapters._wrapping import Wrapping

_WRAPPING = "_makeroom_wrapping"


class _StandIn(functools.partial[Any]):
    """Set on a wrapped client in place of one of its methods.

    It is a partial because `inspect.iscoroutinefunction`, which instrumentation goes by, looks through those.
    """

    replaced: Any


def _stand_in(client: Any, name: str, around: Callable[..., Any], asynchronous: bool = False) -> _StandIn:
    replaced = vars(client).get(name)

    def method(*args: Any, **kwargs: Any) -> Any:
        # Looked up at each call, so that instrumentation added to the class later is not skipped.
        inner = replaced or getattr(type(client), name).__get__(client, type(client))
        return around(inner, *args, **kwargs)

    stand_in = _StandIn(_awaiting(method) if asynchronous else method)
    stand_in.replaced = replaced
    return stand_in


def _remove_stand_ins(client: Any) -> None:
    own = vars(client)
    for name, value in list(own.items()):
        if type(value) is _StandIn:  # A wrapt proxy around one would pass `isinstance`.
            del own[name]
            own.update({name: value.replaced} if value.replaced else {})


def _awaiting(function: Callable[..., Any]) -> Callable[..., Any]:
    async def awaiting(*args: Any, **kwargs: Any) -> Any:
        return await function(*args, **kwargs)

    return awaiting


def _wraps(outer: Any, inner: Any) -> bool:
    return inspect.unwrap(outer, stop=lambda layer: layer is inner) is inner


def seconds_of(timeout: Any) -> float | None:
    """A timeout as an SDK takes it, in seconds. Of an httpx `Timeout`, it is the time allowed for reading."""
    seconds = getattr(timeout, "read", timeout)
    return seconds if isinstance(seconds, int | float) else None


class Adapter(ABC):
    sdk: str
    oldest: tuple[int, ...]
    seam: str
    copiers: tuple[str, ...] = ()
    """Methods that return a new client, which must be wrapped too."""

    def __init__(self) -> None:
        self.installed: Wrapping | None = None
        self._hooks: dict[type, Any] = {}
        self._lenders: weakref.WeakSet[Callable[..., Any]] = weakref.WeakSet()

    @property
    @abstractmethod
    def classes(self) -> tuple[type, ...]:
        """The sync and the async base class, which define the seam. An SDK that is too old may not have them."""

    @abstractmethod
    def version(self) -> str: ...

    @abstractmethod
    def new_client(self, **options: Any) -> Any: ...

    @property
    @abstractmethod
    def formats(self) -> tuple[Format, ...]: ...

    @abstractmethod
    def connect(
        self,
        client: Any,
        form: Format | None = None,
        headers: Mapping[str, Any] | None = None,
        query: Mapping[str, Any] | None = None,
    ) -> Connection:
        """A connection in one of `formats`, by default the first. Its requests carry `headers` and `query`."""

    @abstractmethod
    def intercept(self, wrapping: Wrapping, client: Any, inner: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        """Stand in for the seam. A request that has been through here once must pass untouched."""

    def is_async(self, client: Any) -> bool:
        return isinstance(client, self.classes[1])

    def check_version(self) -> None:
        if tuple(map(int, re.findall(r"\d+", self.version())[:3])) < self.oldest:
            oldest = ".".join(map(str, self.oldest))
            raise UnsupportedClientError(
                f"{self.sdk} {self.version()} is too old: makeroom needs {oldest} or later (pip install -U {self.sdk})"
            )
        if not all(self.seam in vars(cls) for cls in self.classes):
            raise UnsupportedClientError(f"{self.sdk} {self.version()} cannot be intercepted: upgrade makeroom")

    def own_wrapping(self, client: Any) -> Wrapping | None:
        wrapping: Wrapping | None = vars(client).get(_WRAPPING)
        return wrapping

    def wrap(self, client: Any, wrapping: Wrapping) -> Any:
        """A shallow copy, which shares the connection pool and works for any subclass."""
        twin = copy.copy(client)
        _remove_stand_ins(twin)
        own = vars(twin)
        own[_WRAPPING] = wrapping
        own[self.seam] = _stand_in(twin, self.seam, functools.partial(self._around, twin), self.is_async(twin))
        for name in self.copiers:
            own[name] = _stand_in(
                twin, name, lambda inner, *args, **kwargs: self.wrap(inner(*args, **kwargs), wrapping)
            )
        if lenders := detach(twin, client, wrapping, self.sdk, self.seam):
            self._lenders.update(lenders)
            self._hook_classes()
        return twin

    def install(self, wrapping: Wrapping) -> None:
        self.installed = wrapping
        self._hook_classes()

    def uninstall(self) -> None:
        """A hook stays, and passes requests on, if someone has wrapped it since or a carried patch needs it."""
        self.installed = None
        for cls, hook in list(self._hooks.items()):
            if vars(cls)[self.seam] is hook and not self._lenders:
                setattr(cls, self.seam, hook.__wrapped__)
                del self._hooks[cls]

    def _around(self, client: Any, inner: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        wrapping = lent_to(client) or self.own_wrapping(client) or self.installed
        return self.intercept(wrapping, client, inner, *args, **kwargs) if wrapping else inner(*args, **kwargs)

    def _hook_classes(self) -> None:
        for cls in self.classes:
            # Older instrumentation takes our hook away when it puts back the method that it found.
            if not _wraps(method := vars(cls)[self.seam], self._hooks.get(cls)):
                self._hooks[cls] = self._hook(method, asynchronous=cls is self.classes[1])
                setattr(cls, self.seam, self._hooks[cls])

    def _hook(self, original: Any, *, asynchronous: bool) -> Any:
        def hook(client: Any, /, *args: Any, **kwargs: Any) -> Any:
            inner = original.__get__(client, type(client))
            return inner(*args, **kwargs) if self.own_wrapping(client) else self._around(client, inner, *args, **kwargs)

        return functools.wraps(original)(_awaiting(hook) if asynchronous else hook)
