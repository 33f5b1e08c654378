"""Does any way of calling buy the same summary again?"""

import gc
from collections.abc import Callable, Iterator
from functools import partial

import makeroom
from benchmarks.contenders import MAKEROOM, QuickClient
from benchmarks.free_provider import FreeProvider
from benchmarks.options import Options
from benchmarks.playing import reply_positions
from benchmarks.table import Table, at_most
from benchmarks.timing import peak_megabytes
from benchmarks.workers import in_new_process, in_parallel
from makeroom._stores.memory import MemoryStore
from makeroom.testing import Provider
from workloads import History, ask, plain_chat
from workloads.desk import replay
from workloads.generated import say

CONVERSATIONS, ROTATION_WINDOW = 20_000, 512
TURNS, WINDOW = 200, 8_192
LAST_MESSAGES = 161
_MOST_REPEATS = 3


def run(options: Options) -> Iterator[Table]:
    first, second, stored, added = in_new_process(_rotate)
    yield Table(
        f"{CONVERSATIONS:,} compacted conversations in rotation, on the default store",
        ["Summary requests on the first visit", "On the second visit", "In the store", "Added peak memory"],
        [[f"{first:,}", at_most(second, 0, ",d"), f"{stored:.0f} MB", f"{added:.0f} MB"]],
    )
    ways = {
        "The full history": list,
        f"Only the last {LAST_MESSAGES} messages": _slide,
        "A clock in the first user message": _stamp,
    }
    counts = in_parallel({name: [partial(_summary_requests, way)] for name, way in ways.items()})
    (full,) = counts["The full history"]
    yield Table(
        f"A chat of {TURNS} turns in {WINDOW:,} tokens",
        ["The caller sends", "Summary requests", f"Over the full history's (≤ {_MOST_REPEATS})"],
        [[name, count, at_most(count / full, _MOST_REPEATS, ".1f")] for name, (count,) in counts.items()],
    )


def _rotate() -> tuple[int, int, float, float]:
    """The summary requests of each visit, and the megabytes in the store and added to the process."""
    requests = [0, 0]

    def count(event: makeroom.Event) -> None:
        requests[visit] += event.kind == "summary_request"

    client = QuickClient(makeroom.wrap(FreeProvider().openai(), context_window=ROTATION_WINDOW, on_event=count))
    before = peak_megabytes()
    for visit in (0, 1):
        for number in range(CONVERSATIONS):
            history = plain_chat(4, seed=number)
            history[1]["content"] += f" My order is AB{number:06}."
            ask(client, "chat", history + visit * [say("assistant", "OK."), say("user", "And then?")])
    stored = sum(store._bytes for store in gc.get_objects() if type(store) is MemoryStore)
    return *requests, stored / 1e6, peak_megabytes() - before


def _summary_requests(as_sent: Callable[[History], History]) -> int:
    history, provider = plain_chat(TURNS), Provider(WINDOW)
    client = MAKEROOM.connect(provider, WINDOW)
    for end in reply_positions(history):
        if replay(client, provider, "chat", as_sent(history[:end])) is None:
            raise RuntimeError(f"The call with {end} messages failed.")
    return sum(request.purpose == "summary" for request in provider.requests)


def _slide(history: History) -> History:
    return [history[0], *history[1:][-LAST_MESSAGES:]]


def _stamp(history: History) -> History:
    hours, minutes = divmod(len(history), 60)
    return [history[0], say("user", f"It is {hours:02}:{minutes:02}. {history[1]['content']}"), *history[2:]]
