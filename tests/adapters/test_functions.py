"""`wrap(function)`, in every shape that a chat function takes."""

import asyncio
import copy
import functools
import inspect
import json
import pickle
import urllib.error
import urllib.request
from dataclasses import dataclass
from types import SimpleNamespace

import openai
import pydantic
import pytest

import makeroom
from makeroom.testing import Provider
from support import FRAME, assistant, user
from tests.adapters.other_clients import http_function
from tests.frameworks.loopback import WINDOW, assert_recovered, long_history
from workloads import text_of


@pytest.fixture
def provider():
    yield Provider(WINDOW)
    makeroom.uninstall()


def assert_shortened(provider):
    """For a function that cannot mark a summary request as one."""
    assert provider.requests[-1].outcome == "answered"
    assert FRAME in provider.requests[-1].text


@makeroom.wrap
def module_level(model, messages):
    return {"choices": [{"message": assistant("OK.")}]}


def test_a_wrapped_function_is_copied_and_pickled_like_any_other():
    assert copy.deepcopy(module_level) is pickle.loads(pickle.dumps(module_level)) is module_level


@pytest.mark.parametrize(
    "decorator", [makeroom.wrap, makeroom.wrap(max_attempts=3), makeroom.wrap(makeroom.Settings(max_attempts=3))]
)
def test_a_decorated_function_keeps_its_signature_and_gets_only_what_it_takes(provider, decorator):
    errors = []

    @decorator
    def chat(messages: list, model: str = "any") -> str:
        """Asks."""
        return provider.openai().chat.completions.create(model=model, messages=messages)

    assert (chat.__name__, chat.__doc__) == ("chat", "Asks.")
    assert str(inspect.signature(chat)) == "(messages: list, model: str = 'any') -> str"
    assert text_of("chat", makeroom.wrap(chat, on_event=errors.append)(long_history())) == "OK."
    assert_shortened(provider)
    assert not [event for event in errors if event.kind == "error" and "TypeError" in event.reason]
    assert len(provider.requests) > 2


def test_a_method_a_partial_and_a_callable_object(provider):
    class Bot:
        create = staticmethod(http_function(provider))

        @makeroom.wrap
        def chat(self, model, messages, **options):
            return self.create(model, messages, **options)

        def __call__(self, model, messages, **options):
            return self.create(model, messages, **options)

    bot = Bot()
    for function in (bot.chat, makeroom.wrap(bot), makeroom.wrap(functools.partial(bot, temperature=0))):
        provider.requests.clear()
        function("any", long_history())
        assert_shortened(provider)
        assert makeroom.status(function).compactions == 1


def test_a_lambda_that_returns_a_coroutine(provider):
    client = provider.async_openai()
    chat = makeroom.wrap(lambda **request: client.chat.completions.create(**request))

    async def main():
        return await chat(model="any", messages=long_history(), extra_headers={})

    assert text_of("chat", asyncio.run(main())) == "OK."
    assert_recovered(provider)


def test_a_generator_function_sends_nothing_until_it_is_read(provider):
    @makeroom.wrap
    def chunks(model, messages, extra_headers=None):
        create = provider.openai().chat.completions.create
        yield from create(model=model, messages=messages, stream=True, extra_headers=extra_headers)

    stream = chunks("any", long_history())
    assert inspect.isgeneratorfunction(chunks)
    assert not provider.requests
    assert text_of("chat", stream) == "OK."
    assert_recovered(provider)


def test_an_async_generator_function(provider):
    @makeroom.wrap
    async def chunks(model, messages, extra_headers=None):
        create = provider.async_openai().chat.completions.create
        async for chunk in await create(model=model, messages=messages, stream=True, extra_headers=extra_headers):
            yield chunk

    async def main():
        return [chunk async for chunk in chunks("any", long_history())]

    assert text_of("chat", asyncio.run(main())) == "OK."
    assert_recovered(provider)


def test_a_stream_keeps_its_type_and_its_methods(provider):
    chat = makeroom.wrap(lambda **request: provider.openai().chat.completions.create(**request))
    with chat(model="any", messages=long_history(), stream=True) as stream:
        assert isinstance(stream, openai.Stream)
        assert text_of("chat", stream) == "OK."
    assert stream.response.is_closed


def test_an_unrelated_error_in_a_stream_is_raised_when_it_is_read(provider):
    def broken():
        raise ConnectionError("lost")
        yield

    stream = makeroom.wrap(lambda model, messages: broken())("any", [user("Hi")])
    with pytest.raises(ConnectionError, match="lost"):
        next(stream)


def test_a_reply_of_simple_objects_is_recorded():
    @dataclass
    class Message:
        role: str
        content: str

    reply = SimpleNamespace(choices=[SimpleNamespace(message=Message("assistant", "Hello."))])
    chat = makeroom.wrap(lambda model, messages: reply)
    with makeroom.session(chat, "ann") as session:
        assert chat("any", [user("Hi")]) is reply
    assert session.messages() == [user("Hi"), assistant("Hello.")]


def test_the_function_gets_the_callers_own_arguments_while_they_fit(provider):
    class Answer(pydantic.BaseModel):
        city: str

    seen = []
    reply = provider.openai().chat.completions.create(model="any", messages=[user("Hi")])
    history = [user("Hi"), reply.choices[0].message, user("More")]
    request = {"model": "any", "messages": history, "response_format": Answer, "tools": openai.NOT_GIVEN}
    makeroom.wrap(lambda **given: seen.append(given) or reply, context_window=WINDOW)(**request)
    assert seen == [request]
    assert seen[0]["messages"] is history


def test_a_summary_request_has_the_calls_credentials_and_policy_but_not_its_tools(provider):
    seen, create = [], http_function(provider)

    def chat(token, extra_headers=None, **request):
        seen.append({"token": token, **request})
        return create(extra_headers=extra_headers, **request)

    makeroom.wrap(chat)(token="t-1", model="any", messages=long_history(), store=False, stop=["END"])
    assert_recovered(provider)
    assert {(call["token"], call["store"]) for call in seen} == {("t-1", False)}
    assert ["stop" in call for call in seen] == [request.purpose == "call" for request in provider.requests]


@pytest.mark.parametrize("inside", ["installed", "wrapped"])
def test_a_call_is_handled_once_and_a_later_one_is_not_taken_for_it(provider, inside):
    if inside == "installed":
        makeroom.install()
    client = provider.openai() if inside == "installed" else makeroom.wrap(provider.openai())
    chat = makeroom.wrap(lambda **request: client.chat.completions.create(**request))
    chat(model="any", messages=long_history())
    assert (makeroom.status(chat).compactions, makeroom.status(client).compactions) == (1, 0)
    client.chat.completions.create(model="any", messages=long_history())
    assert makeroom.status(client).compactions == 1


def test_a_task_that_outlives_the_call_is_covered(provider):
    client, tasks = makeroom.wrap(provider.async_openai()), []

    async def later(go):
        await go.wait()
        await client.chat.completions.create(model="any", messages=long_history())

    async def main():
        go = asyncio.Event()

        @makeroom.wrap
        async def chat(model, messages):
            tasks.append(asyncio.create_task(later(go)))
            return {}

        await chat("any", [user("Hi")])
        go.set()
        await tasks[0]

    asyncio.run(main())
    assert_recovered(provider)


def test_an_overflow_is_found_behind_the_functions_own_error(provider):
    @makeroom.wrap
    def chat(model, messages):
        try:
            return provider.openai().chat.completions.create(model=model, messages=messages)
        except openai.APIError as error:
            raise RuntimeError("The backend failed") from error

    chat("any", long_history())
    assert_shortened(provider)


def test_a_function_on_urllib_recovers_and_can_still_read_its_error(provider):
    @makeroom.wrap
    def chat(model, messages):
        body = json.dumps({"model": model, "messages": messages}).encode()
        with urllib.request.urlopen(f"{url}/v1/chat/completions", body) as response:
            return json.load(response)

    with provider.serve() as url:
        chat("any", long_history())
        assert_shortened(provider)
        with pytest.raises(urllib.error.HTTPError) as caught:
            chat("any", [user("word " * 5_000)])
        with caught.value as error:
            assert json.load(error)["error"]["code"] == "context_length_exceeded"


@pytest.mark.parametrize("sdk", ["openai", "async_openai", "groq"])
def test_an_sdks_own_method_is_such_a_function(provider, sdk):
    pytest.importorskip(sdk.removeprefix("async_"))
    create = makeroom.wrap(getattr(provider, sdk)().chat.completions.create)
    reply = create(model="any", messages=long_history())
    assert text_of("chat", asyncio.run(reply) if sdk == "async_openai" else reply) == "OK."
    assert_recovered(provider)


def test_after_a_restart_a_session_is_summarised_if_no_argument_is_missing(provider, tmp_path):
    def chat(model, messages, tenant="none"):
        return provider.openai().chat.completions.create(model=model, messages=messages, user=tenant)

    def session(function, key):
        return makeroom.session(makeroom.wrap(function, transcript_dir=tmp_path), key)

    session(chat, "plain").client(model="any", messages=long_history(5))
    session(chat, "plain").compact("the order")
    assert len(provider.requests) == 2
    session(chat, "ann").client(model="any", messages=long_history(5), tenant="ann")
    session(chat, "ann").compact("the order")
    session(functools.partial(chat, tenant="ann"), "ann").compact("the dates")
    assert [request.body["user"] for request in provider.requests[2:]] == ["ann", "ann"]


def test_an_error_that_cannot_be_cured_is_the_functions_own(provider):
    with pytest.raises(RuntimeError) as caught:
        makeroom.wrap(http_function(provider))("any", [user("word " * 5_000)])
    assert "makeroom" in caught.value.__notes__[0]


@pytest.mark.parametrize(
    ("thing", "advice"),
    [
        (lambda: lambda prompt: prompt, "wrap a function that calls it"),
        (lambda: object(), "makeroom.install()"),
        (lambda: Provider().anthropic().messages.create, "Wrap the client itself"),
        (lambda: Provider().ollama().chat, "Wrap the client itself"),
    ],
)
def test_what_cannot_be_wrapped_gets_advice(thing, advice):
    with pytest.raises(makeroom.UnsupportedClientError, match=advice):
        makeroom.wrap(thing())
