"""What a type checker must see of the public API. It is checked by mypy, and never run."""

from typing import Any, assert_type

import anthropic
import ollama
import openai
from openai.types.chat import ChatCompletion, ChatCompletionMessageParam

import makeroom
from makeroom.testing import Provider


def wrapping_keeps_the_type(messages: list[ChatCompletionMessageParam]) -> None:
    client = assert_type(makeroom.wrap(openai.OpenAI()), openai.OpenAI)
    assert_type(client.chat.completions.create(model="any", messages=messages), ChatCompletion)
    assert_type(makeroom.wrap(anthropic.AsyncAnthropic(), makeroom.Settings()), anthropic.AsyncAnthropic)
    assert_type(makeroom.wrap(ollama.Client(), context_window=4_096), ollama.Client)
    assert_type(makeroom.wrap(Provider().openai()), openai.OpenAI)


def a_decorated_function_keeps_its_signature() -> None:
    @makeroom.wrap
    def plain(model: str, messages: list[Any]) -> ChatCompletion:
        raise NotImplementedError

    @makeroom.wrap(context_window=4_096)
    def configured(model: str, messages: list[Any]) -> ChatCompletion:
        raise NotImplementedError

    assert_type(plain("any", []), ChatCompletion)
    assert_type(configured("any", []), ChatCompletion)
    configured(model="any")  # type: ignore[call-arg]


async def results_are_typed(client: openai.AsyncOpenAI, messages: list[ChatCompletionMessageParam]) -> None:
    assert_type(makeroom.compact(client, messages, model="any"), makeroom.Compaction)
    assert_type(await makeroom.acompact(client, messages, model="any"), makeroom.Compaction)
    assert_type(makeroom.prune(messages), list[Any])
    assert_type(makeroom.classify(ValueError()), makeroom.Overflow | None)
    assert_type(makeroom.status(client), makeroom.Status)
    async with makeroom.session(client, "key") as session:
        assert_type(session, makeroom.Session[openai.AsyncOpenAI])
        assert_type(session.client, openai.AsyncOpenAI)
        assert_type(await session.acommand("/status"), str | None)


def mistakes_are_caught(client: openai.OpenAI) -> None:
    """Strict mode reports an ignore that is not needed."""
    makeroom.warp(client)  # type: ignore[attr-defined]
    makeroom.wrap(client, {"auto": False})  # type: ignore[call-overload]
    makeroom.compact(client, [])  # type: ignore[call-arg]
    makeroom.register_signature("too big", kind="tokens")  # type: ignore[arg-type]
