"""Interception of each SDK's requests. All decisions are made in `makeroom`."""

import importlib
import os
from typing import TYPE_CHECKING, Any

from makeroom._base.errors import UnsupportedClientError
from makeroom._models.connection import Connection

if TYPE_CHECKING:
    from makeroom_adapters._base import Adapter

SDKS = ("openai", "anthropic", "ollama")


def load(sdk: str) -> "Adapter":
    adapter: Adapter = importlib.import_module(f"makeroom_adapters._{sdk}").adapter
    return adapter


def adapter_for(client: Any) -> "Adapter":
    """Goes by class names first, so that no SDK is imported that the caller does not use."""
    packages = {cls.__module__.partition(".")[0] for cls in client.__class__.__mro__}
    for adapter in (load(sdk) for sdk in SDKS if sdk in packages):
        adapter.check_version()
        if isinstance(client, adapter.classes):
            return adapter
    kind = f"{type(client).__module__}.{type(client).__qualname__}"
    what = f"the class {client.__name__}" if isinstance(client, type) else f"a {kind.removeprefix('builtins.')}"
    raise UnsupportedClientError(
        f"expected an openai, anthropic or ollama client, such as openai.OpenAI(), but got {what}. "
        "For module-level calls, and for clients that a framework builds, use makeroom.install()"
    )


def connection_to(client: Any) -> Connection:
    """A connection to a client, or to the one that a name stands for."""
    client = named_client(client) if isinstance(client, str) else client
    return adapter_for(client).connect(client)


def named_client(name: str) -> Any:
    """A client for "openai", "anthropic", "ollama" or "openrouter", set up from the environment."""
    try:
        if name == "openrouter":
            url = os.environ.get("OPENROUTER_BASE_URL", "https://openrouter.ai/api/v1")
            return load("openai").new_client(base_url=url, api_key=os.environ["OPENROUTER_API_KEY"])
        return load(name).new_client()
    except KeyError as error:
        raise UnsupportedClientError(f"{name!r} needs {error.args[0]} in the environment") from None
    except ImportError as error:
        raise UnsupportedClientError(f"{name!r} needs the {error.name} package: pip install {error.name}") from None
    except Exception as error:
        raise UnsupportedClientError(f"no {name} client could be made: {error}") from error
