"""Measure `classify` on labelled provider errors.

    python benchmarks/errors.py DATA_FOLDER

The folder holds `provider-errors.jsonl`: one object a line, with `id`, `status`, `body`, `kind`, `limit` and `used`.
The kind `overflow` is makeroom's `context`, and `other` marks a look-alike.
"""

import argparse
import json
from pathlib import Path
from typing import Any

from makeroom._overflow.classify import Overflow, classify


def label(row: dict[str, Any]) -> Overflow | None:
    if row["kind"] == "other":
        return None
    return Overflow("context" if row["kind"] == "overflow" else row["kind"], row.get("limit"), row.get("used"))


def show(name: str, outcomes: list[bool]) -> None:
    share = f"{sum(outcomes) / len(outcomes):.1%}" if outcomes else "n/a"
    print(f"{name:<16}{sum(outcomes):>4} of {len(outcomes):<4}{share:>7}")


def report(rows: list[dict[str, Any]]) -> None:
    results = [(label(row), classify(row["body"], status=row.get("status"))) for row in rows]
    overflows = [(wanted, got) for wanted, got in results if wanted]
    show("recognised", [got is not None for _, got in overflows])
    show("false matches", [got is not None for wanted, got in results if not wanted])
    for field in ("kind", "limit", "used"):
        show(f"right {field}", [bool(got and getattr(got, field) == getattr(want, field)) for want, got in overflows])
    show("all three right", [got == wanted for wanted, got in overflows])
    for row, (wanted, got) in zip(rows, results, strict=True):
        if got != wanted:
            print(f"{row['id']}: labelled {wanted}, got {got}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder that holds provider-errors.jsonl")
    path = parser.parse_args().data / "provider-errors.jsonl"
    if not path.is_file():
        parser.error(f"{path} does not exist")
    report([json.loads(line) for line in path.read_text(encoding="utf-8").split("\n") if line.strip()])


if __name__ == "__main__":
    main()
