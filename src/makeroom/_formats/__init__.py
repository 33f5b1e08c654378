"""The wire formats, each answering the same questions about plain dicts. `FORMATS` is the one list of them."""

from makeroom._formats.anthropic import Anthropic
from makeroom._formats.base import Answer, Format, Kind, Piece
from makeroom._formats.chat import Chat
from makeroom._formats.gemini import Gemini
from makeroom._formats.ollama import Ollama
from makeroom._formats.responses import Responses

CHAT, RESPONSES, ANTHROPIC, OLLAMA, GEMINI = Chat(), Responses(), Anthropic(), Ollama(), Gemini()
FORMATS: dict[str, Format] = {form.name: form for form in (CHAT, RESPONSES, ANTHROPIC, OLLAMA, GEMINI)}

__all__ = ["ANTHROPIC", "CHAT", "FORMATS", "GEMINI", "OLLAMA", "RESPONSES", "Answer", "Format", "Kind", "Piece"]
