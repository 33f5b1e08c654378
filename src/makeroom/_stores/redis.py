"""A store in Redis or Valkey, shared by workers on any machine."""

import math
import re
from collections.abc import Sequence
from itertools import islice
from typing import Any

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

TIMEOUT_SECONDS = 0.5
KEYS_PER_SCAN = 1_000

_LEASE = """
local holder = redis.call('GET', KEYS[1])
if holder and holder ~= ARGV[1] then return 0 end
redis.call('SET', KEYS[1], ARGV[1])
return redis.call('PEXPIRE', KEYS[1], ARGV[2])
"""
_RELEASE = "if redis.call('GET', KEYS[1]) == ARGV[1] then redis.call('DEL', KEYS[1]) end"


class RedisStore:
    """Connects on first use. redis-py's pool is already safe across threads and fork."""

    shared = True

    def __init__(self, url: str, namespace: str) -> None:
        self._redis: Any = redis.Redis.from_url(
            url,
            socket_timeout=TIMEOUT_SECONDS,
            socket_connect_timeout=TIMEOUT_SECONDS,
            retry=Retry(NoBackoff(), 0),  # A retry would multiply the wait, and could append twice.
            max_connections=2**16,  # Recent versions raise beyond 100 concurrent callers by default.
        )
        self._values = f"{namespace}:value:"
        self._leases = f"{namespace}:lease:"
        # An unknown URL parameter would otherwise show only on use. This opens no socket.
        pool = self._redis.connection_pool
        pool.connection_class(**pool.connection_kwargs)

    def get(self, keys: Sequence[str]) -> list[bytes | None]:
        return self._redis.mget([self._values + key for key in keys]) if keys else []

    def put(self, key: str, value: bytes, seconds: float) -> None:
        if seconds > 0:
            self._redis.set(self._values + key, value, px=_milliseconds(seconds))
        else:
            self._redis.delete(self._values + key)

    def append(self, key: str, value: bytes, seconds: float) -> None:
        name = self._values + key
        self._redis.pipeline(transaction=True).append(name, value).pexpire(name, _milliseconds(seconds)).execute()

    def delete(self, *prefixes: str) -> None:
        for start in (space + prefix for space in (self._values, self._leases) for prefix in prefixes):
            pattern = re.sub(r"[\\*?\[\]]", r"\\\g<0>", start) + "*"
            names = self._redis.scan_iter(match=pattern, count=KEYS_PER_SCAN)
            while batch := list(islice(names, KEYS_PER_SCAN)):
                self._redis.delete(*batch)

    def lease(self, key: str, owner: str, seconds: float) -> bool:
        return bool(self._redis.eval(_LEASE, 1, self._leases + key, owner, _milliseconds(seconds)))

    def release(self, key: str, owner: str) -> None:
        self._redis.eval(_RELEASE, 1, self._leases + key, owner)


def _milliseconds(seconds: float) -> int:
    return math.ceil(seconds * 1000)
