"""Billed input on the desk workload, beside what each contender keeps for the money."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from benchmarks import peers
from benchmarks.contenders import DESK_WINDOW, identifier_share, mean_of, our_desk, peer_desk
from benchmarks.table import ABSENT, Table, at_most, count_of
from workloads import DeskResult, History, desk_history
from workloads.scaled import padded

SEEDS = 3
LARGE_WINDOW = 16 * DESK_WINDOW
_TARGET = 0.65
_BASELINE = "LangChain `trim_messages`"


def run(data: Path | None) -> Iterator[Table]:
    yield _compare([desk_history(data, seed=seed) for seed in range(SEEDS)], DESK_WINDOW)
    yield _compare([padded(desk_history(data, customers=48), 4)], LARGE_WINDOW)


def _compare(histories: Sequence[History], window: int) -> Table:
    results = {
        "makeroom": [our_desk(history, window=window) for history in histories],
        'makeroom, `mode="digest"`': [our_desk(history, window=window, mode="digest") for history in histories],
        **{peer.name: [peer_desk(peer, history, window) for history in histories] for peer in peers.installed()},
    }
    baseline = _billed(results.get(_BASELINE, ()))
    return Table(
        f"Billed input on the desk workload, {window:,}-token window",
        [
            *("", "Billed tokens", f"Over `trim_messages` (≤ {_TARGET})", "Needed identifiers", "Rule kept"),
            *("Window used", "Prefix changes", "Summary requests", "Failed calls"),
        ],
        [[name, *_price(name, _billed(runs), baseline), *_quality(runs)] for name, runs in results.items()],
        points={name: (_billed(runs), identifier_share(runs)) for name, runs in results.items()},
    )


def _billed(runs: Sequence[DeskResult]) -> int:
    return sum(run.billed_input for run in runs)


def _price(name: str, billed: int, baseline: int) -> list[str]:
    if not baseline:
        return [f"{billed:,}", ABSENT]
    return [f"{billed:,}", at_most(billed / baseline, _TARGET) if "makeroom" in name else f"{billed / baseline:.2f}"]


def _quality(runs: Sequence[DeskResult]) -> list[object]:
    return [
        f"{identifier_share(runs):.1%}",
        count_of([run.rule_kept for run in runs]),
        f"{mean_of(runs, 'window_used_share'):.0%}",
        f"{mean_of(runs, 'prefix_change_share'):.1%}",
        sum(run.summary_requests for run in runs),
        f"{sum(run.failed_calls for run in runs)} of {sum(run.calls for run in runs)}",
    ]
