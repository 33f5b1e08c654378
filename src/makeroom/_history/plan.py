"""The decisions made about one history, and the message list that follows from them."""

import dataclasses
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

from makeroom._base.json import Json
from makeroom._formats import Format
from makeroom._history.history import History

ACKNOWLEDGEMENT = "Understood."
OMISSION = "(Some messages are left out here.)"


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
    bare: tuple[int, ...] = ()
    """Items whose attachments are removed."""
    sealed: int = 0
    """Thinking before this index was made under another prefix, and is removed."""
    flushed: bool = False
    covered: int = 0
    """How many items the plan depends on. It is stored under their fingerprint."""
    made_at: int = 0
    """The length of the history that needed it."""

    def replace(self, **changes: Any) -> Self:
        return dataclasses.replace(self, **changes)

    def visible(self, history: History) -> list[int]:
        return [*self.kept, *range(self.cut, len(history))]

    def to_json(self) -> Json:
        return {**vars(self), "trims": [[*place, *trim] for place, trim in self.trims.items()]}

    @classmethod
    def from_json(cls, data: Json) -> Self:
        trims = {(index, slot): Trim(keep, marker) for index, slot, keep, marker in data["trims"]}
        rebuilt: Json = {"kept": tuple(data["kept"]), "bare": tuple(data["bare"]), "trims": trims}
        return cls(**data | rebuilt)


def render(history: History, plan: Plan) -> list[Json]:
    """The message list to send. Items that the plan does not edit are the caller's own objects."""
    form, items = history.format, history.items.copy()
    if plan.cut and (place := history.inherited[0]) >= 0:
        items[place] = history.unframed(place)
    for (index, slot), trim in plan.trims.items():
        items[index] = trimmed(form, items[index], slot, trim)
    for index in plan.bare:
        items[index] = form.without_media(items[index])
    items[plan.cut : plan.sealed] = form.without_thinking(items[plan.cut : plan.sealed])
    if not plan.cut:
        return history.head + items
    for index in plan.kept:
        if index < plan.sealed:
            items[index] = form.without_thinking([items[index]])[0]
    opening = [(index, items[index]) for index in (*plan.kept, plan.cut) if index < len(items)]
    return [*history.head, *_open(form, plan, opening), *items[plan.cut + 1 :]]


def trimmed(form: Format, item: Json, slot: int, trim: Trim) -> Json:
    text = [piece.text for piece in form.pieces(item) if piece.kind == "result"][slot] if trim.keep else ""
    return form.with_result(item, slot, trim.apply(text))


def _open(form: Format, plan: Plan, opening: list[tuple[int, Json]]) -> list[Json]:
    """The kept items and the first of the tail, with the frame in the first user message and roles alternating."""
    anchored = max((n + 1 for n, (_, item) in enumerate(opening) if form.kind(item) == "anchor"), default=0)
    anchored = next((n for n in range(anchored, len(opening)) if form.kind(opening[n][1]) != "result"), len(opening))
    out, rest = [item for _, item in opening[:anchored]], opening[anchored:]
    first = next((n for n, (_, item) in enumerate(rest) if form.kind(item) != "system"), len(rest))
    systems, rest = [item for _, item in rest[:first]], rest[first:]
    if not plan.apart and rest and form.kind(rest[0][1]) == "user":
        (previous, item), *rest = rest
        carrier = form.with_lead(item, plan.frame) if plan.frame else item
    else:
        previous, carrier = -2, form.message("user", plan.frame or OMISSION)
    out += [*systems, carrier] if form.system_may_lead else [carrier, *systems]
    speaker = "user"
    for index, item in rest:
        kind = form.kind(item)
        if index != previous + 1 or form.kind(out[-1]) == "system":
            out += _bridge(form, speaker, kind)
        out.append(item)
        previous, speaker = index, speaker if kind == "system" else kind
    return out + (_bridge(form, speaker, "user") if plan.apart and opening[-1:] != [(plan.cut, out[-1])] else [])


def _bridge(form: Format, before: str, after: str) -> list[Json]:
    """What must stand between two items that were not neighbours."""
    if after == "user" and before in ("user", "result"):
        return [form.message("assistant", ACKNOWLEDGEMENT)]
    return [form.message("user", OMISSION)] if before == after == "assistant" else []
