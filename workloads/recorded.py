"""Recorded conversations and labelled samples, read from a data folder."""

import json
from pathlib import Path

from workloads.conversion import History, Json

DATA_FILES = {
    "tau-bench": "tau-bench/airline.jsonl",
    "swe-agent": "swe-agent/trajectories.jsonl",
    "crosswoz": "crosswoz/dialogues.jsonl",
    "pi": "pi/session.jsonl",
    "locomo": "locomo/conversations.jsonl",
    "beam-100k": "beam/100k.jsonl",
    "beam-500k": "beam/500k.jsonl",
    "rules": "rules/messages.jsonl",
    "revocations": "rules/revocations.jsonl",
    "errors": "provider-errors.jsonl",
}


def load_rows(folder: str | Path, name: str) -> list[Json]:
    with (Path(folder) / DATA_FILES[name]).open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines if line.strip()]


def load(folder: str | Path, name: str) -> list[History]:
    return [row["messages"] for row in load_rows(folder, name)]
