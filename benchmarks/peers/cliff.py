"""CliffCompaction's engine, in process: its proxy would add a parse and a network hop."""

from collections.abc import Callable
from functools import partial
from typing import Any

import openai
from cliffcompaction.config import Config
from cliffcompaction.dialects.openai_chat import DIALECT
from cliffcompaction.engine import Engine, estimate_tokens
from cliffcompaction.proxy import is_context_error

from benchmarks.peers.base import Peer
from makeroom.testing import Provider
from workloads import MODEL, History


class Cliff(Peer):
    name = "CliffCompaction"

    def __init__(self, provider: Provider, window: int) -> None:
        super().__init__(provider, window)
        self._engine = Engine(Config(threshold_tokens=self.threshold))

    def create(self, *, model: str, messages: History) -> Any:
        request = self._engine.prepare({"model": model, "messages": messages}, DIALECT)
        while True:
            try:
                return self.client.chat.completions.create(**request.outgoing_body())
            except openai.BadRequestError as error:
                if not (is_context_error(error.response.content) and self._engine.reactive(request)):
                    raise

    @classmethod
    def halving(cls, provider: Provider, history: History) -> Callable[[], object]:
        body = {"model": MODEL, "messages": history}
        steps = sum(message["role"] == "assistant" for message in history)
        engine = Engine(Config(threshold_tokens=estimate_tokens(body) - 10, keep_recent=steps // 2))
        return partial(engine.prepare, body, DIALECT)


PEERS = [Cliff]
