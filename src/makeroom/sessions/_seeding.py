"""Brings the store into line with the transcript, so that no summary is paid for twice and a restore holds."""

import sys
from dataclasses import asdict

from makeroom._base.steps import Steps
from makeroom._history.plan import Plan
from makeroom._pipeline.draft import RequestDraft
from makeroom._pipeline.records import ANY_MODEL
from makeroom._summary.state import SummaryState
from makeroom.sessions._entries import Compacted
from makeroom.sessions._placing import Placement


def seed_plan(draft: RequestDraft, placement: Placement, compaction: Compacted) -> Steps[None]:
    """Put the compaction in force for this list, unless the store has it or a later one."""
    history, records, scope = draft.history, draft.engine.records, draft.target.window.scope
    cut = _cut(placement, compaction)
    if not cut or (cut == len(history) and not compaction.manual):
        return
    found = (yield from records.find_plan(history, scope)) or Plan()
    if found.cut > cut or (found.cut == cut and (found.frame == compaction.frame or not compaction.manual)):
        return
    places = {id: index for index, id in enumerate(placement.ids)}
    plan = Plan(
        cut=cut,
        kept=tuple(sorted(places[id] for id in compaction.kept if id in places)),
        frame=compaction.frame,
        apart=compaction.apart,
        sealed=places[compaction.sealed] + 1 if compaction.sealed in places else cut,
        covered=max(cut, found.covered),
        made_at=len(history),
    )
    yield from seed_memo(draft, placement, compaction)
    yield from records.save_plan(history, scope, plan)


def seed_memo(draft: RequestDraft, placement: Placement, compaction: Compacted) -> Steps[None]:
    """Leave the summary where the core finds it, should it need to make room."""
    if cut := _cut(placement, compaction):
        memo = SummaryState.from_json({"cut": cut, "summary": compaction.summary, **asdict(compaction.state)})
        yield from draft.engine.records.save_memo(draft.history, memo)


def withdraw_plans(draft: RequestDraft, placement: Placement, current: Compacted | None) -> Steps[None]:
    """Void the plans that cut more than `current` does. Their summaries stay, should room be needed again."""
    history, records, scope = draft.history, draft.engine.records, draft.target.window.scope
    cut = (_cut(placement, current) if current else None) or 0
    for _ in range(len(history)):
        found = yield from records.find_plan(history, scope)
        if found is None or found.cut <= cut:
            return
        for each in (scope, ANY_MODEL):  # A store cannot delete, but no list is long enough for this plan.
            yield from records.save_plan(history, each, Plan(covered=found.covered, made_at=sys.maxsize))


def _cut(placement: Placement, compaction: Compacted) -> int | None:
    if placement.base and placement.base.number >= compaction.number:
        return None
    return placement.cut_of(compaction)
