"""Does memory level off when one client serves conversation after conversation?"""

from collections.abc import Iterator
from pathlib import Path

import makeroom
from benchmarks.free_provider import FreeProvider
from benchmarks.table import Table
from benchmarks.timing import in_new_process, peak_megabytes
from workloads import ask, plain_chat

CHECKPOINTS = (100, 1_000, 2_500, 5_000, 7_500, 10_000)
_WINDOW = 512


def run(data: Path | None) -> Iterator[Table]:
    compactions, peaks = in_new_process(_measure)
    yield Table(
        "Peak resident memory of a process that serves many conversations, with the default store",
        ["Conversations", *(f"{count:,}" for count in CHECKPOINTS)],
        [["MB", *(f"{peak:.1f}" for peak in peaks)]],
        f"They made {compactions:,} compactions.",
    )


def _measure() -> tuple[int, list[float]]:
    client, peaks = makeroom.wrap(FreeProvider().openai(), context_window=_WINDOW), []
    for number in range(1, CHECKPOINTS[-1] + 1):
        history = plain_chat(4, seed=number)
        history[1]["content"] += f" My order is AB{number:06}."
        ask(client, "chat", history)
        if number in CHECKPOINTS:
            peaks.append(peak_megabytes())
    return makeroom.status(client).compactions, peaks
