"""Defaults, accepted forms and error messages of `Settings`."""

import traceback
from pathlib import Path
from typing import Any

import pytest
from pydantic import ValidationError

from makeroom._base.errors import SettingsError
from makeroom._settings.settings import MemoryFlush, Pruning, Settings


def test_nothing_is_written_or_shared_by_default() -> None:
    settings = Settings()
    assert (settings.transcript_dir, settings.memory_flush, settings.store) == (None, None, None)
    assert settings.prune == Pruning()


def test_replace_validates_and_leaves_the_original() -> None:
    first = Settings(reserve_tokens=5, prune=False, memory_flush=True)
    second = first.replace(verbose=True)
    assert second == Settings(reserve_tokens=5, prune=False, memory_flush=True, verbose=True)
    assert not first.verbose
    with pytest.raises(SettingsError, match="max_attempts"):
        first.replace(max_attempts=-1)
    with pytest.raises(ValidationError, match="frozen"):
        first.verbose = True


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        (False, None),
        (True, MemoryFlush()),
        ({"model": "small"}, MemoryFlush(model="small")),
        ("notes", MemoryFlush(folder=Path("notes"))),
        (print, MemoryFlush(callback=print)),
    ],
)
def test_forms_of_memory_flush(given: Any, expected: MemoryFlush | None) -> None:
    assert Settings(memory_flush=given).memory_flush == expected


@pytest.mark.parametrize(
    ("given", "expected"),
    [(500, 500), ("500", 500), ("2k", 2048), ("20mb", 20 * 2**20), (" 1.5 GiB ", 3 * 2**29), (0, None), ("0mb", None)],
)
def test_sizes(given: int | str, expected: int | None) -> None:
    assert Settings(max_active_transcript_bytes=given).max_active_transcript_bytes == expected


@pytest.mark.parametrize("size", ["1,5mb", "20 000", "20mbit", "-1mb", "", -1, True, 1.5])
def test_an_unclear_size_is_refused(size: Any) -> None:
    with pytest.raises(SettingsError, match=r"^max_checkpoint_bytes: "):
        Settings(max_checkpoint_bytes=size)


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"reserveTokens": 1}, "reserveTokens: no such setting; did you mean 'reserve_tokens'"),
        ({"self": 1}, "self: no such setting"),
        ({"prune": {"max_char": 1}}, "prune.max_char: no such setting; did you mean 'max_chars'"),
        ({"prune": {"deny": "search"}}, "prune.deny: expected a list"),
        ({"prune": 3}, "prune: expected true, false or a table"),
        ({"context_window": {"model": 8}}, "context_window: expected a whole number of at least 128"),
        ({"reserve_tokens": True}, "reserve_tokens: "),
        ({"summary_timeout": 0}, "summary_timeout: "),
        ({"summary_timeout": True}, "summary_timeout: "),
        ({"summary_client": "google", "summary_model": "m"}, "summary_client: expected a client"),
        ({"summary_client": {"name": "ollama"}}, "summary_client: expected a client"),
        ({"summary_client": "ollama"}, "summary_client='ollama' needs summary_model"),
        ({"fallbacks": "small"}, "fallbacks: expected a list"),
        ({"fallbacks": [("google", "m")]}, "fallbacks: .* one of openai"),
        ({"identifier_policy": "custom"}, "identifier_policy.* needs identifier_instructions"),
        ({"memory_flush": {"client": "ollama"}}, "memory_flush: client='ollama' needs model"),
        ({"memory_flush": 3}, "memory_flush: expected true, false, a folder"),
        ({"transcript_dir": ""}, "transcript_dir: .* empty"),
        ({"transcript_dir": "C:\new"}, "transcript_dir: .* backslash"),
        ({"transcript_dir": "~no-such-user/chats"}, "transcript_dir: .* home"),
    ],
)
def test_an_error_names_the_setting(values: dict[str, Any], message: str) -> None:
    with pytest.raises(SettingsError, match=f"^{message}"):
        Settings(**values)


def test_a_password_is_never_shown() -> None:
    url = "redis://:hunter2@127.0.0.1"
    assert "hunter2" not in repr(Settings(store=url))
    with pytest.raises(SettingsError) as caught:
        Settings(stor=url)
    assert "hunter2" not in "".join(traceback.format_exception(caught.value))


def test_every_setting_is_documented() -> None:
    page = (Path(__file__).parents[2] / "docs/settings.md").read_text(encoding="utf-8")
    groups = {"": Settings, "prune.": Pruning, "memory_flush.": MemoryFlush}
    names = [prefix + name for prefix, group in groups.items() for name in group.model_fields]
    assert [name for name in names if f"\n| `{name}` |" not in page] == []


def test_an_async_pin_is_refused() -> None:
    async def pin(message: Any) -> bool:
        return True

    with pytest.raises(SettingsError, match="pin: expected a plain function"):
        Settings(pin=pin)
