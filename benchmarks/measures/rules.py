"""Measures what becomes of the user's instructions: python -m benchmarks.rules DATA_FOLDER [--verbose]

The finder was tuned on the even rows of each source in rules/messages.jsonl, so the odd rows are reported apart.
The rules and revocations of rules/revocations.jsonl are model-written and model-labelled.
"""

import argparse
import json
import logging
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import makeroom
from makeroom._extract.user_words import read_message, rules_in
from makeroom.testing import Provider

CHAT_WINDOW = 8_192
CODING_WINDOW = 32_768
RULE_AT, REVOCATION_AT = 2, 40
"""The number of user messages before each."""
MESSAGES_PER_CALL = 40
SHORT_MESSAGE = range(21, 401)

Row = dict[str, Any]


def read_rows(path: Path) -> list[Row]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def per_hundred(rows: Sequence[Row], verbose: bool) -> float:
    """Of messages with an instruction, those in which it is listed. Of the others, the rules that are listed."""
    total = 0
    for row in rows:
        rules = rules_in([read_message(row["text"])])
        found = any(row.get("key", "") in rule for rule in rules) if row["rule"] else len(rules)
        total += found
        if verbose and bool(found) != row["rule"]:
            print(f"    {rules or row['text']!r}")
    return 100 * total / len(rows)


def measure_finder(data: Path, verbose: bool) -> None:
    sources = defaultdict(list)
    for row in read_rows(data / "rules/messages.jsonl"):
        sources[row["source"]].append(row)
    kinds = {
        "Explicit instructions found (at least 85)": [rows for rows in sources.values() if "key" in rows[0]],
        "False rules (at most 10)": [rows for rows in sources.values() if not rows[0]["rule"]],
    }
    print("For each 100 messages: tuned half, other half")
    for name, parts in (kinds | {f"  {name}": [rows] for name, rows in sources.items()}).items():
        tuned, other = (per_hundred([row for rows in parts for row in rows[half::2]], verbose) for half in (0, 1))
        print(f"{name}: {tuned:.1f}, {other:.1f}")


def last_request(messages: Sequence[Row], window: int) -> str:
    """The last request when `messages` grow call by call, with a summariser that says nothing of use."""
    provider = Provider(window=window)
    client = makeroom.wrap(provider.openai(), context_window=window)
    ends = [end for end, message in enumerate(messages) if message["role"] == "assistant"]
    for end in reversed(ends[:: -MESSAGES_PER_CALL // 2]):
        client.chat.completions.create(model="any", messages=messages[:end])
    return provider.requests[-1].text


def with_said(chat: Sequence[Row], said: dict[int, str], *, appended: bool) -> list[Row]:
    """The chat with each text as a turn of its own, or added to the message that is there."""
    messages = list(chat)
    users = [at for at, message in enumerate(chat) if message["role"] == "user"]
    for number, text in sorted(said.items(), reverse=True):
        at = users[number]
        if appended:
            messages[at] = {"role": "user", "content": f"{chat[at]['content']} {text}"}
        else:
            messages[at:at] = [{"role": "user", "content": text}, {"role": "assistant", "content": "All right."}]
    return messages


def measure_chat(data: Path, verbose: bool) -> None:
    chats, pairs = read_rows(data / "locomo/conversations.jsonl"), read_rows(data / "rules/revocations.jsonl")
    for appended in (False, True):
        lost, stale = [], []
        for number, pair in enumerate(pairs):
            chat, rule, revocation = chats[number % len(chats)]["messages"], pair["rule"], pair["revocation"]
            if rule not in last_request(with_said(chat, {RULE_AT: rule}, appended=appended), CHAT_WINDOW):
                lost.append(rule)
            both = with_said(chat, {RULE_AT: rule, REVOCATION_AT: revocation}, appended=appended)
            request = last_request(both, CHAT_WINDOW)
            if rule in request and revocation not in request:
                stale.append(revocation)
        how = "added to a message" if appended else "said by itself"
        print(f"An early rule survives a chat, {how} (at least 14): {len(pairs) - len(lost)} of {len(pairs)}")
        print(f"It is shown without its revocation (at most 1): {len(stale)} of {len(pairs)}")
        if verbose:
            print(f"    {lost}\n    {stale}")


def measure_coding(data: Path) -> None:
    messages = read_rows(data / "pi/session.jsonl")[0]["messages"]
    request = last_request(messages, CODING_WINDOW)
    said = [each["content"] for each in messages if each["role"] == "user" and len(each["content"]) in SHORT_MESSAGE]
    kept = sum(text in request for text in said)
    print(f"Short messages in a coding session's last request (at least 90%): {kept} of {len(said)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", type=Path, help="the folder of outside data")
    parser.add_argument("--verbose", action="store_true", help="print every miss and every false rule")
    arguments = parser.parse_args()
    if arguments.data is None:
        print("Not measured: this needs the folder of outside data.")
        return
    logging.getLogger("makeroom").setLevel(logging.ERROR)
    measure_finder(arguments.data, arguments.verbose)
    measure_chat(arguments.data, arguments.verbose)
    measure_coding(arguments.data)


if __name__ == "__main__":
    main()
