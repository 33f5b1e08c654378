"""Recall: quoting dropped and pruned text that matches the pending request."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, partial
from itertools import chain

from makeroom._base.steps import Steps, compute
from makeroom._extract.credentials import find_credentials
from makeroom._history.plan import Plan, edited_item
from makeroom._history.quotes import CLOSING, OPENING, write_quote
from makeroom._pipeline.budget import Budget
from makeroom._pipeline.draft import RequestDraft
from makeroom._recall import Selector, Span
from makeroom._recall.cache import IndexCache
from makeroom._recall.index import asks
from makeroom._recall.words import query_terms

_CREDENTIAL_REACH = 4_000
"""A private key is this long, and known by its first line."""
_NAME_CHARS = 30
_CREDENTIAL_NAME = re.compile(r"pass|pwd|key|token|secret|card|pin\b|密|钥|卡")
_MOST_JOINED = 2


@dataclass(frozen=True)
class Recall:
    """Adds quotes ahead of the pending request. They then stay there, so that the prefix holds."""

    indexes: IndexCache
    owner: str
    redact: Callable[[str], str] | None
    """The user's own function. What it would change is not recalled."""
    most: float
    """The tokens that the quotes may take."""

    def __call__(self, draft: RequestDraft, budget: Budget) -> Steps[Plan]:
        return compute(lambda: self._plan(draft))

    def _plan(self, draft: RequestDraft) -> Plan:
        history, plan, count = draft.history, draft.plan, draft.counter.text
        request = request_to_recall_for(draft)
        if request is None:
            return plan
        past = history.past
        first = request
        while first > max(request - _MOST_JOINED, plan.cut) and history.kinds[first - 1] == "user":
            first -= 1  # A question may be followed by "Thanks!", or by the application's own reminder.
        asked = range(past.position(first), past.position(request) + 1)
        said = [each.text for each in history.passages(range(first, request + 1)) if each.role == "user"]
        query = next(filter(asks, reversed(said)), "\n".join(said))
        passages = cache(past.passages)

        @cache
        def cost(span: Span) -> float:
            return count(write_quote(passages(span.position)[span.slot], span.start, span.end)) + 1

        def text(span: Span) -> str:
            return passages(span.position)[span.slot].text[span.start : span.end].strip()

        visible, room = _visibility(draft, text, range(first, request + 1)), self.most - count(OPENING + CLOSING)
        eager = plan.made_at == len(history) and not draft.was_sent_before
        with self.indexes.index_of(self.owner, past, past.position(len(history) - 1)) as index:
            search = partial(index.search, before=asked.start if request == len(history) - 1 else None, asked=asked)
            spans = Selector(search, visible, cost).select(query, room, eager=eager)
        spans = [
            part
            for span in spans
            for part in _around_credentials(span, passages(span.position)[span.slot].text, query)
            if not self.redact or self.redact(text(part)) == text(part)
        ]
        return plan.replace(recalled=plan.recalled | {request: tuple(spans)}) if spans else plan


def _around_credentials(span: Span, text: str, query: str) -> Iterator[Span]:
    """The parts of a span that hold no credential, other than one whose name is in the request."""
    offset, start = max(span.start - _CREDENTIAL_REACH, 0), span.start
    for first, last in find_credentials(text[offset : span.end + _CREDENTIAL_REACH]):
        first, last = first + offset, last + offset
        name = query_terms(text[max(first - _NAME_CHARS, 0) : first].rpartition("\n")[2]).words
        asked_for = name and _CREDENTIAL_NAME.search(name[-1]) and name[-1] in query_terms(query).words
        if first < span.end and last > start and not asked_for:
            if first > start:
                yield span._replace(start=start, end=first)
            start = last
    if start < span.end:
        yield span._replace(start=start)


def request_to_recall_for(draft: RequestDraft) -> int | None:
    """The pending request, if quotes can go ahead of it: it is new, or the prefix has just changed anyway."""
    history, plan = draft.history, draft.plan
    last, form = len(history) - 1, history.format
    if last < 0 or (plan.made_at != len(history) and not form.text(history.items[last])):
        return None
    request = next((index for index in range(last, -1, -1) if history.is_request(index)), None)
    if request is None or request in plan.recalled or (request < plan.cut and request not in plan.kept):
        return None
    after = [kind for kind in history.kinds[request + 1 :] if kind != "system"]
    is_new = after in ([], ["assistant"])  # The caller may have begun the reply.
    return request if is_new or plan.made_at == len(history) else None


def _visibility(draft: RequestDraft, text: Callable[[Span], str], pending: range) -> Callable[[Span], bool]:
    """A test of whether the model already sees a span. That the `pending` request repeats it shows nothing."""
    history, plan, past = draft.history, draft.plan, draft.history.past
    shown, shortened = set(plan.visible(history)), {place[0] for place in plan.trims}
    opening = [passage.text for passage in history.passages(range(history.archive.start))]
    framed = "\n".join([plan.frame or history.inherited[1], *([] if plan.cut else opening)])
    quoted: dict[tuple[int, int], list[range]] = {}
    for position, slot, start, end in chain.from_iterable(plan.recalled.values()):
        quoted.setdefault((position, slot), []).append(range(start, end))

    in_sight = {passage.text.strip() for passage in history.passages(shown.difference(shortened, pending))}

    @cache
    def what_is_left(index: int) -> str:
        return "\n".join(piece.text for piece in history.format.pieces(edited_item(history, plan, index)))

    @cache
    def visible(span: Span) -> bool:
        index = past.index(span.position)
        if index in shown and (index not in shortened or text(span) in what_is_left(index)):
            return True
        quoted_before = any(span.start in part for part in quoted.get(span[:2], ()))
        return quoted_before or text(span) in in_sight or text(span) in framed

    return visible
