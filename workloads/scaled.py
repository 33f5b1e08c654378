"""The desk's conversations, made longer."""

from collections.abc import Iterator
from itertools import count, islice
from pathlib import Path
from random import Random

from workloads.conversion import History, Json, calls_of, with_unique_ids
from workloads.desk import desk_history
from workloads.generated import prose

_CHARACTERS_PER_WORD = 6


def long_history(folder: Path | None, messages: int, *, seed: int = 0) -> History:
    """One desk after another, up to the last user message within `messages`."""
    history = list(islice(with_unique_ids(_desks(folder, seed)), messages))
    while history[-1]["role"] != "user":
        history.pop()
    return history


def _desks(folder: Path | None, seed: int) -> Iterator[Json]:
    """Each desk has its digits swapped in its own way, so that recordings that come round again hit no cache."""
    for number in count():
        digits = str.maketrans("123456789", "".join(Random(f"{seed} {number}").sample("123456789", 9)))
        for message in desk_history(folder, seed=seed * 1000 + number, customers=48)[bool(number) :]:
            for call in calls_of(message):
                call["function"]["arguments"] = _swap(call["function"]["arguments"], digits)
            yield message | {"content": message["content"] and _swap(message["content"], digits)}


def _swap(text: str, digits: dict[int, int]) -> str:
    return text if "\\u" in text else text.translate(digits)


def padded(history: History, factor: float) -> History:
    """A copy in which prose makes every text `factor` times as long. JSON results stay JSON."""
    rng = Random(0)

    def pad(text: str) -> str:
        filler = prose(rng, round(len(text) * (factor - 1) / _CHARACTERS_PER_WORD))
        return f'{{"result": {text}, "notes": "{filler}"}}' if text.startswith(("{", "[")) else f"{text}\n\n{filler}"

    return [message | {"content": message["content"] and pad(message["content"])} for message in history]
