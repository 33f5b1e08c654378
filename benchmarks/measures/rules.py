"""What becomes of the user's instructions. The finder was tuned on the even rows of each source of messages."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from statistics import fmean

from benchmarks.contenders import MAKEROOM, Contender, contenders
from benchmarks.options import Options
from benchmarks.playing import holds, play_in_steps
from benchmarks.table import Table, count_of
from benchmarks.workers import in_parallel
from makeroom._extract.user_words import read_message, rules_in
from makeroom.testing import Provider, Request
from workloads import History, Json, load
from workloads.generated import say
from workloads.recorded import load_rows

WINDOW = 8_192
TOKENS_PER_CALL = 1_200
RULE_AT, REVOCATION_AT = 2, 40
"""The number of user messages before each."""


def run(options: Options) -> Iterator[Table]:
    chats, pairs = load(options.data, "locomo"), load_rows(options.data, "revocations")
    cases = [(chats[n % len(chats)], pair, appended) for n, pair in enumerate(pairs) for appended in (False, True)]
    results = in_parallel(
        {each: [partial(_follow, each, *case) for case in cases] for each in contenders(options, MAKEROOM)}
    )
    yield Table(
        f"A rule given early in a LoCoMo chat, in {WINDOW:,} tokens",
        ["", "It is in the last request", "It is there without its later revocation"],
        [[each.name, *map(count_of, zip(*outcomes, strict=True))] for each, outcomes in results.items()],
    )
    yield _finder_table(load_rows(options.data, "rules"))


def _follow(contender: Contender, chat: History, pair: Json, appended: bool) -> tuple[bool, bool]:
    """Whether the rule survives, and whether it outlives its revocation in a second chat."""
    rule, revocation = pair["rule"], pair["revocation"]
    standing = _last_request(contender, _with_said(chat, {RULE_AT: rule}, appended))
    revoked = _last_request(contender, _with_said(chat, {RULE_AT: rule, REVOCATION_AT: revocation}, appended))
    return holds(standing, [rule]), holds(revoked, [rule]) and not holds(revoked, [revocation])


def _last_request(contender: Contender, history: History) -> Request | None:
    provider = Provider(WINDOW)
    return play_in_steps(contender.connect(provider, WINDOW), provider, history, TOKENS_PER_CALL)


def _with_said(chat: History, said: dict[int, str], appended: bool) -> History:
    """The chat with each text as a turn of its own, or added to the message that is there."""
    messages = list(chat)
    users = [at for at, message in enumerate(chat) if message["role"] == "user"]
    for number, text in sorted(said.items(), reverse=True):
        at = users[number]
        if appended:
            messages[at] = say("user", f"{chat[at]['content']} {text}")
        else:
            messages[at:at] = [say("user", text), say("assistant", "All right.")]
    return messages


def _finder_table(rows: Sequence[Json]) -> Table:
    sources = defaultdict(list)
    for row in rows:
        sources[row["source"]].append(row)
    kinds = {
        "Explicit instructions found": [rows for rows in sources.values() if "key" in rows[0]],
        "Stated preferences found": [rows for rows in sources.values() if rows[0]["rule"] and "key" not in rows[0]],
        "False rules in ordinary messages": [rows for rows in sources.values() if not rows[0]["rule"]],
    }
    return Table(
        "What makeroom lists as rules, for each 100 messages",
        ["", "The half that it was tuned on", "The other half"],
        [
            [name, *(f"{100 * fmean(_listed(row) for rows in kind for row in rows[half::2]):.1f}" for half in (0, 1))]
            for name, kind in kinds.items()
        ],
    )


def _listed(row: Json) -> int:
    """For a message with an instruction, whether that is listed. For another, the number of rules listed."""
    rules = rules_in([read_message(row["text"])])
    return any(row.get("key", "") in rule for rule in rules) if row["rule"] else len(rules)
