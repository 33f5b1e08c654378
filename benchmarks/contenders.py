"""makeroom and its peers on the desk workload."""

from collections.abc import Sequence
from functools import partial
from statistics import fmean

import makeroom
from benchmarks.peers.base import Peer
from makeroom.testing import Provider
from workloads import DeskResult, History, run_desk

DESK_WINDOW = 8192


def our_desk(history: History, format: str = "chat", window: int = DESK_WINDOW, **settings: object) -> DeskResult:
    """makeroom is not told the window."""
    return run_desk(partial(makeroom.wrap, **settings), format, history=history, provider=provider_for(format, window))


def peer_desk(peer: type[Peer], history: History, window: int = DESK_WINDOW) -> DeskResult:
    provider = Provider(window)
    return run_desk(lambda _: peer(provider, window), history=history, provider=provider)


def provider_for(format: str, window: int) -> Provider:
    return Provider(window, server="ollama" if format == "ollama" else "hosted")


def identifier_share(runs: Sequence[DeskResult]) -> float:
    return fmean([run.needed_identifier_share for run in runs], [run.needed_identifiers for run in runs])


def mean_of(runs: Sequence[DeskResult], share: str) -> float:
    """Over all calls, so that a long run weighs more than a short one."""
    return fmean([getattr(run, share) for run in runs], [run.calls for run in runs])
