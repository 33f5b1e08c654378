"""The CPU time of a call through makeroom or a peer, over that of the bare SDK."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

import orjson

import makeroom
from benchmarks import peers
from benchmarks.free_provider import BYTES_PER_TOKEN, FreeProvider
from benchmarks.table import Table, at_most
from benchmarks.timing import Times, ratio, take_turns
from workloads import FORMATS, History, connect, to_request
from workloads.scaled import long_history
from workloads.sending import send

ROUNDS = {200: 15, 2_000: 7, 20_000: 7}
"""By the number of messages."""
HISTORIES = {200: 8, 2_000: 3, 20_000: 1}
"""Short calls are noisy, and a short history cannot grow for long, so several are pooled."""

_BARE, _UNKNOWN, _KNOWN, _REUSED = "bare", "Fits, window unknown", "Fits, window known", "Reuses a compaction"
_TARGETS = {_UNKNOWN: 1.10, _KNOWN: 1.10, _REUSED: 1.05}


def run(data: Path | None) -> Iterator[Table]:
    times: dict[tuple[str, int], Times] = {(format, size): {} for format in FORMATS for size in ROUNDS}
    for (format, size), pooled in times.items():
        for seed in range(HISTORIES[size]):
            history = long_history(data, size + ROUNDS[size], seed=seed)
            for name, measured in _measure(format, history, ROUNDS[size]).items():
                pooled.setdefault(name, []).extend(measured)
    yield Table(
        "CPU time of a call, over the bare SDK's with the full history",
        ["Format", "Messages", "Bare call", *(f"{name} (≤ {target:.2f})" for name, target in _TARGETS.items())],
        [[format, f"{size:,}", *_cells(measured)] for (format, size), measured in times.items()],
    )
    names = {"makeroom": _KNOWN} | {peer.name: peer.name for peer in peers.installed()}
    chat = [times["chat", size] for size in ROUNDS]
    yield Table(
        "The same beside the peers: a Chat Completions call that fits, window known",
        ["", *(f"{size:,} messages" for size in ROUNDS)],
        [[label, *(f"{ratio(each[name], each[_BARE]):.2f}" for each in chat)] for label, name in names.items()],
    )


def _cells(times: Times) -> list[str]:
    ratios = [at_most(ratio(times[name], times[_BARE]), target) for name, target in _TARGETS.items()]
    return [f"{median(times[_BARE]) * 1000:,.1f} ms", *ratios]


def _measure(format: str, history: History, rounds: int) -> Times:
    ends = [end for end, message in enumerate(history) if message["role"] == "assistant"][-rounds - 1 :]
    clients = _clients(format, len(orjson.dumps(history[: ends[0]])) // BYTES_PER_TOKEN)
    times = take_turns(_round(clients, format, history[:end]) for end in ends)
    made = {name: makeroom.status(clients[name]).compactions for name in _TARGETS}
    if made != {_UNKNOWN: 0, _KNOWN: 0, _REUSED: 1}:
        raise RuntimeError(f"{format}, {len(history)} messages: the calls did not take the paths to be timed: {made}")
    return times


def _clients(format: str, tokens: int) -> dict[str, Any]:
    """A roomy window is one that the history half fills. In the tight one, only the first call compacts."""
    roomy, tight = 2 * tokens, tokens * 3 // 4

    def client(window: int) -> Any:
        return connect(FreeProvider(window, server="ollama" if format == "ollama" else "hosted"), format)

    clients = {
        _BARE: client(roomy),
        _UNKNOWN: makeroom.wrap(client(roomy)),
        _KNOWN: makeroom.wrap(client(roomy), context_window=roomy),
        _REUSED: makeroom.wrap(client(tight), context_window=tight, prune=False),
    }
    return clients | {peer.name: peer(FreeProvider(), roomy) for peer in peers.installed() if format == "chat"}


def _round(clients: Mapping[str, Any], format: str, history: History) -> dict[str, Callable[[], object]]:
    request = to_request(format, history)
    return {name: partial(send, client, format, request) for name, client in clients.items()}
