"""The CPU time that makeroom adds to a call, and how long it holds an asyncio loop."""

import asyncio
import gc
import json
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from itertools import pairwise
from pathlib import Path
from statistics import median
from typing import Any

import makeroom
from benchmarks.contenders import MAKEROOM, Contender, contenders
from benchmarks.free_provider import FreeProvider
from benchmarks.options import Options
from benchmarks.playing import reply_positions
from benchmarks.table import ABSENT, Table, at_most
from benchmarks.timing import Times, ratio, take_turns
from workloads import MODEL, History, ask, load
from workloads.scaled import long_history

LONG_CHAT_WINDOW = 131_072
FIRST_CALL_ROUNDS = 3
LATER_CALLS = 15
COMPACTION_MESSAGES, COMPACTION_ROUNDS = 2_000, 5
FITTING_MESSAGES, FITTING_ROUNDS = (200, 2_000), 25
_ROOMY_WINDOW = 10**7
_TICK_SECONDS = 0.001
_BARE = "bare"

Actions = dict[str, Callable[[], object]]


def run(options: Options) -> Iterator[Table]:
    chat = load(options.data, "beam-500k")[0]
    calls = [chat[:end] for end in reply_positions(chat)[-LATER_CALLS - 1 :]]
    # Each round gets other text, so that no cache in the process has seen it.
    unseen = (_marked(calls[0], number) for number in range(2 * FIRST_CALL_ROUNDS + 2))
    first = take_turns(_calls(_clients([MAKEROOM]), next(unseen)) for _ in range(FIRST_CALL_ROUNDS + 1))
    stalls = _stalls(list(unseen))
    later = take_turns(map(partial(_calls, _clients([MAKEROOM])), calls))
    yield Table(
        f"A BEAM 500K chat in {LONG_CHAT_WINDOW:,} tokens",
        ["", "Bare SDK", "makeroom", "Over the bare SDK", "Target"],
        [
            _row("CPU time of the first call", first, 10),
            _row("CPU time of a later call", later, 1),
            _row("Longest stall of an asyncio loop in the first call", stalls, 1.5),
        ],
    )
    everyone = contenders(options, MAKEROOM)
    timings = [_fitting(everyone, options.data, size) for size in FITTING_MESSAGES]
    timings.append(_compacting(everyone, options.data))
    yield Table(
        "CPU time on the desk's messages",
        [
            "",
            *(f"A call of {size:,} messages that fits, over bare" for size in FITTING_MESSAGES),
            f"One compaction of {COMPACTION_MESSAGES:,} messages, over `json.dumps`",
        ],
        [[each.name, *(_over_bare(times, each.name) for times in timings)] for each in everyone],
    )


def _row(title: str, times: Times, target: float) -> list[str]:
    milliseconds = [f"{median(times[name]) * 1000:,.0f} ms" for name in (_BARE, MAKEROOM.name)]
    return [title, *milliseconds, at_most(ratio(times[MAKEROOM.name], times[_BARE]), target), f"≤ {target}"]


def _over_bare(times: Times, name: str) -> str:
    return f"{ratio(times[name], times[_BARE]):.2f}" if name in times else ABSENT


def _marked(history: History, number: int) -> History:
    return [message | {"content": f"{message['content']} ({number})"} for message in history]


def _clients(everyone: Sequence[Contender], window: int = LONG_CHAT_WINDOW) -> dict[str, Any]:
    clients = {each.name: each.connect_for_timing(FreeProvider(), window) for each in everyone}
    return clients | {_BARE: FreeProvider().openai()}


def _calls(clients: Mapping[str, Any], history: History) -> Actions:
    return {name: partial(ask, client, "chat", history) for name, client in clients.items()}


def _stalls(histories: Sequence[History]) -> Times:
    """The first history only warms up."""
    stalls: Times = {_BARE: [], MAKEROOM.name: []}
    for history in histories:
        wrapped = makeroom.wrap(FreeProvider().async_openai(), context_window=LONG_CHAT_WINDOW)
        for name, client in {_BARE: FreeProvider().async_openai(), MAKEROOM.name: wrapped}.items():
            gc.collect()
            stalls[name].append(asyncio.run(_longest_stall(client, history)))
    return {name: seconds[1:] for name, seconds in stalls.items()}


async def _longest_stall(client: Any, history: History) -> float:
    """The longest wall-clock wait of another task that wants to run every millisecond."""
    ticks, call = [time.perf_counter()], asyncio.ensure_future(ask(client, "chat", history))
    while not call.done():
        await asyncio.sleep(_TICK_SECONDS)
        ticks.append(time.perf_counter())
    await call
    return max(later - earlier for earlier, later in pairwise(ticks))


def _fitting(everyone: Sequence[Contender], data: Path | None, size: int) -> Times:
    history, clients = long_history(data, size + FITTING_ROUNDS), _clients(everyone, _ROOMY_WINDOW)
    return take_turns(_calls(clients, history[:end]) for end in reply_positions(history)[-FITTING_ROUNDS - 1 :])


def _compacting(everyone: Sequence[Contender], data: Path | None) -> Times:
    histories = (long_history(data, COMPACTION_MESSAGES, seed=seed) for seed in range(COMPACTION_ROUNDS + 1))
    return take_turns(_halvings(everyone, history) for history in histories)


def _halvings(everyone: Sequence[Contender], history: History) -> Actions:
    actions = {
        each.name: each.peer.halving(FreeProvider(), history) if each.peer else _halving(history) for each in everyone
    }
    return {name: action for name, action in actions.items() if action} | {_BARE: partial(json.dumps, history)}


def _halving(history: History) -> Callable[[], object]:
    """Compacts the older half. The window holds the whole history, so that one summary request does."""
    # Asked to keep everything, `compact` only counts. The timed client is another, which has seen nothing.
    tokens = makeroom.compact(FreeProvider().openai(), history, model=MODEL, keep_recent_tokens=10**9).tokens_before
    client = makeroom.wrap(FreeProvider().openai(), context_window=4 * tokens)
    return partial(makeroom.compact, client, history, model=MODEL, keep_recent_tokens=tokens // 2)
