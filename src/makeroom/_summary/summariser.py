"""Gets a summary: from a provider, the chosen model or its fallbacks, and failing those from the digest."""

import copy
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import Any, NamedTuple

from makeroom._base.json import Json
from makeroom._base.passage import Passage
from makeroom._base.steps import Steps, compute, gather
from makeroom._base.user_code import call_user
from makeroom._events.reporter import Reporter, describe
from makeroom._extract.redactor import Redactor
from makeroom._formats import Answer
from makeroom._models.asking import USABLE_SHARE, Asker, Cached, without_thinking
from makeroom._models.endpoint import ModelEndpoint
from makeroom._models.tokens import Counter, clip
from makeroom._overflow.error_text import status_of
from makeroom._summary import prompts
from makeroom._summary.audit import ADVICE, audit
from makeroom._summary.digest import digest
from makeroom._summary.health import Healths
from makeroom._summary.providers import CompactionProvider, SummaryRequest
from makeroom._summary.transcript import Chunk, chunks, joined, write_out

MOST_CHUNKS = 48
CHUNKS_AT_ONCE = 4
TIMEOUTS_PER_COMPACTION = 4
_MOST_OUTPUT = 4_096
_WRAPPING_TOKENS = 60
_FOLLOW_UP_OUTPUT = 1.25
"""Of the summary's budget, which the window must have free."""
_SERVER_ERROR = 500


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
    conversation: str
    """Tells it from other conversations."""
    cached: Cached | None = None
    """The conversation as the provider has just read it, if it has."""


class Written(NamedTuple):
    text: str
    nominated: Sequence[str] = ()
    """What the summariser quoted as the user's rules."""
    saw_prompt: bool = False
    """Whether the summariser read the whole request, and not only the dropped messages."""


class Summariser:
    """Writes the summaries of one call. `helper` gives the endpoint for a client and a model."""

    def __init__(
        self,
        conversation: ModelEndpoint,
        helper: Callable[[Any, str | None], ModelEndpoint],
        provider: CompactionProvider | None,
        healths: Healths,
        reporter: Reporter,
    ) -> None:
        self.settings = conversation.settings
        self._conversation = conversation
        self._helper = helper
        self._provider = provider
        self._healths = healths
        self._reporter = reporter
        self.smaller_window: float | None = None
        """Set if the conversation's own model turned out to take less than was thought."""

    @property
    def costs(self) -> bool:
        """Whether a summary takes a request."""
        return self._provider is not None or self.settings.mode != "digest"

    def write(self, job: Job, *, free: bool = False) -> Steps[Written]:
        """Never fails. With `free`, no summariser is asked."""
        asks = self.costs and not free
        if asks and self._provider and (written := (yield from self._from_provider(self._provider, job))):
            return written
        if asks and (written := (yield from self._from_models(job))):
            return written
        redactor = Redactor(self.settings, self._reporter)
        return Written((yield from compute(lambda: digest(job.previous, job.dropped, job.budget, job.count, redactor))))

    def _from_provider(self, provider: CompactionProvider, job: Job) -> Steps[Written | None]:
        health = self._healths.of(f"provider {self.settings.compaction_provider}", job.conversation)
        if not (tries := health.tries()):
            return None
        try:
            written = yield from _Attempt(self._conversation, job, tries, self._reporter).by_provider(provider)
        except Exception as error:
            health.failed(outage=not isinstance(error, Rejected))
            self._reporter.emit("fallback", f"provider: {describe(error)}")
            return None
        health.worked()
        return written

    def _from_models(self, job: Job) -> Steps[Written | None]:
        health = self._healths.of(self._conversation.window.scope, job.conversation)
        if not (tries := health.tries()):
            self._reporter.emit("fallback", "summariser resting after failures", model="digest")
            return None
        failure, outage, attempt = "", False, _Attempt(self._conversation, job, tries, self._reporter)
        for find in self._candidates():
            try:
                endpoint = find()
                if failure:
                    self._reporter.emit("fallback", failure, model=endpoint.model)
                written = yield from attempt.by_model(endpoint)
            except Rejected:
                failure, outage = "summary rejected", False
                break
            except Exception as error:
                failure, outage = describe(error), (status_of(error) or _SERVER_ERROR) >= _SERVER_ERROR
            else:
                health.worked()
                return written
            finally:
                self.smaller_window = attempt.window if attempt.window < job.window else None
        health.failed(outage=outage)
        self._reporter.emit("fallback", failure, model="digest")
        return None

    def _candidates(self) -> Iterator[Callable[[], ModelEndpoint]]:
        settings = self.settings
        yield partial(self._helper, settings.summary_client, settings.summary_model)
        for fallback in () if settings.summary_model else settings.fallbacks:
            yield partial(self._helper, *((None, fallback) if isinstance(fallback, str) else fallback))


class _Attempt:
    """Asks for one job's summary, and audits what comes."""

    def __init__(self, conversation: ModelEndpoint, job: Job, tries: int, reporter: Reporter) -> None:
        self._conversation = conversation
        self._settings = settings = conversation.settings
        self._job = job
        self._reporter = reporter
        self._instructions = prompts.instructions(settings, job.budget, job.focus)
        self._audits = settings.mode != "plain" or settings.compaction_provider is not None
        self._tries = tries if self._audits else 1
        self._deadline = time.monotonic() + TIMEOUTS_PER_COMPACTION * settings.summary_timeout
        self._nominated: list[str] = []
        self.window = job.window

    def by_provider(self, provider: CompactionProvider) -> Steps[Written]:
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
            return Answer(without_thinking(text), False, 0, 0)

        return Written((yield from self._audited(ask, prompts.material(job.previous, transcript))), self._nominated)

    def by_model(self, endpoint: ModelEndpoint) -> Steps[Written]:
        yield from endpoint.look_up()
        asker, job, own = Asker(endpoint, "summary", self._reporter), self._job, endpoint is self._conversation
        if own and job.cached and (written := (yield from self._in_conversation(asker, job.cached))):
            return written

        def attempt(window: float) -> Steps[str]:
            self.window = window if own else self.window
            return self._reduce(asker, window)

        return Written(
            (yield from asker.fitting(job.window if own else endpoint.limit or job.window, attempt)), self._nominated
        )

    def _in_conversation(self, asker: Asker, cached: Cached) -> Steps[Written | None]:
        form, job = asker.endpoint.format, self._job

        @cache
        def source() -> str:
            """It has no system prompt, so the audit rejects a summary that repeats an identifier from there."""
            said = (each.text for item in cached.messages if form.kind(item) != "system" for each in form.pieces(item))
            return prompts.material(job.previous, "\n".join(said).replace(job.previous, ""))

        instruction, wanted = prompts.in_conversation(self._instructions), _FOLLOW_UP_OUTPUT * job.budget
        answer = yield from asker.follow_up(
            cached, instruction, job.window, wanted, lambda a: not self._fault(a, source())
        )
        if answer is None:
            return None
        summary, quotes = prompts.split_nominations(answer.text)
        read = [*map(form.text, cached.messages[:1]), source(), summary]
        summary = yield from compute(lambda: Redactor(self._settings, self._reporter).together(read)[-1])
        return Written(summary, quotes, saw_prompt=True)

    def _reduce(self, asker: Asker, window: float) -> Steps[str]:
        """Summarise the chunks, then their summaries, until one request holds all that is left."""
        count = self._job.count
        output = min(max(2 * self._job.budget, window / 8), window / 5, _MOST_OUTPUT)
        taken = asker.least_output(window, output) + count(self._instructions) + _WRAPPING_TOKENS
        size = max(USABLE_SHARE * window - taken, _WRAPPING_TOKENS)
        previous = clip(self._job.previous, size / 2, count)
        passages, room, most = self._job.dropped, size - count(previous), MOST_CHUNKS
        while len(parts := (yield from compute(partial(chunks, passages, room, count, most)))) > 1 and most > 1:
            first, *rest = (self._summarise(asker, "", part, output, window) for part in parts)
            # The first goes alone, so that a summariser that is down or too small costs one request.
            summaries = [(yield from first), *(yield from gather(rest, CHUNKS_AT_ONCE))]
            passages = [Passage("summary", clip(summary, room / 3, count)) for summary in summaries]
            most = min(most, len(parts)) // 2
        return (yield from self._summarise(asker, previous, joined(parts), output, window))

    def _summarise(self, asker: Asker, previous: str, part: Chunk, output: float, window: float) -> Steps[str]:
        text = yield from compute(lambda: prompts.material(previous, part.text(self._job.count)))

        def ask(instructions: str, again: bool) -> Steps[Answer]:
            used = self._job.count(instructions) + self._job.count(text)
            wanted = max(min(2 * output, USABLE_SHARE * window - used), output) if again else output
            return asker.ask(instructions, text, asker.allowance(window, used, wanted))

        merging = any(passage.role == "summary" for passage in part.passages)
        return (yield from self._audited(ask, text, merging=merging))

    def _audited(self, ask: Callable[[str, bool], Steps[Answer]], source: str, merging: bool = False) -> Steps[str]:
        instructions = self._instructions
        for attempt in range(self._tries):
            if time.monotonic() > self._deadline:
                raise TimeoutError
            answer = yield from ask(instructions, attempt > 0)
            if not (fault := self._fault(answer, source, merging)):
                summary, quotes = prompts.split_nominations(answer.text)
                self._nominated += quotes
                return summary
            instructions = f"{self._instructions}\nYour last summary was rejected. {ADVICE[fault]}"
        raise Rejected

    def _fault(self, answer: Answer, source: str, merging: bool = False) -> str | None:
        """What is wrong with an answer, if anything is. It is reported too."""
        summary = prompts.split_nominations(answer.text)[0]
        if self._audits:
            fault = audit(summary, f"{self._job.focus or ''}\n{source}", cut_off=answer.cut_off, merging=merging)
        else:
            fault = None if summary else "empty"
        if fault:
            self._reporter.emit("summary_rejected", fault)
        return fault
