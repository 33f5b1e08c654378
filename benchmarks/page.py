"""Puts results between their markers in docs/benchmarks.md."""

import os
import platform
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import date
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

from benchmarks.table import Table

PAGE = Path(__file__).parents[1] / "docs" / "benchmarks.md"
PLOT = PAGE.with_suffix(".svg")
_PACKAGES = (
    *("makeroom", "openai", "anthropic", "ollama"),
    *("langchain", "langchain-core", "cliffcompaction", "pydantic-ai-slim", "pydantic-ai-harness", "ctxkeeper"),
)


def write(name: str, tables: Sequence[Table]) -> None:
    """Each block names its own command and date, since a run may refresh only some."""
    command = f"python -m benchmarks {name} --data DIR"
    text = _replace(PAGE.read_text(encoding="utf-8"), name, [*tables, f"`{command}`, {date.today()}."])
    PAGE.write_text(_replace(text, "environment", [_environment()]), encoding="utf-8")
    if plotted := next((table for table in tables if table.points), None):
        from benchmarks.plot import draw  # Only this needs matplotlib.

        draw(plotted, PLOT)


def _replace(text: str, name: str, blocks: Sequence[object]) -> str:
    start, end = f"<!-- {name} -->", f"<!-- /{name} -->"
    before, _, rest = text.partition(start)
    _, found, after = rest.partition(end)
    if not found:
        raise LookupError(f"{PAGE.name} lacks {start} and {end}")
    return "\n\n".join([before + start, *map(str, blocks), end + after])


def _environment() -> str:
    machine = f"{_processor()}, {os.cpu_count()} cores, {platform.system()} on {platform.machine()}"
    return f"- Hardware: {machine}.\n- Versions: Python {platform.python_version()}, {', '.join(_versions())}."


def _processor() -> str:
    with suppress(OSError):
        if named := re.search(r"model name\s*: (.+)", Path("/proc/cpuinfo").read_text()):
            return named[1]
    return platform.processor() or "unknown processor"


def _versions() -> Iterator[str]:
    for package in _PACKAGES:
        with suppress(PackageNotFoundError):
            yield f"{package} {version(package)}"
