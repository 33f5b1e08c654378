"""Plays a recorded conversation to a client, and asks questions about it."""

from collections.abc import Iterable
from itertools import accumulate
from typing import Any

from benchmarks.peers.base import Peer
from makeroom.testing import Provider, Request
from workloads import History, Json
from workloads.conversion import message_text
from workloads.desk import replay
from workloads.generated import say


def reply_positions(history: History) -> list[int]:
    return [end for end, message in enumerate(history) if message["role"] == "assistant"]


def play(client: Any, provider: Provider, history: History) -> list[Request | None]:
    """Makes one call for each recorded reply. Returns the request that answered each, or None if it failed."""
    return [replay(client, provider, "chat", history[:end]) for end in reply_positions(history)]


def play_in_steps(client: Any, provider: Provider, history: History, tokens: float) -> Request | None:
    """Makes a call whenever the history has grown by about `tokens`, and returns the last. Quicker than `play`."""
    sizes = list(accumulate(provider.count(message_text(message)) for message in history))
    ends = {sizes[end] // tokens: end for end in reply_positions(history)}
    return [replay(client, provider, "chat", history[:end]) for end in ends.values()][-1]


def has_evidence(client: Any, provider: Provider, history: History, question: Json) -> bool:
    """Asks one question on a branch of the conversation. makeroom tells branches apart by itself."""
    branch = client.branch() if isinstance(client, Peer) else client
    return holds(replay(branch, provider, "chat", [*history, say("user", question["text"])]), question["evidence"])


def holds(request: Request | None, texts: Iterable[str]) -> bool:
    """Whether each text is in the request, white space aside."""
    if request is None:
        return False
    sent = without_spaces(request.text)
    return all(without_spaces(text) in sent for text in texts)


def without_spaces(text: str) -> str:
    return "".join(text.split())
