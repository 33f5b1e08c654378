"""The chat commands, and the wording of their replies."""

import re

from makeroom._events.compaction import Compaction
from makeroom._events.events import Status
from makeroom.sessions._entries import Position
from makeroom.sessions._state import State

NEW_REPLY = "Started a new session."

_COMMAND = re.compile(r"/(?:(status|new)|(compact)(?:[:\s](.*))?)", re.IGNORECASE | re.DOTALL)


def parse(text: str) -> tuple[str | None, str | None]:
    """The command and its focus. "/new York hotels" is ordinary text, and must not end a conversation."""
    match = _COMMAND.fullmatch(text.strip()) if isinstance(text, str) else None
    return ((match[1] or match[2]).lower(), (match[3] or "").strip() or None) if match else (None, None)


def compact_reply(compaction: Compaction) -> str:
    if not compaction.dropped:
        return "Nothing to compact."
    return f"🧹 Compacted: {compaction.tokens_before:,} → {compaction.tokens_after:,} tokens."


def status_reply(state: State, status: Status, configured: int | dict[str, int] | None) -> str:
    lines = [f"Session: {state.header.key}"]
    if context := state.context:
        lines += [f"Model: {context.model}", f"Messages: {state.message_count + len(context.system):,}"]
    if context and state.events:
        configured = configured.get(context.model) if isinstance(configured, dict) else configured
        last, window = state.events[-1], min(filter(None, (status.windows.get(context.model), configured)), default=0)
        tokens = last.tokens or 0 if isinstance(last, Position) else last.tokens_after
        lines.append(f"Context: {tokens:,}{f' of {window:,}' if window else ''} tokens")
    return "\n".join([*lines, f"🧹 Compactions: {status.compactions}"])
