"""Generated conversations. Each ends where the model speaks next, and by default outgrows 12,000 tokens."""

import base64
import json
from collections.abc import Callable, Sequence
from itertools import pairwise, zip_longest
from random import Random
from typing import Any

from workloads.conversion import History, Json

_ENGLISH = (
    "the of a and to in it that we was for on with as this then after before about around morning garden window "
    "river table letter market weather journey kitchen station library evening neighbour schedule delivery "
    "opened moved found carried painted checked waited arrived planned small quiet early bright heavy usual"
)
_KOREAN = (
    "오늘 내일 회의 일정을 다시 확인해 주세요 서울에서 부산까지 기차로 여행을 갑니다 날씨가 좋아서 공원에 갔습니다"
)


def prose(rng: Random, words: int, vocabulary: str = _ENGLISH) -> str:
    choices = vocabulary.split()
    lengths = [min(12, words - start) for start in range(0, words, 12)]
    return " ".join(" ".join(rng.choices(choices, k=length)).capitalize() + "." for length in lengths)


def random_code(rng: Random, length: int = 6) -> str:
    return "".join(rng.choices("ABCDEFGHJKLMNPQRSTUVWXYZ", k=2) + rng.choices("ACEHKMRTX2345679", k=length - 2))


def _listing(rng: Random, lines: int) -> str:
    names = _ENGLISH.split()[20:]
    return "\n".join(f"{n}: {rng.choice(names)} = load({rng.choice(names)}, {rng.randrange(99)})" for n in range(lines))


def say(role: str, content: Any) -> Json:
    return {"role": role, "content": content}


def tool_step(rng: Random, *calls: tuple[str, Json, Any], text: str | None = None, id: str | None = None) -> History:
    """One assistant message with its calls, given as (name, arguments, result), and then the results."""
    step = [say("assistant", text) | {"tool_calls": []}]
    for name, arguments, result in calls:
        call_id = id or f"call_{random_code(rng, 12)}"
        function = {"name": name, "arguments": json.dumps(arguments)}
        step[0]["tool_calls"].append({"id": call_id, "type": "function", "function": function})
        step.append(say("tool", result if isinstance(result, str) else json.dumps(result)) | {"tool_call_id": call_id})
    return step


def plain_chat(turns: int = 100, *, seed: int = 0, vocabulary: str = _ENGLISH) -> History:
    rng, history = Random(seed), [say("system", "You are a helpful assistant.")]
    for turn in range(turns):
        history.append(say("user", f"Question {turn}: {prose(rng, 30, vocabulary)}"))
        history.append(say("assistant", f"Answer {turn}: {prose(rng, 70, vocabulary)}"))
    return history[:-1]


def korean(turns: int = 50, *, seed: int = 0) -> History:
    return plain_chat(turns, seed=seed, vocabulary=_KOREAN)


def many_images(images: int = 40, *, seed: int = 0, image_bytes: int = 6000) -> History:
    """The images are noise behind a PNG signature: fit for a simulated provider only."""
    rng, history = Random(seed), plain_chat(images, seed=seed)
    for message in history[1::2]:
        data = base64.b64encode(b"\x89PNG\r\n\x1a\n" + rng.randbytes(image_bytes)).decode()
        image = {"type": "image_url", "image_url": {"url": f"data:image/png;base64,{data}"}}
        message["content"] = [{"type": "text", "text": message["content"]}, image]
    return history


def coding_agent(steps: int = 30, *, seed: int = 0, lines: Sequence[int] = (0, 10, 40, 180)) -> History:
    rng, request = Random(seed), "Find out why tests/test_invoice.py::test_rounding fails, and fix it."
    history = [say("system", "You are a coding agent. Use the tools."), say("user", request)]
    for step in range(steps):
        name, path = rng.choice(["read_file", "search", "run_tests", "edit_file"]), f"src/billing/part_{step}.py"
        history += tool_step(rng, (name, {"path": path}, _listing(rng, lines[step % len(lines)])), text=prose(rng, 12))
    return history


def long_turn(rounds: int = 150, *, seed: int = 0) -> History:
    return coding_agent(rounds, seed=seed, lines=[8])


def huge_result(lines: int = 6000, *, seed: int = 0) -> History:
    return coding_agent(1, seed=seed, lines=[lines])


def parallel_calls(turns: int = 20, *, seed: int = 0, width: int = 4) -> History:
    rng, history = Random(seed), [say("system", "You compare documents.")]
    for turn in range(turns):
        calls = [("fetch", {"document": random_code(rng)}, prose(rng, 110)) for _ in range(width)]
        history += [say("user", f"Compare batch {turn}."), *tool_step(rng, *calls), say("assistant", prose(rng, 30))]
    return history[:-1]


def support_conversation(seed: int = 0) -> History:
    """One customer of a tool-hire shop, of about tau-bench's size. Call ids repeat and results can be empty."""
    rng, policy = Random(seed), "You work at the desk of a tool-hire shop. " + prose(Random(0), 1000)
    account = f"{rng.choice(['ana_ruiz', 'tom_berg', 'joy_okafor', 'li_wen'])}_{rng.randrange(1000, 10000)}"
    card, hires = f"card_{rng.randrange(10**6, 10**7)}", [random_code(rng) for _ in range(4)]
    hire, call_ids = rng.choice(hires), [f"call_{random_code(rng, 24)}" for _ in range(4)]
    stock = [{"item": f"EQ{rng.randrange(1000, 10000)}", "day_rate": rng.randrange(9, 90)} for _ in range(14)]
    stock = [item | {"depot": prose(rng, 3), "free": rng.randrange(9)} for item in stock]
    item = rng.choice(stock)["item"]
    profile = {"account": account, "cards": [card], "hires": hires, "notes": prose(rng, 80)}
    booking = {"hire": hire, "account": account, "start": "2025-03-14", "items": stock[:2], "terms": prose(rng, 60)}

    def turn(said: str, *calls: tuple[str, Json, Any], named: str = "") -> History:
        steps = [message for call in calls for message in tool_step(rng, call, id=rng.choice(call_ids))]
        return [say("user", f"{said} {prose(rng, 10)}"), *steps, say("assistant", named + prose(rng, 50))]

    return [
        say("system", policy),
        *turn("Hello, I need to change a booking."),
        *turn(f"My account is {account}.", ("get_account", {"account": account}, profile)),
        *turn("It is the one in March.", ("get_hire", {"hire": hire}, booking), named=f"That is {hire}. "),
        *turn("What else is free then?", ("find_stock", {"date": "2025-03-14"}, stock), named=f"I suggest {item}. "),
        *turn("How much more is that?", ("think", {"thought": prose(rng, 25)}, "")),
        *turn("Yes, swap it.", ("change_hire", {"hire": hire, "item": item, "card": card}, booking)),
        *turn("Please send me the receipt.", ("send_receipt", {"account": account, "hire": hire}, "sent")),
        *turn("Thank you."),
    ][:-1]


def interleave(conversations: Sequence[History]) -> History:
    """Whole turns in rotation, under the first conversation's system prompt."""
    rounds = zip_longest(*map(_turns, conversations), fillvalue=[])
    system = [message for message in conversations[0] if message["role"] == "system"]
    return system + [message for turns in rounds for turn in turns for message in turn]


def _turns(conversation: History) -> list[History]:
    """A parting message that got no answer is not a whole turn."""
    starts = [index for index, message in enumerate(conversation) if message["role"] == "user"]
    return [conversation[start:end] for start, end in pairwise([*starts, len(conversation)]) if end - start > 1]


def support_desk(customers: int = 12, *, seed: int = 0) -> History:
    history = interleave([support_conversation(seed * 1000 + customer) for customer in range(customers)])
    return history[:-1]


OVERSIZED: dict[str, Callable[..., History]] = {
    make.__name__: make
    for make in (plain_chat, support_desk, coding_agent, parallel_calls, long_turn, huge_result, korean, many_images)
}
