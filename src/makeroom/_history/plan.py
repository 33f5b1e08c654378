"""The decisions made about one history, and the message list that follows from them."""

import dataclasses
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self, TypeAlias

from makeroom._base.json import Json
from makeroom._formats import Format
from makeroom._history.frame import is_checked
from makeroom._history.history import History
from makeroom._history.opening import open_with_frame
from makeroom._history.quotes import Quoted, write_quotes

_GAP = "[…]"
_LEAST_GONE_FROM_ARGUMENT = 200


class Trim(NamedTuple):
    """A text keeps `keep` characters at each end and some passages between, around a marker.

    In a call, that goes for each long string of its arguments.
    """

    keep: int
    marker: str
    passages: tuple[tuple[int, int], ...] = ()

    def spans(self, length: int) -> list[tuple[int, int]]:
        """The start and end of each stretch that stays, in order. The first and last may be empty."""
        spans = [(0, self.keep)]
        for start, end in sorted([*self.passages, (length - self.keep, length)]):
            if end > length:  # A passage of a longer string in the same call.
                continue
            if start <= spans[-1][1]:
                spans[-1] = spans[-1][0], max(end, spans[-1][1])
            else:
                spans.append((start, end))
        return spans

    def apply(self, text: str) -> str:
        first, *others = (text[start:end] for start, end in self.spans(len(text)))
        rest = f"\n{_GAP}\n".join(others)
        return "\n".join(filter(None, [first, self.marker, rest])) if others else text

    def apply_to_argument(self, text: str) -> str:
        return self.apply(text) if len(text) - 2 * self.keep >= _LEAST_GONE_FROM_ARGUMENT else text


Place: TypeAlias = tuple[int, int]
"""An item, and the number of a piece in it."""
Trims: TypeAlias = dict[Place, Trim]


@dataclass(frozen=True)
class Plan:
    """Holds indices and our own text only, so the caller's current items (and cache marks) are what is sent."""

    cut: int = 0
    """Items before this index are summarised."""
    kept: tuple[int, ...] = ()
    """The items before the cut that are sent all the same."""
    frame: str = ""
    apart: bool = False
    """Whether the frame is a message of its own, followed by an acknowledgement."""
    trims: Trims = field(default_factory=dict)
    media_removed: tuple[int, ...] = ()
    """Items whose attachments are removed."""
    sealed: int = 0
    """Thinking before this index was made under another prefix, and is removed."""
    recalled: dict[int, tuple[Quoted, ...]] = field(default_factory=dict)
    """For a user's message, the places of the earlier text that is quoted ahead of it."""
    holds_prompt: bool = False
    """Whether the frame has words from the system prompt."""
    flushed: bool = False
    awaits_summary_after: int | None = None
    """Set while a digest stands in for a summary that came too late: the cut of the summary before it."""
    covered: int = 0
    """How many items the plan depends on. It is stored under their fingerprint."""
    made_at: int = 0
    """The length of the history that needed its latest change of the prefix."""
    ratio: float = 1.0
    """The provider's tokens for each estimated one in this conversation, for workers that have not seen it."""
    serial: int = 0
    """One more than that of the stored plan which it replaces."""

    def replace(self, **changes: Any) -> Self:
        return dataclasses.replace(self, **changes)

    @property
    def edits_text(self) -> bool:
        """Whether any of the history's text is left out."""
        return bool(self.cut or self.trims)

    def visible(self, history: History) -> list[int]:
        return [*self.kept, *range(max(self.cut, history.ignored), len(history))]

    def to_json(self) -> Json:
        trims = [[*place, *trim] for place, trim in self.trims.items()]
        recalled = [[index, [list(place) for place in places]] for index, places in self.recalled.items()]
        return {**vars(self), "trims": trims, "recalled": recalled}

    @classmethod
    def from_json(cls, data: Json) -> Self:
        trims = {
            (index, number): Trim(keep, marker, tuple(map(tuple, passages)))
            for index, number, keep, marker, passages in data["trims"]
        }
        rebuilt: Json = {"kept": tuple(data["kept"]), "media_removed": tuple(data["media_removed"]), "trims": trims}
        rebuilt["recalled"] = {index: tuple(map(tuple, places)) for index, places in data["recalled"]}
        return cls(**data | rebuilt)


def render(history: History, plan: Plan, *, one_frame: bool = False) -> list[Json]:
    """The message list to send. Items that the plan does not edit are the caller's own objects.

    A new frame replaces the one that the list came with. But one that fails its check may be the user's own text, so
    it stays while its message is the request. `one_frame` replaces that too, for a list that the caller will keep.
    """
    form, items = history.format, history.items.copy()
    place, frame = history.inherited if plan.edits_text else (-1, "")
    if frame:
        items[place] = history.unframed(place)
    for (index, number), trim in plan.trims.items():
        items[index] = trimmed(form, items[index], number, trim)
    if frame and not (
        plan.cut and (one_frame or is_checked(frame) or history.turn_start(plan.cut) not in (place, None))
    ):
        edited = any(index == place for index, _ in plan.trims)
        items[place] = form.with_lead(items[place], frame) if edited else history.items[place]
    for index in plan.media_removed:
        items[index] = form.without_media(items[index])
    for index, places in plan.recalled.items():
        items[index] = _with_quotes(history, items[index], write_quotes(history.past, places))
    items[plan.cut : plan.sealed] = form.without_thinking(items[plan.cut : plan.sealed])
    if not plan.cut:
        return history.head + items
    for index in plan.kept:
        if index < plan.sealed:
            items[index] = form.without_thinking([items[index]])[0]
    opening = [(index, items[index]) for index in (*plan.kept, plan.cut) if index < len(items)]
    return [
        *history.head,
        *open_with_frame(form, opening, plan.frame, plan.cut, apart=plan.apart),
        *items[plan.cut + 1 :],
    ]


def edited_item(history: History, plan: Plan, index: int) -> Json:
    """One item with the plan's trims."""
    item = history.unframed(index)
    for number in range(len(history.pieces[index])):
        if trim := plan.trims.get((index, number)):
            item = trimmed(history.format, item, number, trim)
    return item


def trimmed(form: Format, item: Json, number: int, trim: Trim) -> Json:
    """The item with its `number`-th piece trimmed. It is the same object if that piece cannot be edited."""
    *before, piece = form.pieces(item)[: number + 1]
    slot = sum(other.kind == piece.kind for other in before)
    if piece.kind == "call":
        return form.with_arguments(item, slot, trim.apply_to_argument)
    return (form.with_result if piece.kind == "result" else form.with_words)(item, slot, trim.apply(piece.text))


def _with_quotes(history: History, item: Json, quotes: str) -> Json:
    """The message with `quotes` ahead of the user's words. A frame of ours in it stays first."""
    form, frame = history.format, history.inherited[1]
    if is_checked(frame) and form.text(item).startswith(frame):
        return form.with_lead(form.with_lead(form.without_lead(item, frame), quotes), frame)
    return form.with_lead(item, quotes)
