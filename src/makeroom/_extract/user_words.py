"""What the user said, cut into pieces that can be quoted one by one."""

from collections import Counter
from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import chain, groupby, pairwise
from typing import NamedTuple

from makeroom._base.passage import Passage
from makeroom._extract.patterns import pattern
from makeroom._extract.rule_pastes import PASTED, find_unquoted, is_tool_output, mask, readable_part
from makeroom._extract.rules import CONFIDENT, LIKELY, Rule, find_rules
from makeroom._extract.sentences import own_sentences

PASTE = -1.0
"""The score of text that the user only pasted."""
NOMINATED = CONFIDENT + 1
"""The score of an instruction that the summariser named."""

_LONGEST_PIECE = 400
_SHORTEST_TASK = 40
_STEM_LETTERS = 5
_LONGEST_CORRECTION = 100
_CORRECTED_WITHIN = 2  # Messages.
_SIMILAR_VALUE = 0.7
_ENOUGH_TO_COMPARE = 15  # Messages.
_FEWEST_UNUSUAL_WORDS = 3
_LONGEST_UNUSUAL = 120
_UNUSUAL_SHARE = 0.75
_WORD = r"(?=([\u3040-\u9fff]{2}))|((?:(?![\u3040-\u9fff])[^\W_]){3,})"
_ASCII_WORD = r"[a-z0-9]{3,}"
_VALUE = r"(?a)\b(?=[\w-]{0,40}\d)[\w-]{3,40}\b"
_PASTE_RUN = rf"{PASTED}[{PASTED}\s]*"
_AT_MOST_ONE_PIECE = rf"(?s).{{1,{_LONGEST_PIECE}}}(?:\s+|\Z)|.{{{_LONGEST_PIECE}}}[!-~]*"


class Piece(NamedTuple):
    """A sentence, a rule or part of a paste, with the space after it. One without text stands for a gap."""

    text: str
    score: float = 0
    """As `find_rules` gives it, or PASTE."""


GAP = Piece("", PASTE)


class UserMessage(NamedTuple):
    """A user message. Its pieces add up to its exact text, until some are forgotten."""

    pieces: tuple[Piece, ...]
    steps: int = 0
    """The replies and calls that it led to, counting those after a short "go on"."""
    adjoins: bool = False
    """Whether it was the user's next message after the one before it in the pool."""

    @property
    def text(self) -> str:
        return "".join([piece.text for piece in self.pieces])

    @property
    def own_length(self) -> int:
        return sum([len(piece.text) for piece in self.pieces if piece.score != PASTE])

    @property
    def may_be_task(self) -> bool:
        return self.own_length >= _SHORTEST_TASK


def read_message(text: str, nominated: Iterable[str] = ()) -> UserMessage:
    """`nominated` holds quotes that count as instructions, where they are the user's own words in `text`."""
    text = readable_part(text)
    masked = mask(text)
    sentences = list(own_sentences(text, masked))
    rules = find_rules(text, sentences)
    for quote in nominated:
        start = find_unquoted(quote, text, masked)
        # Whole sentences, because part of one can say the opposite.
        held = [each for each in sentences if each.start < start + len(quote) and each.end > start >= 0]
        rules += [Rule(held[0].start, held[-1].end, NOMINATED)] if held else []
    # A list item starts at its bullet.
    starts = {text.rfind("\n", 0, each.start) + 1 if each.listed else each.start for each in sentences}
    starts |= {paste.start() for paste in pattern(_PASTE_RUN).finditer(masked)}
    starts -= {start for rule in rules for start in starts if rule.start < start < rule.end}
    pieces: list[Piece] = []
    for start, end in pairwise(sorted({0, *starts, len(text)})):
        score = max((rule.score for rule in rules if start < rule.end and rule.start < end), default=0)
        if not score and masked[start:end].lstrip().startswith(PASTED):
            score = PASTE
        pieces += _split(text[start:end], score)
    return UserMessage(tuple(pieces))


def read_quote(text: str, *, noted: bool) -> UserMessage:
    """A quote from a frame. A noted one held an instruction. If that is not found again, all its own words count."""
    pieces = read_message(text).pieces
    if noted and all(piece.score < CONFIDENT for piece in pieces):
        runs = groupby(pieces, key=lambda piece: PASTE if piece.score == PASTE else CONFIDENT)
        pieces = tuple(Piece("".join(piece.text for piece in run), score) for score, run in runs)
    return UserMessage(pieces, adjoins=True)


def rules_in(messages: Iterable[UserMessage]) -> list[str]:
    """The sure instructions."""
    return [piece.text.strip() for said in messages for piece in said.pieces if piece.score >= CONFIDENT]


def _split(text: str, score: float) -> list[Piece]:
    pieces: list[Piece] = []
    for stretch in text.split(PASTED):  # Where the middle of a huge message was left out.
        whole = len(stretch) <= _LONGEST_PIECE or score > 0
        parts = [stretch] if whole else pattern(_AT_MOST_ONE_PIECE).findall(stretch)
        pieces += [GAP, *(Piece(part, score) for part in parts if part)]
    return pieces[1:]


def add_messages(
    pool: Sequence[UserMessage], dropped: Iterable[Passage], nominated: Sequence[str]
) -> list[UserMessage]:
    """The pool with the user messages of `dropped`. One that is said again moves to its latest place."""
    known = {said.text: said for said in pool}
    messages = list(pool)
    task = next((at for at in reversed(range(len(pool))) if pool[at].may_be_task), None)
    steps: Counter[int | None] = Counter()
    for passage in dropped:
        steps[task] += passage.role in ("assistant", "call")
        if passage.role == "user" and passage.text.strip() and not is_tool_output(passage.text):
            said = known.get(passage.text) or known.setdefault(passage.text, read_message(passage.text, nominated))
            task = len(messages) if said.may_be_task else task
            messages.append(UserMessage(said.pieces, adjoins=True))
    messages = [UserMessage(said.pieces, said.steps + steps[at], said.adjoins) for at, said in enumerate(messages)]
    latest = {said.pieces: at for at, said in enumerate(messages)}
    return _mark_unusual(_mark_corrections(keep_messages(messages, sorted({0, *latest.values()}) if messages else [])))


def keep_messages(pool: Sequence[UserMessage], places: Sequence[int]) -> list[UserMessage]:
    """The messages at `places`, which are in order."""
    return [pool[at] if at == last + 1 else pool[at]._replace(adjoins=False) for last, at in pairwise([-1, *places])]


@lru_cache(4096)
def stems(text: str) -> frozenset[str]:
    """The starts of its words, and the pairs of characters where a script has no spaces."""
    if text.isascii():
        words = pattern(_ASCII_WORD).findall(text.lower())
        return frozenset([word.removesuffix("s")[:_STEM_LETTERS] for word in words])
    words = pattern(_WORD).findall(text.lower())
    return frozenset(pair or word.removesuffix("s")[:_STEM_LETTERS] for pair, word in words)


def _mark_corrections(pool: list[UserMessage]) -> list[UserMessage]:
    """A short message that gives a value much like one just given, as "actually it's 4417" does, and that one."""
    for at, said in enumerate(pool):
        text = said.text
        new = pattern(_VALUE).findall(text) if len(text) <= _LONGEST_CORRECTION else []
        for earlier in range(max(at - _CORRECTED_WITHIN, 0), at) if new else ():
            wrong = [
                piece for piece in pool[earlier].pieces if piece.score != PASTE and _corrects(text, new, piece.text)
            ]
            if wrong:
                pool[earlier], pool[at] = _raised(pool[earlier], wrong[-1:]), _raised(pool[at], pool[at].pieces)
    return pool


def _corrects(text: str, new: Sequence[str], earlier: str) -> bool:
    """A message that repeats the earlier one's wording around another value lists that value, and corrects nothing."""
    old = pattern(_VALUE).findall(earlier)
    if not old or pattern(_VALUE).sub("", text).split() == pattern(_VALUE).sub("", earlier).split():
        return False
    return any(_resembles(value, other) for value in new if value not in old for other in old if other not in new)


def _resembles(value: str, other: str) -> bool:
    if value.isdigit() and other.isdigit() and len(value) == len(other):
        return True
    return abs(len(value) - len(other)) <= 1 and SequenceMatcher(None, value, other).ratio() >= _SIMILAR_VALUE


def _mark_unusual(pool: list[UserMessage]) -> list[UserMessage]:
    """Raises short statements that share hardly a word with the rest of the talk. They are often instructions."""
    if len(pool) < _ENOUGH_TO_COMPARE:
        return pool
    own = (piece.text for said in pool for piece in said.pieces if piece.score != PASTE)
    used_once = {stem for stem, uses in Counter(chain.from_iterable(map(stems, own))).items() if uses == 1}

    def is_unusual(piece: Piece) -> bool:
        if piece.score or len(piece.text) > _LONGEST_UNUSUAL:
            return False
        words = stems(piece.text)
        if len(words) < _FEWEST_UNUSUAL_WORDS or len(words & used_once) < _UNUSUAL_SHARE * len(words):
            return False
        return not pattern(r"[?？\d]").search(piece.text)

    return [_raised(said, unusual) if (unusual := list(filter(is_unusual, said.pieces))) else said for said in pool]


def _raised(said: UserMessage, pieces: Sequence[Piece]) -> UserMessage:
    """With `pieces` counted as likely to matter."""
    raised = [Piece(each.text, LIKELY) if each.score == 0 and each in pieces else each for each in said.pieces]
    return UserMessage(tuple(raised), said.steps, said.adjoins)
