"""Finds the request behind a reply. Replies are known by identity and held weakly, so nothing is added to them."""

import gc
import sys
import threading
import weakref
from collections import deque
from collections.abc import Callable
from functools import partial

from makeroom._base.errors import ReportError
from makeroom._base.json import Json, byte_size
from makeroom._events.report import Report

_MOST_BYTES = 256 * 2**20
"""How much of their requests the replies that a program keeps may hold on to."""
_RECEIPT_BYTES = 4_096
"""What a receipt takes besides its messages."""
_UNWEIGHED_CALLS = 32
"""A request is weighed only if its reply outlives this many later calls, which few do."""
_MOST_HELD = 256
_FULL_COLLECTION = 2
_STREAM_INSIDE_HELPER = "_raw_stream"


class Receipt:
    """What it takes to describe one request. It lives as long as the objects that it is attached to."""

    __slots__ = ("__weakref__", "describe", "messages")

    def __init__(self, messages: list[Json], describe: Callable[[], Report]) -> None:
        """Neither argument may lead to a reply, or that reply would never be freed."""
        self.messages = messages
        self.describe: Callable[[], Report] | None = describe
        _allowance.add(self)

    def attach(self, reply: object) -> None:
        """Make this the receipt of `reply`."""
        if _takes_weak_references(reply):
            key = id(reply)
            _receipts[key] = weakref.ref(reply, partial(_receipts.pop, key)), self
        elif isinstance(reply, dict) or hasattr(reply, "choices"):
            _held.add(reply, self)


class _HeldReplies:
    """The latest replies that take no weak reference, such as dicts.

    One that nobody else refers to is let go at the next such reply, or the next full garbage collection.
    """

    def __init__(self) -> None:
        self.entries: dict[int, tuple[object, Receipt]] = {}

    def add(self, reply: object, receipt: Receipt) -> None:
        if self._on_collection not in gc.callbacks:
            gc.callbacks.append(self._on_collection)
        self.entries[id(reply)] = reply, receipt
        self._let_go()

    def _on_collection(self, phase: str, info: dict[str, int]) -> None:
        if phase == "start" and info["generation"] == _FULL_COLLECTION:
            self._let_go()

    def _let_go(self) -> None:
        unused = _references((object(), None))
        for age, (key, entry) in enumerate(reversed(self.entries.copy().items())):
            if age >= _MOST_HELD or _references(entry) <= unused:
                self.entries.pop(key, None)


def _references(entry: tuple[object, object]) -> int:
    return sys.getrefcount(entry[0])


class _Allowance:
    """Empties the oldest receipts once those of kept replies hold too much, as in a batch job with images."""

    def __init__(self) -> None:
        self._new: deque[weakref.ref[Receipt]] = deque()
        self._weighed: deque[tuple[weakref.ref[Receipt], int]] = deque()
        self._bytes = 0
        self._lock = threading.Lock()

    def add(self, receipt: Receipt) -> None:
        self._new.append(weakref.ref(receipt))
        if self._lock.acquire(blocking=False):  # Otherwise a later call catches up.
            try:
                while len(self._new) > _UNWEIGHED_CALLS:
                    if kept := self._new.popleft()():
                        self._weigh(kept)
            finally:
                self._lock.release()

    def _weigh(self, receipt: Receipt) -> None:
        size = byte_size(receipt.messages) + _RECEIPT_BYTES
        self._weighed.append((weakref.ref(receipt), size))
        self._bytes += size
        while self._bytes > _MOST_BYTES:
            reference, size = self._weighed.popleft()
            self._bytes -= size
            if oldest := reference():
                oldest.messages, oldest.describe = [], None


_receipts: dict[int, tuple[weakref.ref[object], Receipt]] = {}
"""By the reply's id. An entry goes when its reply does, before that id can be used again."""
_held = _HeldReplies()
_allowance = _Allowance()


def report(reply: object) -> Report:
    """What makeroom did to the request behind a reply or a stream: what was sent, dropped, pruned and recalled."""
    receipt = _find(reply)
    if receipt is None:
        raise ReportError(_why_unknown(reply))
    if (describe := receipt.describe) is None:
        raise ReportError("this reply's request was let go, since many later replies are kept too. Ask for it sooner")
    return describe()


def pass_on(source: object, reply: object) -> None:
    """Give `reply` the receipt of the object that it was made from, if that has one."""
    if receipt := _find(source):
        receipt.attach(reply)


def _find(reply: object) -> Receipt | None:
    entry = _receipts.get(id(reply)) or _receipts.get(id(getattr(reply, _STREAM_INSIDE_HELPER, None)))
    found = entry or _held.entries.get(id(reply))
    return found[1] if found else None


def _takes_weak_references(reply: object) -> bool:
    return type(reply).__weakrefoffset__ != 0


def _why_unknown(reply: object) -> str:
    name = type(reply).__name__
    if not _takes_weak_references(reply):
        return (
            f"there is no report for this {name}: pass the reply or the stream itself. Of replies that are plain "
            f"dicts, only the latest {_MOST_HELD} have one"
        )
    if hasattr(reply, "__next__") or hasattr(reply, "__anext__"):
        return (
            f"there is no report for this {name}: it did not come through makeroom, or has sent nothing yet. "
            "Read from it first. Of a Gemini or LiteLLM Router stream, pass one of the chunks"
        )
    return (
        f"this {name} did not come through makeroom. Pass the very reply or stream that a wrapped client returned, "
        "not a copy or a part of it. A request whose history the server holds has no report"
    )
