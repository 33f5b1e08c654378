"""OpenClaw's configuration in makeroom's terms."""

import difflib
import re
from typing import Any, TypeVar

from pydantic import BaseModel

from makeroom._base.errors import SettingsError
from makeroom._base.sdks import NAMED_CLIENTS
from makeroom._settings.clients import split_model

SettingsT = TypeVar("SettingsT", bound=BaseModel)

_COMPACTION = "agents.defaults.compaction"
_FLUSH = f"{_COMPACTION}.memoryFlush"
_FALLBACKS = "agents.defaults.model.fallbacks"

# Our names and theirs, for the values that carry over as they are.
_KEYS = {
    "proactive": "enabled",
    "compaction_provider": "provider",
    "reserve_tokens": "reserveTokens",
    "keep_recent_tokens": "keepRecentTokens",
    "identifier_policy": "identifierPolicy",
    "identifier_instructions": "identifierInstructions",
    "max_active_transcript_bytes": "maxActiveTranscriptBytes",
    "truncate_after_compaction": "truncateAfterCompaction",
    "notify_user": "notifyUser",
    "summary_timeout": "timeoutSeconds",
}
_SPELLINGS = _KEYS | {"memory_flush.soft_threshold_tokens": "memoryFlush.softThresholdTokens"}
_NEAR_MISS = 0.9  # How alike two names must be, from 0 to 1.
_MODES = {"default": "plain", "safeguard": "safeguard"}
_USUAL_SERVERS = {
    "openai": r"https://api\.openai\.com(/v1)?/?",
    "anthropic": r"https://api\.anthropic\.com(/v1)?/?",
    "ollama": r"http://(127\.0\.0\.1|localhost):11434(/v1)?/?",
    "openrouter": r"https://openrouter\.ai/api/v1/?",
}
_KINDS = {dict: "an object", list: "a list", str: "a string", bool: "true or false"}


def read_openclaw(document: Any, schema: type[SettingsT]) -> tuple[SettingsT, list[str]]:
    """Return the settings, and a warning for each thing that had to be left out."""
    if not isinstance(document, dict):
        raise SettingsError("expected an object, as in OpenClaw's openclaw.json")
    if stray := sorted(document.keys() & {"compaction", *schema.model_fields}):
        raise SettingsError(
            f"{stray[0]}: JSON is read as OpenClaw's, from {_COMPACTION}; makeroom's own names need TOML"
        )
    reader = _Reader(document)
    values = reader.copied() | reader.mode() | reader.summary_model() | reader.fallbacks() | reader.memory_flush()
    if values.get("max_active_transcript_bytes"):
        # OpenClaw has retired the switch, so a size alone turns the guard on.
        values.setdefault("truncate_after_compaction", True)
    reader.note_misspellings(_COMPACTION, [*_KEYS.values(), "mode", "model", "memoryFlush"])
    reader.note_misspellings(_FLUSH, ["enabled", "model", "softThresholdTokens"])
    try:
        return schema(**values), reader.notes
    except SettingsError as error:
        raise SettingsError("\n".join(map(_respell, str(error).splitlines()))) from None


def _respell(problem: str) -> str:
    return f"{_COMPACTION}." + re.sub(r"[\w.]+", lambda word: _SPELLINGS.get(word[0], word[0]), problem)


def _refuse_include(table: dict[str, Any], key: str) -> None:
    """Reading on would silently miss whatever the other file sets."""
    if "$include" in table:
        place = f"{key}.$include".lstrip(".")
        raise SettingsError(f"{place}: included files are not read; write their settings into this file")


class _Reader:
    """Only what is asked for is checked, so the rest of the file may hold anything."""

    def __init__(self, document: dict[str, Any]) -> None:
        self._document = document
        self.notes: list[str] = []

    def copied(self) -> dict[str, Any]:
        found = {ours: self._get(f"{_COMPACTION}.{theirs}") for ours, theirs in _KEYS.items()}
        return {name: value for name, value in found.items() if value not in (None, "")}

    def mode(self) -> dict[str, Any]:
        mode = self._get(f"{_COMPACTION}.mode", str)
        if mode is None:
            return {}
        if mode not in _MODES:
            raise SettingsError(f'{_COMPACTION}.mode: expected "default" or "safeguard"')
        return {"mode": _MODES[mode]}

    def summary_model(self) -> dict[str, Any]:
        key = f"{_COMPACTION}.model"
        text = self._get(key, str)
        found = text and self._resolve(key, text, "the conversation's own model will summarise")
        return {"summary_client": found[0], "summary_model": found[1]} if found else {}

    def fallbacks(self) -> dict[str, Any]:
        if isinstance(self._get("agents.defaults.model"), str):
            return {}
        chain = []
        for index, text in enumerate(self._get(_FALLBACKS, list) or ()):
            key = f"{_FALLBACKS}[{index}]"
            if not isinstance(text, str):
                raise SettingsError(f"{key}: expected a string")
            if found := self._resolve(key, text, "skipped"):
                chain.append(found if found[0] else found[1])
        return {"fallbacks": chain} if chain else {}

    def memory_flush(self) -> dict[str, Any]:
        if self._get(_FLUSH, dict) is None or self._get(f"{_FLUSH}.enabled", bool) is False:
            return {}
        flush = {}
        if (threshold := self._get(f"{_FLUSH}.softThresholdTokens")) is not None:
            flush["soft_threshold_tokens"] = threshold
        if text := self._get(f"{_FLUSH}.model", str):
            if not (found := self._resolve(f"{_FLUSH}.model", text, "memory flush is off")):
                return {}  # This model is exact: no other may stand in for it.
            flush["client"], flush["model"] = found
        return {"memory_flush": flush}

    def note_misspellings(self, key: str, known: list[str]) -> None:
        """OpenClaw has many keys that mean nothing here, so only a near miss deserves a warning."""
        by_lower_case = {name.lower(): name for name in known}
        for name in self._get(key, dict) or ():
            if name not in known and (close := difflib.get_close_matches(name.lower(), by_lower_case, 1, _NEAR_MISS)):
                self.notes.append(f"{key}.{name}: ignored; did you mean {by_lower_case[close[0]]!r}?")

    def _resolve(self, key: str, text: str, otherwise: str) -> tuple[str | None, str] | None:
        reference = self._expand_alias(text.strip())
        client, model = split_model(reference)
        if obstacle := self._obstacle(client, model):
            self.notes.append(f"{key}: cannot use {reference!r}, as {obstacle}; {otherwise}")
            return None
        return client, model

    def _expand_alias(self, text: str) -> str:
        models: dict[str, Any] = self._get("agents.defaults.models", dict) or {}
        _refuse_include(models, "agents.defaults.models")
        for reference, entry in models.items():
            alias = entry.get("alias") if isinstance(entry, dict) else None
            if isinstance(alias, str) and text and alias.strip().lower() == text.lower():
                return reference
        return text

    def _obstacle(self, client: str | None, model: str) -> str | None:
        if not model or model.endswith("/"):
            return "it names no model"
        if "${" in model:
            return "variables are not expanded"
        if client is None:
            return f"its provider is not one of {', '.join(NAMED_CLIENTS)}" if "/" in model else None
        # "openai" may stand for a private gateway in this file. Our client of that name would bypass it.
        key = f"models.providers.{client}.baseUrl"
        server = self._get(key, str)
        return f"{key} names a custom server" if server and not re.fullmatch(_USUAL_SERVERS[client], server) else None

    def _get(self, key: str, kind: type = object) -> Any:
        """Return the value at a dotted key, or None if it is absent."""
        parent_key, _, name = key.rpartition(".")
        parent = self._get(parent_key, dict) if parent_key else self._document
        _refuse_include(parent or {}, parent_key)
        value = parent.get(name) if parent else None
        if value is not None and not isinstance(value, kind):
            raise SettingsError(f"{key}: expected {_KINDS[kind]}")
        # JavaScript has one kind of number, so OpenClaw takes 2e4 and 20000.0 for whole ones.
        return int(value) if isinstance(value, float) and value.is_integer() else value
