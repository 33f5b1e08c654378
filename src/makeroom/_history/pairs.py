"""Which call each tool result answers. Ids can repeat or be absent, and a result can come turns after its call."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from makeroom._formats import Kind, Piece

_NO_CALL = Piece("call")


class Pair(NamedTuple):
    """A result and its call. A result without a call has its own index for both."""

    result_index: int
    call_index: int
    call: Piece
    late: bool
    """Whether the conversation could go on between the two."""


class Pairing(NamedTuple):
    pairs: list[Pair]
    """One for each result, in order."""
    running: list[int]
    """The items with calls that may still get a result."""


def pair_up(kinds: Sequence[Kind], pieces_by_item: Iterable[Sequence[Piece]]) -> Pairing:
    pairs = []
    waiting: list[tuple[int, Piece]] = []
    by_id: dict[str, tuple[int, Piece]] = {}
    running: dict[str, int] = {}
    last_user = -1
    for index, (kind, pieces) in enumerate(zip(kinds, pieces_by_item, strict=True)):
        if waiting and kind != "result":
            waiting = []
        if kind == "user":
            last_user = index
        for piece in pieces:
            if piece.kind == "call":
                waiting.append((index, piece))
                by_id[piece.call_id] = index, piece
                call_index = index
            elif piece.kind == "result":
                found = by_id.get(piece.call_id) if piece.call_id else _take_call(waiting, piece.tool)
                call_index, call = found or (index, _NO_CALL)
                was_running = running.pop(piece.call_id, None) is not None
                pairs.append(Pair(index, call_index, call, was_running or call_index < last_user))
            else:
                continue
            if piece.running:
                running[piece.call_id] = call_index
    return Pairing(pairs, sorted(set(running.values())))


def _take_call(waiting: list[tuple[int, Piece]], tool: str) -> tuple[int, Piece] | None:
    """Remove the call that a result without an id answers: the first to its tool, or else the first of all."""
    place = next((n for n, (_, call) in enumerate(waiting) if call.tool == tool), 0)
    return waiting.pop(place) if waiting else None
