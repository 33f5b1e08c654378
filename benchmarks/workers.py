"""Runs untimed work on every core, and measurements of memory in a process of their own."""

import logging
import multiprocessing
import threading
from collections.abc import Callable, Hashable, Iterable, Mapping
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from typing import TypeVar

T = TypeVar("T")
Key = TypeVar("Key", bound=Hashable)

_SUBMITTING = threading.Lock()


def in_parallel(jobs: Mapping[Key, Iterable[Callable[[], T]]]) -> dict[Key, list[T]]:
    """The results of each key's jobs, in order."""
    with _SUBMITTING:
        started = {key: [_shared_pool().submit(job) for job in group] for key, group in jobs.items()}
    return {key: [future.result() for future in group] for key, group in started.items()}


def in_new_process(function: Callable[..., T], *arguments: object) -> T:
    with _pool(1) as pool:
        return pool.submit(function, *arguments).result()


@cache
def _shared_pool() -> ProcessPoolExecutor:
    return _pool(None)


def _pool(workers: int | None) -> ProcessPoolExecutor:
    """Through a fork server, since a spawned process would inherit this one's peak memory."""
    context = multiprocessing.get_context("forkserver")
    return ProcessPoolExecutor(workers, context, logging.disable, (logging.root.manager.disable,))
