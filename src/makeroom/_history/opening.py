"""How a compacted list begins: the kept items and the frame, in an order that every provider accepts."""

from makeroom._base.json import Json
from makeroom._formats import Format

ACKNOWLEDGEMENT = "Understood."
OMISSION = "(Some messages are left out here.)"
_NO_NEIGHBOUR = -2


def open_with_frame(form: Format, opening: list[tuple[int, Json]], frame: str, cut: int, *, apart: bool) -> list[Json]:
    """The kept items and the first of the tail, with the frame in the first user message and roles alternating."""
    anchored = max((n + 1 for n, (_, item) in enumerate(opening) if form.kind(item) == "anchor"), default=0)
    anchored = next((n for n in range(anchored, len(opening)) if form.kind(opening[n][1]) != "result"), len(opening))
    out, rest = [item for _, item in opening[:anchored]], opening[anchored:]
    first = next((n for n, (_, item) in enumerate(rest) if form.kind(item) != "system"), len(rest))
    systems, rest = [item for _, item in rest[:first]], rest[first:]
    # Old system messages that may not lead follow a frame of its own, since after the user's words they would be new.
    if not apart and rest and form.kind(rest[0][1]) == "user" and (form.system_may_lead or not systems):
        (previous, item), *rest = rest
        carrier = form.with_lead(item, frame) if frame else item
    else:
        previous, carrier = _NO_NEIGHBOUR, form.message("user", frame or OMISSION)
    out += [*systems, carrier] if form.system_may_lead else [carrier, *systems]
    speaker = "user"
    for index, item in rest:
        kind = form.kind(item)
        if index != previous + 1 or form.kind(out[-1]) == "system":
            out += _bridge(form, speaker, kind)
        out.append(item)
        previous = index
        if kind != "system":
            speaker = kind
        elif not form.system_may_lead:
            speaker = "user"
    return out + (_bridge(form, speaker, "user") if apart and opening[-1:] != [(cut, out[-1])] else [])


def _bridge(form: Format, before: str, after: str) -> list[Json]:
    """What must stand between two items that were not neighbours."""
    if after == "user" and before in ("user", "result"):
        return [form.message("assistant", ACKNOWLEDGEMENT)]
    follows_user = after == "assistant" or (after == "system" and not form.system_may_lead)
    return [form.message("user", OMISSION)] if before == "assistant" and follows_user else []
