"""The part of a conversation that the model still sees: as a list to send, and as entries that stand alone."""

from dataclasses import replace
from datetime import timedelta
from typing import NamedTuple, Self

from makeroom._base.json import Json
from makeroom._formats import FORMATS
from makeroom._history.history import History
from makeroom._history.plan import Plan, render
from makeroom.sessions._entries import Compacted, Entry, Message, Position
from makeroom.sessions._ids import is_repeat, is_system, stem
from makeroom.sessions._state import State

_CACHE_MARKS = ("cache_control", "prompt_cache_breakpoint")
_RETRY_SPAN = timedelta(seconds=60)


class View(NamedTuple):
    compaction: Compacted | None
    kept: list[Message]
    tail: list[Message]

    @classmethod
    def at(cls, state: State, position: Position) -> Self:
        compaction = state.compaction(position.compaction)
        if compaction is None:
            return cls(None, [], state.branch(position.head))
        kept = [state.node(id) for id in compaction.kept]
        return cls(compaction, kept, state.branch(position.head, compaction.after))

    def messages(self, state: State) -> list[Json]:
        if state.context is None:
            return []
        system, tail = state.context.system, [state.body(node) for node in self.tail]
        if self.compaction is None:
            return system + tail
        form, compaction = FORMATS[state.context.format], self.compaction
        items, kept = self._opening(state, system, form.message("assistant", ""))
        last_sealed = compaction.sealed and stem(compaction.sealed)
        sealed = max((n for n, node in enumerate(self.tail, 1) if stem(node.id) == last_sealed), default=0)
        ids = [node.id for node in self.kept]
        if compaction.sealed in ids:
            sealed = kept[ids.index(compaction.sealed)] + 1 - len(items)
        sent = tuple(index for index in kept if index)
        plan = Plan(len(items), sent, compaction.frame, compaction.apart, sealed=len(items) + sealed)
        return render(History(form, system + items + tail), plan, one_frame=True)

    def entries(self, state: State) -> list[Entry]:
        """All that a file needs to give this view without any other file."""
        nodes = [
            replace(node, message=state.body(node), same_as=None, text_of=None, carried=True)
            for node in (*self.kept, *self.tail)
        ]
        compaction = self.compaction
        head = self.tail[-1].id if self.tail else compaction.after if compaction else None
        position = Position(head=head, compaction=compaction.id if compaction else None)
        return [entry for entry in (state.context, compaction, *nodes, position) if entry]

    def without_retries(self) -> Self:
        """Each repeat is timed against the copy just before it, so that a long storm goes as a whole."""
        tail = self.tail[:1]
        for previous, node in zip(self.tail, self.tail[1:], strict=False):
            if not (is_repeat(node.id) and _is_same_turn(previous, node) and node.time - previous.time <= _RETRY_SPAN):
                tail.append(replace(node, parent=tail[-1].id))
        return self._replace(tail=tail)

    def _opening(self, state: State, system: list[Json], gap: Json) -> tuple[list[Json], list[int]]:
        """The kept messages and their places, with a stand-in for each run of dropped ones. Place 0 is not sent."""
        items, places = [gap], []
        for node, following in zip(self.kept, [*self.kept[1:], *self.tail[:1], None], strict=False):
            # A system message that opened the list has come back as part of the system prompt.
            absorbed = is_system(node.id) and state.body(node) in system
            places.append(0 if absorbed else len(items))
            items += [state.body(node)] if following and following.parent == node.id else [state.body(node), gap]
        return items, places


def _is_same_turn(previous: Message, node: Message) -> bool:
    return previous.id == stem(node.id) or is_repeat(previous.id)


def current_messages(state: State) -> list[Json]:
    """Each message was stored when it was the newest, and so had the cache mark. A request may hold only a few."""
    items = View.at(state, state.position).messages(state)
    system = len(state.context.system) if state.context else 0
    return items[:system] + [_without_marks(item) for item in items[system:]]


def _without_marks(value: Json) -> Json:
    unmarked = {key: inner for key, inner in value.items() if key not in _CACHE_MARKS}
    if isinstance(content := unmarked.get("content"), list):
        unmarked["content"] = [_without_marks(block) if isinstance(block, dict) else block for block in content]
    return unmarked
