"""What an adapter does: wrap one client, connect to its server, and for an SDK, hook every client at once."""

import contextlib
import functools
import re
import sys
import weakref
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

import wrapt

from makeroom._base.errors import UnsupportedClientError
from makeroom._base.sdks import Sdk
from makeroom._formats import Format
from makeroom._models.connection import Connection
from makeroom_adapters._wrapping import Wrapping

Options: TypeAlias = Mapping[str, Any] | None


class Seam(NamedTuple):
    """A method of a class, or a function of a module, that every request passes through."""

    owner: Any
    name: str


class Adapter(ABC):
    name: str
    formats: tuple[Format, ...]
    installed: Wrapping | None = None
    """What `install` gives every client that has no wrapping of its own."""

    @abstractmethod
    def accepts(self, client: Any) -> bool: ...

    @abstractmethod
    def wrap(self, client: Any, wrapping: Wrapping) -> Any:
        """Something that works like `client`, with `wrapping` in place of any that it has. `client` is not changed."""

    @abstractmethod
    def own_wrapping(self, client: Any) -> Wrapping | None: ...

    @abstractmethod
    def connect(
        self, client: Any, form: Format | None = None, headers: Options = None, query: Options = None
    ) -> Connection:
        """A connection in one of `formats`, by default the first. Its requests carry `headers` and `query`."""

    def key_of(self, client: Any) -> object:
        """What tells one tenant's client from another's."""
        return getattr(client, "api_key", None)


class SdkAdapter(Adapter):
    advice = "Wrap the client itself. For calls on the SDK's module, use makeroom.install()"
    """For someone who hands over another object of this SDK."""

    def __init__(self, sdk: Sdk) -> None:
        self.sdk = sdk
        self.name = sdk.package
        self._hook_users: weakref.WeakSet[Any] = weakref.WeakSet()

    @abstractmethod
    def seams(self) -> Sequence[Seam]:
        """Where `install` hooks in. It is asked only of a version that is recent enough."""

    @abstractmethod
    def hooked(self, client: Any, inner: Callable[..., Any], args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
        """Stand in for a seam. `client` is None for a module's function."""

    def version(self) -> str:
        return str(getattr(sys.modules[self.sdk.module], "__version__", "0"))

    def check_version(self) -> None:
        name, version = self.name, self.version()
        if tuple(map(int, re.findall(r"\d+", version)[:3])) < self.sdk.oldest:
            oldest = ".".join(map(str, self.sdk.oldest))
            raise UnsupportedClientError(
                f"{name} {version} is too old: makeroom needs {oldest} or later (pip install -U {name})"
            )
        if not all(seam.name in vars(seam.owner) for seam in self.seams()):
            raise UnsupportedClientError(f"{name} {version} cannot be intercepted: upgrade makeroom")

    def install(self, wrapping: Wrapping) -> None:
        self.installed = wrapping
        self._add_hooks()

    def uninstall(self) -> None:
        """Remove the hooks. One stays, passing requests on, while it has users or lies under a patch not by wrapt."""
        self.installed = None
        for seam in () if self._hook_users else self.seams():
            if (hook := self._find_hook(seam)) is not None:
                with contextlib.suppress(wrapt.WrapperNotOutermostError):
                    wrapt.unwrap_object(seam.owner, seam.name, hook)

    def keep_hooks_for(self, user: object) -> None:
        """Have the hooks in place for as long as `user` lives, with or without `install`."""
        self._hook_users.add(user)
        self._add_hooks()

    def _add_hooks(self) -> None:
        for seam in self.seams():
            if self._find_hook(seam) is None:
                wrapt.wrap_function_wrapper(seam.owner, seam.name, self._hook)

    def _find_hook(self, seam: Seam) -> Any:
        """Our hook on a seam. It is looked up each time, since other instrumentation can remove it or put it back."""
        return wrapt.find_wrapper(vars(seam.owner)[seam.name], predicate=lambda layer: wrapper_of(layer) == self._hook)

    def _hook(self, inner: Any, client: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
        if client is None and isinstance(self.seams()[0].owner, type):  # A plain patch above ours passes `self` on.
            client, *args = args
            inner = inner.__get__(client, type(client))
        return self.hooked(client, inner, args, kwargs)


def wrapper_of(layer: Any) -> Any:
    """The function that runs around a call, if `layer` is one of wrapt's function wrappers."""
    # A proxy around one would pass `isinstance`.
    is_wrapper = issubclass(type(layer), wrapt.FunctionWrapper | wrapt.BoundFunctionWrapper)
    return layer._self_wrapper if is_wrapper else None


def behind_partials(function: Any) -> Any:
    while isinstance(function, functools.partial):
        function = function.func
    return function


def is_given(value: Any) -> bool:
    """False for the markers with which an SDK's caller leaves an argument out. Each SDK has its own classes."""
    return type(value).__name__ not in ("NotGiven", "Omit")


def with_seconds(timeout: Any, seconds: float) -> Any:
    """`seconds` in place of `timeout`. An httpx `Timeout` keeps its shorter time for connecting."""
    connect = getattr(timeout, "connect", None)
    return type(timeout)(seconds, connect=connect) if connect and connect < seconds else seconds


def seconds_of(timeout: Any) -> float | None:
    """A timeout as an SDK takes it, in seconds. Of an httpx `Timeout`, it is the time allowed for reading."""
    seconds = getattr(timeout, "read", timeout)
    return seconds if isinstance(seconds, int | float) else None
