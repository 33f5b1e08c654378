"""ctxkeeper's policy, in process: its proxy would add a parse and a network hop."""

from copy import deepcopy
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self
from uuid import uuid4

from ctxkeeper import Keeper

from benchmarks.peers.base import SUMMARY_HEADERS, Peer
from makeroom.testing import Provider
from workloads import History, Json

_NOTES_SHARE = 1 / 16
"""Of the window, as in its defaults."""


class CtxKeeper(Peer):
    name = "ctxkeeper"

    def __init__(self, provider: Provider, window: int) -> None:
        super().__init__(provider, window)
        self._folder, self._conversation = TemporaryDirectory(), uuid4().hex
        sizes = {"reply_reserve": window - self.threshold, "headroom": 0, "notes_cap": int(_NOTES_SHARE * window)}
        self._keeper = Keeper(self._ask, Path(self._folder.name), budget=window, notes_thinking=None, **sizes)

    def create(self, *, model: str, messages: History) -> Any:
        return self._keeper.complete({"model": model, "messages": messages}, self._conversation)

    def branch(self) -> Self:
        other = super().branch()
        other._conversation = uuid4().hex
        state = self._keeper.session({}, self._conversation).state
        self._keeper.session({}, other._conversation).state = deepcopy(state)
        return other

    def _ask(self, body: Json) -> Json:
        """Only its requests for notes set `max_tokens`. It refuses notes that lack its headings."""
        if "max_tokens" not in body:
            return self.client.chat.completions.create(**body).model_dump()
        response = self.client.chat.completions.create(**body, extra_headers=SUMMARY_HEADERS).model_dump()
        message = response["choices"][0]["message"]
        message["content"] = f"RULES\n\nSTATE\n\nOPEN\n{message['content']}"
        return response


PEERS = [CtxKeeper]
