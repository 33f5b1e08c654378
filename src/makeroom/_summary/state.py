"""All that is remembered of the dropped part of a conversation, and the share of it that a frame shows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Self, TypeAlias

from makeroom._base.json import Json
from makeroom._base.passage import Passage
from makeroom._extract.fact_choice import render_facts
from makeroom._extract.fact_lines import Fact, parse_facts
from makeroom._extract.facts import collect_facts, without_old_prose
from makeroom._extract.identifiers import find_identifiers
from makeroom._extract.quotes import Quotes, bound
from makeroom._extract.redactor import Redactor
from makeroom._extract.user_words import Piece, UserMessage, add_messages, read_quote, rules_in
from makeroom._history.frame import Sections, defuse, read_frame, write_frame, write_quote
from makeroom._models.tokens import Counter, clip
from makeroom._settings.settings import Settings
from makeroom._summary.digest import is_bare_digest

_ESSENTIAL_QUOTES_SHARE = 0.45
_SELECTED_QUOTES_SHARE = 0.7  # Unless all the user's words fit: the last of a selection say little.
_PROSE_SHARE = 1 / 3
_DIGEST_SHARE = 1 / 12  # A digest only lists the latest steps, which is worth less than what it would displace.
_VALUES_FIRST_TOKENS = 1_200
"""Values may take this much before short messages get any. Beyond it, each may take half."""
_SECTION_TAG_TOKENS = 12
_SURE_IN_OLD_RECORDS = 0.5

_Rewrite: TypeAlias = Callable[[Sequence[str]], list[str]]


@dataclass(frozen=True)
class SummaryState:
    """The summary of a history up to `cut`, and what code carries beside it.

    It does not depend on the model or its window, so any call on the same history can build on it.
    """

    cut: int = 0
    summary: str = ""
    said: Sequence[UserMessage] = ()
    facts: Sequence[Fact] = ()
    secret_marks: Sequence[int] | None = ()
    """By these, a later compaction knows a credential that is repeated without its name.

    None in state that was read from a frame or from version 0.1, which the user's own `redact` has yet to see.
    """

    @classmethod
    def from_frame(cls, frame: str, cut: int = 0) -> Self:
        sections = read_frame(frame)
        return cls._inherit(cut, sections, parse_facts(sections.values)) if frame else cls(cut)

    @classmethod
    def from_json(cls, data: Json) -> Self:
        facts = [Fact(*row) for row in data["facts"]]
        if data.get("said") is None:
            first, rules = data["first_request"], data["rules"]
            quotes = [first, *(rule for rule, _ in rules if rule != first)]
            sure = [rule for rule, score in rules if score >= _SURE_IN_OLD_RECORDS]
            return cls._inherit(data["cut"], Sections(data["summary"], quotes=quotes, rules=sure), facts)
        said = [UserMessage(tuple(Piece(*piece) for piece in pieces), *rest) for pieces, *rest in data["said"]]
        return cls(data["cut"], data["summary"], said, facts, data.get("secret_marks"))

    def to_json(self) -> Json:
        return {
            "cut": self.cut,
            "summary": self.summary,
            "said": [[list(map(list, pieces)), *rest] for pieces, *rest in self.said],
            "facts": list(map(list, self.facts)),
            "secret_marks": None if self.secret_marks is None else list(self.secret_marks),
        }

    @property
    def rules(self) -> list[str]:
        """The sure instructions among the user's words."""
        return rules_in(self.said)

    def extend(
        self, cut: int, dropped: Sequence[Passage], summary: str, nominated: Sequence[str], settings: Settings
    ) -> "SummaryState":
        """The state after `dropped` has gone too. `nominated` is what the summariser quoted as the user's rules."""
        redactor = Redactor(settings, marks=self.secret_marks or ())
        known = self._rewritten(redactor.together) if self.secret_marks is None else self
        dropped, summary = _rewrite_all(dropped, summary, redactor.remove_recognised)
        dropped_chars = sum(len(each.text) for each in dropped)
        dropped, summary = _rewrite_all(without_old_prose(dropped), summary, redactor.remove_known)
        if redactor.has_secrets:  # A value that was carried may have turned out to be one.
            known = known._rewritten(redactor.remove_known)
        if settings.carry_rules:
            said = add_messages(known.said, dropped, nominated)
        else:
            first = [*known.said[:1]] or add_messages((), [each for each in dropped if each.role == "user"][:1], ())
            said = [
                each._replace(pieces=tuple(Piece(text, min(score, 0)) for text, score in each.pieces)) for each in first
            ]
        facts = collect_facts(known.facts, dropped) if settings.identifier_policy == "strict" else []
        said = bound(said, known.said, dropped_chars)
        return SummaryState(cut, summary, said, facts, redactor.marks)

    def show(self, budget: float, summary_budget: float, count: Counter, visible: str) -> Sections:
        """What fits in a frame of `budget` tokens, leaving out what the request holds anyway, which is `visible`.

        The task and the instructions are served first, then the prose and the values, then the user's other words.
        """
        quotes = Quotes(self.said, count, count(write_quote("", noted=True) + "\n"), visible)
        room = budget - count(write_frame(Sections(quotes=[""] if self.said else [])))
        quotes.take_essentials(room * _ESSENTIAL_QUOTES_SHARE)
        share = _DIGEST_SHARE if is_bare_digest(self.summary) else _PROSE_SHARE
        room -= min(count(self.summary), summary_budget, (room - quotes.size) * share) + _SECTION_TAG_TOKENS
        most = budget * _SELECTED_QUOTES_SHARE
        quotes.take_more(quotes.size + max(room - quotes.size - _VALUES_FIRST_TOKENS, 0) / 2, most)
        for_values = int(room - quotes.size - _SECTION_TAG_TOKENS)
        values = render_facts(self.facts, for_values, count, "\n".join([visible, *quotes.texts()]))
        quotes.take_more(room - (count("\n".join(values)) + _SECTION_TAG_TOKENS if values else 0), most)
        shown = Sections("", values, quotes.texts(), quotes.rules())
        left = budget - count(write_frame(shown)) - _SECTION_TAG_TOKENS
        return shown._replace(summary=clip(self.summary, left, count))

    @classmethod
    def _inherit(cls, cut: int, sections: Sections, facts: Sequence[Fact]) -> Self:
        """From text that may hold credentials. The values in the quotes count as carried too."""
        redactor = Redactor()
        redactor.together([*sections.quotes, *map(_as_assignment, facts)])
        quotes, rules = redactor.together(sections.quotes), redactor.together(sections.rules)
        said = [read_quote(quote, noted=quote in rules) for quote in quotes if quote]
        facts = collect_facts(facts, [Passage("user", quote) for quote in quotes])
        return cls(cut, sections.summary, said, facts, None)._rewritten(redactor.together)

    def _rewritten(self, rewrite: _Rewrite) -> Self:
        """With `rewrite` applied to all its text. A value that it would change is dropped."""
        lines = list(map(_as_assignment, self.facts))
        pieces = [piece.text for said in self.said for piece in said.pieces]
        summary, listing, *texts = rewrite([self.summary, "\n".join(lines), *pieces])
        new, intact = dict(zip(pieces, texts, strict=True)), set(listing.split("\n"))
        said = [
            each._replace(pieces=tuple(piece._replace(text=new[piece.text]) for piece in each.pieces))
            for each in self.said
        ]
        facts = [fact for fact, line in zip(self.facts, lines, strict=True) if line in intact]
        return replace(self, summary=summary, said=said, facts=facts)


def carried_by(frame: str) -> tuple[list[str], list[str]]:
    """The sure instructions and the identifiers that a frame shows."""
    sections = read_frame(frame)
    rules = rules_in(read_quote(text, noted=True) for text in sections.rules)
    quoted = (value for text in sections.quotes for value in find_identifiers(text))
    listed = (fact.value for fact in parse_facts(sections.values))
    return list(dict.fromkeys(rules)), list(dict.fromkeys([*quoted, *listed]))


def note_values(result: Passage, still_there: str, budget: float, count: Counter, redact: Redactor) -> str:
    """The identifiers of a pruned result, for its marker. The call is beside it, so it is not named again."""
    facts = collect_facts((), [Passage("result", redact(result.text))])
    return defuse("; ".join(render_facts(facts, int(budget), count, still_there)))


def _rewrite_all(dropped: Sequence[Passage], summary: str, rewrite: _Rewrite) -> tuple[Sequence[Passage], str]:
    """Both with `rewrite` applied. It gets each text once, and only a passage that changes is copied."""
    texts = list(dict.fromkeys([*(text for each in dropped for text in (each.text, each.arguments)), summary]))
    new = {text: cleaned for text, cleaned in zip(texts, rewrite(texts), strict=True) if cleaned != text}
    if not new:
        return dropped, summary
    passages = [
        each._replace(text=new.get(each.text, each.text), arguments=new.get(each.arguments, each.arguments))
        if each.text in new or each.arguments in new
        else each
        for each in dropped
    ]
    return passages, new.get(summary, summary)


def _as_assignment(fact: Fact) -> str:
    """In a form in which a credential is known by its name."""
    return f"{fact.key}={fact.value} {fact.owner} {fact.source}"
