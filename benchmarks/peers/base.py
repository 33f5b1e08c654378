"""What the benchmarks ask of a peer, and the configuration that all peers share."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from copy import copy
from types import SimpleNamespace
from typing import Any, ClassVar, Self

from makeroom.testing import Provider
from workloads import History

SUMMARY_HEADERS = {"x-makeroom-purpose": "summary"}
"""Makes the simulated provider answer with its summary, and count the request as one."""

THRESHOLD_SHARE = 0.75
"""Of the window. Each peer acts there, by its own estimate."""

_MOST_TAIL = 20_000


class Peer(ABC):
    """Serves one conversation, whose history only grows."""

    name: ClassVar[str]

    def __init__(self, provider: Provider, window: int) -> None:
        self.client = provider.openai()
        self.threshold = int(THRESHOLD_SHARE * window)
        self.tail = min(window // 5, _MOST_TAIL)
        self._seen = 0

    @property
    def chat(self) -> SimpleNamespace:
        return SimpleNamespace(completions=self)

    def branch(self) -> Self:
        """A copy that can go on in another way than this one."""
        other = copy(self)
        vars(other).update({name: copy(value) for name, value in vars(self).items() if isinstance(value, list | dict)})
        return other

    @abstractmethod
    def create(self, *, model: str, messages: History) -> Any:
        """Make room in the peer's own way, and make the call."""

    @classmethod
    def halving(cls, provider: Provider, history: History) -> Callable[[], object] | None:
        """An action that compacts the older half of `history`, if the peer compacts."""
        return None

    def unseen(self, messages: History) -> History:
        """A framework keeps the history in its own types, so it is charged for converting each message only once."""
        new, self._seen = messages[self._seen :], len(messages)
        return new
