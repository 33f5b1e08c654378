"""`provider/model-id` as something to talk to, whichever SDK is behind it."""

import os
import re
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from typing import Any
from urllib.parse import urlsplit

from makeroom._api.wrapping import wrap
from makeroom._base.errors import MakeroomError
from makeroom._base.json import Json, field
from makeroom._base.sdks import MODEL_SPECS, NAMED_CLIENTS
from makeroom._events.reporter import describe
from makeroom._formats import Format
from makeroom._settings.clients import split_model
from makeroom._settings.settings import Settings
from makeroom.cli._failure import CommandError, require
from makeroom.cli._terminal import excerpt
from makeroom_adapters import adapter_for, connection_to, named_client

_OTHER_WAYS_IN = {"openai": "OPENAI_BASE_URL", "anthropic": "ANTHROPIC_AUTH_TOKEN"}
_ANTHROPIC_OUTPUT = 4_096
_DETAIL_CHARS = 300


@dataclass(frozen=True)
class Model:
    provider: str
    name: str
    client: Any
    num_ctx: int | None = None
    """The window that Ollama is asked for."""

    def __str__(self) -> str:
        return f"{self.provider}/{self.name}"

    @property
    def format(self) -> Format:
        return adapter_for(self.client).formats[0]

    def wrapped(self, settings: Settings) -> "Model":
        return replace(self, client=wrap(self.client, settings))

    def stream(self, messages: list[Json]) -> Iterator[str]:
        """The reply, piece by piece. Raises the SDK's errors."""
        streams = {"ollama": _from_ollama, "anthropic": _from_anthropic}
        return streams.get(self.provider, _from_openai)(self, messages)

    def check(self) -> None:
        """Fail now if Ollama is down or lacks the model. Other servers have no such question in common."""
        if self.provider == "ollama":
            with self.explaining():
                self.client.show(self.name)

    @contextmanager
    def explaining(self) -> Iterator[None]:
        """Turn an error of the SDK, or of the connection under it, into a `CommandError`."""
        try:
            yield
        except (MakeroomError, BrokenPipeError):
            raise
        except Exception as error:
            notes = " ".join(note.removeprefix("makeroom: ") for note in getattr(error, "__notes__", ()))
            raise CommandError(notes or self.explain(describe(error), error_text(error))) from error

    def explain(self, failure: str, detail: str = "") -> str:
        """`failure` is an error's type and status, as events give them."""
        local, said = self.provider == "ollama", f" ({excerpt(detail, _DETAIL_CHARS)})" if detail else ""
        if "Connect" in failure:
            advice = "Start it with `ollama serve`, or set OLLAMA_HOST" if local else self._address_advice
            return f"cannot reach {self._server}. {advice}"
        if "(401)" in failure:
            return f"{self._server} refused the key. Check {NAMED_CLIENTS[self.provider].key_variable}"
        if "(404)" in failure:
            advice = f"Run: ollama pull {self.name}" if local else f"Check the name{said}"
            return f"{self._server} has no model {self.name!r}. {advice}"
        return f"{self} failed: {failure}{said}"

    @property
    def _address_advice(self) -> str:
        return f"Check the network, and {self.provider.upper()}_BASE_URL if you set it"

    @property
    def _server(self) -> str:
        """The address without any password or key in it."""
        address = urlsplit(connection_to(self.client).server)
        return f"{address.scheme}://{re.sub('.*@', '', address.netloc)}"


def sdk_for(spec: str) -> str:
    return NAMED_CLIENTS[_split(spec)[0]].sdk


def _split(spec: str) -> tuple[str, str]:
    provider, name = split_model(spec)
    if provider is None:
        raise CommandError(f"--model {spec!r}: expected {MODEL_SPECS}")
    return provider, name


def connect(spec: str, num_ctx: int | None = None) -> Model:
    """Builds the client from the environment. Nothing is sent."""
    provider, name = _split(spec)
    require(f"{provider}/…", sdk_for(spec))
    key = NAMED_CLIENTS[provider].key_variable
    if provider == "ollama" or os.environ.get(key):
        return Model(provider, name, named_client(provider), num_ctx)
    if not os.environ.get(_OTHER_WAYS_IN.get(provider, key)):
        raise CommandError(f"{spec} needs a key: set {key}")
    return Model(provider, name, _keyless_openai() if provider == "openai" else named_client(provider))


def error_text(error: Exception) -> str:
    """The server's own words, without the envelope that the SDKs print around them."""
    body = getattr(error, "body", None)
    return str(field(body, "message") or field(body, "error", "message") or getattr(error, "error", None) or error)


def _keyless_openai() -> Any:
    """The SDK insists on a key, though a server of one's own usually has none."""
    import openai

    return openai.OpenAI(api_key="none")


def _from_ollama(model: Model, messages: list[Json]) -> Iterator[str]:
    options = {"num_ctx": model.num_ctx} if model.num_ctx else None
    with closing(model.client.chat(model=model.name, messages=messages, stream=True, options=options)) as parts:
        yield from (part.message.content or "" for part in parts)


def _from_openai(model: Model, messages: list[Json]) -> Iterator[str]:
    create = model.client.chat.completions.create
    with create(model=model.name, messages=messages, stream=True, stream_options={"include_usage": True}) as chunks:
        yield from (choice.delta.content or "" for chunk in chunks for choice in chunk.choices or () if choice.delta)


def _from_anthropic(model: Model, messages: list[Json]) -> Iterator[str]:
    system = "\n\n".join(message["content"] for message in messages if message["role"] == "system")
    request: Json = {"messages": [message for message in messages if message["role"] != "system"]}
    request |= {"system": system} if system else {}
    with model.client.messages.stream(model=model.name, max_tokens=_ANTHROPIC_OUTPUT, **request) as stream:
        yield from stream.text_stream
