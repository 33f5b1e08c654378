"""The compacted messages of a session, as recall reads them."""

from collections.abc import Sequence

from makeroom._base.passage import Passage
from makeroom._history.history import History
from makeroom.sessions._journal import Journal
from makeroom.sessions._placing import Placement
from makeroom.sessions._state import ArchivedError


class ArchiveReader:
    """Remembers its last answer, which holds until the next compaction."""

    def __init__(self) -> None:
        self._last: str | None = None
        self._messages: list[Sequence[Passage]] = []

    def before(self, placement: Placement, journal: Journal) -> Sequence[Sequence[Passage]]:
        """The passages of each message that the frame at the start of a list stands for."""
        if placement.base is None:
            return ()
        if (last := placement.base.after) != self._last:
            try:
                nodes = journal.state.branch(last, self._last)
                known = self._messages if nodes and nodes[0].parent else []
            except ArchivedError:
                journal.deepen()
                nodes, known = list(journal.state.ancestors(last))[::-1], []
            form = placement.history.format
            history = History(
                form, [form.message("user", ""), *journal.consult(lambda state: [*map(state.body, nodes)])]
            )
            added = [list(history.passages([index])) for index in range(1, len(history))]
            self._last, self._messages = last, [*known, *added]
        return self._messages
