"""Turns what a call did into entries."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from makeroom._base.json import Json, dump
from makeroom._extract.redactor import Redactor
from makeroom._formats import FORMATS, Format
from makeroom._models.connection import Exchange
from makeroom._pipeline.recorder import Turn
from makeroom._summary.state import SummaryState
from makeroom.sessions._entries import Carried, Compacted, Context, Message, Position
from makeroom.sessions._ids import child_id, mark, mark_of, short_hash, squashed, stem
from makeroom.sessions._placing import Placement
from makeroom.sessions._state import ArchivedError, State

_CREDENTIAL_FIELD = re.compile(r"api_?key|access_key|secret|password|credential|authori[sz]ation|token$|headers", re.I)


def new_messages(placement: Placement, state: State) -> list[Message]:
    """Entries for the items that are not stored. After an edit, those that the edit left alone are references."""
    history, known = placement.history, placement.known(state)
    form, places = history.format, range(known, len(history))
    # What follows the last reply is new, even if the same was said before.
    answered = max((index for index in places if form.kind(history.items[index]) == "assistant"), default=-1)
    left = _LeftBranch(state, placement.id_before(known)) if answered >= 0 else None
    entries = []
    for index in places:
        id, item = placement.ids[index], history.unframed(index) if placement.base else history.items[index]
        foreign_frame = index == history.inherited[0] and not placement.base
        reference = left.find(form, id, item) if left and index <= answered and not foreign_frame else None
        content = reference or {"message": item}
        entries.append(Message(id=id, parent=placement.id_before(index), format=form.name, **content))
    return entries


def reply_messages(placement: Placement, state: State, reply: Sequence[Json]) -> list[Message]:
    form, entries = placement.history.format, []
    previous, parent = placement.head or short_hash(""), placement.head
    if stem(previous) == stem(last := placement.id_before(placement.known(state)) or ""):
        parent = last  # A successor may have left the last items out, as repeats.
    for item in map(form.as_sent, reply):
        previous = child_id(previous, mark(form, item))
        entries.append(Message(id=previous, parent=parent, format=form.name, message=item))
        parent = previous
    return entries


def changed_context(turn: Turn, state: State) -> list[Context]:
    form, like, old = turn.draft.history.format, turn.endpoint.request, state.context
    inherited, connection = form.inherited(like), turn.endpoint.connection
    options = {key: value for key, value in inherited.items() if not _holds_credential({key: value})}
    withheld: list[str] | None = sorted(connection.option_names | (inherited.keys() - options.keys()))
    if not isinstance(connection, Exchange):  # A compaction by hand does not change what the calls need.
        withheld = old.options_withheld if old else None
    new = Context(
        format=form.name,
        model=turn.endpoint.model,
        options=options,
        system=turn.draft.history.head,
        options_withheld=withheld or None,
    )
    return [] if old and _essence(old) == _essence(new) else [new]


def _holds_credential(value: object) -> bool:
    """By the name of a field at any depth, or by the looks of a text, such as a URL with a password."""
    if isinstance(value, Mapping):
        return any(_CREDENTIAL_FIELD.search(str(key)) or _holds_credential(each) for key, each in value.items())
    if isinstance(value, list | tuple):
        return any(map(_holds_credential, value))
    return isinstance(value, str) and Redactor()(value) != value


def compaction_id(placement: Placement, turn: Turn) -> str | None:
    """Of the compaction in force. The same one has the same id in the full list and in a resumed one."""
    if turn.draft.plan.cut:
        return short_hash(f"{placement.id_before(turn.draft.plan.cut)} {turn.draft.plan.frame}")
    return placement.base.id if placement.base else None


def new_compaction(placement: Placement, turn: Turn, carried: SummaryState, state: State, *, manual: bool) -> Compacted:
    plan, ids = turn.draft.plan, placement.ids
    cut = max(plan.cut, placement.start)
    previous = in_force(placement, state) or placement.base
    before, after = turn.compacted[1:] if turn.compacted else _sizes(turn)
    return Compacted(
        id=compaction_id(placement, turn) or "",
        number=state.compaction_count + 1,
        previous=previous.id if previous else None,
        manual=manual,
        after=placement.id_before(cut) or "",
        first_kept=ids[cut] if cut < len(ids) else None,
        kept=[ids[index] for index in (*plan.kept, *range(plan.cut, cut)) if ids[index]],
        sealed=next(filter(None, reversed(ids[: plan.sealed])), None),
        tokens_before=before,
        tokens_after=after,
        summary=carried.summary,
        frame=plan.frame,
        apart=plan.apart,
        state=_carried(carried),
    )


def with_edits(position: Position, placement: Placement, turn: Turn, state: State) -> Position:
    """The position, with the edits since the compaction that any worker must repeat for the prefix to hold."""
    plan, compaction = turn.draft.plan, state.compactions.get(position.compaction or "")
    quotes = {placement.ids[index]: list(places) for index, places in plan.recalled.items()}
    sealed = placement.ids[plan.sealed - 1] if plan.sealed else None
    return replace(
        position, recalled=quotes or None, sealed=sealed if compaction and sealed != compaction.sealed else None
    )


def in_force(placement: Placement, state: State) -> Compacted | None:
    """The session's current compaction, if it is one of this list."""
    compaction = state.compactions.get(state.position.compaction or "")
    return compaction if compaction and placement.cut_of(compaction) is not None else None


class _LeftBranch:
    """The messages between a fork and the session's head, matched in order against those that replace them."""

    def __init__(self, state: State, fork: str | None) -> None:
        self._state = state
        self._nodes = list(state.ancestors(state.position.head, fork))[::-1]
        self._places: dict[str, list[int]] = defaultdict(list)
        self._next = 0
        for place, node in enumerate(self._nodes):
            self._places[mark_of(node.id)].append(place)

    def find(self, form: Format, id: str, item: Json) -> Json | None:
        if self._next == len(self._nodes):
            return None
        places = self._places[mark_of(id)]
        if (found := bisect_left(places, self._next)) < len(places):
            node, self._next = self._nodes[places[found]], places[found] + 1
            return {"text_of": node.text_of} if node.text_of else {"same_as": node.same_as or node.id}
        try:
            return self._text_of_reply(form, item)
        except ArchivedError:
            return None

    def _text_of_reply(self, form: Format, item: Json) -> Json | None:
        """A caller may keep just the text of a reply that had several parts."""
        if form.kind(item) != "assistant" or any(piece.kind != "text" for piece in form.pieces(item)):
            return None
        ids, text, end = [], "", self._next
        while end < len(self._nodes) and form.kind(body := self._state.body(node := self._nodes[end])) == "assistant":
            ids += node.text_of or [node.same_as or node.id]
            text, end = text + form.text(body), end + 1
        if not text or squashed(text) != squashed(form.text(item)):
            return None
        self._next = end
        return {"text_of": ids}


def _carried(state: SummaryState) -> Carried:
    data = state.to_json()
    return Carried(
        first_request=state.said[0].text if state.said else "",
        rules=[(rule, 1.0) for rule in state.rules],
        facts=data["facts"],
        said=data["said"],
        secret_marks=data["secret_marks"],
    )


def _sizes(turn: Turn) -> tuple[int, int]:
    history = turn.draft.history
    return round(turn.draft.counter.request(history.head + history.items)), round(turn.draft.tokens)


def _essence(context: Context) -> bytes:
    system = FORMATS[context.format].canonical(context.system)
    return dump([context.format, context.model, context.options, context.options_withheld, system])
