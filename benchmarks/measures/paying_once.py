"""Does any way of calling buy the same summary again?"""

import gc
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from random import Random

import makeroom
from benchmarks.contenders import MAKEROOM
from benchmarks.options import Options
from benchmarks.playing import reply_positions
from benchmarks.table import Table, at_most
from benchmarks.timing import peak_megabytes
from benchmarks.workers import in_new_process, in_parallel
from makeroom._stores.memory import MemoryStore
from makeroom.testing import Provider
from workloads import MODEL, History, Json, plain_chat
from workloads.desk import replay
from workloads.generated import prose, say

CONVERSATIONS, ROTATION_TOKENS = 20_000, 512
TURNS, WINDOW = 200, 8_192
LAST_MESSAGES = 161
_MOST_REPEATS = 3
_LONG_REPLY = say("assistant", prose(Random(0), 330))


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
    kinds: Counter[str] = Counter()
    chat = makeroom.wrap(_instant_model, compact_at=ROTATION_TOKENS, on_event=lambda event: kinds.update([event.kind]))
    before, summaries = peak_megabytes(), []
    for later in ([], [say("assistant", "You are welcome."), say("user", "And then?")]):
        for number in range(CONVERSATIONS):
            chat(model=MODEL, messages=[*_support_chat(number), *later])
        summaries.append(kinds.pop("summary_request", 0))
    stored = sum(store._bytes for store in gc.get_objects() if type(store) is MemoryStore)
    return *summaries, stored / 1e6, peak_megabytes() - before


def _instant_model(*, model: str, messages: History, **options: object) -> Json:
    """A plain function, since an SDK would take most of the time."""
    return {"choices": [{"message": say("assistant", "The user asked about an order."), "finish_reason": "stop"}]}


def _support_chat(number: int) -> History:
    """Every chat opens with the same system prompt, and is longer than `ROTATION_TOKENS`."""
    asked = [say("system", "You track orders."), say("user", f"Where is order AB{number:06}?")]
    return [*asked, _LONG_REPLY, say("user", "Go on."), _LONG_REPLY, say("user", "Thank you.")]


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
