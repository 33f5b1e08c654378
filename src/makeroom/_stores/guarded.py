"""The configured store behind a circuit breaker, with this process's own copy to fall back on."""

import os
import threading
import time
from collections.abc import Callable, Sequence
from typing import TypeVar

from makeroom._base.errors import MakeroomError
from makeroom._base.steps import Invoke, Sleep, Steps, start_thread
from makeroom._stores.base import Store
from makeroom._stores.memory import MemoryStore

T = TypeVar("T")

SLOW_SECONDS = 0.2
RETRY_SECONDS = 2.0
LEASE_SECONDS = 3.0
LOCAL_COPY_BYTES = 64 * 2**20
_RENEWALS_PER_LEASE = 3
_SLOW_IN_A_ROW = 3
_POLL_SECONDS = 0.05
_FULL = "the in-process store is full, so live conversations may pay for their summaries again; set `store`"


class GuardedStore:
    """Only `delete` raises because of the store. While it is failing, only a thread of our own waits on it."""

    def __init__(self, store: Store, on_failure: Callable[[str, Exception], None]) -> None:
        """`on_failure` is told what was being done, and the error."""
        self._local = MemoryStore(LOCAL_COPY_BYTES) if store.shared else store
        self._remote = store if store.shared else None
        self._on_failure = on_failure
        if isinstance(store, MemoryStore) and not store.shared:
            store.on_full = lambda: on_failure(_FULL, MemoryError())
        self._down = False
        self._next_check = 0.0
        self._slow = 0
        self.is_empty = not store.shared
        """True while a lookup cannot find anything."""

    @property
    def shared(self) -> bool:
        return self._remote is not None

    def get(self, keys: Sequence[str], *, joined: bool = False) -> Steps[list[bytes | None]]:
        """The shared values, else ours. With `joined`, both, for values that are appended to."""
        own = self._local.get(keys)
        theirs = (yield from self._try(lambda store: store.get(keys))) if self._remote and keys else None
        if theirs is None:
            return own
        return [(a or b"") + (b or b"") if joined else a or b for a, b in zip(theirs, own, strict=True)]

    def put(self, key: str, value: bytes, seconds: float) -> Steps[None]:
        self.is_empty = False
        self._local.put(key, value, seconds)
        yield from self._try(lambda store: store.put(key, value, seconds))

    def append(self, key: str, value: bytes, seconds: float) -> Steps[None]:
        self._local.append(key, value, seconds)
        yield from self._try(lambda store: store.append(key, value, seconds))

    def delete(self, *prefixes: str) -> Steps[None]:
        """Remove all that has one of the prefixes. The shared store is tried even while it counts as down."""
        self.delete_local(*prefixes)
        if remote := self._remote:
            try:
                yield Invoke(lambda: remote.delete(*prefixes))
            except Exception as error:
                raise MakeroomError(
                    f"the shared store failed ({type(error).__name__}), so its records were not deleted: "
                    "delete again when it works"
                ) from error

    def delete_local(self, *prefixes: str) -> None:
        """Remove only this process's own copy, as when another worker has deleted the shared records."""
        self._local.delete(*prefixes)

    def lease(self, key: str, wait: float, hold: float) -> Steps[Callable[[], None] | None]:
        """Take a lease, and return what releases it without waiting. None if it is still taken after `wait` seconds."""
        owner, deadline = os.urandom(8).hex(), time.monotonic() + wait
        released = threading.Event()

        def release() -> None:
            released.set()
            self._local.release(key, owner)

        try:
            while not (self._local.lease(key, owner, hold) and (yield from self._lease_shared(key, owner, released))):
                if time.monotonic() >= deadline:
                    release()
                    return None
                yield Sleep(_POLL_SECONDS)
        except BaseException:
            release()
            raise
        return release

    def _lease_shared(self, key: str, owner: str, released: threading.Event) -> Steps[bool]:
        """A short lease that a thread keeps renewing, so that a dead worker holds nobody up for long."""

        def renew() -> None:
            while not released.wait(LEASE_SECONDS / _RENEWALS_PER_LEASE):
                self._use(lambda store: store.lease(key, owner, LEASE_SECONDS))
            self._use(lambda store: store.release(key, owner))

        def take(store: Store) -> bool:
            # The thread starts here, so the lease is released even if our caller is cancelled meanwhile.
            if taken := store.lease(key, owner, LEASE_SECONDS):
                start_thread(renew)
            return taken

        return (yield from self._try(take)) is not False

    def _try(self, operation: Callable[[Store], T]) -> Steps[T | None]:
        if self._remote is None:
            return None
        if self._down:
            if time.monotonic() >= self._next_check:
                self._next_check = time.monotonic() + RETRY_SECONDS
                start_thread(self._check)
            return None
        return (yield Invoke(lambda: self._use(operation)))  # type: ignore[no-any-return]

    def _use(self, operation: Callable[[Store], T]) -> T | None:
        if self._remote is None or self._down:
            return None
        start = time.monotonic()
        try:
            result = operation(self._remote)
        except Exception as error:
            self._trip(error)
            return None
        self._slow = self._slow + 1 if time.monotonic() - start > SLOW_SECONDS else 0
        if self._slow >= _SLOW_IN_A_ROW:
            self._trip(TimeoutError())
        return result

    def _trip(self, error: Exception) -> None:
        was_down, self._down, self._next_check = self._down, True, time.monotonic() + RETRY_SECONDS
        if not was_down:
            self._on_failure("store", error)

    def _check(self) -> None:
        """A write, because a full or locked store can still be read."""
        assert self._remote is not None
        start = time.monotonic()
        try:
            self._remote.put("check", b"", 1)
        except Exception:
            return
        if time.monotonic() - start <= SLOW_SECONDS:
            self._down, self._slow = False, 0
