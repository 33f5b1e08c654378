"""The CPU time of one compaction of half the history, with a summariser that costs nothing."""

import json
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import median

import makeroom
from benchmarks import peers
from benchmarks.free_provider import FreeProvider
from benchmarks.table import Table, at_most
from benchmarks.timing import Times, ratio, take_turns
from workloads import MODEL, History
from workloads.scaled import long_history

ROUNDS = {2_000: 5, 20_000: 2}
"""By the number of messages."""

_DUMPS = "`json.dumps`"
_WARM_UP = 300
_LINEAR = 1.3
_SETTINGS = {
    "makeroom": {},
    "makeroom, carrying no identifiers or rules": {"mode": "plain", "identifier_policy": "off", "carry_rules": False},
}


def run(data: Path | None) -> Iterator[Table]:
    small, large = (
        take_turns(
            _round(long_history(data, size, seed=seed)) for seed, size in enumerate([_WARM_UP] + [size] * rounds)
        )
        for size, rounds in ROUNDS.items()
    )
    yield Table(
        f"CPU time of one compaction of half the history, as a multiple of {_DUMPS} of all of it",
        ["", *(f"{size:,} messages" for size in ROUNDS), "Growth of the time per message (1 is linear)"],
        [[name, _cell(small, name), _cell(large, name), _growth(small[name], large[name])] for name in small],
    )


def _cell(times: Times, name: str) -> str:
    return f"{ratio(times[name], times[_DUMPS]):.1f} ({median(times[name]) * 1000:,.0f} ms)"


def _growth(small: list[float], large: list[float]) -> str:
    return at_most(median(large) / median(small) * min(ROUNDS) / max(ROUNDS), _LINEAR)


def _round(history: History) -> dict[str, Callable[[], object]]:
    # Asked to keep everything, `compact` only counts. The timed clients are others, which have seen nothing.
    tokens = makeroom.compact(FreeProvider().openai(), history, model=MODEL, keep_recent_tokens=10**9).tokens_before
    ours = {name: _halving(history, tokens, **settings) for name, settings in _SETTINGS.items()}
    theirs = {peer.name: action for peer in peers.installed() if (action := peer.halving(FreeProvider(), history))}
    return {_DUMPS: partial(json.dumps, history), **ours, **theirs}


def _halving(history: History, tokens: int, **settings: object) -> Callable[[], object]:
    """The window holds the whole history, so that one summary request does, as for the peers."""
    client = makeroom.wrap(FreeProvider().openai(), context_window=4 * tokens, **settings)
    return partial(makeroom.compact, client, history, model=MODEL, keep_recent_tokens=tokens // 2)
