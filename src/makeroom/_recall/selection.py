"""Deciding whether to recall, and which spans."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import tee, zip_longest

from makeroom._recall.index import ANSWER_WEIGHT, Match, asks
from makeroom._recall.questions import seeks_a_fact, sentences_of
from makeroom._recall.spans import Span, merge
from makeroom._recall.words import is_code, query_terms

CLEAR_LEAD = 0.3
"""By how much of the query's weight a dropped span must beat the best visible one."""
CLEAR_RATIO, LEAST_SCORE = 3, 0.1
"""Or it scores this many times as much, and no less than that: in a long message, any one subject has a small share."""
QUESTION_SHARE = 0.5
"""For a plain question it need only reach this share of the best visible score, since a miss costs the answer."""
INNER_QUESTION_SHARE = 1.0
"""The same for a question among other sentences, which is more often about what is in sight."""
MAX_INNER_QUESTIONS, INNER_QUESTIONS_BUDGET = 2, 0.7
SHARE_OF_BEST = 0.25
"""A span that scores less than this share of the best match is not worth its tokens."""
MAX_CODES, CODES_BUDGET = 3, 0.5
"""The budgets are shares of the whole."""
MAX_MISFITS = 20
"""The search for spans that still fit ends after this many that did not."""

_PLEASANTRIES = frozenset(
    """
    ahead alright awesome bye carry continue cool fine go going good goodbye got great hello help hey hi keep lot next
    nice now ok okay perfect please proceed right sounds sure thank thanks thx try yeah yep yes
    beaucoup danke gracias grazie merci muchas obrigada obrigado vielen dank большое спасибо
    """.split()  # noqa: SIM905
)


@dataclass(frozen=True)
class Selector:
    """Chooses what to recall. `search` gives the matches of a query, the best first, visible or not."""

    search: Callable[[str], Iterable[Match]]
    visible: Callable[[Span], bool]
    cost: Callable[[Span], float]

    def select(self, message: str, budget: float, *, eager: bool) -> list[Span]:
        """The spans to recall for `message`, in reading order and merged. Often there are none.

        `eager` is for a call whose prefix changes anyway: it recalls whatever matches well. Otherwise a span must match
        clearly better than what is visible, or about as well for a question.
        """
        sentences = sentences_of(message)
        questions = list(filter(seeks_a_fact, sentences))
        inner = questions[-MAX_INNER_QUESTIONS:] if len(sentences) > 1 else []
        answers = [self._worth_recalling(each, INNER_QUESTION_SHARE, eager=False) for each in inner]
        in_turn = [match for rank in zip_longest(*answers) for match in rank if match]
        codes = [word for word in query_terms(message).words if is_code(word)][:MAX_CODES]
        named = [match for code in codes for match in self._latest_about(code)]
        wanted = [
            *_fitting(named, CODES_BUDGET * budget, self.cost),
            *_fitting(in_turn, INNER_QUESTIONS_BUDGET * budget, self.cost),
            *self._worth_recalling(message, QUESTION_SHARE if questions and not inner else None, eager=eager),
        ]
        return fill(wanted, budget, self.cost)

    def _worth_recalling(self, query: str, question_share: float | None, *, eager: bool) -> list[Match]:
        for_best, for_best_shown, rest = tee(self.search(query), 3)  # Most requests are settled by the first few.
        if not (best := next(for_best, None)):
            return []
        least = SHARE_OF_BEST * best.score
        if not eager:
            best_shown = next((match.score for match in for_best_shown if self._settles(match)), 0)
            clearly_better = min(best_shown + CLEAR_LEAD, max(CLEAR_RATIO * best_shown, LEAST_SCORE))
            least = max(least, question_share * best_shown if question_share else clearly_better)
        if best.score < least or _is_small_talk(query):
            return []
        matches = list(rest)
        good = [match for match in matches if match.score >= least]
        texts = {match.text_hash for match in good}
        shown_texts = {match.text_hash for match in matches if match.text_hash in texts and self.visible(match.span)}
        return [match for match in good if match.text_hash not in shown_texts]

    def _latest_about(self, code: str) -> list[Match]:
        """Nothing if the code is in sight."""
        matches = list(self.search(code))
        if any(map(self._settles, matches)):
            return []
        best = (match for match in matches if match.score >= ANSWER_WEIGHT * matches[0].score)
        return sorted((match for match in best if not self.visible(match.span)), key=lambda match: -match.span.position)

    def _settles(self, match: Match) -> bool:
        return match.answers and self.visible(match.span)


def fill(matches: Iterable[Match], budget: float, cost: Callable[[Span], float]) -> list[Span]:
    """The best spans that fit in `budget`, each text once, in reading order and merged."""
    return merge(match.span for match in _fitting(matches, budget, cost))


def _fitting(matches: Iterable[Match], budget: float, cost: Callable[[Span], float]) -> list[Match]:
    chosen: dict[int, Match] = {}
    misfits = 0
    for match in matches:
        if match.text_hash in chosen:
            continue
        if (price := cost(match.span)) <= budget:
            chosen[match.text_hash] = match
            budget -= price
        elif (misfits := misfits + 1) == MAX_MISFITS:
            break
    return list(chosen.values())


def _is_small_talk(query: str) -> bool:
    """Thanks, a go-ahead, or in any language a single word that is neither a question nor an identifier."""
    words = query_terms(query, common=True).words
    lone_word = len(words) == 1 and words[0].replace(" ", "").isalpha() and not asks(query)
    return lone_word or _PLEASANTRIES.issuperset(query_terms(query).words)
