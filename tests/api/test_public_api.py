"""The public names, what importing them loads, and their static types."""

import subprocess
import sys
from pathlib import Path

import pytest

import makeroom
import makeroom.testing

ROOT = Path(__file__).parents[2]
PUBLIC = {
    makeroom: [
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
    ],
    makeroom.testing: ["Failure", "Probe", "Provider", "Reply", "Request", "ToolCall"],
}
modules = pytest.mark.parametrize("module", PUBLIC, ids=lambda module: module.__name__)


def python(*arguments):
    done = subprocess.run([sys.executable, *arguments], cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@modules
def test_the_public_names_are_pinned(module):
    assert module.__all__ == PUBLIC[module]


@modules
def test_each_name_resolves(module):
    assert [getattr(module, name).__name__ for name in module.__all__] == module.__all__


def test_an_unknown_name_is_an_attribute_error():
    with pytest.raises(AttributeError, match="warp"):
        _ = makeroom.warp


def test_every_error_is_a_makeroom_error():
    errors = [getattr(makeroom, name) for name in makeroom.__all__ if name.endswith("Error")]
    assert all(issubclass(error, makeroom.MakeroomError) for error in errors)


@pytest.mark.parametrize("statement", ["import makeroom", "from makeroom import *", "from makeroom.testing import *"])
def test_importing_loads_no_sdk_or_extra(statement):
    loaded = python("-c", f"{statement}\nimport sys\nprint(*sys.modules)").split()
    extras = {"openai", "anthropic", "ollama", "tiktoken", "redis", "filelock", "json5", "opentelemetry"}
    assert extras.isdisjoint(loaded)
