"""Shortening one part of a message, or several to a common size."""

from collections.abc import Sequence

from makeroom._history.history import History
from makeroom._history.plan import Trim, Trims, trimmed
from makeroom._models.counter import TokenCounter
from makeroom._pipeline.pruning.files import strings_in
from makeroom._pipeline.pruning.markers import Markers
from makeroom._pipeline.pruning.parts import Part

ARGUMENT_END_CHARS = 60
"""What an old call keeps at each end of a long string."""
_MARKER_TOKENS = 25
_GAP_TOKENS = 4
_MOST_NOTE_TOKENS = 400
_NOTE_SHARE_OF_OLD_SIZE = 1 / 3
_NOTE_SHARE_OF_NEW_SIZE = 1 / 4
_PASSAGES_SHARE = 0.75
_LEAST_FOR_PASSAGES = 200
_LEAST_SAVING = 10
_LEAST_SHRINK = 0.97
_MOST_FITTINGS = 8


class Trimmer:
    """Each edit goes into `trims`, if it is worth making, and returns the tokens that it saves."""

    def __init__(self, history: History, counter: TokenCounter, markers: Markers) -> None:
        self._history = history
        self._counter = counter
        self._markers = markers

    def size(self, trims: Trims, part: Part) -> float:
        return self._size(part, trims.get(part.place))

    def to_ends(self, trims: Trims, part: Part, keep: int, elsewhere: str = "") -> float:
        """Keep `keep` characters at each end. What stands `elsewhere` in the request is not noted in the marker."""
        if part.place in trims and trims[part.place].keep <= keep and not trims[part.place].passages:
            return 0
        notes = min(self.size(trims, part) * _NOTE_SHARE_OF_OLD_SIZE, _MOST_NOTE_TOKENS)
        return self._record(trims, part, self._marked(part, Trim(keep, ""), notes, elsewhere))

    def clear(self, trims: Trims, part: Part, elsewhere: str = "") -> float:
        return self.to_ends(trims, part, ARGUMENT_END_CHARS if part.role == "call" else 0, elsewhere)

    def cut_down(self, trims: Trims, part: Part, tokens: float, query: str) -> float:
        """Keep the ends and the passages that match `query`, in about `tokens`."""
        if self.size(trims, part) <= tokens:
            return 0
        if part.role == "call":
            return self._record(trims, part, self._fitted_call(part, tokens, query))
        notes = min(tokens * _NOTE_SHARE_OF_NEW_SIZE, _MOST_NOTE_TOKENS)
        trim = self._marked(part, self._excerpt(part.text, tokens - notes - _MARKER_TOKENS, query), notes)
        middle = part.text[trim.keep : len(part.text) - trim.keep]
        if more := self._ends(middle, tokens - self._size(part, trim) - _MARKER_TOKENS):  # What the notes left over.
            trim = self._marked(part, trim._replace(keep=trim.keep + more), notes)
        return self._record(trims, part, trim)

    def level(self, trims: Trims, parts: Sequence[Part], excess: float, least: float, query: str) -> float:
        """Cut the largest parts down to a common size, of at least `least` tokens, that saves `excess`."""
        size = max(_level([self.size(trims, part) for part in parts], excess), least)
        return sum(self.cut_down(trims, part, size, query) for part in parts)

    def _excerpt(self, text: str, tokens: float, query: str) -> Trim:
        """The ends get what the passages leave."""
        from makeroom._recall import best_spans  # Most processes never need it.

        def cost(passage: str) -> float:
            return self._counter.text(passage) + _GAP_TOKENS

        passages = best_spans(text, query, tokens * _PASSAGES_SHARE, cost) if tokens >= _LEAST_FOR_PASSAGES else []
        tokens -= sum(cost(text[start:end]) for start, end in passages)
        return Trim(self._ends(text, tokens), "", tuple(passages))

    def _ends(self, text: str, tokens: float) -> int:
        """How many characters at each end make up `tokens`. The ends can be denser than the middle."""
        keep = len(text) // 2 if tokens > 0 else 0
        while keep and (size := self._counter.text(text[:keep] + text[-keep:])) > tokens:
            keep = int(keep * min(tokens / size, _LEAST_SHRINK))
        return keep

    def _fitted_call(self, part: Part, tokens: float, query: str) -> Trim:
        """A call can hold several long strings, and escapes add to them, so the size is found by trying."""
        longest, room = max(strings_in(part.text), key=len, default=""), tokens
        for _ in range(_MOST_FITTINGS):
            trim = self._excerpt(longest, room, query)
            trim = self._marked(part, trim._replace(keep=max(trim.keep, ARGUMENT_END_CHARS)), 0)
            if trim.keep == ARGUMENT_END_CHARS or (size := self._size(part, trim)) <= tokens:
                break
            room *= _LEAST_SHRINK * tokens / size
        return trim

    def _marked(self, part: Part, trim: Trim, notes: float, elsewhere: str = "") -> Trim:
        left = "".join(part.text[start:end] for start, end in trim.spans(len(part.text)))
        return trim._replace(marker=self._markers.write(part.passage, left, notes, elsewhere))

    def _size(self, part: Part, trim: Trim | None) -> float:
        if trim is None or part.role != "call":
            return self._counter.text(trim.apply(part.text) if trim else part.text)
        form = self._history.format
        item = trimmed(form, self._history.items[part.position], part.number, trim)
        return self._counter.text(form.pieces(item)[part.number].text)

    def _record(self, trims: Trims, part: Part, trim: Trim) -> float:
        saved, item = self.size(trims, part) - self._size(part, trim), self._history.unframed(part.position)
        if saved < _LEAST_SAVING or trimmed(self._history.format, item, part.number, trim) is item:
            return 0
        trims[part.place] = trim
        return saved


def _level(sizes: Sequence[float], excess: float) -> float:
    """The size to which the largest must be lowered for `excess` to be saved."""
    total = 0.0
    ordered = sorted(sizes, reverse=True)
    for count, (size, following) in enumerate(zip(ordered, [*ordered[1:], 0], strict=False), 1):
        total += size
        if (total - excess) / count >= following:
            return (total - excess) / count
    return 0
