"""The options of a simulated provider."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass, field
from typing import Literal, get_args

from ._clients import fresh_url
from ._dialects import DIALECTS, Dialect
from ._replies import Delivery, Script
from ._tokens import count_text

_BLAND_SUMMARY = (
    "The user and the assistant talked through a number of requests. The assistant looked up what was needed, "
    "explained the options and carried out what was agreed. The conversation is still going on."
)


@dataclass(eq=False)
class Options:
    window: int | Mapping[str, int] = 8192
    """In tokens: one number, or one per model, with "*" for the rest."""
    _: KW_ONLY
    reply: Script = "OK."
    summary: Script = _BLAND_SUMMARY
    """The reply to requests with the header `x-makeroom-purpose: summary`."""
    numbers: bool = True
    """Whether an overflow error states the window and the size."""
    overflow_via: Delivery | Literal["stop_reason"] = "http"
    output_budget: bool = False
    """Whether the requested output counts against the window."""
    max_bytes: int | None = None
    max_images: int | None = None
    """Documents count too."""
    max_items: int | None = None
    tokens_per_minute: int | None = None
    """A single request above this gets a 429. No clock runs, so smaller requests never add up."""
    dialect: Dialect | None = None
    bind_thinking: bool = False
    reasoning_tokens: int = 0
    """What the model thinks before each reply, out of the output allowance. It then refuses `max_tokens` in chat."""
    stream_only: bool = False
    server: Literal["hosted", "ollama"] = "hosted"
    trained_window: int = 131_072
    """What Ollama's `/api/show` reports, and its silent cap on `num_ctx`."""
    count: Callable[[str], int] = count_text
    image_tokens: int = 400
    document_tokens: int | None = None
    """The cost of any other attachment. None: as an image."""
    record: bool = True
    url: str = field(default_factory=fresh_url)

    def __post_init__(self) -> None:
        choices = {
            "overflow_via": (*get_args(Delivery), "stop_reason"),
            "dialect": (None, *DIALECTS),
            "server": ("hosted", "ollama"),
        }
        for name, allowed in choices.items():
            if getattr(self, name) not in allowed:
                raise ValueError(f"{name} must be one of {allowed}, not {getattr(self, name)!r}")
