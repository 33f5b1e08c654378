"""What the demo prints. Each line about the request is read from the body that was sent."""

import shutil
import textwrap
from collections.abc import Sequence

from makeroom._base.json import Json
from makeroom._events.events import Event
from makeroom._history.frame import find_frame, read_frame
from makeroom.cli import _story
from makeroom.cli._failure import CommandError
from makeroom.cli._terminal import Style, counted, say

_LABEL = 12
_WIDEST = 110


def heading(text: str) -> None:
    say(f"\n{text}", "bold")


def row(label: str, text: str, style: Style = "", *, lines: int = 1) -> None:
    width = max(min(shutil.get_terminal_size((_WIDEST, 0)).columns, _WIDEST) - _LABEL - 1, 30)
    wrapped = textwrap.wrap(" ".join(text.split()), width, max_lines=lines, placeholder=" …")
    say(f"  {label}".ljust(_LABEL), style, end="")
    say(f"\n{' ' * _LABEL}".join(wrapped))


def show_events(events: Sequence[Event]) -> None:
    for event in events:
        if event.kind == "overflow":
            row("overflow", "the server refused the first try, and makeroom learned the window from that")
        elif event.kind == "compaction":
            row("compacted", f"{event.tokens_before:,} → {event.tokens_after:,} tokens")
        elif event.kind == "recall":
            row("recalled", "dropped text that matches the question is quoted, word for word")
    if spent := [event.tokens_spent for event in events if event.kind == "summary_request"]:
        row("cost", f"{counted(len(spent), 'summary request')}, {sum(spent):,} tokens, paid once")


def show_request(messages: list[Json], body: Json) -> None:
    texts = _texts(body)
    kept = [number for number, message in enumerate(messages, 1) if any(t.endswith(message["content"]) for t in texts)]
    dropped = [number for number in range(1, len(messages) + 1) if number not in kept]
    heading("The request that was answered")
    if 1 in kept:
        row("kept", f"message 1, the system prompt: {messages[0]['content']}")
    if dropped:
        row("dropped", f"{_span(dropped)}, from: {messages[dropped[0] - 1]['content']}", "red")
        row("summary", read_frame("".join(map(find_frame, texts))).summary, lines=2)
    row("kept", f"{_span([number for number in kept if number > 1])}, up to: {messages[-1]['content']}", lines=2)


def check_carried(body: Json) -> None:
    heading("From the dropped messages, and found in that request")
    text, wanted = "\n".join(_texts(body)), {"id": _story.REFERENCE, "rule": _story.RULE, "recall": _story.FACT}
    for name, value in wanted.items():
        row(f"{'✓' if value in text else '✗'} {name}", value, "green" if value in text else "red")
    if lost := [name for name, value in wanted.items() if value not in text]:
        raise CommandError(f"the request lacks what the demo should show: {', '.join(lost)}")


def _texts(body: Json) -> list[str]:
    return [body.get("system", ""), *(message["content"] for message in body["messages"])]


def _span(numbers: list[int]) -> str:
    return f"messages {numbers[0]}-{numbers[-1]}" if len(numbers) > 1 else f"message {numbers[0]}"
