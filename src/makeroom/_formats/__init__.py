"""The four wire formats, each answering the same questions about plain dicts."""

from makeroom._formats.anthropic import Anthropic
from makeroom._formats.base import Answer, Format, Kind, Piece
from makeroom._formats.chat import Chat
from makeroom._formats.ollama import Ollama
from makeroom._formats.responses import Responses

CHAT, RESPONSES, ANTHROPIC, OLLAMA = Chat(), Responses(), Anthropic(), Ollama()
FORMATS: dict[str, Format] = {form.name: form for form in (CHAT, RESPONSES, ANTHROPIC, OLLAMA)}

__all__ = ["ANTHROPIC", "CHAT", "FORMATS", "OLLAMA", "RESPONSES", "Answer", "Format", "Kind", "Piece"]
