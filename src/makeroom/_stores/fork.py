"""Keeps stores usable in a forked child, as under gunicorn's `--preload` or `multiprocessing`."""

import os
import threading
from functools import partial
from typing import Protocol
from weakref import WeakSet


class Pausable(Protocol):
    def pause(self) -> None:
        """Wait for the operation in progress, block new ones, and drop what must not cross a fork."""

    def resume(self, *, in_child: bool) -> None:
        """Undo `pause`. Called in the parent, and in the child, where the parent's other threads do not exist."""


_lock = threading.Lock()
_stores: WeakSet[Pausable] = WeakSet()
_paused: list[Pausable] = []


def pause_during_fork(store: Pausable) -> None:
    with _lock:
        _stores.add(store)


def _pause_all() -> None:
    _lock.acquire()
    for store in list(_stores):
        _paused.append(store)
        store.pause()


def _resume_all(*, in_child: bool) -> None:
    while _paused:
        _paused.pop().resume(in_child=in_child)
    _lock.release()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_pause_all,
        after_in_parent=partial(_resume_all, in_child=False),
        after_in_child=partial(_resume_all, in_child=True),
    )
