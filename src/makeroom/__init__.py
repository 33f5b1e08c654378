"""Wrap your LLM client, and a conversation never dies of context overflow."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from makeroom._api.manual import acompact, compact, prune
    from makeroom._api.wrapping import install, status, uninstall, wrap
    from makeroom._base.errors import (
        ContextOverflowError,
        HistoryError,
        MakeroomError,
        ReportError,
        SettingsError,
        UnsupportedClientError,
    )
    from makeroom._events.compaction import Compaction
    from makeroom._events.events import Event, Status
    from makeroom._events.receipts import report
    from makeroom._events.report import Report
    from makeroom._overflow.classify import Overflow, classify, register_signature
    from makeroom._settings.settings import MemoryFlush, Pruning, Settings
    from makeroom._summary.providers import SummaryRequest, register_compaction_provider
    from makeroom.sessions import Session, TranscriptError, session

# Each name is imported when it is first used, which keeps `import makeroom` cheap.
_HOMES = {
    "_overflow.classify": ("Overflow", "classify", "register_signature"),
    "_base.errors": (
        "ContextOverflowError",
        "HistoryError",
        "MakeroomError",
        "ReportError",
        "SettingsError",
        "UnsupportedClientError",
    ),
    "_events.events": ("Event", "Status"),
    "_events.compaction": ("Compaction",),
    "_events.receipts": ("report",),
    "_events.report": ("Report",),
    "_api.manual": ("acompact", "compact", "prune"),
    "_settings.settings": ("MemoryFlush", "Pruning", "Settings"),
    "_api.wrapping": ("install", "status", "uninstall", "wrap"),
    "sessions": ("Session", "TranscriptError", "session"),
    "_summary.providers": ("SummaryRequest", "register_compaction_provider"),
}

__all__ = [
    "Compaction",
    "ContextOverflowError",
    "Event",
    "HistoryError",
    "MakeroomError",
    "MemoryFlush",
    "Overflow",
    "Pruning",
    "Report",
    "ReportError",
    "Session",
    "Settings",
    "SettingsError",
    "Status",
    "SummaryRequest",
    "TranscriptError",
    "UnsupportedClientError",
    "acompact",
    "classify",
    "compact",
    "install",
    "prune",
    "register_compaction_provider",
    "register_signature",
    "report",
    "session",
    "status",
    "uninstall",
    "wrap",
]


def load_ipython_extension(shell: Any) -> None:
    """`%load_ext makeroom` is `install()`, unless that was already called with settings."""
    from makeroom._api.wrapping import install, is_installed

    if not is_installed():
        install()


def unload_ipython_extension(shell: Any) -> None:
    from makeroom._api.wrapping import uninstall

    uninstall()


if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name == "testing":
            return importlib.import_module("makeroom.testing")
        for home, names in _HOMES.items():
            if name in names:
                value = globals()[name] = getattr(importlib.import_module(f"makeroom.{home}"), name)
                return value
        raise AttributeError(f"module 'makeroom' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__
