"""What in a copied client still points at the original: its resources, and patches such as a tracing wrapper.

A patch on the original's `create` or `chat` holds a bound method, so its requests go through the original client.
While it runs for the copy, that client borrows the copy's wrapping.
"""

import functools
from collections.abc import Callable, Iterator
from typing import Any

from makeroom_adapters._scope import Scope
from makeroom_adapters._wrapping import Wrapping

_borrowed = Scope[tuple[Any, Wrapping]]("makeroom_borrowed")

# A `stream` helper sends its request only after it has returned, when nothing is borrowed any more.
_SENDS_AT_ONCE = ("create", "parse", "chat", "post", "request")
_RESOURCES = ("beta", "chat", "completions", "messages", "responses")
_RAW_VIEWS = ("with_raw_response", "with_streaming_response")


def lent_to(client: Any) -> Wrapping | None:
    lent = _borrowed.get()
    return lent[1] if lent and lent[0] is client else None


def detach(twin: Any, client: Any, wrapping: Wrapping, sdk: str, seam: str) -> list[Callable[..., Any]]:
    """Give `twin` resources of its own and the patches of `client`. Returns the patches as they were set.

    One on the seam needs no help: it runs inside our own.
    """
    carried = {
        (path, name): lending(patch, client, twin, wrapping)
        for path, name, patch in _patches(client, ())
        if (*path, name) != (seam,)
    }
    # A resource binds its client's `post` when it is made, so the client's own patches come first.
    vars(twin).update({name: patch for (path, name), patch in carried.items() if not path})
    _rebuild_resources(twin, sdk)
    for (path, name), patch in carried.items():
        setattr(functools.reduce(getattr, path, twin), name, patch)
    return list(carried.values())


def _rebuild_resources(twin: Any, sdk: str) -> None:
    """A copied resource would go on calling the original. Some clients cache theirs; others make them in `__init__`."""
    own = vars(twin)
    for name, value in list(own.items()):
        if isinstance(getattr(type(twin), name, None), functools.cached_property):
            if not isinstance(value, str | None):  # Vertex keeps its region and project in such properties.
                del own[name]
        elif (_is_resource(value) or name in _RAW_VIEWS) and type(value).__module__.startswith(f"{sdk}."):
            own[name] = type(value)(twin)


def _is_resource(value: Any) -> bool:
    return any(cls.__name__ in ("SyncAPIResource", "AsyncAPIResource") for cls in type(value).__mro__)


def _patches(owner: Any, path: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], str, Any]]:
    for name, value in list(vars(owner).items()):
        if name in _RESOURCES and _is_resource(value):
            yield from _patches(value, (*path, name))
        elif name in _SENDS_AT_ONCE and callable(value):
            yield path, name, value


def lending(patch: Callable[..., Any], client: Any, twin: Any, wrapping: Wrapping) -> Callable[..., Any]:
    """`patch` for `twin`: while it runs, the client that it calls has `wrapping`, or a later one that is around it."""
    mark = getattr(patch, "_makeroom_lending", None)
    if mark and mark[0] is patch:
        patch, client = mark[1:]
    carried = _borrowed.around(patch, lambda: (client, lent_to(twin) or wrapping))
    # The mark names its bearer, since `functools.wraps` copies it to any later patch.
    vars(carried)["_makeroom_lending"] = carried, patch, client
    return carried
