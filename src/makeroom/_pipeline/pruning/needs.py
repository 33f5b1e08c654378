"""What the model is likely to need next, which decides what stays of the text that is shortened."""

from functools import cached_property

from makeroom._history.history import History
from makeroom._history.plan import Place, Plan
from makeroom._models.tokens import Counter
from makeroom._pipeline.pruning.files import strings_in
from makeroom._pipeline.pruning.parts import Part, ToolUse, parts_of, tool_uses
from makeroom._pipeline.pruning.working_state import WorkingState, matches

WORKING_STATE_SHARE = 0.35
"""Of the room."""
LEAST_WORTH_KEEPING = 300
"""Tokens, of a text that is cut down."""
LEAST_FOR_A_MESSAGE = 100
"""Tokens, below which only tool results are cut, and only as the last resort."""
_LARGE_VIEW_SHARE = 0.5
_SHARE_FOR_LARGE_VIEWS = 0.4
"""Both are of the working state's budget."""
_MOST_LARGE_VIEWS = 2
_QUERY_END_CHARS = 400
_QUERY_EDIT_CHARS = 600


class Needs:
    def __init__(self, history: History, count: Counter, keep_latest: tuple[str, ...]) -> None:
        self._history = history
        self._count = count
        self._keep_latest = keep_latest
        self._states: dict[tuple[int, ...], WorkingState] = {}

    def state(self, plan: Plan) -> WorkingState:
        visible = tuple(filter(self._history.uses_tools, plan.visible(self._history)))
        if visible not in self._states:
            self._states[visible] = WorkingState(tool_uses(parts_of(self._history, visible)), self._keep_latest)
        return self._states[visible]

    def held(self, plan: Plan, room: float, *, files: bool = True) -> dict[Place, float]:
        """The tokens that each part of the working state may keep, the most needed first.

        What fits stays whole. The rest of the budget goes to `keep_latest` tools and large views that did not fit.
        """
        if not (files or self._uses_kept_tools):
            return {}
        state, budget = self.state(plan), WORKING_STATE_SHARE * room
        views = [each.use for each in state.files if files]
        whole = {use: sum(self._count(part.text) for part in use) for use in (*state.latest, *views)}
        large = [use for use in views if whole[use] > _LARGE_VIEW_SHARE * budget][:_MOST_LARGE_VIEWS]
        set_aside = _SHARE_FOR_LARGE_VIEWS * budget if large else 0
        shares, misfits = dict[ToolUse, float](), list[ToolUse]()
        for use, size in whole.items():
            goes_first = use in state.latest or use in large
            if size <= budget - (0 if goes_first else set_aside):
                shares[use] = 1.0
                budget -= size
            elif goes_first:
                misfits.append(use)
        misfits = [use for count, use in enumerate(misfits, 1) if count * LEAST_WORTH_KEEPING <= budget]
        shares |= {use: budget / len(misfits) / whole[use] for use in misfits}
        sizes = ((part, self._count(part.text), shares[use]) for use in whole if use in shares for part in use)
        return {part.place: max(size * share, min(size, LEAST_FOR_A_MESSAGE)) for part, size, share in sizes}

    @cached_property
    def _uses_kept_tools(self) -> bool:
        return any(matches(tool, self._keep_latest) for tool in {p.call.tool for p in self._history.pairing.pairs})

    @cached_property
    def question(self) -> list[int]:
        """The user messages in a row that open the last turn, and what the user has said beside results since."""
        history = self._history
        start = history.turn_start(len(history)) or 0
        while start and history.kinds[start - 1] == "user":
            start -= 1
        return [index for index in range(start, len(history)) if history.is_request(index)]

    @cached_property
    def query(self) -> str:
        """What the conversation is about just now: the request, and the latest step in answer to it."""
        history, asked = self._history, self.question[-1:]
        later = range(len(history) - 1, max(asked, default=-1), -1)
        reply = [index for index in later if history.kinds[index] == "assistant"][:1]
        texts = [history.format.text(history.unframed(index)) for index in asked]
        return "\n".join(map(_outer_lines, [*texts, *(passage.text for passage in history.passages(reply))]))

    def query_for(self, plan: Plan, part: Part) -> str:
        """In a view of a file, what matters is near the latest edit of that file, or like it."""
        views = self.state(plan).files
        paths = {each.path for each in views if part in each.use}
        edits = [each.use.call for each in views if each.path in paths and each.edits and part not in each.use]
        texts = [text[:_QUERY_EDIT_CHARS] for text in strings_in(max(edits).text) if " " in text] if edits else []
        return "\n".join(texts) or self.query


def _outer_lines(text: str) -> str:
    """A short text whole. Of a long one the first and last lines, where a question about it stands."""
    if len(text := text.strip()) <= 2 * _QUERY_END_CHARS:
        return text
    first, last = text[:_QUERY_END_CHARS].partition("\n")[0], text[-_QUERY_END_CHARS:].rpartition("\n")[2]
    return f"{first}\n{last}"
