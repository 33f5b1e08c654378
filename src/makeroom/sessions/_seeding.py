"""Brings the store into line with the transcript, so that no summary is paid for twice and a restore holds."""

import sys
from dataclasses import asdict

from makeroom._base.json import Json
from makeroom._base.steps import Steps
from makeroom._history.history import History
from makeroom._history.plan import Plan
from makeroom._pipeline.recorder import Turn
from makeroom._pipeline.records import Summary
from makeroom._summary.state import SummaryState
from makeroom.sessions._entries import Compacted, Position
from makeroom.sessions._ids import mark, mark_of
from makeroom.sessions._placing import Placement


def seed_plan(turn: Turn, placement: Placement, compaction: Compacted) -> Steps[None]:
    """Put the compaction in force for this list, unless the store has it or a later one."""
    history, records = turn.draft.history, turn.records
    cut = _cut(placement, compaction)
    if not cut or (cut == len(history) and not compaction.manual):
        return
    found = (yield from records.find_plan()) or Plan()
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
        made_at=cut,
        serial=found.serial + 1,
        ratio=found.ratio,
    )
    yield from seed_summary(turn, placement, compaction)
    yield from records.save_plan(plan)


def seed_summary(turn: Turn, placement: Placement, compaction: Compacted) -> Steps[None]:
    """Leave the summary where the core finds it, should it need to make room."""
    if cut := _cut(placement, compaction):
        carried = SummaryState.from_json({"cut": cut, "summary": compaction.summary, **asdict(compaction.state)})
        yield from turn.records.save_summary(Summary(carried, cut, made_for=(cut, turn.draft.history.prefix_hash(cut))))


def withdraw_plans(turn: Turn, placement: Placement, current: Compacted | None) -> Steps[None]:
    """Void the plans that cut more than `current` does. Their summaries stay, should room be needed again."""
    history, records = turn.draft.history, turn.records
    cut = (_cut(placement, current) if current else None) or 0
    for _ in range(len(history)):
        found = yield from records.find_plan()
        if found is None or found.cut <= cut:
            return
        for each in records.plan_scopes:  # No list is long enough for this plan.
            yield from records.save_plan(Plan(covered=found.covered, made_at=sys.maxsize), each)


def seed_edits(turn: Turn, placement: Placement, last: Position) -> Steps[None]:
    """Put back the edits that the last reply was made with. A new process lacks them, as does a newly resumed list."""
    places = {id: index for index, id in enumerate(placement.ids)}
    quotes = {places[id]: tuple(quoted) for id, quoted in (last.recalled or {}).items() if id in places}
    found = (yield from turn.records.find_plan()) or Plan()
    sealed = max(places.get(last.sealed or "", -1) + 1, found.sealed)
    lacks = sealed > found.sealed or (quotes.keys() - found.recalled.keys() and found.sealed <= max(quotes) + 1)
    if lacks and (found.edits_text or placement.base):
        covered = max(found.covered, sealed, max(quotes, default=0) + 1)
        plan = found.replace(recalled=quotes, sealed=sealed, covered=covered, serial=found.serial + 1)
        yield from turn.records.save_plan(plan)


def carry_over(turn: Turn, placement: Placement, resumed: list[Json]) -> Steps[None]:
    """Store a new compaction's pruning for the list that `messages()` now gives, so that the prefix holds."""
    plan, history = turn.draft.plan, History(turn.draft.history.format, resumed)
    shift = len(history) - len(turn.draft.history)
    opening = {mark(history.format, history.unframed(index)): index for index in range(plan.cut + shift)}
    places = {index: opening.get(mark_of(placement.ids[index]), -1) for index in plan.kept}
    places |= {index: index + shift for index in range(plan.cut, len(placement.ids))}
    moved = Plan(
        trims={(places[index], slot): trim for (index, slot), trim in plan.trims.items() if places[index] >= 0},
        media_removed=tuple(places[index] for index in plan.media_removed if places[index] >= 0),
        covered=len(history),
        ratio=turn.draft.counter.ratio,
    )
    yield from turn.records.for_history(history).save_plan(moved)


def _cut(placement: Placement, compaction: Compacted) -> int | None:
    if placement.base and placement.base.number >= compaction.number:
        return None
    return placement.cut_of(compaction)
