"""Message content, which in every format is a string or a list of typed blocks."""

from typing import Any, Literal, NamedTuple

from makeroom._base.json import Json, as_text, field

TEXT_TYPES = frozenset({"text", "input_text", "output_text"})
MEDIA_TYPES = frozenset(
    {"image", "image_url", "input_image", "computer_screenshot", "file", "input_file", "document", "document_url"}
    | {"audio", "audio_url", "input_audio", "video", "video_url", "input_video"}
)
SHAPED_TYPES = frozenset({"browser_state", "tool_reference"})
"""Blocks in a tool result that the server acts on, so that text cannot stand in for them."""
MEDIA_NOTE = "[attachment removed to save space]"
ATTACHMENT_TOKENS = 1_000
"""A low first guess, which the provider's count corrects. An attachment's bytes say little about its cost."""
_LOW_DETAIL_TOKENS = 85
_CACHE_MARKS = ("cache_control", "prompt_cache_breakpoint")


class Piece(NamedTuple):
    """One part of an item. `hidden` text takes up room, but is nothing to summarise."""

    kind: Literal["text", "call", "result", "media", "hidden"]
    text: str = ""
    tool: str = ""
    call_id: str = ""
    """What pairs a call with its result; empty where only the position does."""
    tokens: int = 0
    """The cost of what is not text."""
    running: bool = False
    """Whether the call stays open after this piece, so that a result may come turns later."""


def blocks(content: Any) -> list[Json]:
    return [block for block in content if isinstance(block, dict)] if isinstance(content, list) else []


def content_pieces(content: Any) -> list[Piece]:
    if isinstance(content, str):
        return [Piece("text", content)]
    if isinstance(content, list):
        return [piece for block in content for piece in block_pieces(block)]
    return [] if content is None else block_pieces(content)


def block_pieces(block: Any) -> list[Piece]:
    """The piece that a block is, followed by any attachments inside it."""
    kind = field(block, "type")
    if kind in TEXT_TYPES:
        return [Piece("text", as_text(block.get("text")))]
    if kind == "document" and field(block, "source", "type") in ("text", "content"):
        return result_pieces(block["source"].get("data") or block["source"].get("content"), kind, kind)
    if kind == "search_result":
        return [Piece("result", as_text(block), kind, kind)]
    if kind == "web_fetch_result":
        return result_pieces([{"type": "text", "text": block.get("url")}, block.get("content")], kind, kind)
    if kind in MEDIA_TYPES:
        low_detail = "low" in (block.get("detail"), field(block, "image_url", "detail"))
        return [Piece("media", tokens=_LOW_DETAIL_TOKENS if low_detail else ATTACHMENT_TOKENS)]
    return [Piece("hidden", as_text(block))]


def result_pieces(content: Any, tool: Any, call_id: Any, *, running: bool = False) -> list[Piece]:
    """A tool's output as one result piece, followed by its attachments and by shaped blocks that stand beside text."""
    shaped = []
    if isinstance(content, list) and any(map(_is_shaped, content)) and any(map(_is_text, content)):
        shaped = content_pieces([block for block in content if _is_shaped(block)])
        content = [block for block in content if not _is_shaped(block)]
    parts = content_pieces(content)
    text = "\n".join(part.text for part in parts if part.text)
    media = (part for part in parts if part.kind == "media")
    return [Piece("result", text, as_text(tool), as_text(call_id), running=running), *media, *shaped]


def _is_shaped(block: Any) -> bool:
    return field(block, "type") in SHAPED_TYPES


def _is_text(block: Any) -> bool:
    """Whether text can stand in for a block."""
    return not _is_shaped(block) and block_pieces(block)[0].kind != "media"


def with_text(content: Any, text: str, text_type: str) -> Any:
    """Content with all its text replaced. Attachments, shaped blocks and the last cache mark stay."""
    if not isinstance(content, list):
        return text
    replaced = [block for block in blocks(content) if _is_text(block)]
    staying = [block for block in blocks(content) if not _is_text(block)]
    if not replaced and any(map(_is_shaped, staying)):
        return content
    marks = {name: block[name] for block in replaced for name in _CACHE_MARKS if name in block}
    return [{"type": text_type, "text": text, **marks}, *staying]


def without_media(content: Any, text_type: str) -> Any:
    if not isinstance(content, list):
        return content
    return [_block_without_media(block, text_type) for block in content]


def _block_without_media(block: Any, text_type: str) -> Any:
    kind = field(block, "type")
    if block_pieces(block)[0].kind == "media":
        return {"type": text_type, "text": MEDIA_NOTE, **{name: block[name] for name in _CACHE_MARKS if name in block}}
    if kind == "tool_result" and "content" in block:
        return {**block, "content": without_media(block["content"], text_type)}
    if kind == "document" and "content" in (source := block["source"]):
        return {**block, "source": {**source, "content": without_media(source["content"], text_type)}}
    if kind == "web_fetch_tool_result" and field(block, "content", "content", "source", "type") == "base64":
        # What was fetched must stay a document.
        page, note = block["content"], {"type": "text", "media_type": "text/plain", "data": MEDIA_NOTE}
        return {**block, "content": {**page, "content": {**page["content"], "source": note}}}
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
