"""The whole of a conversation as recall searches it: a session's notes and archive, then the caller's list."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from makeroom._base.passage import Passage

NOTES = 0
"""The position of the memory notes. Messages follow."""


class Archive(NamedTuple):
    """What a session holds that the caller's list does not."""

    notes: Sequence[Passage] = ()
    messages: Sequence[Sequence[Passage]] = ()
    """The passages of each message that the frame at the start of the list stands for."""
    start: int = 0
    """The first item of the list that follows them."""
    ids: Sequence[str] = ()
    """The session's name for each item of the list. Like a prefix hash it stands for all that came before."""


class Past:
    """Gives a message the same position in a full list and in one that a session has resumed."""

    def __init__(
        self,
        archive: Archive,
        length: int,
        passages_of: Callable[[int], Sequence[Passage]],
        prefix_hash: Callable[[int], str],
    ) -> None:
        self._archive = archive
        self._length = length
        self._passages_of = passages_of
        self._prefix_hash = prefix_hash
        self._shift = NOTES + 1 + len(archive.messages) - archive.start

    def position(self, index: int) -> int:
        """The position of an item of the list."""
        return max(index, self._archive.start) + self._shift

    def index(self, position: int) -> int | None:
        """The item of the list at a position, unless that is in the archive."""
        index = position - self._shift
        return index if self._archive.start <= index < self._length else None

    def passages(self, position: int) -> Sequence[Passage]:
        if (index := self.index(position)) is not None:
            return self._passages_of(index)
        if position == NOTES:
            return self._archive.notes
        return self._archive.messages[position - NOTES - 1] if position <= len(self._archive.messages) else ()

    def fingerprint(self, position: int) -> str | None:
        """Stands for the message at `position` and all before it. None if it is in the archive."""
        if (index := self.index(position)) is None:
            return None
        own = self._archive.ids[index] if self._archive.ids else self._prefix_hash(index + 1)
        return f"{own} {hash(tuple(self._archive.notes))}"
