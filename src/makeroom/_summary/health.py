"""Keeps a failing summariser from being tried in full at every compaction."""

import time

from makeroom._base.recent import Recent

_FAILURES_BEFORE_REST = 2
_CONVERSATIONS_BEFORE_REST = 4
_MOST_SKIPPED = 16
_REST_SECONDS = 300
_MOST_KNOWN = 4_096


class _Record:
    """Failures in a row. A rest is counted in compactions and in time, to suit both a busy bot and a slow chat."""

    def __init__(self, tolerated: int) -> None:
        self._tolerated = tolerated
        self.failures = 0
        self._skips = 0
        self._rests_until = 0.0

    def tries(self) -> int:
        if self._skips > 0 and time.monotonic() < self._rests_until:
            self._skips -= 1
            return 0
        return 1 if self.failures >= self._tolerated else 2

    def worked(self) -> None:
        self.failures = self._skips = 0

    def failed(self) -> None:
        self.failures += 1
        if self.failures >= self._tolerated:
            self._skips = min(2 ** min(self.failures - self._tolerated + 1, _MOST_SKIPPED), _MOST_SKIPPED)
            self._rests_until = time.monotonic() + _REST_SECONDS


class Health:
    """One summariser as one conversation finds it. It rests for all only after an outage in several conversations."""

    def __init__(self, own: _Record, common: _Record) -> None:
        self._own = own
        self._common = common

    def tries(self) -> int:
        """How many attempts this compaction may make at each summary."""
        return min(self._own.tries(), self._common.tries())

    def worked(self) -> None:
        self._own.worked()
        self._common.worked()

    def failed(self, *, outage: bool) -> None:
        if outage and not self._own.failures:
            self._common.failed()
        self._own.failed()


class Healths:
    def __init__(self) -> None:
        self._records: Recent[tuple[str, str], _Record] = Recent(_MOST_KNOWN)

    def of(self, summariser: str, conversation: str) -> Health:
        own = self._record((summariser, conversation), _FAILURES_BEFORE_REST)
        return Health(own, self._record((summariser, ""), _CONVERSATIONS_BEFORE_REST))

    def _record(self, key: tuple[str, str], tolerated: int) -> _Record:
        if (record := self._records.get(key)) is None:
            self._records.put(key, record := _Record(tolerated))
        return record
