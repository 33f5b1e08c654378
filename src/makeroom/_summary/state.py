"""All that is remembered of the dropped part of a conversation, and the share of it that a frame shows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Self

from makeroom._base.json import Json
from makeroom._base.passage import Passage
from makeroom._extract.redactor import Redactor
from makeroom._history.frame import Sections, defuse, read_frame, write_frame
from makeroom._models.tokens import Counter, clip
from makeroom._settings.settings import Settings
from makeroom._summary.digest import is_bare_digest

if TYPE_CHECKING:
    from makeroom._extract.facts import Fact

# The finders are imported where they are used: their tables are large, and most processes never compact.

_MOST_RULES = 300
_FIRST_REQUEST_CHARS = 4_000
_NOMINATED_SCORE = 0.3
_RULES_SHARE = 0.4
_FIRST_REQUEST_SHARE = 0.2


@dataclass(frozen=True)
class SummaryState:
    """It does not depend on the model or its window, so any call on the same history can build on it."""

    cut: int = 0
    summary: str = ""
    first_request: str = ""
    rules: tuple[tuple[str, float], ...] = ()
    """Each in the user's words, with the confidence that it is a rule."""
    facts: tuple[Sequence[Any], ...] = ()
    secret_marks: tuple[int, ...] = ()
    """By these, a later compaction knows a credential that is repeated without its name."""

    @classmethod
    def from_frame(cls, frame: str, cut: int = 0) -> Self:
        if not frame:
            return cls(cut)
        from makeroom._extract.facts import parse_facts

        sections = read_frame(frame)
        rules = tuple((rule, 0.8) for rule in sections.rules)
        return cls(cut, sections.summary, sections.first_request, rules, tuple(parse_facts(sections.values)))._cleaned()

    @classmethod
    def from_json(cls, data: Json) -> Self:
        tuples: Json = {"rules": tuple(map(tuple, data["rules"])), "facts": tuple(data["facts"])}
        tuples["secret_marks"] = tuple(data.get("secret_marks") or ())
        state = cls(**data | tuples)
        return state._cleaned() if data.get("secret_marks") is None else state

    def to_json(self) -> Json:
        return {"cut": self.cut, "summary": self.summary, **self.carried()}

    def carried(self) -> Json:
        """What code carries, as a transcript holds it."""
        return {
            "first_request": self.first_request,
            "rules": list(self.rules),
            "facts": [list(fact) for fact in self.facts],
            "secret_marks": list(self.secret_marks),
        }

    def extend(
        self, cut: int, dropped: Sequence[Passage], summary: str, nominated: Sequence[str], settings: Settings
    ) -> "SummaryState":
        """The memo after `dropped` has gone too."""
        from makeroom._extract.facts import collect_facts

        redactor = Redactor(settings, marks=self.secret_marks)
        *texts, summary = redactor.together([*(passage.text for passage in dropped), summary])
        dropped = [
            passage._replace(text=text, arguments=redactor(passage.arguments))
            for passage, text in zip(dropped, texts, strict=True)
        ]
        known = self._cleaned(redactor)
        said = [passage.text for passage in dropped if passage.role == "user"]
        first = known.first_request or clip(said[0] if said else "", _FIRST_REQUEST_CHARS, len)
        rules = _add_rules(known.rules, said, nominated) if settings.carry_rules else ()
        facts = collect_facts(known._pool(), dropped) if settings.identifier_policy == "strict" else []
        return SummaryState(cut, redactor(summary), first, rules, tuple(facts), redactor.marks)

    def show(self, budget: float, summary_budget: float, count: Counter, visible: str) -> Sections:
        """What fits in a frame of `budget` tokens. What must be exact is served before the prose."""
        from makeroom._extract.facts import render_facts

        def left(sections: Sections) -> float:
            return budget - count(write_frame(sections))

        shown = Sections(rules=_choose_rules(self.rules, budget * _RULES_SHARE, count))
        if self.first_request[:200] not in visible:
            share = min(left(shown) * _FIRST_REQUEST_SHARE, 600)
            shown = shown._replace(first_request=clip(self.first_request, share, count))
        # A digest only lists the latest steps, which is worth less than the values that it would displace.
        prose = min(count(self.summary) + 10, summary_budget, left(shown) / (12 if is_bare_digest(self.summary) else 3))
        if self.facts:
            shown = shown._replace(values=render_facts(self._pool(), int(left(shown) - prose - 12), count, visible))
        return shown._replace(summary=clip(self.summary, left(shown) - 8, count))

    def _cleaned(self, redactor: Redactor | None = None) -> Self:
        """Without credentials: an older version kept them, and a value may turn out to be one only later."""
        redactor, pool = redactor or Redactor(), self._pool()
        listing = "\n".join(f"{fact.key}={fact.value} {fact.owner} {fact.source}" for fact in pool)
        texts = [listing, self.summary, self.first_request, *(rule for rule, _ in self.rules)]
        cleaned, summary, first, *rules = redactor.together(texts)
        intact = set(cleaned.split("\n"))
        return replace(
            self,
            summary=summary,
            first_request=first,
            rules=tuple((rule, score) for rule, (_, score) in zip(rules, self.rules, strict=True)),
            facts=tuple(fact for fact, line in zip(pool, listing.split("\n"), strict=False) if line in intact),
            secret_marks=redactor.marks,
        )

    def _pool(self) -> list["Fact"]:
        from makeroom._extract.facts import Fact

        return [Fact(*row) for row in self.facts]


def note_values(result: Passage, still_there: str, budget: float, count: Counter, redact: Redactor) -> str:
    """The identifiers of a pruned result, for its marker. The call is beside it, so it is not named again."""
    from makeroom._extract.facts import collect_facts, render_facts

    facts = collect_facts((), [Passage("result", redact(result.text))])
    return defuse("; ".join(render_facts(facts, int(budget), count, still_there)))


def _add_rules(
    known: Sequence[tuple[str, float]], said: Sequence[str], nominated: Sequence[str]
) -> tuple[tuple[str, float], ...]:
    from makeroom._extract.rules import find_rules, is_own_words

    rules = dict(known)
    for text in said:
        found = dict(find_rules(text))
        for quote in nominated:
            if quote in text and is_own_words(quote, text) and not any(quote in r or r in quote for r in found):
                found[quote] = _NOMINATED_SCORE
        for rule in sorted(found, key=text.find):
            rules.pop(rule, None)  # A rule that is given again overrides what came in between.
            rules[rule] = found[rule]
    best = set(sorted(rules, key=rules.__getitem__)[-_MOST_RULES:])
    return tuple((rule, score) for rule, score in rules.items() if rule in best)


def _choose_rules(rules: Sequence[tuple[str, float]], budget: float, count: Counter) -> list[str]:
    """The doubtful go first, then the oldest, so that a rule is not left standing without what overrode it."""
    chosen = set()
    for place, (rule, _) in sorted(enumerate(rules), key=lambda entry: (entry[1][1] < 0.5, -entry[0])):
        if (cost := count(rule) + 2) <= budget:
            budget -= cost
            chosen.add(place)
    return [rule for place, (rule, _) in enumerate(rules) if place in chosen]
