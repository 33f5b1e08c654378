"""What one wrapped client has learned about the models that it calls."""

import threading
from collections.abc import Callable

from makeroom._base.recent import Recent
from makeroom._base.steps import Steps
from makeroom._models.counter import Readings
from makeroom._models.windows import STATED_SECONDS, Window
from makeroom._stores.guarded import GuardedStore
from makeroom._stores.records import Records, key_prefix, unseal

_MOST_WINDOWS = 1_024


class Catalog:
    def __init__(self, store: GuardedStore, on_failure: Callable[[str, BaseException], None]) -> None:
        self.readings = Readings()
        self._records = Records(store, on_failure, f"{key_prefix()}window:")
        self._windows: Recent[tuple[str, str, str], Window] = Recent(_MOST_WINDOWS)
        self.is_shared = store.shared
        self._lock = threading.Lock()

    def window(self, server: str, model: str, variant: str) -> Window:
        key = server, model, variant
        if (window := self._windows.get(key)) is None:
            with self._lock:
                self._windows.put(key, window := self._windows.get(key) or Window(*key))
        return window

    def limits(self) -> dict[str, int]:
        """The learned windows that are in force, by model."""
        return {window.model: limit for window in self._windows.values() if (limit := window.limit)}

    def fetch(self, window: Window) -> Steps[None]:
        """Take over what other workers know of a window that this one does not know."""
        if window.limit is None:
            for shared in filter(None, (yield from self._records.read([window.scope], unseal))):
                window.adopt(shared)

    def publish(self, window: Window) -> Steps[None]:
        if self.is_shared:
            yield from self._records.write(window.scope, window.to_json(), STATED_SECONDS)
