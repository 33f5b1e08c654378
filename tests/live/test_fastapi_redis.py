"""The FastAPI recipe with a real Redis."""

import redis

from makeroom._stores.records import key_prefix
from makeroom.sessions._folder import folder_name
from tests.frameworks.test_fastapi import check_recipe


def test_the_recipe(redis_server, tmp_path, monkeypatch):
    with redis.Redis.from_url(redis_server.url) as admin:

        def stored():
            return [name for name in ("ann", "bob") if admin.keys(f"*{key_prefix(folder_name(name))}*")]

        before = []
        check_recipe(redis_server.url, tmp_path, monkeypatch, lambda: before.extend(stored()))
        assert (before, stored()) == (["ann", "bob"], ["bob"])
