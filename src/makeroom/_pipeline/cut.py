"""Where a history is cut, and which items from before the cut must stay."""

from bisect import bisect_right
from collections.abc import Callable, Collection, Iterable
from functools import cached_property

from makeroom._history.history import History
from makeroom._models.counter import TokenCounter

_FEW_SYSTEM_MESSAGES = 3
_INSTRUCTIONS_SHARE = 0.4
_CONTEXT_SHARE = 0.125
_LOADED_TOOLS_SHARE = 0.5


class Cutter:
    def __init__(
        self,
        history: History,
        counter: TokenCounter,
        find_pinned: Callable[[], frozenset[int]],
        *,
        needs_thinking: bool,
    ) -> None:
        self._history = history
        self._counter = counter
        self._find_pinned = find_pinned
        self._needs_thinking = needs_thinking

    @cached_property
    def pinned(self) -> frozenset[int]:
        return self._find_pinned()

    @cached_property
    def open_turn(self) -> int | None:
        """The start of a tool turn that is still open and must keep its thinking."""
        return self.pending if self._needs_thinking and self._history.kinds[-1:] != ["user"] else None

    @cached_property
    def pending(self) -> int | None:
        """The user message that is being answered, unless the history ends with a finished reply."""
        history = self._history
        last = max((index for index, kind in enumerate(history.kinds) if kind != "system"), default=None)
        if last is None:
            return None
        called = any(piece.kind == "call" for piece in history.pieces[last])
        return history.turn_start(last + 1) if history.kinds[last] != "assistant" or called else None

    @cached_property
    def latest(self) -> int:
        """The cut that keeps only the last step."""
        history = self._history
        return next((start for start in reversed(history.starts) if history.kinds[start] != "system"), 0)

    def choose(self, after: int, tail: float, room: float) -> int:
        """The earliest cut from `after` on whose tail is within `tail` tokens. The last step always stays."""
        history = self._history
        request = self._turn_of(len(history))
        best, size, end = self._question_start(room), 0.0, len(history)
        for start in reversed(history.starts):
            size, end = size + self._size(i for i in range(start, end) if i != request), start
            if start < max(after, history.ignored) or size > tail:
                break
            turn = None if history.kinds[start] == "user" else self._turn_of(start)
            split = self._size([] if turn is None or turn == request else [turn])
            if history.kinds[start] != "system" and size + split <= tail:
                best = min(best, start)
        return max(best, after)

    def recent_steps(self, after: int, tokens: float) -> list[int]:
        """The starts of the steps from `after` on that are within about `tokens` of the end."""
        starts, end = [], len(self._history)
        for start in reversed(self._history.starts):
            if start < after or tokens < 0:
                break
            starts.append(start)
            tokens, end = tokens - self._size(range(start, end)), start
        return starts

    def kept(self, cut: int, room: float, also: Iterable[int] = ()) -> tuple[int, ...]:
        """The steps before `cut` that stay, with those of the items in `also`.

        They hold pinned messages, the provider's own compaction, the request of a split turn, what the history has
        set, later system messages, and calls that are still running or that the tail answers.
        """
        history = self._history
        anchor = max((index for index in range(cut) if history.kinds[index] == "anchor"), default=-1)
        running = self._newest([index for index in history.pairing.running if index < cut], room * _CONTEXT_SHARE)
        wanted = {anchor, *also, *self.pinned, *self.requests(cut), *self._systems(cut, room), *running}
        wanted = {index for index in wanted if index >= max(anchor, 0)}
        return self._whole_steps(wanted.union(self._state(cut, room)), cut)

    def kept_with_late_calls(self, kept: tuple[int, ...], cut: int, new_from: int) -> tuple[int, ...]:
        """What an earlier plan `kept`, and any call that it dropped whose result has come since."""
        history = self._history
        if cut and history.format.has_late_results and history.answers_calls_before(cut, max(new_from, cut)):
            return self._whole_steps(kept, cut)
        return kept

    def requests(self, cut: int) -> list[int]:
        """What must stay of the turn that `cut` splits."""
        history = self._history
        following = next((kind for kind in history.kinds[cut:] if kind != "system"), None)
        turn = self._turn_of(cut) if following else self.pending
        if turn is None or following == "user":
            return []
        said = self._said_beside_results(turn)
        newer = [] if said is None or said >= cut else [said]
        thought = [turn + 1] if self._needs_thinking and turn == self.pending and turn + 1 < cut < len(history) else []
        return [turn, *newer, *thought]

    def floor(self) -> float:
        """The tokens that nothing can remove."""
        history = self._history
        request = history.turn_start(len(history))
        steps = (self._step(index) for index in {*self.pinned, *self._prompt, *([] if request is None else [request])})
        items = [history.unframed(index) for index in {index for step in steps for index in step}]
        said = self._said_beside_results(request or 0)
        items += [] if said is None else [history.format.message("user", history.format.text(history.items[said]))]
        return self._counter.request([*history.head, *items])

    def _said_beside_results(self, turn: int) -> int | None:
        """Where results come in user messages, so can a newer request."""
        later = reversed(range(turn + 1, len(self._history)))
        return next((index for index in later if self._history.is_request(index)), None)

    def _question_start(self, room: float) -> int:
        """A question may be several user messages in a row, such as a document and what to do with it."""
        kinds, start = self._history.kinds, self.latest
        while start and kinds[start] == kinds[start - 1] == "user":
            start -= 1
        return start if self._size(range(start, len(kinds))) <= room else self.latest

    def _whole_steps(self, wanted: Iterable[int], cut: int) -> tuple[int, ...]:
        """The steps before `cut` with these items, and those that a late result ties to them or to the tail."""
        ties, kept = self._ties, set[int]()
        queue = [*wanted, *(other for index in ties if index >= cut for other in ties[index])]
        while queue:
            if (index := queue.pop()) < cut and index not in kept:
                step = self._step(index)
                kept.update(step)
                queue += [other for member in step for other in ties.get(member, ())]
        return tuple(sorted(index for index in kept if index < cut))

    @cached_property
    def _ties(self) -> dict[int, list[int]]:
        """For an item with a late result, the items with its calls, and the other way round."""
        ties: dict[int, list[int]] = {}
        for pair in self._history.pairing.pairs:
            if pair.late:
                ties.setdefault(pair.result_index, []).append(pair.call_index)
                ties.setdefault(pair.call_index, []).append(pair.result_index)
        return ties

    def _state(self, cut: int, room: float) -> list[int]:
        """The last item before `cut` to set each thing.

        Settings always stay. Tools that a search loaded can be found again, so they may not crowd out all else.
        """
        latest = {key: index for index, keys in self._state_keys.items() if index < cut for key in keys}
        places, kinds = sorted(set(latest.values())), self._history.kinds
        loads = self._newest([index for index in places if kinds[index] != "system"], room * _LOADED_TOOLS_SHARE)
        return [index for index in places if kinds[index] == "system"] + loads

    @cached_property
    def _state_keys(self) -> dict[int, Collection[str]]:
        history = self._history
        each = enumerate(map(history.format.state_keys, history.items[history.ignored :]), history.ignored)
        return {index: keys for index, keys in each if keys}

    def _systems(self, cut: int, room: float) -> list[int]:
        """The system messages, and the items of unknown types, that stay: of each, the newest within a budget.

        A few such messages are instructions. Many are context for their own turns, and get a smaller share.
        """
        chosen = [*self._prompt]
        for places in self._system_groups:
            share = _INSTRUCTIONS_SHARE if len(places) <= _FEW_SYSTEM_MESSAGES else _CONTEXT_SHARE
            chosen += self._newest([index for index in places if index < cut], room * share)
        return chosen

    @cached_property
    def _system_groups(self) -> tuple[list[int], list[int]]:
        """The later system items that have not expired: those with text, and those that are unknown."""
        history, prompt = self._history, set(self._prompt)
        last_user = max((index for index, kind in enumerate(history.kinds) if kind in ("user", "result")), default=0)
        messages, unknown = [], []
        for index, kind in enumerate(history.kinds):
            if (
                kind != "system"
                or index in prompt
                or (index < last_user and history.format.expires(history.items[index]))
            ):
                continue
            if any(piece.kind == "text" for piece in history.pieces[index]):
                messages.append(index)
            elif index not in self._state_keys:
                unknown.append(index)
        return messages, unknown

    def _newest(self, places: list[int], tokens: float) -> list[int]:
        """The newest of these items that fit in `tokens` together."""
        chosen = []
        for index in reversed(places):
            if (size := self._size([index])) <= tokens:
                chosen.append(index)
                tokens -= size
        return chosen

    @cached_property
    def _prompt(self) -> list[int]:
        """System messages that follow a greeting, but come before the user has spoken."""
        kinds = self._history.kinds[: self._users[0] if self._users else 0]
        return [index for index, kind in enumerate(kinds) if kind == "system"]

    @cached_property
    def _users(self) -> list[int]:
        return [index for index, kind in enumerate(self._history.kinds) if kind == "user"]

    def _turn_of(self, index: int) -> int | None:
        place = bisect_right(self._users, index - 1)
        return self._users[place - 1] if place else None

    def _step(self, index: int) -> range:
        starts = self._history.starts
        place = bisect_right(starts, index)
        return range(starts[place - 1], starts[place] if place < len(starts) else len(self._history))

    def _size(self, indices: Iterable[int]) -> float:
        return self._counter.items(self._history.items[index] for index in indices)
