"""Keeps a failing summariser from being tried in full at every compaction."""

import time

_FAILURES_BEFORE_REST = 2
_MOST_SKIPPED = 16
_REST_SECONDS = 300


class Health:
    """Counts compactions as well as time, so that it suits both a busy bot and a slow chat."""

    def __init__(self) -> None:
        self._failures = 0
        self._skips = 0
        self._rests_until = 0.0

    def tries(self) -> int:
        """How many attempts this compaction may make at each summary."""
        if self._skips > 0 and time.monotonic() < self._rests_until:
            self._skips -= 1
            return 0
        return 1 if self._failures >= _FAILURES_BEFORE_REST else 2

    def worked(self) -> None:
        self._failures = self._skips = 0

    def failed(self) -> None:
        self._failures += 1
        if self._failures >= _FAILURES_BEFORE_REST:
            self._skips = min(2 ** min(self._failures - 1, 8), _MOST_SKIPPED)
            self._rests_until = time.monotonic() + _REST_SECONDS
