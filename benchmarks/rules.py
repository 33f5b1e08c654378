"""Measure the standing-rule finder: python benchmarks/rules.py [DATA_FOLDER] [--verbose]

The cases in rule_cases.txt are model-written and model-labelled. The finder was fitted to all batches but the last,
so only that one shows recall on unseen rules; the others guard against regressions. DATA_FOLDER holds */*.jsonl files
of conversations in OpenAI chat form; their user messages serve as negatives, and as the text to which each rule is
appended.
"""

import argparse
import json
import time
from collections import defaultdict
from itertools import chain, cycle
from pathlib import Path

from makeroom._extract.rules import find_rules

CARRIERS = [
    "Sure, my account is kim_4471.",
    "Can you look into it?",
    "The order number is ZX81QP",
    "That works. Thanks!",
]


def load_cases() -> dict[str, list[tuple[bool, str]]]:
    """Return each batch's (is a rule, text) pairs."""
    batches: dict[str, list[tuple[bool, str]]] = defaultdict(list)
    name = ""
    for line in Path(__file__).with_name("rule_cases.txt").read_text(encoding="utf-8").splitlines():
        if line.startswith("== "):
            name = line[3:]
        elif line.startswith(("+ ", "- ")):
            batches[name].append((line[0] == "+", line[2:].replace("\\n", "\n")))
    return batches


def load_messages(path: Path) -> list[str]:
    """Return the user messages of a file of conversations."""
    rows = map(json.loads, path.read_text(encoding="utf-8").splitlines())
    return [message["content"] for row in rows for message in row["messages"] if message["role"] == "user"]


def survives(rule: str, carrier: str) -> bool:
    """Tell whether the rule is carried word for word when appended to another message."""
    return rule in " ".join(found.text for found in find_rules(f"{carrier} {rule}"))


def report(title: str, wrong: list[str], verbose: bool) -> None:
    print(title)
    if verbose:
        print(*(f"    {text!r}\n" for text in wrong), sep="", end="")


def measure_cases(carriers: list[str], verbose: bool) -> None:
    hosts = cycle(carriers)
    *fitted, unseen = load_cases().values()
    for name, cases in {"Fitted cases": list(chain(*fitted)), "Unseen cases": unseen}.items():
        rules = [text for is_rule, text in cases if is_rule]
        missed = [rule for rule in rules if not survives(rule, next(hosts))]
        false = [found.text for is_rule, text in cases if not is_rule for found in find_rules(text)]
        kept = len(rules) - len(missed)
        report(f"{name}: recall {kept}/{len(rules)} ({kept / len(rules):.1%})", missed, verbose)
        share = len(false) / max(1, kept + len(false))
        report(
            f"  {len(false)} false from {len(cases) - len(rules)} hard negatives, {share:.1%} of carried",
            false,
            verbose,
        )


def measure_real(name: str, messages: list[str], verbose: bool) -> None:
    started = time.perf_counter()
    found = [rule.text for message in messages for rule in find_rules(message)]
    each = (time.perf_counter() - started) / len(messages) * 1000
    report(f"{name}: {len(found)} rules in {len(messages)} real messages, {each:.2f} ms each", found, verbose)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", type=Path, help="folder of real conversations")
    parser.add_argument("--verbose", action="store_true", help="print every miss and every false rule")
    arguments = parser.parse_args()
    files = sorted(arguments.data.glob("*/*.jsonl")) if arguments.data else []
    real = {path.parent.name: load_messages(path) for path in files}
    measure_cases(real.get("tau-bench", CARRIERS), arguments.verbose)
    for name, messages in real.items():
        measure_real(name, messages, arguments.verbose)


if __name__ == "__main__":
    main()
