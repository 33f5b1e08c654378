"""Interception of each SDK's requests. All decisions are made in `makeroom`.

An SDK's adapter is imported only once the program has imported that SDK.
"""

import importlib
import os
from typing import Any

from makeroom._base.errors import UnsupportedClientError
from makeroom._base.sdks import NAMED_CLIENTS, SDKS, either
from makeroom._models.connection import Connection
from makeroom_adapters._base import Adapter, SdkAdapter, behind_partials

_loaded: dict[str, SdkAdapter] = {}


def load(module: str) -> SdkAdapter:
    """The adapter of an SDK, which is imported if need be."""
    if module not in _loaded:
        # The SDK comes first: under `install`, importing it loads the adapter, which must not be half made.
        importlib.import_module(module)
        sdk = SDKS[module]
        _loaded.setdefault(module, importlib.import_module(f"{__name__}.{sdk.adapter}").make_adapter(sdk))
    return _loaded[module]


def adapter_for(client: Any) -> Adapter:
    """The adapter that can wrap a client or a function."""
    adapters = [load(module) for module in _sdks_behind(client)]
    for adapter in adapters:
        adapter.check_version()
        if adapter.accepts(client):
            return adapter
    # An SDK's other methods take `messages` too, but in a format that only its client's adapter knows.
    is_chat_method = "chat.completions" in str(getattr(behind_partials(client), "__module__", ""))
    if callable(client) and (is_chat_method or not adapters):
        from makeroom_adapters._function import PLAIN_FUNCTIONS

        if PLAIN_FUNCTIONS.accepts(client):
            return PLAIN_FUNCTIONS
    raise UnsupportedClientError(_refusal(client, adapters))


def connection_to(client: Any) -> Connection:
    """A connection to a client, or to the one that a name stands for."""
    client = named_client(client) if isinstance(client, str) else client
    return adapter_for(client).connect(client)


def named_client(name: str) -> Any:
    """A client for one of `NAMED_CLIENTS`, set up from the environment."""
    named, options = NAMED_CLIENTS[name], {}
    try:
        if named.base_url:
            url = os.environ.get(f"{name.upper()}_BASE_URL", named.base_url)
            options = {"base_url": url, "api_key": os.environ[named.key_variable]}
        return getattr(importlib.import_module(named.sdk), named.client_class)(**options)
    except KeyError as error:
        raise UnsupportedClientError(f"{name!r} needs {error.args[0]} in the environment") from None
    except ImportError as error:
        raise UnsupportedClientError(f"{name!r} needs the {error.name} package: pip install {error.name}") from None
    except Exception as error:
        raise UnsupportedClientError(f"no {name} client could be made: {error}") from error


def _sdks_behind(client: Any) -> list[str]:
    """The SDKs that define a function, or a client's class or one of its bases."""
    client = behind_partials(client)
    homes = [client] if hasattr(client, "__qualname__") else client.__class__.__mro__
    modules = [f"{getattr(home, '__module__', '')}." for home in homes]
    return [sdk for sdk in SDKS if any(module.startswith(f"{sdk}.") for module in modules)]


def _refusal(client: Any, adapters: list[SdkAdapter]) -> str:
    if isinstance(client, type):
        what = f"the class {client.__name__}"
    elif hasattr(client, "__qualname__"):
        what = f"{client.__qualname__}()"
    else:
        what = f"a {type(client).__module__}.{type(client).__qualname__}".replace("builtins.", "")
    first = dict.fromkeys(named.sdk for named in NAMED_CLIENTS.values())
    others = (sdk.package for sdk in SDKS.values() if sdk.module not in first)
    advice = (
        adapters[0].advice
        if adapters
        else "If it calls one of these SDKs inside, use makeroom.install(). If not, wrap a function that calls it"
    )
    return (
        f"expected an {either(first)} client such as openai.OpenAI(), one from {either(others)}, "
        f"or a function that takes model= and messages=, but got {what}. {advice}"
    )
