"""How long calls wait for a slow summariser, with and without `background=True`."""

import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median
from typing import Any

import makeroom
from benchmarks.contenders import DESK_WINDOW
from benchmarks.table import Table, at_least
from makeroom.testing import Provider, Reply
from workloads import History, ask, desk_history

CONVERSATIONS = 4
CALLS = 35
SUMMARY_SECONDS = 2
PAUSE_SECONDS = 1
_FIRST_CALL = 15
"""Late enough to reach the window soon, and early enough to fit."""
_MARGIN = 0.05
_TARGET = 0.99
_SUMMARY = Reply("The assistant served several customers, and more are waiting.", delay=SUMMARY_SECONDS)
_ARMS = {
    "No compaction needed": (100 * DESK_WINDOW, False),
    "`background=True`": (DESK_WINDOW, True),
    "`background=False`": (DESK_WINDOW, False),
}


def run(data: Path | None) -> Iterator[Table]:
    histories = [desk_history(data, seed=seed) for seed in range(CONVERSATIONS)]
    clients = {name: _client(*arm) for name, arm in _ARMS.items()}
    chats = [(name, history) for history in histories for name in clients]
    with ThreadPoolExecutor(len(chats)) as pool:
        runs = [
            (name, pool.submit(_converse, clients[name], history, PAUSE_SECONDS * place / len(chats)))
            for place, (name, history) in enumerate(chats)
        ]
    waits = {name: [wait for arm, run in runs if arm == name for wait in run.result()] for name in clients}
    usual = median(waits["No compaction needed"])
    yield Table(
        f"Call latency with a summariser that takes {SUMMARY_SECONDS} s, and calls {PAUSE_SECONDS} s apart",
        ["", "Calls", "Compactions", "Median", "Slowest", "Within 50 ms of the first row's median (≥ 99%)"],
        [_row(name, waits[name], usual, makeroom.status(client).compactions) for name, client in clients.items()],
    )


def _client(window: int, background: bool) -> Any:
    client = Provider(window, summary=_SUMMARY, record=False).openai()
    ask(client, "chat", [{"role": "user", "content": "The SDK's first call is slow."}])
    return makeroom.wrap(client, context_window=window, background=background)


def _converse(client: Any, history: History, offset: float) -> list[float]:
    time.sleep(offset)
    ends, waits = [end for end, message in enumerate(history) if message["role"] == "assistant"], []
    for end in ends[_FIRST_CALL : _FIRST_CALL + CALLS]:
        start = time.perf_counter()
        ask(client, "chat", history[:end])
        waits.append(time.perf_counter() - start)
        time.sleep(-waits[-1] % PAUSE_SECONDS)  # Keeps the beat, so that conversations do not drift into each other.
    return waits


def _row(name: str, waits: Sequence[float], usual: float, compactions: int) -> list[object]:
    prompt = sum(wait <= usual + _MARGIN for wait in waits) / len(waits)
    share = at_least(prompt, _TARGET) if _ARMS[name][1] else f"{prompt:.1%}"
    return [name, len(waits), compactions, f"{median(waits) * 1000:,.0f} ms", f"{max(waits) * 1000:,.0f} ms", share]
