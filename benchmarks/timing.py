"""CPU time that holds up on a busy machine: contenders take turns, and each is compared within its round."""

import gc
import sys
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from random import Random
from statistics import median

Times = dict[str, list[float]]


def cpu_seconds(action: Callable[[], object]) -> float:
    gc.collect()
    start = time.process_time()
    action()
    return time.process_time() - start


def take_turns(rounds: Iterable[Mapping[str, Callable[[], object]]]) -> Times:
    """Time each round's actions in a shuffled order. The first round only warms up."""
    times: Times = {}
    for number, actions in enumerate(rounds):
        gc.freeze()  # Or a collection would charge one contender for walking the others' data.
        for name in Random(number).sample(list(actions), len(actions)):
            times.setdefault(name, []).append(cpu_seconds(actions[name]))
    gc.unfreeze()
    return {name: times[name][1:] for name in actions}


def ratio(times: Sequence[float], baseline: Sequence[float]) -> float:
    return median(time / base for time, base in zip(times, baseline, strict=True))


def peak_megabytes() -> float:
    import resource  # Not on Windows, where the other measures still run.

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)
