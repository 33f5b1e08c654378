"""On real Ollama: time to the first token over a long chat, against Ollama's own truncation."""

import time
from collections.abc import Iterator, Sequence
from statistics import fmean, median
from typing import Any

import ollama

import makeroom
from benchmarks.options import Options
from benchmarks.table import Table
from tests.live import servers
from workloads.generated import say
from workloads.small_talk import small_talk

SIZE = "135M"
TURNS = 35
_OPTIONS = {"temperature": 0, "num_predict": 1}


def run(options: Options) -> Iterator[Table]:
    # A server for each, since taking turns on one would evict each other's prompt cache.
    with servers.run_ollama(SIZE) as first, servers.run_ollama(SIZE) as second, servers.run_ollama(SIZE) as third:
        clients = {
            "Ollama's truncation": ollama.Client(host=first.url),
            "makeroom": makeroom.wrap(ollama.Client(host=second.url)),
            'makeroom, `mode="digest"`': makeroom.wrap(ollama.Client(host=third.url), mode="digest"),
        }
        history = [say("system", "You are a helpful travel assistant."), *small_talk(TURNS + 1)]
        turns = [
            [_wait(client, first.model, history[:end]) for client in clients.values()]
            for end in range(2, len(history), 2)
        ]
    waits = zip(*turns[1:], strict=True)  # The first turn loads the model.
    yield Table(
        f"Seconds to the first token over {TURNS} turns: SmolLM2-{SIZE}, {servers.WINDOW:,}-token window, one thread",
        ["", "Median", "Mean", "Slowest"],
        [[name, *_cells(each)] for name, each in zip(clients, waits, strict=True)],
    )


def _wait(client: Any, model: str, messages: list[Any]) -> float:
    start = time.perf_counter()
    arrivals = [time.perf_counter() for _ in client.chat(model=model, messages=messages, options=_OPTIONS, stream=True)]
    return arrivals[0] - start


def _cells(waits: Sequence[float]) -> list[str]:
    return [f"{summarise(waits):.2f}" for summarise in (median, fmean, max)]
