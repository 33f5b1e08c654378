"""makeroom and its peers, each as a way to make a client."""

from collections.abc import Mapping
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

from openai.types.chat import ChatCompletion

import makeroom
from benchmarks import peers
from benchmarks.options import Options
from benchmarks.peers.base import Peer
from makeroom.testing import Provider


class QuickClient:
    """Sends what `chat.completions.create` would, without the SDK's slow walk over every message."""

    def __init__(self, client: Any) -> None:
        self.chat = SimpleNamespace(completions=self)
        self._client = client

    def create(self, *, extra_headers: Mapping[str, str] | None = None, **body: object) -> ChatCompletion:
        options = {"headers": extra_headers or {}}
        return self._client.post("/chat/completions", body=body, cast_to=ChatCompletion, options=options)


@dataclass(frozen=True)
class Contender:
    name: str
    peer: type[Peer] | None = None
    told_window: bool = True
    settings: tuple[tuple[str, object], ...] = ()

    def connect(self, provider: Provider, window: int) -> Any:
        """A client for work that is not timed."""
        client = self.connect_for_timing(provider, window)
        if not self.peer:
            return QuickClient(client)
        client.client = QuickClient(client.client)
        return client

    def connect_for_timing(self, provider: Provider, window: int) -> Any:
        if self.peer:
            return self.peer(provider, window)
        known = {"context_window": window} if self.told_window else {}
        return makeroom.wrap(provider.openai(), **known, **dict(self.settings))


MAKEROOM = Contender("makeroom")
UNTOLD = Contender("makeroom, not told the window", told_window=False)
DIGEST = Contender('makeroom, `mode="digest"`', settings=(("mode", "digest"),))


def contenders(options: Options, *ours: Contender) -> list[Contender]:
    """These forms of makeroom and every installed peer, as far as the command line wants them."""
    if options.only == MAKEROOM.name:
        return [MAKEROOM]
    theirs = [Contender(peer.name, peer) for peer in peers.installed()]
    return [contender for contender in (*ours, *theirs) if options.only.lower() in contender.name.lower()]
