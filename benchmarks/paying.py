"""Plays a conversation and adds up its bill, with summaries as long as a model would write them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

from benchmarks.contenders import Contender
from benchmarks.playing import has_evidence, play, reply_positions
from makeroom.testing import Provider, Request
from workloads import History, Json, billed
from workloads.billing import billed_in_full, with_cached_tokens
from workloads.conversion import calls_of, message_text
from workloads.generated import prose

SUMMARY_WORDS_PER_WINDOW_TOKEN = 0.05
MOST_SUMMARY_WORDS = 1_500
_WORD_LIMIT = re.compile(r"at most (\d+) words")


@dataclass(frozen=True)
class Bill:
    input_only: int
    in_full: int
    summaries: int
    summary_input: int
    cached_summary_input: int
    failed_calls: int
    evidence: list[bool]


class LongSummaries:
    """Writes filler of a length that suits the window, or less if the request sets a limit in words."""

    def __init__(self, window: int) -> None:
        self._words = min(round(SUMMARY_WORDS_PER_WINDOW_TOKEN * window), MOST_SUMMARY_WORDS)
        self.written: list[str] = []

    def __call__(self, request: Request) -> str:
        limits = map(int, _WORD_LIMIT.findall(request.text))
        self.written.append(prose(Random(len(self.written)), min([self._words, *limits])))
        return self.written[-1]


def pay(
    contender: Contender,
    history: History,
    window: int,
    questions: Sequence[Json] = (),
    *,
    long_summaries: bool = True,
    model_window: int | None = None,
) -> Bill:
    """The questions are asked afterwards, each on its own, and are not billed."""
    summariser, provider = LongSummaries(window), Provider(model_window or window)
    if long_summaries:
        provider.summary = summariser
    client = contender.connect(provider, window)
    sent = play(client, provider, history)
    requests = list(provider.requests)
    summaries = [(request, cached) for request, cached in with_cached_tokens(requests) if request.purpose == "summary"]
    output = _reply_tokens(provider, history) + sum(map(provider.count, summariser.written))
    return Bill(
        input_only=billed(requests),
        in_full=billed_in_full(requests, output),
        summaries=len(summaries),
        summary_input=sum(request.tokens for request, _ in summaries),
        cached_summary_input=sum(cached for _, cached in summaries),
        failed_calls=sent.count(None),
        evidence=[has_evidence(client, provider, history, question) for question in questions],
    )


def _reply_tokens(provider: Provider, history: History) -> int:
    replies = [history[position] for position in reply_positions(history)]
    arguments = [call["function"]["arguments"] for reply in replies for call in calls_of(reply)]
    return sum(map(provider.count, [*map(message_text, replies), *arguments]))
