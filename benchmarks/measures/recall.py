"""On real Ollama: can a small model use a value from the compacted part of its conversation?"""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import ollama

import makeroom
from benchmarks.table import Table, count_of
from tests.live import servers
from workloads import to_request
from workloads.generated import say
from workloads.quiz import Question, quiz

SIZE = "360M"
CHATS = 6
_WHOLE_WINDOW = 4 * servers.WINDOW
_OPTIONS = {"temperature": 0, "num_predict": 40}


def run(data: Path | None) -> Iterator[Table]:
    with servers.run_ollama(SIZE) as server:
        bare = ollama.Client(host=server.url)
        plain = makeroom.wrap(bare, mode="plain", identifier_policy="off", carry_rules=False)
        results = {
            "makeroom": examine(makeroom.wrap(bare).chat, server.model),
            "A plain summary": examine(plain.chat, server.model),
            "Ollama's truncation": examine(bare.chat, server.model),
            "The whole chat, in a window that holds it": examine(bare.chat, server.model, num_ctx=_WHOLE_WINDOW),
        }
    kinds = list(dict.fromkeys(kind for kind, _ in results["makeroom"]))
    yield Table(
        f"Right answers of SmolLM2-{SIZE} about an early value, {servers.WINDOW:,}-token window",
        ["", "All", *(f"Value {kind}" for kind in kinds)],
        [[name, *(_score(marks, kind) for kind in (None, *kinds))] for name, marks in results.items()],
    )


def examine(chat: Callable[..., Any], model: str, **options: int) -> list[tuple[str, bool]]:
    """Each question is asked on a branch of its own, so that no answer helps the next."""
    marks = []
    for history, questions in map(quiz, range(CHATS)):
        for question in questions:
            messages = to_request("ollama", [*history, say("user", question.text)])["messages"]
            reply = chat(model=model, messages=messages, options=_OPTIONS | options).message.content or ""
            marks.append((question.kind, is_right(reply, question)))
    return marks


def is_right(reply: str, question: Question) -> bool:
    """The right value must come before any other one of the chat."""
    before, found, _ = reply.partition(question.answer)
    return bool(found) and not any(rival in before for rival in question.rivals)


def _score(marks: list[tuple[str, bool]], kind: str | None) -> str:
    return count_of([right for its_kind, right in marks if kind in (None, its_kind)])
