"""Chooses which of the user's words to quote, when not all of them fit."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import groupby
from math import inf, log2
from typing import TypeAlias

from makeroom._extract.patterns import whole_words
from makeroom._extract.rule_signs import WITHDRAWAL
from makeroom._extract.rules import CONFIDENT, LIKELY
from makeroom._extract.user_words import GAP, PASTE, Piece, UserMessage, keep_messages, stems

POOL_CHARS = 40_000
"""The most that is remembered: about what the largest frame can show."""

_STORED_PIECE_CHARS = 12  # What a piece takes up in a record, beside its text.
_KEPT_SHARE = 1 / 3
_ALWAYS_KEPT_CHARS = 2_000
_GAP_MARK = "[…]"
_TASK_SHARE = 0.4
_DOUBTFUL_SHARE = 0.15
_OPENING_MESSAGES = 3  # The first is often a greeting, and the next few set the terms.
_OPENING_SHARE = 0.25
_STEPS_OF_A_TASK = 3
_TASK_FADING = 0.7  # For each later message that could be a task.
_USUAL_MESSAGE = 140
_TINY_MESSAGE = 30
_POINTS_PER_HALVING = 1.5
_RARE_POINTS = 4.0
_SHORT_REPLY = 80
_RARE_SHARE = 0.03
_FEW_USES = 3
_MANY_USES = 60
_MOST_SEQUELS = 2
_MOST_REMARKS = 2_000  # More than a pool can hold. Of older messages, only instructions and their sequels count.
_SHARED_WITH_RULE = 0.15
_SHARED_WITH_REMARK = 0.3

Place: TypeAlias = tuple[int, int]
"""A message's place in the pool, and a piece's place in that message."""


class Quotes:
    """A choice of pieces that grows. A piece is taken only together with the later ones that may change it.

    `count` gives the cost of a text, and each message that is quoted costs `wrapping` more.
    """

    def __init__(
        self, pool: Sequence[UserMessage], count: Callable[[str], float], wrapping: float, visible: str = ""
    ) -> None:
        self._pool = pool
        self._wrapping = wrapping
        self._pieces = {
            (at, n): piece for at, said in enumerate(pool) for n, piece in enumerate(said.pieces) if piece.text
        }
        self._costs = {place: count(piece.text) for place, piece in self._pieces.items()}
        self._gap_cost = count(_GAP_MARK)
        lines = f"\n{visible}\n"
        self._in_sight = {at for at, said in enumerate(pool) if visible and f"\n{said.text}\n" in lines}
        self._chosen: dict[int, set[int]] = {}
        self.size = 0.0

    def take_essentials(self, budget: float) -> None:
        """Everything if it fits. Otherwise the current task, sure instructions, the opening, then likely ones."""
        if self._take_all(budget):
            return
        for task in self._tasks():
            self._take_ends(task, budget * _TASK_SHARE)
        scored = sorted((place for place, piece in self._pieces.items() if piece.score >= LIKELY), key=self._rank)
        self._take_each((place for place in scored if self._pieces[place].score >= CONFIDENT), budget)
        for_opening = min(self.size + budget * _OPENING_SHARE, budget)
        for at in range(_OPENING_MESSAGES):
            self._take_ends(at, for_opening)
        # Of equal doubtful ones the earliest, since people set their terms at the start.
        likely = sorted(scored, key=lambda place: (-self._pieces[place].score, place))
        self._take_each(likely, min(self.size + budget * _DOUBTFUL_SHARE, budget))

    def take_more(self, budget: float, most: float = inf) -> None:
        """Everything if it fits. Otherwise, up to `most`, likely instructions and short messages without pastes."""
        if self._take_all(budget):
            return
        offers = [(piece.score, place[0], [place]) for place, piece in self._pieces.items() if piece.score >= LIKELY]
        for at, said in list(enumerate(self._pool))[-_MOST_REMARKS:]:
            offers.append((self._worth(said), at, self._places(at, pastes=len(said.text) <= _SHORT_REPLY)))
        for _, _, places in sorted(offers, reverse=True):
            self._take_with_sequels(places, min(budget, most))

    def texts(self) -> list[str]:
        """What was chosen of each message, in order, with a mark where something is left out in between."""
        return [_join(said.pieces) for said in self.kept()]

    def rules(self) -> list[str]:
        """The sure instructions that are quoted, or in sight anyway."""
        return [
            piece.text.strip()
            for (at, n), piece in self._pieces.items()
            if piece.score >= CONFIDENT and (at in self._in_sight or n in self._chosen.get(at, ()))
        ]

    def kept(self) -> list[UserMessage]:
        """The pool without what was not chosen."""
        places = sorted(self._chosen)
        return [
            said._replace(pieces=_only(said.pieces, self._chosen[at]))
            for at, said in zip(places, keep_messages(self._pool, places), strict=True)
        ]

    def _rank(self, place: Place) -> tuple[float, int]:
        """The surest first. Of equals, the latest."""
        return -self._pieces[place].score, -place[0]

    def _worth(self, said: UserMessage) -> float:
        """On the scale of an instruction's score: more for a short message, and for one with words of its own."""
        words = set[str]().union(*[stems(piece.text) for piece in said.pieces if piece.score != PASTE])
        rare = len(self._rare_uses.keys() & words) / max(len(words), 1)
        return _POINTS_PER_HALVING * log2(_USUAL_MESSAGE / max(said.own_length, _TINY_MESSAGE)) + _RARE_POINTS * rare

    def _tasks(self) -> list[int]:
        """The latest message of some substance, and the recent one that led to the most work."""
        latest_first = [at for at in reversed(range(len(self._pool))) if self._pool[at].may_be_task]
        work = {at: self._pool[at].steps * _TASK_FADING**later for later, at in enumerate(latest_first)}
        busiest = max(work, key=work.__getitem__, default=0)
        return latest_first[:1] + [busiest] * (work.get(busiest, 0) > _STEPS_OF_A_TASK)

    def _places(self, at: int, *, pastes: bool = False) -> list[Place]:
        pieces = self._pool[at].pieces if at < len(self._pool) else ()
        return [(at, n) for n, piece in enumerate(pieces) if piece.text and (pastes or piece.score != PASTE)]

    def _take_all(self, budget: float) -> bool:
        least = sum(self._costs[place] for place in self._missing(self._pieces))
        return self.size + least <= budget and self._take(self._pieces, budget)

    def _take_ends(self, at: int, budget: float) -> None:
        """A whole message, or else the user's own sentences in it, from both ends inwards."""
        if not self._take_with_sequels(self._places(at, pastes=True), budget):
            places = self._places(at)
            self._take_each(sorted(places, key=lambda place: min(place[1] / 2, places[-1][1] - place[1])), budget)

    def _take_each(self, places: Iterable[Place], budget: float) -> None:
        for place in places:
            self._take_with_sequels([place], budget)

    def _take_with_sequels(self, places: Sequence[Place], budget: float) -> bool:
        new = self._missing(places)
        if self.size + sum(self._costs[place] for place in new) > budget:
            return False
        wanted = set(new)
        while new:
            sequels = set(self._sequels(new.pop())) - wanted
            wanted |= sequels
            new += (place for place in sequels if self._pieces[place].score >= LIKELY)
        return self._take(wanted, budget)

    def _take(self, places: Iterable[Place], budget: float) -> bool:
        """All of `places`, or none."""
        grown: dict[int, set[int]] = {}
        for at, n in self._missing(places):
            grown.setdefault(at, set(self._chosen.get(at, ()))).add(n)
        extra = sum(
            self._cost(at, chosen) - self._cost(at, self._chosen.get(at, set())) for at, chosen in grown.items()
        )
        if self.size + extra > budget:
            return False
        self._chosen |= grown
        self.size += extra
        return True

    def _missing(self, places: Iterable[Place]) -> list[Place]:
        return [(at, n) for at, n in places if at not in self._in_sight and n not in self._chosen.get(at, ())]

    def _cost(self, at: int, chosen: set[int]) -> float:
        gaps = sum(n - 1 not in chosen for n in chosen) - 1
        return sum(self._costs[at, n] for n in chosen) + self._wrapping + gaps * self._gap_cost if chosen else 0

    def _sequels(self, place: Place) -> Iterator[Place]:
        """What may change a piece: later words on its subject. For an instruction, also a reply or a withdrawal."""
        at, score = place[0], self._pieces[place].score
        rare = self._rare_uses.keys() & stems(self._pieces[place].text)
        counts = Counter([other for stem in rare for other in self._rare_uses[stem] if other[0] > at])
        shared = {other: count / len(stems(self._pieces[other].text)) for other, count in sorted(counts.items())}
        least = _SHARED_WITH_RULE if score >= CONFIDENT else _SHARED_WITH_REMARK
        related = sorted((other for other in shared if shared[other] >= least), key=shared.__getitem__, reverse=True)
        for other in related[:_MOST_SEQUELS]:
            yield from self._in_context(other)
        if score >= LIKELY:
            following = self._pool[at + 1 : at + 2]
            if following and following[0].adjoins and following[0].own_length <= _SHORT_REPLY:
                yield from self._places(at + 1)
            first = bisect_left(self._withdrawals, (at + 1, 0))
            for other in self._withdrawals[first : first + _MOST_SEQUELS]:
                yield from self._in_context(other)

    def _in_context(self, place: Place) -> list[Place]:
        return self._places(place[0]) if self._pool[place[0]].own_length <= _SHORT_REPLY else [place]

    @cached_property
    def _rare_uses(self) -> dict[str, list[Place]]:
        uses = defaultdict(list)
        for place, piece in self._pieces.items():
            for stem in stems(piece.text) if piece.score != PASTE else ():
                uses[stem].append(place)
        most = min(max(_FEW_USES, _RARE_SHARE * len(self._pool)), _MANY_USES)
        return {stem: places for stem, places in uses.items() if len(places) <= most}

    @cached_property
    def _withdrawals(self) -> list[Place]:
        short = (
            place for place, piece in self._pieces.items() if piece.score != PASTE and len(piece.text) <= _SHORT_REPLY
        )
        return [place for place in short if whole_words(WITHDRAWAL).search(self._pieces[place].text.lower())]


def bound(pool: Sequence[UserMessage], earlier: Sequence[UserMessage], dropped_chars: int) -> list[UserMessage]:
    """What is worth remembering of `pool`. It outgrows `earlier` by only a share of what was dropped, to gain room."""
    chars: float = sum(len(said.text) + _STORED_PIECE_CHARS * (len(said.pieces) + 1) for said in earlier)
    chars += max(dropped_chars * _KEPT_SHARE, _ALWAYS_KEPT_CHARS)
    quotes = Quotes(pool, lambda text: len(text) + _STORED_PIECE_CHARS, _STORED_PIECE_CHARS)
    quotes.take_essentials(min(chars, POOL_CHARS / 2))
    quotes.take_more(min(chars, POOL_CHARS))
    return quotes.kept()


def _only(pieces: Sequence[Piece], chosen: set[int]) -> tuple[Piece, ...]:
    runs = groupby(enumerate(pieces), key=lambda entry: entry[0] in chosen)
    return tuple(piece for is_chosen, run in runs for piece in ([each for _, each in run] if is_chosen else [GAP]))


def _join(pieces: Sequence[Piece]) -> str:
    if GAP not in pieces:
        return "".join(piece.text for piece in pieces)
    runs = ("".join(piece.text for piece in run).strip() for _, run in groupby(pieces, key=GAP.__eq__))
    return f" {_GAP_MARK} ".join(filter(None, runs))
