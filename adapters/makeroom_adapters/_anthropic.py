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

from makeroom._base.sdks import Sdk
from makeroom._formats import ANTHROPIC
from makeroom_adapters._stainless import StainlessAdapter
from makeroom_adapters._wrapping import Wrapping

_ROUTES = {"/v1/messages": ANTHROPIC}


class _Anthropic(StainlessAdapter):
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


def make_adapter(sdk: Sdk) -> StainlessAdapter:
    client_class = getattr(getattr(anthropic, "_base_client", None), "SyncAPIClient", None)
    if not hasattr(client_class, "_copy_and_prepare"):
        return _Anthropic(sdk, _ROUTES)
    if hasattr(client_class, "_request"):
        return _Anthropic(sdk, _ROUTES, seam="_request")
    return _PreparingAnthropic(sdk, _ROUTES)
