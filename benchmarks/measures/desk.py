"""The desk workload in every format, with the window unknown."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from benchmarks.contenders import DESK_WINDOW, identifier_share, mean_of, our_desk
from benchmarks.table import Table, at_least, at_most, count_of, judged
from workloads import FORMATS, DeskResult, desk_history

SEEDS = {12: 3, 24: 2}
"""By the number of conversations."""


def run(data: Path | None) -> Iterator[Table]:
    rows = []
    for customers, seeds in SEEDS.items():
        histories = [desk_history(data, seed=seed, customers=customers) for seed in range(seeds)]
        for format in FORMATS:
            rows.append([customers, format, *_cells([our_desk(history, format) for history in histories])])
    yield Table(
        f"makeroom on the desk workload, not told the {DESK_WINDOW:,}-token window",
        [
            *("Conversations", "Format", "Failed calls (0)", "Most rejected requests (≤ 4)", "Prefix changes (≤ 8%)"),
            *("Summary requests (≤ 15%)", "Window used (≥ 45%)", "Needed identifiers (≥ 97%)", "Worst seed"),
            "Rule kept",
        ],
        rows,
    )


def _cells(runs: Sequence[DeskResult]) -> list[str]:
    calls, failed = sum(run.calls for run in runs), sum(run.failed_calls for run in runs)
    rules = [run.rule_kept for run in runs]
    return [
        judged(f"{failed} of {calls}", not failed),
        at_most(max(run.rejected_requests for run in runs), 4, "d"),
        at_most(mean_of(runs, "prefix_change_share"), 0.08, ".1%"),
        at_most(sum(run.summary_requests for run in runs) / calls, 0.15, ".1%"),
        at_least(mean_of(runs, "window_used_share"), 0.45, ".0%"),
        at_least(identifier_share(runs), 0.97),
        f"{min(run.needed_identifier_share for run in runs):.1%}",
        judged(count_of(rules), all(rules)),
    ]
