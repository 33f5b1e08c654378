"""Sessions on real FastAPI: the recipe in docs/frameworks.md, and `with` blocks where people put them."""

import re
from concurrent.futures import ThreadPoolExecutor
from typing import Annotated

import pytest
from fastapi import Depends, FastAPI
from fastapi.responses import StreamingResponse
from fastapi.testclient import TestClient

import makeroom
from makeroom.sessions import list_sessions, read_session
from makeroom.testing import Provider
from session_support import answer, create, labels, question, turns
from support import user
from tests.frameworks.loopback import ROOT

MARK = "<!-- tested in tests/frameworks/test_fastapi.py -->"
RECIPE = re.search(rf"{MARK}\n```python\n(.*?)```", (ROOT / "docs" / "frameworks.md").read_text("utf-8"), re.DOTALL)[1]
USERS = {"ann": range(100, 114), "bob": range(200, 214)}


def serve(app):
    return TestClient(app, base_url="http://127.0.0.1")


def check_recipe(store_url, folder, monkeypatch, before_deleting=lambda: None):
    """Two users talk at once through compactions, and each turn goes to another endpoint or worker."""
    monkeypatch.chdir(folder)
    provider, workers = Provider(1000, reply=answer), [{"MODEL": "simulated", "REDIS_URL": store_url} for _ in range(2)]

    def talk(name):
        for number in USERS[name]:
            path = f"/{('sync', 'async')[number % 2]}/{name}"
            assert (first, second)[number // 2 % 2].post(path, json=question(number)).text == f"A{number}."

    with provider.serve() as url:
        monkeypatch.setenv("OPENAI_BASE_URL", f"{url}/v1")
        monkeypatch.setenv("OPENAI_API_KEY", "simulated")
        for namespace in workers:
            exec(RECIPE, namespace)
        with serve(workers[0]["app"]) as first, serve(workers[1]["app"]) as second, ThreadPoolExecutor(2) as pool:
            list(pool.map(talk, USERS))
            for name, numbers in USERS.items():
                transcript = read_session("transcripts", name)
                assert labels(transcript.history()) == turns(numbers)
                assert transcript.info().compactions
            before_deleting()
            first.delete("/ann").raise_for_status()
            for server, namespace in zip((first, second), workers, strict=True):
                namespace["client"].close()
                server.portal.call(namespace["async_client"].close)
    assert [info.key for info in list_sessions("transcripts")] == ["bob"]
    assert not [request for request in provider.requests if "Q1" in request.text and "Q2" in request.text]


def test_the_recipe(tmp_path, monkeypatch):
    check_recipe("sqlite:///store.db", tmp_path, monkeypatch)


@pytest.mark.parametrize("place", ["sync-dependency", "async-dependency", "sync-generator"])
def test_a_block_works_or_says_that_it_cannot(place, caplog):
    client, app = makeroom.wrap(Provider().openai()), FastAPI()

    def sync_session(name: str):
        with makeroom.session(client, name) as session:
            yield session

    async def async_session(name: str):
        async with makeroom.session(client, name) as session:
            yield session

    @app.get("/sync-dependency/{name}")
    def with_sync(session: Annotated[makeroom.Session, Depends(sync_session)]):
        create(client, "chat", [user(session.key)])

    @app.get("/async-dependency/{name}")
    def with_async(session: Annotated[makeroom.Session, Depends(async_session)]):
        create(client, "chat", [user(session.key)])

    @app.get("/sync-generator/{name}")
    def with_generator(name: str):
        def stream():
            with makeroom.session(client, name):
                yield "typing"
                yield from (chunk.to_json() for chunk in create(client, "chat", [user(name)], stream=True))

        return StreamingResponse(stream())

    names, works = [f"user{number}" for number in range(8)], place != "sync-dependency"
    with serve(app) as server, ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda name: server.get(f"/{place}/{name}").raise_for_status(), names))
    for name in names:
        assert labels(makeroom.session(client, name).history()) == [name, "OK."] * works
    assert caplog.text.count("session.client") == (0 if works else len(names))
