"""A read-only view of one piece of a conversation, the same for every wire format."""

from typing import Literal, NamedTuple


class Passage(NamedTuple):
    """Text with its origin. For a `call`, `text` holds the arguments, usually as JSON."""

    role: Literal["system", "user", "assistant", "call", "result", "summary"]
    text: str
    tool: str = ""
    """The tool's name, for a call and for its result."""
    arguments: str = ""
    """For a result, the arguments of the call that it answers."""
