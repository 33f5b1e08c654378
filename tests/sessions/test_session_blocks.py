"""Which calls belong to a session: those of its block, wherever that runs, and those of its own client."""

import asyncio
import contextlib
import contextvars
import gc
from concurrent.futures import ThreadPoolExecutor

import pytest

import makeroom
from makeroom.testing import Provider
from session_support import Caller, create
from support import both_loops, formats, user


@pytest.fixture
def errors():
    return []


@pytest.fixture
def wrap(errors):
    return lambda client, **settings: makeroom.wrap(
        client, on_event=lambda event: event.kind == "error" and errors.append(event.reason), **settings
    )


@pytest.fixture
def client(wrap):
    return wrap(Provider().openai())


@pytest.fixture
def async_client(wrap):
    return wrap(Provider().async_openai())


def ask(client, text):
    return create(client, "chat", [user(text)])


def asked(client, key):
    return [message["content"] for message in makeroom.session(client, key).history() if message["role"] == "user"]


def in_copy(function, *arguments):
    return contextvars.copy_context().run(function, *arguments)


def test_a_copied_context_stops_recording_when_its_own_block_ends(client):
    session = makeroom.session(client, "ann")
    with makeroom.session(client, "outer"):
        with session:
            copy = contextvars.copy_context()
            copy.run(ask, client, "inside")
        with session:
            copy.run(ask, client, "too late")
            ask(client, "entered again")
        ask(client, "outer")
    assert asked(client, "ann") == ["inside", "entered again"]
    assert asked(client, "outer") == ["outer"]


def test_a_task_stops_recording_when_its_block_ends(async_client):
    async def main():
        async with makeroom.session(async_client, "ann"):
            await asyncio.create_task(ask(async_client, "inside"))
            late = asyncio.create_task(ask(async_client, "too late"))
        await late

    asyncio.run(main())
    assert asked(async_client, "ann") == ["inside"]


@pytest.mark.parametrize("step", [next, lambda stream: in_copy(next, stream)], ids=["one context", "copied contexts"])
def test_a_generator_records_its_own_calls_and_not_its_consumers(client, errors, step):
    def stream(key):
        with makeroom.session(client, key):
            yield
            yield ask(client, f"{key} 1")
            yield ask(client, f"{key} 2")

    ann, bob = stream("ann"), stream("bob")
    for _ in range(2):
        step(ann), step(bob)
        ask(client, "unrelated")
        in_copy(ask, client, "unrelated too")
    with makeroom.session(client, "consumer"):
        step(ann), step(bob)
        ann.close()
        ask(client, "own")
    in_copy(bob.close)
    assert [asked(client, key) for key in ("ann", "bob", "consumer")] == [
        ["ann 1", "ann 2"],
        ["bob 1", "bob 2"],
        ["own"],
    ]
    assert errors == []


def test_an_async_generator_covers_its_tasks_and_not_its_consumer(async_client):
    async def stream():
        async with makeroom.session(async_client, "ann"):
            yield await ask(async_client, "direct")
            yield await asyncio.create_task(ask(async_client, "in a task"))

    async def main():
        async for _ in stream():
            await ask(async_client, "unrelated")

    asyncio.run(main())
    assert asked(async_client, "ann") == ["direct", "in a task"]


def test_a_block_inside_a_generators_block_is_the_innermost(client):
    def helper():
        with makeroom.session(client, "inner"):
            ask(client, "nested")

    def stream():
        with makeroom.session(client, "ann"):
            yield
            yield helper()

    list(stream())
    assert (asked(client, "ann"), asked(client, "inner")) == ([], ["nested"])


def test_an_abandoned_generator_is_freed_and_ends_its_block(client):
    ended = []

    def stream():
        with makeroom.session(client, "ann"), contextlib.ExitStack() as stack:
            stack.callback(ended.append, True)
            yield

    in_copy(next, stream())
    gc.collect()
    assert ended


@pytest.fixture
def entered(client):
    with makeroom.session(client, "fixture"):
        yield


@pytest.mark.usefixtures("entered")
def test_a_block_may_be_opened_for_other_code(client, errors):
    @contextlib.contextmanager
    def opened():
        with makeroom.session(client, "ann"):
            yield

    with opened():
        ask(client, "manager")
    with contextlib.ExitStack() as stack:
        stack.enter_context(makeroom.session(client, "ann"))
        ask(client, "stack")
    ask(client, "outside")
    assert (asked(client, "ann"), asked(client, "fixture"), errors) == (["manager", "stack"], ["outside"], [])


@pytest.mark.parametrize("own_client", [False, True])
def test_a_block_that_cannot_reach_its_calls_says_so(client, errors, caplog, own_client):
    @contextlib.contextmanager
    def dependency():
        with makeroom.session(client, "ann") as session:
            yield session

    manager = dependency()
    session = in_copy(manager.__enter__)
    in_copy(ask, session.client if own_client else client, "hello")
    in_copy(manager.__exit__, None, None, None)
    assert asked(client, "ann") == ["hello"] * own_client
    assert bool(errors) == ("session.client" in caplog.text) == (not own_client)


def test_a_generator_that_only_hands_out_the_session_says_so(client, errors):
    def provide():
        with makeroom.session(client, "ann"):
            yield

    for _ in provide():
        ask(client, "hello")
    assert "session.client" in errors[0]


def test_a_users_callback_makes_no_turn_in_a_generators_block(wrap):
    async def note(_):
        await ask(client, "from the callback")

    client = wrap(Provider().async_openai(), memory_flush={"callback": note})

    async def stream():
        async with makeroom.session(client, "ann") as session:
            await ask(client, "hello")
            yield await session.acompact()

    async def main():
        return [each async for each in stream()]

    assert asyncio.run(main())[0].dropped
    assert asked(client, "ann") == ["hello"]


@formats
@both_loops
def test_the_sessions_client_wins_over_an_open_block(tmp_path, format, asynchronous):
    caller = Caller(tmp_path, format, asynchronous)
    other = makeroom.session(caller.client, "other")
    caller.client = other.client
    caller.talk([1]).check_clean()
    assert (caller.said, len(other.messages())) == ([], len(caller.messages))


def test_the_sessions_client_needs_no_block_and_can_open_another_session(client):
    ann = makeroom.session(client, "ann")
    bob = makeroom.session(ann.client, "bob")
    with ThreadPoolExecutor(1) as pool:
        pool.submit(ask, ann.client.with_options(timeout=30), "Ann").result()
    ask(bob.client, "Bob")
    ask(client, "nobody")
    assert bob.compact().dropped
    assert (asked(client, "ann"), asked(client, "bob")) == (["Ann"], ["Bob"])
