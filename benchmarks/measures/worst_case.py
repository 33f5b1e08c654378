"""Text that is built to be slow: does ten times as much take ten times as long?"""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from random import Random

import makeroom
from benchmarks.free_provider import FreeProvider
from benchmarks.table import Table, judged
from benchmarks.timing import cpu_seconds
from workloads import History, ask, plain_chat
from workloads.generated import say, tool_step

_LINE, _ERROR = 10_000_000, 1_000_000
_MOST_GROWTH = 15
_TOO_QUICK_TO_JUDGE = 0.05
_TEXTS: dict[str, Callable[[int], str]] = {
    "One line of words": lambda size: "always keep the heavy table " * (size // 28),
    "One word": lambda size: "a" * size,
    "Digits only": lambda size: "1234567890" * (size // 10),
    "Distinct identifiers": lambda size: " ".join(f"AB{number:07}" for number in range(size // 10)),
    "Deep nesting": lambda size: '{"a":[' * (size // 8) + "]}" * (size // 8),
}


def run(data: Path | None) -> Iterator[Table]:
    _call("user", "warming up " * 5_000)()
    places = {
        "an old user message": (partial(_call, "user"), _LINE),
        "an old tool result": (partial(_call, "tool"), _LINE),
        "an error body": (_classification, _ERROR),
    }
    rows = [
        [name, place, f"{size // 10**6} MB", *_cells(prepare(make(size // 10)), prepare(make(size)))]
        for place, (prepare, size) in places.items()
        for name, make in _TEXTS.items()
    ]
    yield Table("Worst-case text", ["Text", "In", "Size", "CPU time", "Over a tenth of the size (10 is linear)"], rows)


def _cells(small: Callable[[], object], large: Callable[[], object]) -> list[str]:
    short, long = cpu_seconds(small), cpu_seconds(large)
    growth = long / max(short, 1e-6)
    return [f"{long * 1000:,.0f} ms", judged(f"{growth:.1f}", growth <= _MOST_GROWTH or long < _TOO_QUICK_TO_JUDGE)]


def _call(role: str, text: str) -> Callable[[], object]:
    """The chat after the text outgrows the window too, so that pruning alone will not do."""
    system, opening, *rest = plain_chat()
    old: History = [say("user", text)] if role == "user" else [opening, *tool_step(Random(0), ("read", {}, text))]
    client = makeroom.wrap(FreeProvider().openai(), context_window=8192)
    return partial(ask, client, "chat", [system, *old, *rest])


def _classification(text: str) -> Callable[[], object]:
    return partial(makeroom.classify, text, status=400)
