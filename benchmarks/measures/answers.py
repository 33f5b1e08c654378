"""On real Ollama: can a small model answer from what makeroom recalls?"""

import json
from collections.abc import Callable, Iterator, Mapping
from itertools import compress
from typing import Any

import ollama

import makeroom
from benchmarks.options import Options
from benchmarks.playing import without_spaces
from benchmarks.short_answers import SHORT_ANSWERS, gives_answer
from benchmarks.table import ABSENT, Table, count_of
from tests.live import servers
from workloads import History, Json
from workloads.generated import say
from workloads.recorded import load_rows

SIZE = "360M"
WINDOW = 1_024
_OPTIONS = {"temperature": 0, "num_predict": 40}


def run(options: Options) -> Iterator[Table]:
    chat = load_rows(options.data, "locomo")[0]
    # Ollama cuts at the same message for questions of like length, so this order lets its prompt cache work.
    by_length = sorted(SHORT_ANSWERS, key=lambda position: len(chat["questions"][position]["text"]))
    history, questions = chat["messages"], {position: chat["questions"][position] for position in by_length}
    if not all(gives_answer(" ".join(each["evidence"]), position) for position, each in questions.items()):
        raise ValueError("The first LoCoMo chat does not have the questions that the short answers were written for.")

    def after_the_chat(question: Json) -> History:
        return [*history, say("user", question["text"])]

    def after_the_evidence(question: Json) -> History:
        return [history[0], say("user", "\n".join([*_evidence_messages(history, question), "", question["text"]]))]

    with servers.run_ollama(SIZE, window=WINDOW) as server:
        sent: list[Any] = []
        bare = ollama.Client(host=server.url, event_hooks={"request": [sent.append]})
        wrapped, found, recalled = makeroom.wrap(bare, mode="digest"), [], []
        for position, question in questions.items():
            recalled += _examine(wrapped, server.model, {position: question}, after_the_chat)
            found.append(_holds_evidence(sent[-1], question))
        results = {
            "makeroom": recalled,
            "Ollama's truncation": _examine(bare, server.model, questions, after_the_chat),
            "The evidence alone": _examine(bare, server.model, questions, after_the_evidence),
        }
    yield Table(
        f"Right answers of SmolLM2-{SIZE} to LoCoMo questions, in {WINDOW:,} tokens",
        ["", "All questions", "Those whose evidence makeroom put in the request"],
        [[name, count_of(right), _count_where(right, found)] for name, right in results.items()],
    )


def _examine(client: Any, model: str, questions: Mapping[int, Json], messages: Callable[[Json], History]) -> list[bool]:
    return [
        gives_answer(client.chat(model=model, messages=messages(question), options=_OPTIONS).message.content, position)
        for position, question in questions.items()
    ]


def _evidence_messages(history: History, question: Json) -> list[str]:
    """Whole messages, since they start with the speaker's name."""
    evidence = list(map(without_spaces, question["evidence"]))
    return [each["content"] for each in history if any(text in without_spaces(each["content"]) for text in evidence)]


def _holds_evidence(request: Any, question: Json) -> bool:
    sent = without_spaces("".join(message.get("content", "") for message in json.loads(request.content)["messages"]))
    return all(without_spaces(text) in sent for text in question["evidence"])


def _count_where(outcomes: list[bool], chosen: list[bool]) -> str:
    return count_of(list(compress(outcomes, chosen))) if any(chosen) else ABSENT
