"""The small interface that every store has."""

from collections.abc import Sequence
from typing import Protocol


class Store(Protocol):
    """Expiring bytes by key, safe across threads. Any method may raise; the caller reports it and goes on."""

    shared: bool
    """Whether other processes see it. A shared store does I/O, so async callers use it from a thread."""

    def get(self, keys: Sequence[str]) -> list[bytes | None]:
        """Read many keys in one round trip."""

    def put(self, key: str, value: bytes, seconds: float) -> None:
        """Write a value that expires."""

    def append(self, key: str, value: bytes, seconds: float) -> None:
        """Atomically add bytes to the end of a value, creating it if needed, and renew its expiry."""

    def delete(self, *prefixes: str) -> None:
        """Remove every value and lease whose key starts with one of the prefixes, leaving no copy in our files."""

    def lease(self, key: str, owner: str, seconds: float) -> bool:
        """Take a free or expired lease, or renew one's own. False if another owner holds it."""

    def release(self, key: str, owner: str) -> None:
        """Give up a lease, if `owner` still holds it."""
