"""Warns, once, of a program that calls `wrap` anew for every request, and so forgets every summary."""

import sys

from makeroom._base.recent import Recent
from makeroom._events.reporter import log

WRAPS_BEFORE_WARNING = 5
_MOST_PLACES = 1_024


class RepeatedWraps:
    """Counts the wraps from each line of code for one server and key. A client for each tenant is not counted twice."""

    def __init__(self) -> None:
        self._counts: Recent[int, int] = Recent(_MOST_PLACES)
        self._warned = False

    def notice(self, server: str, key: object) -> None:
        caller = sys._getframe()
        while caller.f_back and caller.f_globals.get("__name__", "").startswith("makeroom."):
            caller = caller.f_back
        place = f"{caller.f_code.co_filename}:{caller.f_lineno}"
        kind = hash((place, server, str(key)))  # The key itself is not kept.
        self._counts.put(kind, count := (self._counts.get(kind) or 0) + 1)
        if count >= WRAPS_BEFORE_WARNING and not self._warned:
            self._warned = True
            log.warning(
                "makeroom.wrap() has run %d times at %s for the same server and key. Each new wrap forgets the "
                "summaries so far, and pays for them again. Wrap once and reuse that client, or use "
                "makeroom.install(), or share a store=",
                count,
                place,
            )
