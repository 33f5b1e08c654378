"""LangChain's `trim_messages` and `SummarizationMiddleware`."""

from collections.abc import Callable
from functools import partial
from typing import Any

from langchain.agents.middleware import SummarizationMiddleware
from langchain_core.messages import BaseMessage, convert_to_messages, convert_to_openai_messages, trim_messages
from langchain_core.messages.utils import count_tokens_approximately
from langchain_openai import ChatOpenAI

from benchmarks.peers.base import SUMMARY_HEADERS, Peer
from makeroom.testing import Provider
from workloads import MODEL, History


class _LangChain(Peer):
    def __init__(self, provider: Provider, window: int) -> None:
        super().__init__(provider, window)
        self.state: list[BaseMessage] = []
        self._originals: History = []

    def take(self, messages: History) -> None:
        for original in self.unseen(messages):
            self.state += convert_to_messages([original | {"id": str(len(self._originals))}])
            self._originals.append(original)

    def send(self, model: str, chosen: list[BaseMessage]) -> Any:
        """The caller's own dicts go out, which spares LangChain the cost of converting back."""
        originals = self._originals
        messages = [originals[int(m.id)] if m.id and m.id.isdigit() else convert_to_openai_messages(m) for m in chosen]
        return self.client.chat.completions.create(model=model, messages=messages)


class Trim(_LangChain):
    name = "LangChain `trim_messages`"

    def create(self, *, model: str, messages: History) -> Any:
        self.take(messages)
        options = {"strategy": "last", "include_system": True, "start_on": "human"}
        chosen = trim_messages(self.state, max_tokens=self.threshold, token_counter="approximate", **options)
        return self.send(model, chosen)


class Summarise(_LangChain):
    name = "LangChain `SummarizationMiddleware`"

    def __init__(self, provider: Provider, window: int) -> None:
        super().__init__(provider, window)
        self._provider = provider
        self._reads = window // 2  # Its estimate runs low, so with more the summary request itself overflows.
        self._system: list[BaseMessage] = []
        self._middleware: SummarizationMiddleware | None = None

    def create(self, *, model: str, messages: History) -> Any:
        self.take(messages)
        if self._middleware is None:
            # A LangChain agent keeps its system prompt outside the state that the middleware counts.
            self._system = [self.state.pop(0)] if self.state[0].type == "system" else []
            trigger = self.threshold - count_tokens_approximately(self._system)
            self._middleware = _middleware(self._provider, trigger, ("tokens", self.tail), self._reads)
        if update := self._middleware.before_model({"messages": self.state}, None):
            self.state = update["messages"][1:]  # The first says to remove all that was there.
        return self.send(model, self._system + self.state)

    @classmethod
    def halving(cls, provider: Provider, history: History) -> Callable[[], object]:
        middleware = _middleware(provider, 1, ("messages", len(history) // 2), None)
        return partial(middleware.before_model, {"messages": convert_to_messages(history[1:])}, None)


def _middleware(provider: Provider, trigger: int, keep: tuple[str, int], reads: int | None) -> SummarizationMiddleware:
    """The summariser sees the last `reads` tokens of what is dropped, or with None all of it."""
    model = ChatOpenAI(
        model=MODEL,
        api_key="simulated",
        base_url=f"{provider.url}/v1",
        http_client=provider.http_client("openai"),
        default_headers=SUMMARY_HEADERS,
        max_retries=0,
    )
    return SummarizationMiddleware(model, trigger=("tokens", trigger), keep=keep, trim_tokens_to_summarize=reads)


PEERS = [Trim, Summarise]
