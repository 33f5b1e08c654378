"""The decisions made about one history, and the message list that follows from them."""

import dataclasses
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

from makeroom._base.json import Json
from makeroom._formats import Format
from makeroom._history.history import History
from makeroom._history.opening import open_with_frame
from makeroom._history.quotes import Quoted, write_quotes


class Trim(NamedTuple):
    """A tool result keeps this many characters at each end, around a marker."""

    keep: int
    marker: str

    def apply(self, text: str) -> str:
        return f"{text[: self.keep]}\n{self.marker}\n{text[-self.keep :]}" if self.keep else self.marker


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
    trims: dict[tuple[int, int], Trim] = field(default_factory=dict)
    """By item and result slot."""
    media_removed: tuple[int, ...] = ()
    """Items whose attachments are removed."""
    sealed: int = 0
    """Thinking before this index was made under another prefix, and is removed."""
    recalled: dict[int, tuple[Quoted, ...]] = field(default_factory=dict)
    """For a user's message, the places of the earlier text that is quoted ahead of it."""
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
        trims = {(index, slot): Trim(keep, marker) for index, slot, keep, marker in data["trims"]}
        rebuilt: Json = {"kept": tuple(data["kept"]), "media_removed": tuple(data["media_removed"]), "trims": trims}
        rebuilt["recalled"] = {index: tuple(map(tuple, places)) for index, places in data["recalled"]}
        return cls(**data | rebuilt)


def render(history: History, plan: Plan) -> list[Json]:
    """The message list to send. Items that the plan does not edit are the caller's own objects."""
    form, items = history.format, history.items.copy()
    if plan.cut and (place := history.inherited[0]) >= 0:
        items[place] = history.unframed(place)
    for (index, slot), trim in plan.trims.items():
        items[index] = trimmed(form, items[index], slot, trim)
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
    for (position, slot), trim in plan.trims.items():
        item = trimmed(history.format, item, slot, trim) if position == index else item
    return item


def trimmed(form: Format, item: Json, slot: int, trim: Trim) -> Json:
    text = [piece.text for piece in form.pieces(item) if piece.kind == "result"][slot] if trim.keep else ""
    return form.with_result(item, slot, trim.apply(text))


def _with_quotes(history: History, item: Json, quotes: str) -> Json:
    """The message with `quotes` ahead of the user's words. A frame in it stays first."""
    form, frame = history.format, history.inherited[1]
    if frame and form.text(item).startswith(frame):
        return form.with_lead(form.with_lead(form.without_lead(item, frame), quotes), frame)
    return form.with_lead(item, quotes)
