"""Other ways to ask about the past than a plain question. They are made by rule from recorded conversations."""

import json
from itertools import pairwise
from pathlib import Path
from random import Random

from workloads import History, Json, load
from workloads.recorded import load_rows

_MOST_QUESTIONS = 60
_SHORTEST_REQUEST = 25
_DESK_CONVERSATIONS = 25
_RECENT_MESSAGES = 100
_CHATTER = "Sorry to bother you again, I was chatting with my neighbour and it came up. {} Answer in a few words."


def among_chatter(data: Path | None) -> Json:
    """The first LoCoMo chat, with other sentences around each question."""
    chat = load_rows(data, "locomo")[0]
    return _chat(chat["messages"], [each | {"text": _CHATTER.format(each["text"])} for each in chat["questions"]])


def asked_again(data: Path | None) -> Json:
    """A request is repeated, and needs the reply that it had."""
    history = _joined(load(data, "crosswoz"))
    questions = [
        {"text": request["content"], "evidence": [reply["content"]]}
        for request, reply in pairwise(history[:-_RECENT_MESSAGES])
        if request["role"] == "user" and len(request["content"]) > _SHORTEST_REQUEST
    ]
    return _chat(history, questions)


def named_in_passing(data: Path | None) -> Json:
    """A message names a reservation, and needs a field of its record that shares no word with it."""
    history = _joined(load(data, "tau-bench")[:_DESK_CONVERSATIONS])
    results = (message["content"] for message in history[:-_RECENT_MESSAGES] if message["role"] == "tool")
    latest = {each["reservation_id"]: each for each in map(json.loads, filter(_is_reservation, results))}
    questions = [
        {
            "text": f"I'm back about {code}. My wife wants to know how much we paid. Can you check that for me?",
            "evidence": [json.dumps(record["payment_history"][0])],
        }
        for code, record in latest.items()
    ]
    return _chat(history, questions)


def _is_reservation(result: str) -> bool:
    return result.startswith('{"reservation_id"')


def _joined(conversations: list[History]) -> History:
    """One after the other, up to the last reply in words."""
    history = [message for each in conversations for message in each if message["role"] != "system"]
    while history[-1]["role"] != "assistant" or history[-1].get("tool_calls"):
        history.pop()
    return history


def _chat(history: History, questions: list[Json]) -> Json:
    return {"messages": history, "questions": Random(0).sample(questions, min(len(questions), _MOST_QUESTIONS))}
