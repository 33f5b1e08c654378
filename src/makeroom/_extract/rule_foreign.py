"""Weighs a lower-case sentence as a standing rule in the languages other than English that it may be written in."""

import re
from functools import cache

from makeroom._extract.rule_cues import ENGLISH, EVERYWHERE, LATIN_LANGUAGES, Language
from makeroom._extract.rule_cues_scripts import OTHER_LANGUAGES, SCRIPTS, UNBOUNDED
from makeroom._extract.rule_patterns import Weight, pattern

_LASTING_POINTS = (0.0, 1.5, 2.5, 3.0)


def weigh_foreign(words: str) -> tuple[Weight, bool]:
    """Return the weight of a sentence in its likeliest languages, and whether it may be English."""
    languages, may_be_english = _guess_languages(words)
    weight = max((_weigh(words, language) for language in languages), default=Weight(0.0))
    # The loose cues of a doubtful direction also match English words.
    return weight._replace(doubtful=weight.doubtful and _english_words(_tokens(words)) < 2), may_be_english


def is_english(words: str) -> bool:
    """Tell whether the words are plainly English."""
    return _english_words(_tokens(words)) > 0 and not _guess_languages(words)[0]


def _tokens(words: str) -> set[str]:
    return set(pattern(r"[\w']+").findall(words))


def _english_words(tokens: set[str]) -> int:
    return len(tokens & _vocabulary(ENGLISH))


def _guess_languages(words: str) -> tuple[list[Language], bool]:
    tokens = _tokens(words)
    english = _english_words(tokens)
    if not words.isascii():
        for script in SCRIPTS:
            if pattern(script).search(words):
                return [language for language in OTHER_LANGUAGES.values() if language.script == script], english > 0
    hits = [(language, len(tokens & _vocabulary(language.common))) for language in LATIN_LANGUAGES.values()]
    best = max(count for _, count in hits)
    if english > best or (english == best > 2):
        return [], True
    if not best and words.isascii() and (len(tokens) < 2 or any(map(str.isdigit, words))):
        return [], True
    return [language for language, count in hits if count == best], english >= max(min(best, 1), best - 1)


def _weigh(words: str, language: Language) -> Weight:
    def count(cues: str) -> int:
        return len(_compile(cues, language.script not in UNBOUNDED).findall(words))

    mood = 3.0 if count(language.bans) else 1.5 if count(language.directs) else 0.0
    lasting = min(3, count(language.lasts) + count(EVERYWHERE))
    if not mood and words.count(" ") in range(1, 7) and lasting > 1:
        mood = 0.5  # A verbless rule: "Precios en euros".
    if not mood and not lasting:
        return Weight(0.0)
    against = min(2, count(language.once)) + words.endswith(("?", "？", "؟"))
    points = mood + _LASTING_POINTS[lasting] - against
    return Weight(points, doubtful=not against, foreign=True)


@cache
def _vocabulary(words: str) -> frozenset[str]:
    return frozenset(words.split())


@cache
def _compile(cues: str, bounded: bool) -> re.Pattern[str]:
    source = "|".join(cues.split()).replace("_", " ")
    source = re.sub(r"(?<!\\[wW])\*", r"\\w*", source)
    return re.compile(rf"\b(?:{source})\b" if bounded else source)
