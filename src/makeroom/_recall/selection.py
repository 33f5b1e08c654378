"""Deciding whether to recall, and which spans."""

import re
from collections.abc import Callable, Iterable
from itertools import tee

from makeroom._recall.index import ANSWER_WEIGHT, Match, asks
from makeroom._recall.spans import Span, merge
from makeroom._recall.words import query_terms

CLEAR_LEAD = 0.3
"""By how much of the query's weight a dropped span must beat the best visible one."""
CLEAR_RATIO, LEAST_SCORE = 3, 0.1
"""Or it scores this many times as much, and no less than that: in a long message, any one subject has a small share."""
QUESTION_SHARE = 0.5
"""For a plain question it need only reach this share of the best visible score, since a miss costs the answer."""
MAX_QUESTION_WORDS = 14
SHARE_OF_BEST = 0.25
"""A span that scores less than this share of the best match is not worth its tokens."""
NAMED_SHARE = 0.5
"""Of the budget, for a request that matches nothing but names a code."""
MAX_MISFITS = 20
"""The search for spans that still fit ends after this many that did not."""

_SENTENCE_END = re.compile(r"[.!?]\s|[。！？\n]")
_PLEASANTRIES = frozenset(
    """
    ahead alright awesome bye carry continue cool fine go going good goodbye got great hello help hey hi keep lot next
    nice now ok okay perfect please proceed right sounds sure thank thanks thx try yeah yep yes
    beaucoup danke gracias grazie merci muchas obrigada obrigado vielen dank большое спасибо
    """.split()  # noqa: SIM905
)


def select(
    query: str,
    matches: Iterable[Match],
    *,
    visible: Callable[[Span], bool],
    budget: float,
    cost: Callable[[Span], float],
    eager: bool,
) -> list[Span]:
    """The spans to recall for `query`, in reading order and merged. Often there are none.

    `matches` are the best first, visible or not. `eager` is for a call whose prefix changes anyway: it recalls whatever
    matches well. Otherwise a span must match clearly better than what is visible, or nearly as well for a question.
    """
    for_best, for_best_shown, rest = tee(matches, 3)  # Most requests are settled by the first few.
    if not (best := next(for_best, None)):
        return []
    least = SHARE_OF_BEST * best.score
    if not eager:
        best_shown = next((match.score for match in for_best_shown if match.answers and visible(match.span)), 0)
        clearly_better = min(best_shown + CLEAR_LEAD, max(CLEAR_RATIO * best_shown, LEAST_SCORE))
        least = max(least, QUESTION_SHARE * best_shown if _is_plain_question(query) else clearly_better)
    if best.score < least or _is_small_talk(query):
        return []
    matches = list(rest)
    good = [match for match in matches if match.score >= least]
    texts = {match.text_hash for match in good}
    shown_texts = {match.text_hash for match in matches if match.text_hash in texts and visible(match.span)}
    return fill((match for match in good if match.text_hash not in shown_texts), budget, cost)


def select_named(
    mentions: Iterable[Iterable[Match]],
    *,
    visible: Callable[[Span], bool],
    budget: float,
    cost: Callable[[Span], float],
) -> list[Span]:
    """For each code in a request that is nowhere in sight, the latest text about it. `mentions` has their matches."""
    wanted: list[Match] = []
    for matches in map(list, mentions):
        if not any(match.answers and visible(match.span) for match in matches):
            best = (match for match in matches if match.score >= ANSWER_WEIGHT * matches[0].score)
            wanted += sorted(best, key=lambda match: -match.span.position)
    return fill((match for match in wanted if not visible(match.span)), NAMED_SHARE * budget, cost)


def fill(matches: Iterable[Match], budget: float, cost: Callable[[Span], float]) -> list[Span]:
    """The best spans that fit in `budget`, each text once, in reading order and merged."""
    chosen: dict[int, Span] = {}
    misfits = 0
    for match in matches:
        if match.text_hash in chosen:
            continue
        if (price := cost(match.span)) <= budget:
            chosen[match.text_hash] = match.span
            budget -= price
        elif (misfits := misfits + 1) == MAX_MISFITS:
            break
    return merge(chosen.values())


def _is_small_talk(query: str) -> bool:
    """Thanks, a go-ahead, or in any language a single word that is neither a question nor an identifier."""
    words = query_terms(query, common=True).words
    lone_word = len(words) == 1 and words[0].replace(" ", "").isalpha() and not asks(query)
    return lone_word or _PLEASANTRIES.issuperset(query_terms(query).words)


def _is_plain_question(query: str) -> bool:
    """One short sentence that asks something."""
    is_one_question = asks(query) and not _SENTENCE_END.search(query.strip()[:-1])
    return is_one_question and len(query_terms(query).words) <= MAX_QUESTION_WORDS
