"""The parts of a history that can be shortened, and how calls pair with their results."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from makeroom._base.passage import Passage
from makeroom._history.history import History
from makeroom._history.plan import Place


class Part(NamedTuple):
    """A text, a call or a result: the `number`-th piece of the item at `position`."""

    position: int
    number: int
    passage: Passage

    @property
    def place(self) -> Place:
        return self.position, self.number

    @property
    def text(self) -> str:
        return self.passage.text

    @property
    def role(self) -> str:
        return self.passage.role


class ToolUse(NamedTuple):
    call: Part
    result: Part


def parts_of(history: History, indices: Iterable[int]) -> Iterator[Part]:
    for index in indices:
        pieces = enumerate(history.pieces[index])
        numbers = (
            n for n, piece in pieces if piece.kind in ("call", "result") or (piece.kind == "text" and piece.text)
        )
        # An instruction for one turn has pieces, but no passages.
        for number, passage in zip(numbers, history.passages([index]), strict=False):
            yield Part(index, number, passage)


def tool_uses(parts: Iterable[Part]) -> list[ToolUse]:
    """Each result with its call, in order."""
    waiting: dict[tuple[str, str], Part] = {}
    uses = []
    for part in parts:
        passage = part.passage
        if part.role == "call":
            waiting[passage.tool, passage.text] = part
        elif part.role == "result" and (call := waiting.get((passage.tool, passage.arguments))):
            uses.append(ToolUse(call, part))
    return uses
