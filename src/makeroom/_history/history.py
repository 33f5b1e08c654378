"""A caller's message list, read without being changed: its fingerprints, its steps and its text."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property, lru_cache

from makeroom._base.json import Json
from makeroom._base.passage import Passage
from makeroom._formats import Format, Kind, Piece
from makeroom._history.frame import find_frame
from makeroom._history.hashing import Hashes
from makeroom._history.pairs import Pairing, pair_up
from makeroom._history.past import Archive, Past

_MOST_READ_ITEMS = 8_192


class ItemPieces:
    """The pieces of each item by index. An item is read when it is asked for, and only the latest read are kept."""

    def __init__(self, read: Callable[[int], list[Piece]], length: int) -> None:
        self._read = lru_cache(_MOST_READ_ITEMS)(lambda index: tuple(read(index)))
        self._length = length

    def __getitem__(self, index: int) -> tuple[Piece, ...]:
        return self._read(index)

    def __iter__(self) -> Iterator[tuple[Piece, ...]]:
        return map(self._read, range(self._length))


class History:
    """Indices count from the first item after the leading system messages, which may change from call to call."""

    def __init__(self, form: Format, items: Sequence[Json]) -> None:
        self.format = form
        start = next((i for i, item in enumerate(items) if form.kind(item) != "system"), len(items))
        self.head = list(items[:start])
        self.items = list(items[start:])
        self.archive = Archive()
        """What a session holds from before this list. It is set only where recall may need it."""

    def __len__(self) -> int:
        return len(self.items)

    def prefix_hashes(self, counts: Iterable[int]) -> list[str]:
        """A fingerprint of the first `count` items, for each count."""
        return self._hashes.prefixes(counts)

    def prefix_hash(self, count: int) -> str:
        return self._hashes.prefixes([count])[0]

    def stretch_hash(self, start: int, end: int) -> str:
        """A fingerprint of some items that does not depend on where they stand."""
        return self._hashes.stretch(start, end)

    @cached_property
    def _hashes(self) -> Hashes:
        return Hashes(self.items, self.format.canonical)

    @cached_property
    def kinds(self) -> list[Kind]:
        return list(map(self.format.kind, self.items))

    @cached_property
    def pieces(self) -> ItemPieces:
        """The pieces of each item, apart from an inherited frame."""
        items, read = self.items.copy(), self.format.pieces
        if (place := self.inherited[0]) >= 0:
            items[place] = self.unframed(place)
        return ItemPieces(lambda index: read(items[index]), len(items))

    @cached_property
    def ignored(self) -> int:
        """How many items at the start the server does not read, because its own compaction stands for them."""
        return self.format.ignored(self.items)

    @cached_property
    def inherited(self) -> tuple[int, str]:
        """The place and text of our frame, if the caller sent back a compacted list. Otherwise (-1, "")."""
        for index, item in enumerate(self.items):
            if self.format.kind(item) == "user":
                first = self.format.pieces(item)[:1]
                frame = find_frame(first[0].text) if first and first[0].kind == "text" else ""
                return (index, frame) if frame else (-1, "")
        return -1, ""

    def unframed(self, index: int) -> Json:
        place, frame = self.inherited
        return self.format.without_lead(self.items[index], frame) if index == place else self.items[index]

    @cached_property
    def starts(self) -> list[int]:
        """Where each step starts. A step is the least that can stay or go: a message, or calls with their results.

        A late result is part of the step that it follows, and not of its call's.
        """
        inside = bytearray(len(self))
        for result, call, _, late in self.pairing.pairs:
            if not late:
                inside[call + 1 : result + 1] = b"\1" * (result - call)
        glued, items = self.format.glued, self.items
        return [
            index
            for index, kind in enumerate(self.kinds)
            if index == 0 or not (kind == "result" or inside[index] or glued(items[index - 1], items[index]))
        ]

    @cached_property
    def pairing(self) -> Pairing:
        return pair_up(self.kinds, self.pieces)

    def answers_calls_before(self, cut: int, start: int) -> bool:
        """Whether a result from `start` on lacks a call from `cut` on. It reads no more items than that takes."""
        unmatched: set[str] = set()
        for index in reversed(range(cut, len(self))):
            if index < start and not unmatched:
                break
            for piece in reversed(self.pieces[index]):
                if piece.kind == "call":
                    unmatched.discard(piece.call_id)
                elif piece.kind == "result" and index >= start:
                    unmatched.add(piece.call_id)
        return bool(unmatched)

    def passages(self, indices: Iterable[int]) -> Iterator[Passage]:
        for index in indices:
            kind, slot = self.format.kind(self.items[index]), 0
            if kind == "system" and self.format.expires(self.items[index]):
                continue  # A summary or a quote would bring an instruction for one turn back to life.
            for piece in self.pieces[index]:
                if piece.kind == "result":
                    pairs = self.pairing.pairs
                    call = pairs[bisect_left(pairs, (index,)) + slot].call
                    yield Passage("result", piece.text, call.tool or piece.tool, call.text)
                    slot += 1
                elif piece.kind == "call":
                    yield Passage("call", piece.text, piece.tool)
                elif piece.kind == "text" and piece.text:
                    # Text beside a tool result is in a user message, so it is the user's.
                    yield Passage("user" if kind == "result" else "assistant" if kind == "anchor" else kind, piece.text)

    @property
    def past(self) -> Past:
        return Past(self.archive, len(self), lambda index: list(self.passages([index])), self.prefix_hash)

    def uses_tools(self, index: int) -> bool:
        """Whether the item holds a call or a result."""
        return self._with_tools[index]

    @cached_property
    def _with_tools(self) -> list[bool]:
        return [any(each.kind in ("call", "result") for each in pieces) for pieces in self.pieces]

    def is_request(self, index: int) -> bool:
        """Whether the item holds something that the user wrote or attached."""
        kind, pieces = self.format.kind(self.items[index]), self.pieces[index]
        if kind == "user":
            return index != self.inherited[0] or any(piece.text or piece.tokens for piece in pieces)
        return kind == "result" and any(piece.kind == "text" for piece in pieces)

    def turn_start(self, before: int) -> int | None:
        """The last user message ahead of `before`."""
        return next((index for index in reversed(range(before)) if self.kinds[index] == "user"), None)
