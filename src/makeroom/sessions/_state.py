"""What a transcript's entries add up to: a tree of messages, its compactions, and the place reached in it."""

from collections.abc import Iterator

from makeroom._base.json import Json
from makeroom._formats import FORMATS
from makeroom.sessions._entries import Compacted, Context, Entry, Header, Message, Position
from makeroom.sessions._ids import stem


class ArchivedError(LookupError):
    """What is asked for is in none of the files that were read."""


class State:
    def __init__(self, key: str) -> None:
        self.header = Header(key=key)
        self.context: Context | None = None
        self.position = Position()
        self.nodes: dict[str, Message] = {}
        self.originals: list[Message] = []
        """Each message where it was first stored, in that order."""
        self.compactions: dict[str, Compacted] = {}
        self.events: list[Position | Compacted] = []
        self.message_count = self.compaction_count = 0
        """Of the whole conversation, archives included."""
        self.recent_calls = 0
        """In the active file."""
        self._cuts: set[str] = set()

    def apply(self, entry: Entry) -> None:
        if isinstance(entry, Message):
            self._add_message(entry)
        elif isinstance(entry, Position):
            self.position = entry
            if entry.type == "call":
                self.events.append(entry)
                self.recent_calls += 1
        elif isinstance(entry, Compacted):
            self._add_compaction(entry)
        elif isinstance(entry, Context):
            self.context = entry
        else:
            self.header, self.recent_calls = entry, 0
            self.message_count, self.compaction_count = entry.messages, entry.compactions

    @property
    def is_restored(self) -> bool:
        """Whether the last move was back to before the latest compaction, with no call since."""
        current = self.compactions.get(self.position.compaction or "")
        return self.position.type == "position" and (current.number if current else 0) < self.compaction_count

    def knows(self, id: str) -> bool:
        """Whether the message is stored, and with it all before it."""
        return id in self.nodes or id in self._cuts

    def lacks(self, entry: Entry) -> bool:
        """False for a message or a compaction that is already here."""
        if isinstance(entry, Message):
            return entry.id not in self.nodes
        return not (isinstance(entry, Compacted) and entry.id in self.compactions)

    def node(self, id: str) -> Message:
        if id not in self.nodes:
            raise ArchivedError
        return self.nodes[id]

    def compaction(self, id: str | None) -> Compacted | None:
        if id and id not in self.compactions:
            raise ArchivedError
        return self.compactions[id] if id else None

    def body(self, node: Message) -> Json:
        """A reference always leads straight to an entry that has the content."""
        if node.message is not None:
            return node.message
        sources = [self.node(id).message or {} for id in node.text_of or [node.same_as or ""]]
        form = FORMATS[node.format]
        return form.message("assistant", "".join(map(form.text, sources))) if node.text_of else sources[0]

    def branch(self, head: str | None, after: str | None = None) -> list[Message]:
        """The messages that follow `after`, or the beginning, up to `head`."""
        nodes = list(self.ancestors(head, after))[::-1]
        if (nodes[0].parent if nodes else head) not in (None, after, after and stem(after)):
            raise ArchivedError
        return nodes

    def ancestors(self, id: str | None, after: str | None = None) -> Iterator[Message]:
        """From `id` back to `after`, as far as they were read."""
        ends = (after, stem(after)) if after else ()
        for _ in range(len(self.nodes)):  # A damaged file could hold a cycle.
            if id is None or id in ends or id not in self.nodes:
                return
            yield self.nodes[id]
            id = self.nodes[id].parent

    def _add_message(self, entry: Message) -> None:
        if entry.message is not None and entry.id not in self.nodes:
            self.originals.append(entry)
            self.message_count += not entry.carried
        if entry.message is not None or entry.id not in self.nodes:
            self.nodes[entry.id] = entry  # A successor may have given it another parent.

    def _add_compaction(self, entry: Compacted) -> None:
        if entry.id not in self.compactions:
            self.compactions[entry.id] = entry
            self.events.append(entry)
        self._cuts.add(entry.after)
        self.compaction_count = max(self.compaction_count, entry.number)
