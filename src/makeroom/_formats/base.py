"""The questions that a wire format answers, with the answers that most formats share."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from typing import Any, Literal, NamedTuple, TypeAlias

from makeroom._base.json import Json, as_text, field
from makeroom._formats.arguments import Edit
from makeroom._formats.content import Piece, blocks, content_pieces, unmarked, with_text, without_media
from makeroom._formats.fields import FORBIDS_PROSE, ROUTING, SHAPES_ANSWER

__all__ = ["Answer", "Format", "Kind", "Piece"]

Kind: TypeAlias = Literal["system", "user", "assistant", "result", "anchor"]
"""An anchor is the provider's own compaction: opaque, never dropped, and ahead of ours.

An item that is neither a message nor part of a tool call, such as a change of settings, has the kind "system".
"""

WINDOW_STOP = "model_context_window_exceeded"
WINDOW_STOPS = (WINDOW_STOP, "model_length")  # The second is Mistral's.
_UNCUT: tuple[str, list[str]] = ("transforms", [])
_CALLER_RUN_TOOLS = (None, "function", "custom")
_KINDS: dict[Any, Kind] = {
    "system": "system",
    "developer": "system",
    "user": "user",
    "tool": "result",
    "function": "result",
}


class Answer(NamedTuple):
    """The reply to a request of our own."""

    text: str
    cut_off: bool
    input_tokens: int
    output_tokens: int
    calls_tool: bool = False


class Format(ABC):
    """Reads and edits one format. An edit returns a new item and keeps the fields that it does not know."""

    name: str
    history_key = "messages"
    text_type = "text"
    fixed_keys: tuple[str, ...] = ("tools",)
    output_keys: tuple[str, ...] = ("max_tokens",)
    system_may_lead = True
    """Whether a system message may stand anywhere. If not, it follows the user's turn and precedes the model's."""
    has_late_results = False
    """Whether a tool result may come turns after its call."""
    raises_in_stream = True
    """Whether the SDK raises an error that arrives inside a stream."""
    refuses_truncation = False
    """Whether `outgoing` makes Ollama reject an oversized request, where it would otherwise cut it silently."""

    # The request

    def history(self, body: Json) -> list[Json] | None:
        """The conversation in a request, or None if the request is not ours to shorten."""
        items = body.get(self.history_key)
        return items if isinstance(items, list) else list(items) if isinstance(items, tuple) else None

    def fixed_parts(self, body: Json) -> list[Any]:
        """The parts of a request, other than its history, that take up room in the window."""
        return [self.loaded_tools(body) if key == "tools" else body.get(key) for key in self.fixed_keys]

    def loaded_tools(self, body: Json) -> Any:
        """The request's tools, without those that cost nothing until the history loads them."""
        return without_deferred(body.get("tools"))

    def ignored(self, items: Sequence[Json]) -> int:
        """How many items at the start of a list the server does not read."""
        return 0

    def output_tokens(self, body: Json) -> int:
        return next((body[key] for key in self.output_keys if isinstance(body.get(key), int)), 0)

    def tool_definition(self, name: str, description: str, schema: Json) -> Json:
        """An entry for a request's tools."""
        return {"type": "function", "function": {"name": name, "description": description, "parameters": schema}}

    def variant(self, body: Json) -> str:
        """Whatever in the request changes the size of the window."""
        return "" if body.keys().isdisjoint(ROUTING) else as_text([body.get(key) for key in ROUTING])

    def with_window(self, body: Json, tokens: int) -> Json:
        """The body, asking for a window of this size where the format can."""
        return body

    def outgoing(self, body: Json) -> Json:
        """The body with what makeroom adds to every request in this format."""
        return body

    def must_repeat(self, body: Json) -> bool:
        """Whether the request goes on from a paused one, and so must get no new edit."""
        return False

    def needs_thinking(self, body: Json) -> bool:
        """Whether an open tool turn must keep its thinking."""
        return False

    def rejects_stale_thinking(self, error: object) -> bool:
        """Whether an error says that thinking in the request was made under another prefix."""
        return False

    def ignoring_stale_thinking(self, body: Json, betas: str) -> tuple[Json, dict[str, str]]:
        """The body and headers that make the server drop such thinking instead of rejecting it."""
        return body, {}

    # Requests of our own

    def inherited(self, body: Json) -> Json:
        """The fields of a call that a request of our own takes over: all but those that shape the answer."""
        # An empty list of transforms stops OpenRouter from cutting the middle out of a prompt.
        return {key: value for key, value in body.items() if key not in SHAPES_ANSWER or (key, value) == _UNCUT}

    @abstractmethod
    def question(self, like: Json, model: str, instructions: str, text: str, output_tokens: int) -> Json:
        """A plain request of our own, with the `inherited` fields of the call `like`."""

    def can_follow_up(self, body: Json) -> bool:
        """Whether the call's own parameters let the model answer in prose, and the server run no tool."""
        chosen = body.get("tool_choice") or body.get("function_call") or "auto"
        formats = (field(body, "text", "format", "type"), field(body, "output_config", "format", "type"))
        return (
            not any(body.get(key) for key in FORBIDS_PROSE)
            and (field(chosen, "type") or chosen) in ("auto", "none")
            and all(kind in (None, "text") for kind in formats)
            and all(tool.get("type") in _CALLER_RUN_TOOLS for tool in self.offered_tools(body))
        )

    def offered_tools(self, body: Json) -> list[Json]:
        """The definitions in the request's tools, and those that its history adds."""
        return blocks(body.get("tools"))

    def follow_up(self, body: Json, items: list[Json], output_tokens: int) -> Json:
        """The call `body` again, so that it reads the provider's cache, with other messages and one whole reply."""
        dropped = {"stream", "stream_options", "n", *self.output_keys}
        if body.get("transforms"):
            dropped.add("transforms")
        cap = next((key for key in self.output_keys if key in body), self.output_keys[-1])
        return {key: body[key] for key in body if key not in dropped} | {self.history_key: items, cap: output_tokens}

    # Items

    def kind(self, item: Json) -> Kind:
        return _KINDS.get(item.get("role"), "assistant")

    @abstractmethod
    def pieces(self, item: Json) -> list[Piece]: ...

    def state_keys(self, item: Json) -> Collection[str]:
        """Names for what the item sets for the rest of the conversation, such as a tool that it loads or removes.

        An item makes an earlier one needless if it has all of that one's keys.
        """
        return ()

    def expires(self, item: Json) -> bool:
        """Whether a system message holds only until the next message in the user's role."""
        return False

    def glued(self, previous: Json, item: Json) -> bool:
        """Whether two neighbours need each other, apart from being a call and its result."""
        return False

    def canonical(self, items: Sequence[Json]) -> Sequence[Json]:
        """The items without what callers move around from call to call."""
        return [
            unmarked(item) if type(item.get("content")) is list or "cache_control" in item else item for item in items
        ]

    def as_sent(self, item: Json) -> Json:
        """A caller's item as its SDK would send it, so that both have one fingerprint."""
        return item

    def message(self, role: str, text: str) -> Json:
        return {"role": role, "content": text}

    def text(self, item: Json) -> str:
        return "\n\n".join(piece.text for piece in self.pieces(item) if piece.kind == "text")

    def with_lead(self, item: Json, text: str) -> Json:
        """A user message with `text` ahead of what the user wrote. Tool results in it stay first."""
        content = item.get("content")
        if isinstance(content, list):
            start = max((n for n, block in enumerate(content, 1) if field(block, "type") == "tool_result"), default=0)
            return {**item, "content": [*content[:start], {"type": self.text_type, "text": text}, *content[start:]]}
        return {**item, "content": f"{text}\n\n{content}" if content else text}

    def without_lead(self, item: Json, text: str) -> Json:
        """The reverse of `with_lead`."""
        content = item["content"]
        if isinstance(content, str):
            return {**item, "content": content.removeprefix(text).removeprefix("\n\n")}
        rest = content_pieces(content)[0].text.removeprefix(text).removeprefix("\n\n")
        return {**item, "content": [*([{**content[0], "text": rest}] if rest else []), *content[1:]]}

    def with_result(self, item: Json, slot: int, text: str) -> Json:
        """The item with new text for its `slot`-th result piece; unchanged if that one cannot be edited."""
        if self.kind(item) != "result":
            return item
        return {**item, "content": with_text(item.get("content"), text, self.text_type)}

    @abstractmethod
    def with_arguments(self, item: Json, slot: int, edit: Edit) -> Json:
        """The item with the strings of its `slot`-th call edited; unchanged if that is signed, or the server's own."""

    def with_words(self, item: Json, slot: int, text: str) -> Json:
        """The item with new text for its `slot`-th text piece; unchanged if that one cannot be edited."""
        content = item.get("content")
        if not isinstance(content, list):
            return {**item, "content": text} if isinstance(content, str) else item
        index = [n for n, piece in enumerate(content_pieces(content)) if piece.kind == "text"][slot]
        return {**item, "content": [*content[:index], {**content[index], "text": text}, *content[index + 1 :]]}

    def without_media(self, item: Json) -> Json:
        return {**item, "content": without_media(item["content"], self.text_type)} if "content" in item else item

    def without_thinking(self, items: list[Json]) -> list[Json]:
        """The items without the blocks that an edit before them has made invalid."""
        return items

    # Replies. A reply or an event may be a dict or the SDK's object, except where it is typed as Json.

    def error(self, event: Any) -> Any:
        """The error in a reply or event that came with HTTP 200, if there is one."""
        return field(event, "error")

    def stopped_at_window(self, event: Any) -> bool:
        """Whether a reply or event gives the end of the window as the reason why it stops."""
        return False

    def written(self, event: Any) -> int | None:
        """The size of the output, if this reply or event states it."""
        return field(event, "usage", "output_tokens") or field(event, "usage", "completion_tokens")  # type: ignore[no-any-return]

    @abstractmethod
    def usage(self, event: Any) -> int | None:
        """The size of the input, if this reply or event states it."""

    @abstractmethod
    def opens_stream(self, event: Json) -> bool:
        """Whether an event carries no content, so that it can be held back."""

    @abstractmethod
    def ends_stream(self, event: Json) -> bool: ...

    @abstractmethod
    def assemble(self, events: Sequence[Json]) -> Json:
        """The reply that a stream amounts to."""

    @abstractmethod
    def reply_items(self, reply: Json) -> list[Json]:
        """What a caller would append to its history."""

    @abstractmethod
    def ending(self, reply: Json) -> tuple[bool, int | None]:
        """Whether a reply was cut off, and its output tokens."""

    def answer(self, reply: Json) -> Answer:
        cut_off, written = self.ending(reply)
        pieces = [piece for item in self.reply_items(reply) for piece in self.pieces(item)]
        text = "\n".join(piece.text for piece in pieces if piece.kind == "text" and piece.text)
        return Answer(
            text, cut_off, self.usage(reply) or 0, written or 0, any(piece.kind == "call" for piece in pieces)
        )


def without_deferred(tools: Any, loaded: Collection[str] = ()) -> Any:
    """Tool definitions without the deferred ones, also inside a namespace, unless their names are in `loaded`."""
    if not isinstance(tools, list):
        return tools
    return [
        {**tool, "tools": without_deferred(tool["tools"], loaded)} if "tools" in tool else tool
        for tool in blocks(tools)
        if not tool.get("defer_loading") or tool.get("name") in loaded
    ]
