"""Peak memory while a very large history is compacted."""

import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from pathlib import Path

import orjson

import makeroom
from benchmarks.free_provider import FreeProvider
from benchmarks.table import Table, at_most
from benchmarks.timing import in_new_process, peak_megabytes
from workloads import MODEL, History, ask, coding_agent
from workloads.scaled import long_history

MEGABYTES = 50
_WINDOW = 128_000
_TARGET = 3
_SHAPES = ("Many short messages", "Long tool results")
_ACTIONS = ("a bare call", "a wrapped call", "`compact`")


def run(data: Path | None) -> Iterator[Table]:
    with ThreadPoolExecutor(2) as pool:
        rows = list(pool.map(lambda case: in_new_process(_measure, data, *case), product(_SHAPES, _ACTIONS)))
    columns = ["History", "Sent by", "Added peak", f"Over its size (≤ {_TARGET})", "CPU time"]
    yield Table(f"Resident memory for a {MEGABYTES} MB history and a {_WINDOW:,}-token window", columns, rows)


def _measure(data: Path | None, shape: str, action: str) -> list[str]:
    history, bare = _history(data, shape), FreeProvider().openai()
    client = bare if action == _ACTIONS[0] else makeroom.wrap(bare, context_window=_WINDOW)
    ask(client, "chat", history[:2])
    before, start = peak_megabytes(), time.process_time()
    if action == _ACTIONS[2]:
        makeroom.compact(client, history, model=MODEL)
    else:
        ask(client, "chat", history)
    added, seconds = peak_megabytes() - before, time.process_time() - start
    share = added / _megabytes(history)
    judged = f"{share:.1f}" if client is bare else at_most(share, _TARGET, ".1f")
    return [shape, action, f"{added:.0f} MB", judged, f"{seconds:.1f} s"]


def _history(data: Path | None, shape: str) -> History:
    def make(messages: int) -> History:
        return long_history(data, messages) if shape == _SHAPES[0] else coding_agent(messages // 2, lines=[1500])

    sample = 2_000 if shape == _SHAPES[0] else 100
    return make(round(sample * MEGABYTES / _megabytes(make(sample))))


def _megabytes(history: History) -> float:
    """A message at a time, so that measuring does not raise the peak."""
    return sum(len(orjson.dumps(message)) for message in history) / 1e6
