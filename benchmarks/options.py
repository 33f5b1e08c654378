"""What the command line tells a section."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Options:
    data: Path | None = None
    only: str = ""
    """A part of the names of the contenders to run. "makeroom" is its default settings alone."""
