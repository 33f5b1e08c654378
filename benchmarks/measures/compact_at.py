"""Evidence in the request against the bill, when a model with a large window is made to compact early."""

from collections.abc import Iterator
from functools import partial
from itertools import chain
from statistics import fmean

from benchmarks.contenders import MAKEROOM, Contender, contenders
from benchmarks.options import Options
from benchmarks.paying import Bill, pay
from benchmarks.peers.base import THRESHOLD_SHARE
from benchmarks.table import Point, Table, count_of
from benchmarks.workers import in_parallel
from workloads import Json
from workloads.recorded import load_rows

MODEL_WINDOW = 1_000_000
SIZES = (8_000, 16_000, 32_000, 64_000, 128_000)
PEER_SIZES = (8_000, 32_000)
LEAST_QUESTIONS = 2
"""A chat with fewer is not worth the time that it takes to play."""

_WHOLE = Contender("The whole history", settings=(("auto", False),))


def run(options: Options) -> Iterator[Table]:
    chats = [chat for chat in load_rows(options.data, "beam-100k") if len(chat["questions"]) >= LEAST_QUESTIONS]
    runs = [(each, size) for each in contenders(options, MAKEROOM) for size in (PEER_SIZES if each.peer else SIZES)]
    bills = in_parallel({run: [partial(_pay, *run, chat) for chat in chats] for run in [(_WHOLE, MODEL_WINDOW), *runs]})
    whole = sum(bill.in_full for bill in bills.pop((_WHOLE, MODEL_WINDOW)))
    points: dict[str, list[Point]] = {}
    cells: dict[str, dict[int, str]] = {}
    for (contender, size), paid in bills.items():
        share, found = sum(bill.in_full for bill in paid) / whole, list(chain(*(bill.evidence for bill in paid)))
        points.setdefault(contender.name, []).append(Point(_label(size), share, fmean(found)))
        cells.setdefault(contender.name, {})[size] = f"{share:.2f}; {count_of(found)}"
    failed = sum(bill.failed_calls for paid in bills.values() for bill in paid)
    yield Table(
        "The full bill over that of the whole history; questions whose evidence is in the request",
        ["Compacts at", *map(_label, SIZES)],
        [[name, *(by_size.get(size, "") for size in SIZES)] for name, by_size in cells.items()],
        f"{failed} calls failed." if failed else "",
        points,
    )


def _pay(contender: Contender, size: int, chat: Json) -> Bill:
    """A peer is told the window that makes it act at `size`."""
    if not contender.peer:
        settings = (*contender.settings, ("compact_at", size))
        contender = Contender(contender.name, told_window=False, settings=settings)
    window = round(size / THRESHOLD_SHARE)
    return pay(contender, chat["messages"], window, chat["questions"], model_window=MODEL_WINDOW)


def _label(size: int) -> str:
    return f"{size // 1000}k"
