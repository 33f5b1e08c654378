"""The FastAPI recipe with a real Redis."""

import redis

from makeroom.sessions._deleting import record_prefix
from tests.frameworks.test_fastapi import check_recipe


def test_the_recipe(redis_server, tmp_path, monkeypatch):
    with redis.Redis.from_url(redis_server.url) as admin:

        def stored():
            return [name for name in ("ann", "bob") if admin.keys(f"*{record_prefix(name)}*")]

        before = []
        check_recipe(redis_server.url, tmp_path, monkeypatch, lambda: before.extend(stored()))
        assert (before, stored()) == (["ann", "bob"], ["bob"])
