"""The desk workload: what one agent still sees of the many customers that it serves in rotation."""

from collections.abc import Iterator, Sequence
from functools import partial
from statistics import fmean

from benchmarks.contenders import MAKEROOM, UNTOLD, Contender, contenders
from benchmarks.options import Options
from benchmarks.table import Table, count_of
from benchmarks.workers import in_parallel
from makeroom.testing import Provider
from workloads import DeskResult, History, desk_history, run_desk

WINDOW = 8_192
SEEDS = {12: 4, 24: 3}
"""By the number of customers."""


def run(options: Options) -> Iterator[Table]:
    everyone = contenders(options, MAKEROOM, UNTOLD)
    for customers, seeds in SEEDS.items():
        histories = [desk_history(options.data, seed=seed, customers=customers) for seed in range(seeds)]
        results = in_parallel({each: [partial(_serve, each, history) for history in histories] for each in everyone})
        yield Table(
            f"{customers} customers in {WINDOW:,} tokens, {seeds} seeds",
            ["", "Needed identifiers", "Worst seed", "Rule kept", "Prefix changes", "Window used", "Failed calls"],
            [[contender.name, *_cells(runs)] for contender, runs in results.items()],
        )


def _serve(contender: Contender, history: History) -> DeskResult:
    provider = Provider(WINDOW)
    return run_desk(lambda _: contender.connect(provider, WINDOW), history=history, provider=provider)


def _cells(runs: Sequence[DeskResult]) -> list[str]:
    calls, identifiers = [run.calls for run in runs], [run.needed_identifier_share for run in runs]
    return [
        f"{fmean(identifiers, [run.needed_identifiers for run in runs]):.1%}",
        f"{min(identifiers):.1%}",
        count_of([run.rule_kept for run in runs]),
        f"{fmean([run.prefix_change_share for run in runs], calls):.1%}",
        f"{fmean([run.window_used_share for run in runs], calls):.0%}",
        f"{sum(run.failed_calls for run in runs)} of {sum(calls):,}",
    ]
