"""The store contract against a real Redis."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import pytest
import redis

from makeroom._stores import Store, open_store
from tests.stores.test_stores import HOUR, Advance, Open, SharedStoreContract

pytestmark = pytest.mark.live


class TestRedis(SharedStoreContract):
    @pytest.fixture
    def admin(self, redis_server: Any) -> Iterator[Any]:
        with redis.Redis.from_url(redis_server.url) as client:
            yield client

    @pytest.fixture
    def reopen(self, redis_server: Any, admin: Any) -> Open:
        return lambda query: open_store(redis_server.url + query)

    @pytest.fixture
    def store(self, reopen: Open) -> Store:
        return reopen("?socket_timeout=30&socket_connect_timeout=30")

    @pytest.fixture
    def advance(self, admin: Any) -> Advance:
        def advance(seconds: float) -> None:
            for key in admin.keys():  # noqa: SIM118
                left = admin.pttl(key)
                assert left > 0, "every key must expire"
                admin.pexpire(key, left - int(seconds * 1000))

        return advance

    def test_every_key_has_the_prefix(self, store: Store, admin: Any) -> None:
        store.put("a", b"x", HOUR)
        store.lease("b", "ann", HOUR)
        assert sorted(admin.keys()) == [b"makeroom:lease:b", b"makeroom:value:a"]

    def test_a_url_shared_with_other_code_still_gives_bytes(self, store: Store, redis_server: Any) -> None:
        store.put("key", b"\xff", HOUR)
        url = redis_server.url.replace("redis://", "valkey://") + "?decode_responses=True"
        assert open_store(url).get(["key"]) == [b"\xff"]

    def test_two_hundred_callers_can_wait_at_once(self, store: Store, admin: Any) -> None:
        admin.client_pause(500)
        with ThreadPoolExecutor(200) as pool:
            list(pool.map(lambda _: store.append("key", b"x", HOUR), range(200)))
        assert store.get(["key"]) == [b"x" * 200]
