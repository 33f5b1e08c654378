"""Anthropic, and its Bedrock, Vertex and Foundry twins.

The core must see plain data, not SDK objects or generators, and versions differ in where they make it:

| Versions    | The body is prepared              | Seam                                   |
| up to 1.7   | before `request`                  | `request`                              |
| 1.8 to 1.13 | in `request`, which also sends it | `request`, and we prepare it ourselves |
| from 1.14   | in `request`, before `_request`   | `_request`                             |
"""

from collections.abc import Callable
from typing import Any

import anthropic

from makeroom._formats import ANTHROPIC
from makeroom_adapters._stainless import StainlessAdapter
from makeroom_adapters._wrapping import Wrapping

_SYNC_CLIENT = getattr(getattr(anthropic, "_base_client", None), "SyncAPIClient", None)
_PREPARES_LATE = hasattr(_SYNC_CLIENT, "_copy_and_prepare")


class _Anthropic(StainlessAdapter):
    sdk = "anthropic"
    oldest = (0, 49)
    seam = "_request" if _PREPARES_LATE and hasattr(_SYNC_CLIENT, "_request") else "request"
    routes = {"/v1/messages": ANTHROPIC}  # noqa: RUF012

    @property
    def classes(self) -> tuple[type, ...]:
        return anthropic._base_client.SyncAPIClient, anthropic._base_client.AsyncAPIClient

    def version(self) -> str:
        return str(getattr(anthropic, "__version__", "0"))

    def new_client(self, **options: Any) -> Any:
        return anthropic.Anthropic(**options)

    def wrap(self, client: Any, wrapping: Wrapping) -> Any:
        twin = super().wrap(client, wrapping)
        if vars(twin).get("_middleware_chain"):  # It ends in the client that built it, with that one's address and key.
            twin._middleware_chain = twin._build_middleware_chain()
        return twin


class _PreparingAnthropic(_Anthropic):
    def intercept(self, wrapping: Wrapping, client: Any, inner: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        cast_to, options = *args, *(kwargs.pop(name) for name in ("cast_to", "options")[len(args) :])
        if options.url.partition("?")[0] not in self.routes:
            return inner(cast_to, options, **kwargs)
        intercept, prepared = super().intercept, client._copy_and_prepare(options)

        async def when_prepared() -> Any:
            return await intercept(wrapping, client, inner, cast_to, await prepared, **kwargs)

        if self.is_async(client):
            return when_prepared()
        return intercept(wrapping, client, inner, cast_to, prepared, **kwargs)


adapter = _PreparingAnthropic() if _PREPARES_LATE and _Anthropic.seam == "request" else _Anthropic()
