"""Settings read from TOML files and from OpenClaw's configuration."""

import json
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pytest

from makeroom._base.errors import SettingsError
from makeroom._settings.clients import split_model
from makeroom._settings.settings import Settings
from makeroom._stores import open_store

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

Read = Callable[[str, str | bytes], Settings]

OPENCLAW = """\
// Comments, bare keys and trailing commas are JSON5.
{
  channels: { $include: "./channels.json5" },
  models: { providers: { ollama: { baseUrl: "http://127.0.0.1:11434/v1" } } },
  agents: {
    defaults: {
      model: { primary: "anthropic/big", fallbacks: ["Mini", 'ollama/qwen3:8b', "bare-id"] },
      models: { "openai/gpt-4.1-mini": { alias: "mini" }, "anthropic/big": {} },
      compaction: {
        enabled: false,
        model: "openrouter/anthropic/claude-sonnet-4-6",
        mode: "default",
        provider: "mine",
        timeoutSeconds: 900,
        reserveTokens: 0,
        reserveTokensFloor: 24000,
        keepRecentTokens: 8e3,
        identifierPolicy: "custom",
        identifierInstructions: "Keep Zoë's ticket ids.",
        maxActiveTranscriptBytes: "20mb",
        truncateAfterCompaction: true,
        notifyUser: true,
        qualityGuard: { enabled: true },
        memoryFlush: { model: "ollama/qwen3:8b", softThresholdTokens: 6000, prompt: "Save notes." },
      },
    },
  },
}
"""
TOML = 'summary_model = "openai/gpt-oss-120b"\nidentifier_instructions = """Zoë\nids"""\n'
SAMPLES = {"openclaw.json": OPENCLAW, "makeroom.toml": TOML, "pyproject.toml": f"[tool.makeroom]\n{TOML}"}


@pytest.fixture
def read(tmp_path: Path) -> Read:
    def read(name: str, content: str | bytes) -> Settings:
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return Settings.from_file(tmp_path / name)

    return read


def openclaw(providers: Any = None, fallbacks: Any = None, **compaction: Any) -> str:
    defaults = {"compaction": compaction, "model": {"fallbacks": fallbacks} if fallbacks else "openai/big"}
    return json.dumps({"agents": {"defaults": defaults}, "models": {"providers": providers or {}}})


@pytest.mark.parametrize("name", ["makeroom.toml", "pyproject.toml"])
def test_toml_keeps_a_model_id_as_written(read: Read, name: str) -> None:
    expected = Settings(summary_model="openai/gpt-oss-120b", identifier_instructions="Zoë\nids")
    assert read(name, SAMPLES[name]) == expected


@pytest.mark.parametrize("name", SAMPLES)
def test_a_file_saved_on_windows_reads_the_same(read: Read, name: str) -> None:
    assert read(name, SAMPLES[name].replace("\n", "\r\n").encode("utf-8-sig")) == read(name, SAMPLES[name])


def test_relative_paths_resolve_against_the_file(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    folder = tmp_path / "why? 100%41"
    folder.mkdir()
    text = 'transcript_dir = "chats"\nmemory_flush.folder = "notes"\nstore = "sqlite:///state/a.db?namespace=bot"'
    (folder / "makeroom.toml").write_text(text)
    monkeypatch.chdir(tmp_path)
    settings = Settings.from_file(f"{folder.name}/makeroom.toml")
    assert settings == Settings(transcript_dir=folder / "chats", memory_flush=folder / "notes", store=settings.store)
    open_store(settings.store).put("key", b"value", 60)
    assert open_store(f"sqlite:///{tmp_path}/why%3F 100%2541/state/a.db?namespace=bot").get(["key"]) == [b"value"]


def test_other_places_stay_where_they_are(read: Read, tmp_path: Path) -> None:
    settings = read("makeroom.toml", 'transcript_dir = "~/chats"\nmemory_flush = "notes"\nstore = "redis://127.0.0.1"')
    assert settings == Settings(transcript_dir="~/chats", memory_flush=tmp_path / "notes", store="redis://127.0.0.1")


def test_openclaw_spellings(read: Read) -> None:
    assert read("openclaw.json", OPENCLAW) == Settings(
        proactive=False,
        summary_client="openrouter",
        summary_model="anthropic/claude-sonnet-4-6",
        fallbacks=[("openai", "gpt-4.1-mini"), ("ollama", "qwen3:8b"), "bare-id"],
        mode="plain",
        compaction_provider="mine",
        summary_timeout=900,
        reserve_tokens=0,
        keep_recent_tokens=8000,
        identifier_policy="custom",
        identifier_instructions="Keep Zoë's ticket ids.",
        max_active_transcript_bytes=20 * 2**20,
        truncate_after_compaction=True,
        notify_user=True,
        memory_flush={"client": "ollama", "model": "qwen3:8b", "soft_threshold_tokens": 6000},
    )


@pytest.mark.parametrize(
    "text",
    [
        "{}",
        openclaw(model="", provider=""),
        openclaw(maxActiveTranscriptBytes=0),
        openclaw(memoryFlush={"enabled": False, "model": "google/gemini"}),
    ],
)
def test_openclaw_values_that_mean_off(read: Read, text: str) -> None:
    assert read("openclaw.json", text) == Settings()


def test_an_openclaw_size_turns_the_guard_on_unless_it_is_switched_off(read: Read) -> None:
    assert read("openclaw.json", openclaw(maxActiveTranscriptBytes="1mb")).truncate_after_compaction
    switched_off = openclaw(maxActiveTranscriptBytes="1mb", truncateAfterCompaction=False)
    assert not read("openclaw.json", switched_off).truncate_after_compaction
    assert not read("makeroom.toml", 'max_active_transcript_bytes = "1mb"').truncate_after_compaction


@pytest.mark.parametrize("model", ["google/gemini", "openai/behind-gateway", "${MODEL}", "ollama/"])
def test_an_unusable_model_is_never_sent_elsewhere(read: Read, model: str) -> None:
    gateway = {"openai": {"baseUrl": "http://127.0.0.1:4000/v1"}}
    text = openclaw(gateway, [model, "ollama/small"], model=model, memoryFlush={"model": model})
    with pytest.warns(UserWarning, match=r"openclaw\.json: agents\.defaults\.") as caught:
        assert read("openclaw.json", text) == Settings(fallbacks=[("ollama", "small")])
    assert [warning.filename for warning in caught] == [__file__] * 3


def test_a_near_miss_in_openclaw_is_pointed_out(read: Read) -> None:
    with pytest.warns(UserWarning, match="reserve_tokens: ignored; did you mean 'reserveTokens'"):
        read("openclaw.json", openclaw(reserve_tokens=5))


def test_only_json5_needs_the_extra(read: Read, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setitem(sys.modules, "json5", None)
    assert read("openclaw.json", openclaw(notifyUser=True)).notify_user
    with pytest.raises(SettingsError, match=r"makeroom\[config\]"):
        read("openclaw.json", OPENCLAW)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("ollama/hf.co/me/model:Q4", ("ollama", "hf.co/me/model:Q4")),
        ("OpenAI/GPT", ("openai", "GPT")),
        ("meta-llama/Llama-3", (None, "meta-llama/Llama-3")),
        ("ollama", (None, "ollama")),
    ],
)
def test_split_model(text: str, expected: tuple[str | None, str]) -> None:
    assert split_model(text) == expected


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("makeroom.toml", "reserve-tokens = 1", "reserve-tokens: no such setting; did you mean 'reserve_tokens'"),
        ("makeroom.toml", "auto = true\nverbose = True\n", "invalid TOML: .*line 2"),
        ("makeroom.toml", "auto = true\nverbose =", "invalid TOML: .*line 2"),
        ("makeroom.toml", "store = 'a.db'", "store: expected a URL"),
        ("makeroom.toml", "transcript_dir = ''", "transcript_dir: "),
        ("makeroom.toml", "auto = false\n[tool.makeroom]", "auto: belongs under"),
        ("makeroom.toml", "auto = true".encode("utf-16"), "not UTF-8"),
        ("makeroom.toml", "#" * 2**21, "too large"),
        ("makeroom.toml", "a = " + "[" * 50_000, "nested too deeply"),
        ("makeroom.toml", "a." * 50_000 + "a = 1", "nested too deeply"),
        ("makeroom.yaml", "auto: true", "expected a .toml file"),
        ("pyproject.toml", "[project]\nname = 'bot'", r"has no \[tool.makeroom\] table"),
        ("pyproject.toml", "[tool.makeroom.prune]\nmax_chars = -1", "tool.makeroom.prune.max_chars: "),
        ("openclaw.json", "", "the file is empty"),
        ("openclaw.json", "[]", "expected an object"),
        ("openclaw.json", "{\na: 1\nb: 2}", "invalid JSON5: line 3"),
        ("openclaw.json", "{a:" * 50_000, "nested too deeply"),
        ("openclaw.json", "//" * 2**18, "not plain JSON, and too large"),
        ("openclaw.json", "{reserve_tokens: 5}", "reserve_tokens: JSON is read as OpenClaw's"),
        ("openclaw.json", "{agents: {defaults: []}}", "agents.defaults: expected an object"),
        ("openclaw.json", "{agents: {$include: 'a.json'}}", r"agents.\$include: included files are not read"),
        ("openclaw.json", openclaw(fallbacks=["a", 5]), r"agents.defaults.model.fallbacks\[1\]: expected a string"),
    ],
    ids=lambda value: ascii(value[:30]),
)
def test_an_error_names_the_file_and_the_cause(read: Read, name: str, content: str | bytes, message: str) -> None:
    with pytest.raises(SettingsError, match=f"{name}: {message}"):
        read(name, content)


@pytest.mark.parametrize(
    ("compaction", "message"),
    [
        ({"mode": "digest"}, 'mode: expected "default" or "safeguard"'),
        ({"model": 5}, "model: expected a string"),
        ({"reserveTokens": -1}, "reserveTokens: "),
        ({"maxActiveTranscriptBytes": "lots"}, "maxActiveTranscriptBytes: "),
        ({"identifierPolicy": "custom"}, 'identifierPolicy="custom" needs identifierInstructions'),
        ({"memoryFlush": {"softThresholdTokens": "4k"}}, "memoryFlush.softThresholdTokens: "),
    ],
)
def test_an_error_uses_openclaws_spelling(read: Read, compaction: dict[str, Any], message: str) -> None:
    with pytest.raises(SettingsError, match=f"openclaw.json: agents.defaults.compaction.{message}"):
        read("openclaw.json", openclaw(**compaction))


@pytest.mark.parametrize("name", ["missing.toml", "."])
def test_a_file_that_cannot_be_read(tmp_path: Path, name: str) -> None:
    with pytest.raises(SettingsError, match=f"^{re.escape(str(tmp_path / name))}: cannot be read"):
        Settings.from_file(tmp_path / name)


@pytest.mark.parametrize("language", ["toml", "json5"])
def test_the_files_in_the_docs_are_valid(read: Read, language: str) -> None:
    page = (Path(__file__).parents[2] / "docs/settings.md").read_text(encoding="utf-8")
    (sample,) = re.findall(f"```{language}\n(.*?)```", page, re.DOTALL)
    assert read(f"sample.{language}", sample).keep_recent_tokens == 8_000
