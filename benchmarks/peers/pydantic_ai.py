"""Pydantic AI's `SummarizingCompaction`. It works only inside an agent, so each call is one agent run."""

import asyncio
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

from pydantic_ai import Agent, ImageUrl
from pydantic_ai import messages as native
from pydantic_ai.capabilities import CompactionThreshold
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider
from pydantic_ai_harness.compaction import SummarizingCompaction

from benchmarks.peers.base import SUMMARY_HEADERS, Peer
from makeroom.testing import Provider
from workloads import MODEL, History, Json
from workloads.conversion import calls_of


class Summarise(Peer):
    name = "Pydantic AI `SummarizingCompaction`"

    def __init__(self, provider: Provider, window: int) -> None:
        super().__init__(provider, window)
        trigger = CompactionThreshold(fraction=self.threshold / window, context_window=window)
        self._agent = Agent(_model(provider), capabilities=[trigger, _compaction(provider, keep_tokens=self.tail)])
        self._state: list[native.ModelMessage] = []
        self._reply: native.ModelResponse | None = None
        self._tools: dict[str, str] = {}

    def create(self, *, model: str, messages: History) -> Any:
        new = list(_to_native(self.unseen(messages), self._tools))
        if self._reply and isinstance(new[0], native.ModelResponse):
            # The recorded reply stands in for the simulated one, whose usage anchors the agent's estimate.
            new[0] = replace(self._reply, parts=new[0].parts)
        self._state, self._reply = self._state + new, None
        system = messages[0]["content"] if messages[0]["role"] == "system" else None
        result = self._agent.run_sync(message_history=self._state, instructions=system)
        *self._state, self._reply = result.all_messages()
        return result

    @classmethod
    def halving(cls, provider: Provider, history: History) -> Callable[[], object]:
        messages = list(_to_native(history, {}))
        agent = Agent(_model(provider), capabilities=[_compaction(provider, keep_messages=len(messages) // 2)])
        return lambda: asyncio.run(agent.compact_history(messages))


def _model(provider: Provider, **options: Any) -> OpenAIChatModel:
    return OpenAIChatModel(MODEL, provider=OpenAIProvider(openai_client=provider.async_openai(**options)))


def _compaction(provider: Provider, **keep: int) -> SummarizingCompaction:
    return SummarizingCompaction(model=_model(provider, default_headers=SUMMARY_HEADERS), **keep)


def _to_native(history: History, tools: dict[str, str]) -> Iterator[native.ModelMessage]:
    """`tools` gains the tool's name for each call id, which a result needs and the chat form leaves out."""
    for message in history:
        role, content = message["role"], message["content"]
        if role == "assistant":
            calls = [
                native.ToolCallPart(call["function"]["name"], call["function"]["arguments"], call["id"])
                for call in calls_of(message)
            ]
            tools.update({call.tool_call_id: call.tool_name for call in calls})
            yield native.ModelResponse([native.TextPart(content), *calls] if content else calls)
        elif role == "tool":
            call_id = message["tool_call_id"]
            yield native.ModelRequest([native.ToolReturnPart(tools[call_id], content, call_id)])
        elif role == "user":
            prompt = content if isinstance(content, str) else [_to_content(part) for part in content]
            yield native.ModelRequest([native.UserPromptPart(prompt)])


def _to_content(part: Json) -> str | ImageUrl:
    return part["text"] if part["type"] == "text" else ImageUrl(part["image_url"]["url"], media_type="image/png")


PEERS = [Summarise]
