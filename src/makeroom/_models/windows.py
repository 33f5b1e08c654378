"""What is known of one model's window on one server. A learned limit is evidence, not truth."""

import hashlib
import time
from typing import Any

from makeroom._base.json import Json
from makeroom._models.calibration import UsualRatio
from makeroom._models.quirks import Quirks
from makeroom._settings.settings import SMALLEST_WINDOW

STATED_SECONDS = 3_600
GUESSED_SECONDS = 900
_JUST_ACCEPTED_SECONDS = 300
_DOUBTS_TO_BELIEVE = 3
_SHARED = ("stated", "refused", "strikes", "expires", "counts_output", "cuts_replies")
_SURELY_LARGER = 1.1
_SURELY_SMALLER = 0.9


class Window:
    """What is known of a window. It has no lock: a lost update costs at most one more rejection."""

    def __init__(self, server: str, model: str, variant: str) -> None:
        self.model = model
        self.scope = hashlib.sha256(f"{server}\0{model}\0{variant}".encode(errors="replace")).hexdigest()[:16]
        self.stated: int | None = None
        self.refused: float | None = None
        """The smallest request rejected with no limit stated."""
        self.strikes = 0
        self.expires = 0.0
        self.counts_output = False
        """Whether the server counts the requested output against the window."""
        self.cuts_replies = False
        """Whether a reply has run into the end of the window."""
        self.most_attachments: int | None = None
        """How many attachments one request may hold, once an error has said."""
        self.usual_ratio = UsualRatio()
        self.quirks = Quirks()
        self.failed_follow_ups = 0
        """How often in a row the model would not summarise when asked inside the conversation."""
        self.drops_blocks = False
        """Whether requests must ask the server to drop thinking that is bound to another prefix."""
        self.on_ollama = False
        """Whether the model runs locally on an Ollama server."""
        self.ollama: int | None = None
        """The window that Ollama has loaded it with, once it has said."""
        self.ollama_expires = 0.0
        self._accepted, self._accepted_until, self._doubts = 0, 0.0, 0
        self._refused_bytes: tuple[int, ...] = ()
        self._bytes_until = 0.0

    @property
    def limit(self) -> int | None:
        """A limit that the server did not state takes two rejections, so that one passing error shrinks nothing."""
        if self.ollama or time.time() >= self.expires:
            return self.ollama
        guess = max(int(self.refused), self.accepted) if self.refused and self.strikes > 1 else None
        return min(filter(None, (self.stated, guess)), default=None)

    @property
    def accepted(self) -> int:
        """The largest input that was just accepted."""
        return self._accepted if time.time() < self._accepted_until else 0

    @property
    def byte_limit(self) -> int | None:
        """Safely under the smallest body that was too large. Like a guessed window, it takes two rejections."""
        known = len(self._refused_bytes) > 1 and time.time() < self._bytes_until
        return min(self._refused_bytes) * 3 // 4 if known else None

    def reject_bytes(self, size: int) -> None:
        earlier = self._refused_bytes if time.time() < self._bytes_until else ()
        self._refused_bytes, self._bytes_until = (*sorted(earlier)[:1], size), time.time() + GUESSED_SECONDS

    def accept(self, tokens: int, *, counted: bool = True) -> None:
        """Note a request that was answered. Only a size that was surely `counted` can lift a limit."""
        if tokens >= self.accepted and (counted or tokens <= (self.limit or tokens)):
            self._accepted, self._accepted_until, self._doubts = tokens, time.time() + _JUST_ACCEPTED_SECONDS, 0
        if counted and self.stated and tokens > self.stated:
            self.stated = None
        if counted and self.refused and tokens > self.refused * _SURELY_LARGER:
            self.refused, self.strikes = None, 0

    def reject(self, limit: int | None, estimated: float) -> bool:
        """Learn from an overflow. False if it is not believed: the limit is absurd, or below what just worked."""
        size = limit or estimated
        if size < SMALLEST_WINDOW:
            return False
        if size < self.accepted * (1 if limit else _SURELY_SMALLER):
            self._doubts += 1
            if self._doubts < _DOUBTS_TO_BELIEVE:
                return False
            self._accepted = 0  # The server may have been restarted with a smaller window.
        if time.time() >= self.expires:
            self.stated, self.refused, self.strikes = None, None, 0
        if limit:
            self.stated, self.refused, self.strikes = limit, None, 0
        else:
            self.refused, self.strikes = min(self.refused or estimated, estimated), self.strikes + 1
        self.expires = time.time() + (STATED_SECONDS if limit else GUESSED_SECONDS)
        return True

    def remeasure(self, estimated: float, tokens: float) -> None:
        """Replace the estimated size of a rejected request, now that its conversation has been counted."""
        if self.refused == estimated:
            self.refused = tokens

    def to_json(self) -> Json:
        return {name: getattr(self, name) for name in _SHARED}

    def adopt(self, shared: dict[str, Any]) -> None:
        """Take over what another worker has learned since."""
        if shared["expires"] > self.expires:
            vars(self).update({name: shared[name] for name in _SHARED})
