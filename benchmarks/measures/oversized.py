"""Histories that arrive too large for the window: is each one answered?"""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import makeroom
from benchmarks import peers
from benchmarks.contenders import provider_for
from benchmarks.peers.base import Peer
from benchmarks.table import Table, count_of
from makeroom.testing import Provider
from workloads import FORMATS, OVERSIZED, History, connect, interleave, load
from workloads.conversion import message_text
from workloads.desk import replay, size_of

WINDOWS = (4_096, 8_192, 12_000)

_Case = tuple[str, History, int]


def run(data: Path | None) -> Iterator[Table]:
    cases = [
        (name, history, window)
        for name, history in _histories(data)
        for window in WINDOWS
        if size_of(Provider(), "chat", history) > window
    ]
    outcomes = {f"makeroom, {format}": _try_all(cases, format, partial(_ours, format)) for format in FORMATS}
    outcomes |= {peer.name: _try_all(cases, "chat", partial(_theirs, peer)) for peer in peers.installed()}
    yield Table(
        f"Oversized histories answered, in windows of {', '.join(map(str, WINDOWS))} tokens",
        ["", "Answered", "Not answered in at least one window"],
        [[name, count_of(answered), _failures(cases, answered)] for name, answered in outcomes.items()],
    )


def _histories(data: Path | None) -> Iterator[tuple[str, History]]:
    yield from ((name, make()) for name, make in OVERSIZED.items())
    if data:
        yield from (("swe-agent", _until_a_reply(history)) for history in load(data, "swe-agent"))
        yield from ((name, _until_a_reply(interleave(load(data, name)[:24]))) for name in ("tau-bench", "crosswoz"))


def _until_a_reply(history: History) -> History:
    return history[: max(end for end, message in enumerate(history) if message["role"] == "assistant")]


def _ours(format: str, provider: Provider) -> Any:
    return makeroom.wrap(connect(provider, format))


def _theirs(peer: type[Peer], provider: Provider) -> Peer:
    return peer(provider, provider.window)


def _try_all(cases: list[_Case], format: str, client_of: Callable[[Provider], Any]) -> list[bool]:
    """An answer to a request that lost the user's last message does not count."""
    outcomes = []
    for _, history, window in cases:
        provider = provider_for(format, window)
        sent = replay(client_of(provider), provider, format, history)
        pending = next(message for message in reversed(history) if message["role"] == "user")
        outcomes.append(sent is not None and message_text(pending) in sent.text)
    return outcomes


def _failures(cases: list[_Case], answered: list[bool]) -> str:
    return ", ".join(dict.fromkeys(name for (name, _, _), done in zip(cases, answered, strict=True) if not done))
