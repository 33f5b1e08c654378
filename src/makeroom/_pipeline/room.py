"""The stages that make room, cheapest first: prune, compact, squeeze."""

import copy

from makeroom._base.steps import Spawn, Steps
from makeroom._history.plan import Plan
from makeroom._pipeline.budget import Budget
from makeroom._pipeline.draft import RequestDraft
from makeroom._pipeline.flush import flush
from makeroom._pipeline.stages.compact import Compactor

_PRUNE_TO = 0.4
_WORTH_AN_EDIT = 0.15


def make_room(draft: RequestDraft, budget: Budget, reason: str, *, forced: bool = False) -> Steps[float]:
    """Get under the threshold, as far as that can be done. Returns the window, which may have proved smaller."""
    if not forced and prune_alone(draft, budget, reason):
        return budget.window
    compactor = Compactor(draft, budget, reason)
    if forced or not (yield from compactor.place_ready()):
        yield from _compact(draft, compactor, budget, forced)
    # In a small window the frame and the tail together can leave little room to grow. The prefix has just
    # changed anyway, so pruning now costs no cache.
    if draft.compacted and draft.settings.prune and (excess := _excess(draft, budget)) > 0:
        draft.edit(draft.pruner.prune(draft.plan, draft.settings.prune, excess), "prune", reason)
    if draft.tokens > budget.ceiling:
        _squeeze(draft, budget, reason)
    return compactor.window


def prune_alone(draft: RequestDraft, budget: Budget, reason: str) -> bool:
    """Prune if that is all it takes."""
    if pruned := _pruned(draft, budget):
        draft.edit(pruned, "prune", reason)
    return pruned is not None


def prepare(draft: RequestDraft, budget: Budget) -> Steps[None]:
    """Near the threshold: flush memory and summarise ahead, where the settings ask for that."""
    settings = draft.settings
    if settings.background:
        yield Spawn(_summarise_ahead(copy.copy(draft), budget))
    elif settings.memory_flush and not draft.plan.flushed and not _pruned(draft, budget):
        yield from flush(draft, budget)
        draft.plan = draft.plan.replace(flushed=True)


def _summarise_ahead(draft: RequestDraft, budget: Budget) -> Steps[None]:
    """Leaves a summary in the store. Only a history that still starts with the same items can find it."""
    with draft.reporter.guard("summarising in the background"):
        # The tail will have grown by the time the summary is used.
        cut = draft.cutter.choose(draft.plan.cut, budget.tail / 2, 0)
        ready = yield from draft.engine.records.find_memo(draft.history, draft.plan.cut + 1, len(draft.history))
        if not ready and draft.gain(cut) > _WORTH_AN_EDIT * budget.room and not _pruned(draft, budget):
            yield from Compactor(draft, budget, "background").compact(cut, wait=False)


def _pruned(draft: RequestDraft, budget: Budget) -> Plan | None:
    """The pruned plan, if pruning alone makes enough room to last."""
    rules = draft.settings.prune
    if rules is None or draft.tokens - draft.pruner.most_saved(draft.plan, rules) > budget.settled:
        return None
    plan = draft.pruner.prune(draft.plan, rules, 0)
    if draft.size_with(plan) > budget.settled:
        plan = draft.pruner.prune(draft.plan, rules, _excess(draft, budget))
    return plan if plan != draft.plan and draft.size_with(plan) <= budget.settled else None


def _excess(draft: RequestDraft, budget: Budget) -> float:
    return draft.tokens - budget.fixed - _PRUNE_TO * budget.room


def _compact(draft: RequestDraft, compactor: Compactor, budget: Budget, forced: bool) -> Steps[None]:
    cut, tokens = _choose_cut(draft, compactor, budget, forced), draft.tokens
    must = tokens > budget.ceiling
    if draft.gain(cut) <= 0:
        if must and draft.plan.cut and compactor.rigid_size(draft.plan) > budget.ceiling:
            compactor.place((yield from compactor.recall(draft.plan.cut)))  # With a smaller frame.
    elif must or forced:
        # Where even the request leaves no room for a summary, none is paid for.
        yield from compactor.compact(cut, free=draft.cutter.floor() > budget.ceiling - budget.summary)
    elif draft.settings.background:
        yield Spawn(_summarise_ahead(copy.copy(draft), budget))
    elif draft.gain(cut) > _WORTH_AN_EDIT * budget.room:
        yield from compactor.compact(cut)


def _choose_cut(draft: RequestDraft, compactor: Compactor, budget: Budget, forced: bool) -> int:
    cutter, history = draft.cutter, draft.history
    tail = min(budget.tail, (draft.tokens - budget.fixed) / 4) if forced else budget.tail
    most = budget.ceiling - budget.fixed - budget.summary
    cut = cutter.choose(draft.plan.cut, tail, most)
    if draft.settings.keep_recent_tokens is None:
        # The default tail gives way to what must stay, or there would be no room left to grow in.
        held = draft.meter.items(history.items[index] for index in cutter.kept(cut, budget.room))
        cut = cutter.choose(draft.plan.cut, min(tail, budget.settled - budget.fixed - budget.summary - held), most)
    outline = compactor.outline(cut)
    if draft.size_with(outline) <= budget.ceiling or compactor.rigid_size(outline) <= budget.ceiling:
        return cut
    # Not even a squeezed tail fits, as with huge call arguments: of an open turn, only the request stays.
    return cutter.latest if history.kinds[cutter.latest] == "user" or cutter.pending is None else len(history)


def can_wait(draft: RequestDraft, budget: Budget) -> bool:
    """Whether to borrow from the default reserve, because an edit will be a better one in a call or two.

    A large last step must stay for now, and can go soon. A tool turn that is still running would be split.
    """
    if draft.settings.reserve_tokens is not None or draft.history.kinds[-1:] != ["result"]:
        return False
    large_step = draft.meter.items(draft.history.items[draft.cutter.latest :]) > budget.tail
    return draft.tokens < budget.threshold + (budget.limit - budget.threshold) / (2 if large_step else 4)


def _squeeze(draft: RequestDraft, budget: Budget, reason: str) -> None:
    pruner = draft.pruner
    plan = pruner.shed(draft.plan, draft.tokens - budget.threshold, pruner.media_tokens)
    if (size := draft.size_with(plan)) > budget.threshold:
        plan = pruner.squeeze(plan, size - budget.threshold)
    draft.edit(plan, "squeeze", reason)
