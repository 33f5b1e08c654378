"""JSON records in a store, each sealed with its format version and a checksum."""

import zlib
from collections.abc import Callable, Sequence
from typing import TypeVar

import orjson

from makeroom._base.json import Json, dump
from makeroom._base.steps import Steps
from makeroom._stores.guarded import GuardedStore

T = TypeVar("T")

VERSION = 2
"""Records of version 1 are not read: they could apply to another conversation, and could hold credentials."""
LIFETIME_SECONDS = 7 * 86_400
_LONGEST_NUMBER = 11


def key_prefix(session: str | None = None) -> str:
    """What the keys of records start with. A session has its own: no other uses them, and it can delete them."""
    return f"v{VERSION}:session:{session}:" if session else f"v{VERSION}:"


class Records:
    """The records under one key prefix. A damaged one is reported and skipped."""

    def __init__(self, store: GuardedStore, on_failure: Callable[[str, BaseException], None], prefix: str) -> None:
        self.store = store
        self.prefix = prefix
        self._on_failure = on_failure

    def read(self, keys: Sequence[str], decode: Callable[[bytes], T]) -> Steps[list[T | None]]:
        """One result for each key. `decode` starts with `unseal`."""
        values = yield from self.store.get([self.prefix + key for key in keys])
        return [self._decoded(value, decode) if value else None for value in values]

    def write(self, key: str, data: Json, seconds: float = LIFETIME_SECONDS) -> Steps[None]:
        payload = dump(data)
        sealed = b'{"version":%d,"crc":"%08x","data":%s}' % (VERSION, zlib.crc32(payload), payload)
        return self.store.put(self.prefix + key, sealed, seconds)

    def numbers(self, keys: Sequence[str], *, joined: bool = True) -> Steps[set[int]]:
        """The numbers that were added under any of these keys."""
        values = yield from self.store.get([self.prefix + key for key in keys], joined=joined)
        words = {word for value in values if value for word in value.split()}
        return {int(word) for word in words if word.isdigit() and len(word) <= _LONGEST_NUMBER}

    def add_number(self, key: str, number: int) -> Steps[None]:
        known = number in (yield from self.numbers([key], joined=False))
        # Appending nothing still renews the list.
        yield from self.store.append(self.prefix + key, b"" if known else b" %d " % number, LIFETIME_SECONDS)

    def _decoded(self, value: bytes, decode: Callable[[bytes], T]) -> T | None:
        try:
            return decode(value)
        except Exception as error:
            self._on_failure("reading a stored record", error)
            return None


def unseal(value: bytes) -> Json:
    record = orjson.loads(value)
    payload = value[value.index(b'"data":') + len(b'"data":') : -1]
    if record["version"] != VERSION or int(record["crc"], 16) != zlib.crc32(payload):
        raise ValueError("damaged record")
    return record["data"]  # type: ignore[no-any-return]
