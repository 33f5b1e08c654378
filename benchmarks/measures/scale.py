"""The time and memory of a first call with a very large history, index for recall included."""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from random import Random
from typing import Any

import orjson

import makeroom
from benchmarks.free_provider import FreeProvider
from benchmarks.options import Options
from benchmarks.table import Table, at_most
from benchmarks.timing import cpu_seconds, peak_megabytes
from benchmarks.workers import in_new_process
from workloads import History, ask, coding_agent
from workloads.generated import prose, say
from workloads.scaled import long_history

MEGABYTES = 50
SESSION_MESSAGES = 100_000
WINDOW = 131_072
_MOST_MEMORY, _MOST_GROWTH = 3, 12
_SHORT, _LONG = "Many short messages", "Long tool results"
_QUESTION = say("user", "Which flight did we change first, and which test failed on the table?")
"""Ends each history, so that recall has to search it."""


def run(options: Options) -> Iterator[Table]:
    yield Table(
        f"The first call with a {MEGABYTES} MB history, in {WINDOW:,} tokens",
        [
            *("", "CPU time", "Added peak memory", f"Over the history's size (≤ {_MOST_MEMORY})"),
            *(f"{what} over that for a tenth (≤ {_MOST_GROWTH})" for what in ("Time", "Memory")),
        ],
        [[shape, *_cells(options.data, shape)] for shape in (_SHORT, _LONG)],
        f"The first call of a session with {SESSION_MESSAGES:,} short messages, which also writes its transcript, "
        f"takes {in_new_process(_first_call_of_session):.1f} s of CPU time.",
    )


def _cells(data: Path | None, shape: str) -> list[str]:
    small_seconds, small_added, _ = in_new_process(_first_call, data, shape, MEGABYTES / 10)
    seconds, added, size = in_new_process(_first_call, data, shape, MEGABYTES)
    growth = [at_most(each, _MOST_GROWTH, ".1f") for each in (seconds / small_seconds, added / max(small_added, 1))]
    return [f"{seconds:.1f} s", f"{added:.0f} MB", at_most(added / size, _MOST_MEMORY, ".1f"), *growth]


def _first_call(data: Path | None, shape: str, megabytes: float) -> tuple[float, float, float]:
    """Its seconds, the megabytes that it adds to the peak, and those of the history."""
    history, client = _history(data, shape, megabytes), _client()
    before = peak_megabytes()
    seconds = cpu_seconds(lambda: ask(client, "chat", history))
    return seconds, peak_megabytes() - before, _megabytes(history)


def _first_call_of_session() -> float:
    rng, roles = Random(0), ("user", "assistant")
    history = [say(roles[number % 2], f"Message {number}. {prose(rng, 12)}") for number in range(SESSION_MESSAGES)]
    with tempfile.TemporaryDirectory() as folder:
        client = _client(transcript_dir=folder)
        with makeroom.session(client, "long"):
            return cpu_seconds(lambda: ask(client, "chat", [*history, _QUESTION]))


def _client(**settings: object) -> Any:
    """It has made a call, so the SDK has loaded what it needs."""
    client = makeroom.wrap(FreeProvider().openai(), context_window=WINDOW, **settings)
    ask(client, "chat", [_QUESTION])
    return client


def _history(data: Path | None, shape: str, megabytes: float) -> History:
    def make(messages: int) -> History:
        return long_history(data, messages) if shape == _SHORT else coding_agent(messages // 2, lines=[1500])

    sample = 2_000 if shape == _SHORT else 20
    return [*make(round(sample * megabytes / _megabytes(make(sample)))), say("assistant", "Done."), _QUESTION]


def _megabytes(history: History) -> float:
    """A message at a time, so that measuring does not raise the peak."""
    return sum(len(orjson.dumps(message)) for message in history) / 1e6
