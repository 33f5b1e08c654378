"""Recorded conversations, read from a data folder."""

import json
from pathlib import Path

from workloads.conversion import History

DATA_FILES = {
    "tau-bench": "tau-bench/airline.jsonl",
    "swe-agent": "swe-agent/trajectories.jsonl",
    "crosswoz": "crosswoz/dialogues.jsonl",
}


def load(folder: str | Path, name: str) -> list[History]:
    with (Path(folder) / DATA_FILES[name]).open(encoding="utf-8") as lines:
        return [json.loads(line)["messages"] for line in lines]
