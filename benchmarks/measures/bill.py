"""What each contender pays for a conversation that is played call by call, over what `trim_messages` pays."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain

from benchmarks.contenders import DIGEST, MAKEROOM, UNTOLD, Contender, contenders
from benchmarks.options import Options
from benchmarks.paying import Bill, pay
from benchmarks.peers.langchain import Trim
from benchmarks.table import ABSENT, Table, share_of
from benchmarks.workers import in_parallel
from workloads import Json, desk_history
from workloads.recorded import load_rows

WINDOW = 8_192
DESK_SEEDS = 3
LOCOMO_CHATS = 2


def run(options: Options) -> Iterator[Table]:
    desks = [{"messages": desk_history(options.data, seed=seed)} for seed in range(DESK_SEEDS)]
    yield _compare(options, f"The desk with 12 customers, {DESK_SEEDS} seeds", desks)
    chats = load_rows(options.data, "locomo")[:LOCOMO_CHATS]
    yield _compare(options, f"{LOCOMO_CHATS} LoCoMo chats played turn by turn", chats)


def _compare(options: Options, title: str, chats: Sequence[Json]) -> Table:
    baseline = Contender(Trim.name, Trim)
    everyone = list(dict.fromkeys([*contenders(options, MAKEROOM, UNTOLD, DIGEST), baseline]))
    long = in_parallel(
        {each: [partial(pay, each, c["messages"], WINDOW, c.get("questions", ())) for c in chats] for each in everyone}
    )
    summarising = [each for each in everyone if any(bill.summaries for bill in long[each])]
    short = long | in_parallel(
        {each: [partial(pay, each, c["messages"], WINDOW, long_summaries=False) for c in chats] for each in summarising}
    )
    input_only = {each: sum(bill.input_only for bill in bills) for each, bills in short.items()}
    in_full = {each: sum(bill.in_full for bill in bills) for each, bills in long.items()}
    rows = [
        {"": each.name, "Full bill": f"{in_full[each] / in_full[baseline]:.2f}"}
        | {"Input alone": f"{input_only[each] / input_only[baseline]:.2f}"}
        | _details(long[each])
        for each in everyone
    ]
    return Table(f"{title}, in {WINDOW:,} tokens", list(rows[0]), [list(row.values()) for row in rows])


def _details(bills: Sequence[Bill]) -> dict[str, object]:
    read, cached = sum(bill.summary_input for bill in bills), sum(bill.cached_summary_input for bill in bills)
    evidence = list(chain(*(bill.evidence for bill in bills)))
    return {
        "Summary requests": sum(bill.summaries for bill in bills),
        "Their input that is cached": f"{cached / read:.0%}" if read else ABSENT,
        "Failed calls": sum(bill.failed_calls for bill in bills),
    } | ({"Evidence afterwards": share_of(evidence)} if evidence else {})
