"""Ollama's own chat route: Chat Completions with images beside the content, and no call ids."""

from collections.abc import Sequence
from typing import Any

from makeroom._base.json import Json, as_text, field
from makeroom._formats.base import Piece
from makeroom._formats.chat import Chat, merge_delta
from makeroom._formats.content import ATTACHMENT_TOKENS, MEDIA_NOTE, blocks

# A request that differs in one of these makes the server load the model again.
_LOAD_OPTIONS = ("num_ctx", "num_batch", "num_gpu", "main_gpu", "num_thread", "use_mmap")
_SUMMARY_TEMPERATURE = 0.2
_MESSAGE_KEYS = ("role", "content", "thinking", "images", "tool_name", "tool_calls")


def load_settings(like: Json) -> Json:
    """The parts of a request that decide how its model is loaded."""
    options = {key: value for key, value in (like.get("options") or {}).items() if key in _LOAD_OPTIONS}
    return {"options": options, **({"keep_alive": like["keep_alive"]} if "keep_alive" in like else {})}


class Ollama(Chat):
    name = "ollama"
    refuses_truncation = True

    def history(self, body: Json) -> list[Json] | None:
        return super().history(body) or None  # With no messages, the request only loads or unloads the model.

    def output_tokens(self, body: Json) -> int:
        return max(field(body, "options", "num_predict") or 0, 0)

    def variant(self, body: Json) -> str:
        return as_text(field(body, "options", "num_ctx"))

    def with_window(self, body: Json, tokens: int) -> Json:
        return body | {"options": dict(body.get("options") or {}) | {"num_ctx": tokens}}

    def outgoing(self, body: Json) -> Json:
        return body | {"truncate": False}

    def inherited(self, body: Json) -> Json:
        return super().inherited(body) | load_settings(body)

    def question(self, like: Json, model: str, instructions: str, text: str, output_tokens: int) -> Json:
        body = {"think": False, **self.inherited(like), "model": model}
        body["options"] |= {"temperature": _SUMMARY_TEMPERATURE}
        return self.follow_up(body, [self.message("system", instructions), self.message("user", text)], output_tokens)

    def can_follow_up(self, body: Json) -> bool:
        return super().can_follow_up(body) and not field(body, "options", "stop")

    def follow_up(self, body: Json, items: list[Json], output_tokens: int) -> Json:
        options = (body.get("options") or {}) | {"num_predict": output_tokens}
        return self.outgoing(body | {"messages": items, "stream": False, "options": options})

    def pieces(self, item: Json) -> list[Piece]:
        return super().pieces(item) + [Piece("media", tokens=ATTACHMENT_TOKENS)] * len(item.get("images") or ())

    def canonical(self, items: Sequence[Json]) -> Sequence[Json]:
        return items

    def as_sent(self, item: Json) -> Json:
        sent = {key: value for key, value in item.items() if value and key in _MESSAGE_KEYS}
        calls = [{"function": call.get("function")} for call in blocks(sent.get("tool_calls"))]
        return sent | ({"tool_calls": calls} if calls else {})

    def without_media(self, item: Json) -> Json:
        if not item.get("images"):
            return item
        rest = {key: value for key, value in item.items() if key != "images"}
        return {**rest, "content": f"{item.get('content') or ''}\n{MEDIA_NOTE}".lstrip()}

    def usage(self, event: Any) -> int | None:
        return field(event, "prompt_eval_count")  # type: ignore[no-any-return]

    def opens_stream(self, event: Json) -> bool:
        return False

    def ends_stream(self, event: Json) -> bool:
        return bool(event.get("done"))

    def assemble(self, events: Sequence[Json]) -> Json:
        message: Json = {}
        for event in events:
            merge_delta(message, event.get("message") or {})
        return {"message": message}

    def reply_items(self, reply: Json) -> list[Json]:
        message = {key: value for key, value in (reply.get("message") or {}).items() if value}
        return [message] if message else []

    def ending(self, reply: Json) -> tuple[bool, int | None]:
        return reply.get("done_reason") == "length", reply.get("eval_count")
