"""Message content, which in every format is a string or a list of typed blocks."""

from typing import Any, Literal, NamedTuple

from makeroom._base.json import Json, as_text, byte_size, field

TEXT_TYPES = frozenset({"text", "input_text", "output_text"})
MEDIA_TYPES = frozenset(
    {"image", "image_url", "input_image", "computer_screenshot", "input_audio", "video_url"}
    | {"file", "input_file", "document"}
)
MEDIA_NOTE = "[attachment removed to save space]"
IMAGE_TOKENS = 1_000
_LOW_DETAIL_TOKENS = 85
_FILE_CHARS_PER_TOKEN = 60
_CACHE_MARKS = ("cache_control", "prompt_cache_breakpoint")


class Piece(NamedTuple):
    """One part of an item. `hidden` text takes up room, but is nothing to summarise."""

    kind: Literal["text", "call", "result", "media", "hidden"]
    text: str = ""
    tool: str = ""
    link: str = ""
    """What pairs a call with its result; empty where only the position does."""
    tokens: int = 0
    """The cost of what is not text."""


def blocks(content: Any) -> list[Json]:
    return [block for block in content if isinstance(block, dict)] if isinstance(content, list) else []


def content_pieces(content: Any) -> list[Piece]:
    if isinstance(content, str):
        return [Piece("text", content)]
    if isinstance(content, list):
        return [block_piece(block) for block in content]
    return [] if content is None else [block_piece(content)]


def block_piece(block: Any) -> Piece:
    kind = field(block, "type")
    if kind in TEXT_TYPES:
        return Piece("text", as_text(block.get("text")))
    if kind == "document" and field(block, "source", "type") in ("text", "content"):
        return Piece("result", as_text(field(block, "source", "data") or block["source"]), "document", "document")
    if kind == "search_result":
        return Piece("result", as_text(block), kind, kind)
    if kind in MEDIA_TYPES:
        return Piece("media", tokens=_media_tokens(block))
    return Piece("hidden", as_text(block))


def _media_tokens(block: Json) -> int:
    if "low" in (block.get("detail"), field(block, "image_url", "detail")):
        return _LOW_DETAIL_TOKENS
    if "image" in block["type"] or block["type"] == "computer_screenshot":
        return IMAGE_TOKENS
    return max(IMAGE_TOKENS, byte_size(block) // _FILE_CHARS_PER_TOKEN)


def result_pieces(content: Any, tool: Any, link: Any) -> list[Piece]:
    """A tool's output as one result piece, followed by its attachments."""
    parts = content_pieces(content)
    text = "\n".join(part.text for part in parts if part.text)
    return [Piece("result", text, as_text(tool), as_text(link)), *(part for part in parts if part.kind == "media")]


def with_text(content: Any, text: str, text_type: str) -> Any:
    """Content with all its text replaced. Attachments and the last cache mark stay."""
    if not isinstance(content, list):
        return text
    media = [block for block in blocks(content) if block_piece(block).kind == "media"]
    others = [block for block in blocks(content) if block not in media]
    marks = {name: block[name] for block in others for name in _CACHE_MARKS if name in block}
    return [{"type": text_type, "text": text, **marks}, *media]


def without_media(content: Any, text_type: str) -> Any:
    if not isinstance(content, list):
        return content
    return [_block_without_media(block, text_type) for block in content]


def _block_without_media(block: Any, text_type: str) -> Any:
    if block_piece(block).kind == "media":
        return {"type": text_type, "text": MEDIA_NOTE, **{name: block[name] for name in _CACHE_MARKS if name in block}}
    if field(block, "type") == "tool_result" and "content" in block:
        return {**block, "content": without_media(block["content"], text_type)}
    return block


def unmarked(value: Any) -> Any:
    """An item or block without cache marks. A lone text block becomes its string, as before it was marked."""
    if type(value) is not dict:
        return value
    if "cache_control" in value or "prompt_cache_breakpoint" in value:
        value = {name: inner for name, inner in value.items() if name not in _CACHE_MARKS}
    content = value.get("content")
    if type(content) is not list:
        return value
    content = [unmarked(block) for block in content]
    if len(content) == 1 and type(only := content[0]) is dict and len(only) == 2 and only.get("type") in TEXT_TYPES:
        return {**value, "content": only.get("text")}
    return {**value, "content": content}
