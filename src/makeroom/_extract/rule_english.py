"""Weighs a lower-case English sentence as a standing rule."""

from makeroom._extract.rule_moods import CLAUSE_BREAK, DESCRIBING, FINITE, MOODS, SAYS_HOW, TERSE
from makeroom._extract.rule_one_offs import AGAINST, EVERYDAY, JOB, NO_DIRECTION, PLEASANTRY
from makeroom._extract.rule_patterns import ENOUGH, Weight, has, opens, pattern
from makeroom._extract.rule_signs import (
    BINDING,
    DECLARED,
    GENERIC_OBJECT,
    JUSTIFIED,
    POLICY,
    SCOPE,
    SIGNS,
    STATED_SCOPE,
)
from makeroom._extract.rule_words import ASKING, LEAD_IN

_DOUBTFUL = 1.5
_BEFORE_THE_VERB = f"^{LEAD_IN}(?:{ASKING})?"


def weigh_english(words: str) -> Weight:
    """Add up the mood and the signs for and against, unless the kind of sentence settles the matter."""
    is_question = words.endswith("?")
    if opens(PLEASANTRY, words) or (is_question and not has(ASKING, words)):
        return Weight(0.0)
    if has(DECLARED, words):
        return Weight(ENOUGH + 1 + has(SCOPE, words) - 2 * is_question)
    if has(NO_DIRECTION, words) or (has(JOB, words) and not has(BINDING, words)):
        return Weight(0.0)
    clauses = _clauses(words)
    mood, directs = _weigh_mood(words, clauses)
    points = mood and mood + _total(SIGNS, words)
    if points < ENOUGH and not directs:
        return Weight(points)
    against = _total(AGAINST, words) + is_question / 2
    if not against and any(opens(SAYS_HOW, clause) for clause in clauses):
        points = max(points, ENOUGH - 0.5)
    points -= against
    needed = _DOUBTFUL + min(against, 0.5) + 1.25 * has(EVERYDAY, words) + is_question / 2
    return Weight(points, doubtful=directs and points >= needed)


def _clauses(words: str) -> list[str]:
    clauses = pattern(CLAUSE_BREAK).split(words)[:8]
    return [bare for clause in clauses if (bare := pattern(_BEFORE_THE_VERB).sub("", clause))]


def _weigh_mood(words: str, clauses: list[str]) -> tuple[float, bool]:
    """Return the points of the strongest clause, and whether the sentence does more than describe."""
    moods = {clause: mood for clause in clauses if (mood := _mood(clause))}
    points = max((mood + 1.5 * _is_generic(clause) for clause, mood in moods.items()), default=0.0)
    if has(JUSTIFIED, words):
        points = max(points, 1.0) + 1.5
    if words.count(" ") < 10 and not pattern(FINITE).search(words):
        points = max(points, 1.0) + has(TERSE, words)
    if has(STATED_SCOPE, words):
        points = max(points, ENOUGH)
    directs = any(mood > DESCRIBING for mood in moods.values()) or has(POLICY, words)
    return max(points, _DOUBTFUL * directs), directs


def _mood(clause: str) -> float:
    return next((weight for mood, weight in MOODS if opens(mood, clause)), 0.0)


def _is_generic(clause: str) -> bool:
    return pattern(GENERIC_OBJECT).search(clause) is not None


def _total(signs: tuple[tuple[str, float], ...], words: str) -> float:
    return sum(weight for sign, weight in signs if has(sign, words))
