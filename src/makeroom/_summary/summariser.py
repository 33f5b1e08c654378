"""Gets a summary: from a provider, the chosen model or its fallbacks, and failing those from the digest."""

import copy
import re
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from makeroom._base.json import Json
from makeroom._base.passage import Passage
from makeroom._base.steps import Steps, gather
from makeroom._base.user_code import call_user
from makeroom._events.reporter import Reporter, describe
from makeroom._extract.redactor import Redactor
from makeroom._formats import Answer
from makeroom._models.endpoint import ModelEndpoint
from makeroom._models.tokens import Counter, clip
from makeroom._summary import prompts
from makeroom._summary.audit import ADVICE, audit
from makeroom._summary.digest import digest
from makeroom._summary.providers import CompactionProvider, SummaryRequest
from makeroom._summary.transcript import Chunk, chunks, joined, write_out

MOST_CHUNKS = 48
CHUNKS_AT_ONCE = 4
TIMEOUTS_PER_COMPACTION = 4
_MOST_OUTPUT = 4_096
_THINKING = re.compile(r"\A\s*<think>.*?(?:</think>|\Z)", re.DOTALL)


class Rejected(Exception):
    """The summariser answered, but nothing that can be trusted."""


@dataclass(frozen=True)
class Job:
    """One stretch of a conversation to summarise. `count` and the budgets are in the conversation's tokens."""

    dropped: Sequence[Passage]
    items: Sequence[Json]
    previous: str
    focus: str | None
    budget: float
    window: float
    count: Counter


class Summariser:
    """For one compaction."""

    def __init__(self, conversation: ModelEndpoint, job: Job, reporter: Reporter) -> None:
        self._conversation = conversation
        self._engine = conversation.engine
        self._settings = settings = conversation.engine.settings
        self._job = job
        self._reporter = reporter
        self._instructions = prompts.instructions(settings, job.budget, job.focus)
        self._audits = settings.mode != "plain" or settings.compaction_provider is not None
        self._deadline = time.monotonic() + TIMEOUTS_PER_COMPACTION * settings.summary_timeout
        self._tries = 2
        self.nominated: list[str] = []
        """What the summariser quoted as the user's rules."""
        self.window = job.window
        """Lowered if the conversation's own model turned out to take less."""

    def write(self, *, free: bool = False) -> Steps[str]:
        """Never fails. With `free`, no summariser is asked."""
        job, provider = self._job, self._engine.provider
        if provider and not free and (summary := (yield from self._from_provider(provider))):
            return summary
        if not free and (provider or self._settings.mode != "digest") and (summary := (yield from self._from_models())):
            return summary
        return digest(job.previous, job.dropped, job.budget, job.count, Redactor(self._settings, self._reporter))

    def _from_provider(self, provider: CompactionProvider) -> Steps[str | None]:
        job, settings = self._job, self._settings
        transcript = write_out(job.dropped)

        def ask(instructions: str, again: bool) -> Steps[Answer]:
            request = SummaryRequest(
                transcript=transcript,
                messages=copy.deepcopy(list(job.items)),
                instructions=instructions,
                previous_summary=job.previous,
                focus=job.focus,
                identifier_policy=settings.identifier_policy,
                identifier_instructions=settings.identifier_instructions,
                max_tokens=int(job.budget),
                model=self._conversation.model,
            )
            text = yield from call_user(provider, request, settings.summary_timeout)
            if not (isinstance(text, str) and text.strip()):
                raise Rejected
            return Answer(text, False, 0, 0)

        health = self._engine.health(f"provider {settings.compaction_provider}")
        if not self._admit(health.tries()):
            return None
        try:
            summary = yield from self._audited(ask, prompts.material(job.previous, transcript))
        except Exception as error:
            health.failed()
            self._reporter.emit("fallback", f"provider: {describe(error)}")
            return None
        health.worked()
        return summary

    def _from_models(self) -> Steps[str | None]:
        health = self._engine.health(self._conversation.window.scope)
        if not self._admit(health.tries()):
            self._reporter.emit("fallback", "summariser resting after failures", model="digest")
            return None
        failure = ""
        for find in self._candidates():
            try:
                target = find()
                if failure:
                    self._reporter.emit("fallback", failure, model=target.model)
                summary = yield from self._from_model(target)
            except Rejected:
                failure = "summary rejected"
                break
            except Exception as error:
                failure = describe(error)
            else:
                health.worked()
                return summary
        health.failed()
        self._reporter.emit("fallback", failure, model="digest")
        return None

    def _admit(self, tries: int) -> bool:
        self._tries = tries
        return tries > 0

    def _candidates(self) -> Iterator[Callable[[], ModelEndpoint]]:
        settings, find = self._settings, partial(self._engine.helper, self._conversation)
        yield partial(find, settings.summary_client, settings.summary_model)
        for fallback in () if settings.summary_model else settings.fallbacks:
            yield partial(find, *((None, fallback) if isinstance(fallback, str) else fallback))

    def _from_model(self, target: ModelEndpoint) -> Steps[str]:
        yield from target.look_up()
        own = target.window is self._conversation.window

        def attempt(window: float) -> Steps[str]:
            self.window = window if own else self.window
            return self._reduce(target, window)

        return (yield from target.shrinking(self._job.window if own else target.limit or self._job.window, attempt))

    def _reduce(self, target: ModelEndpoint, window: float) -> Steps[str]:
        """Summarise the chunks, then their summaries, until one request holds all that is left."""
        count = self._job.count
        output = min(max(2 * self._job.budget, window / 8), window / 5, _MOST_OUTPUT)
        size = max(0.9 * window - output - count(self._instructions) - 60, 60)
        previous = clip(self._job.previous, size / 2, count)
        passages, room, most = self._job.dropped, size - count(previous), MOST_CHUNKS
        while len(parts := chunks(passages, room, count, most)) > 1 and most > 1:
            first, *rest = (self._summarise(target, "", part, output, window) for part in parts)
            # The first goes alone, so that a summariser that is down or too small costs one request.
            summaries = [(yield from first), *(yield from gather(rest, CHUNKS_AT_ONCE))]
            passages = [Passage("summary", clip(summary, room / 3, count)) for summary in summaries]
            most = min(most, len(parts)) // 2
        return (yield from self._summarise(target, previous, joined(parts), output, window))

    def _summarise(self, target: ModelEndpoint, previous: str, part: Chunk, output: float, window: float) -> Steps[str]:
        text = prompts.material(previous, part.text(self._job.count))

        def ask(instructions: str, again: bool) -> Steps[Answer]:
            # A reasoning model may have spent the whole allowance on thinking.
            spare = 0.9 * window - self._job.count(instructions + text)
            allowance = max(min(2 * output, spare), output) if again else output
            return target.ask("summary", instructions, text, int(allowance), self._reporter)

        merging = any(passage.role == "summary" for passage in part.passages)
        return (yield from self._audited(ask, text, merging=merging))

    def _audited(self, ask: Callable[[str, bool], Steps[Answer]], source: str, merging: bool = False) -> Steps[str]:
        instructions = self._instructions
        for attempt in range(self._tries if self._audits else 1):
            if time.monotonic() > self._deadline:
                raise TimeoutError
            answer = yield from ask(instructions, attempt > 0)
            summary, quotes = prompts.split_nominations(_THINKING.sub("", answer.text))
            known = f"{self._job.focus or ''}\n{source}"
            if self._audits:
                fault = audit(summary, known, cut_off=answer.cut_off, merging=merging)
            else:
                fault = None if summary else "empty"
            if not fault:
                self.nominated += quotes
                return summary
            self._reporter.emit("summary_rejected", fault)
            instructions = f"{self._instructions}\nYour last summary was rejected. {ADVICE[fault]}"
        raise Rejected
