"""Histories that arrive too large for the window: is each one answered?"""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import makeroom
from benchmarks.contenders import UNTOLD, Contender, contenders
from benchmarks.options import Options
from benchmarks.table import Table, count_of
from benchmarks.workers import in_parallel
from makeroom.testing import Provider
from workloads import FORMATS, OVERSIZED, History, connect, interleave, load
from workloads.conversion import message_text
from workloads.desk import replay, size_of

WINDOWS = (4_096, 8_192, 12_000)

_Case = tuple[str, History, int]


def run(options: Options) -> Iterator[Table]:
    sized = [(name, history, size_of(Provider(), "chat", history)) for name, history in _histories(options.data)]
    cases = [(name, history, window) for name, history, size in sized for window in WINDOWS if size > window]
    ours = {f"makeroom, {format}": [partial(_try_all, cases, format, UNTOLD)] for format in FORMATS}
    theirs = {each.name: [partial(_try_all, cases, "chat", each)] for each in contenders(options) if each.peer}
    yield Table(
        f"Oversized histories answered, in windows of {', '.join(f'{window:,}' for window in WINDOWS)} tokens",
        ["", "Answered", "Not answered in at least one window"],
        [[name, count_of(done), _failures(cases, done)] for name, (done,) in in_parallel(ours | theirs).items()],
    )


def _histories(data: Path | None) -> Iterator[tuple[str, History]]:
    yield from ((name, make()) for name, make in OVERSIZED.items())
    if data:
        yield from (("swe-agent", _until_a_reply(history)) for history in load(data, "swe-agent"))
        yield from ((name, _until_a_reply(interleave(load(data, name)[:24]))) for name in ("tau-bench", "crosswoz"))


def _until_a_reply(history: History) -> History:
    return history[: max(end for end, message in enumerate(history) if message["role"] == "assistant")]


def _try_all(cases: list[_Case], format: str, contender: Contender) -> list[bool]:
    """An answer to a request that lost the user's last message does not count."""
    outcomes = []
    for _, history, window in cases:
        provider = Provider(window, server="ollama" if format == "ollama" else "hosted")
        client = contender.connect(provider, window) if format == "chat" else makeroom.wrap(connect(provider, format))
        sent = replay(client, provider, format, history)
        pending = next(message for message in reversed(history) if message["role"] == "user")
        outcomes.append(sent is not None and message_text(pending) in sent.text)
    return outcomes


def _failures(cases: list[_Case], answered: list[bool]) -> str:
    return ", ".join(dict.fromkeys(name for (name, _, _), done in zip(cases, answered, strict=True) if not done))
