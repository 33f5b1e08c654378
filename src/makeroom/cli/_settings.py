"""Where the commands get their settings and their transcript folder."""

import os
import re
import warnings
from argparse import Namespace
from pathlib import Path

from makeroom._settings.settings import Settings
from makeroom.cli._terminal import note

_OUR_TABLE = re.compile(rb"^\s*\[tool\.makeroom[.\]]", re.MULTILINE)


def read_config(path: Path | None) -> Settings:
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        settings = Settings.from_file(path) if path else Settings()
    for warning in caught:
        note(str(warning.message))
    return settings


def session_settings(arguments: Namespace) -> tuple[Settings, Path]:
    """The settings, with a transcript folder, and that folder."""
    settings = read_config(arguments.config or _nearby_config())
    folder = arguments.dir or settings.transcript_dir or _data_home() / "makeroom" / "sessions"
    settings = settings.replace(transcript_dir=folder)
    return settings, settings.transcript_dir or folder


def _nearby_config() -> Path | None:
    """A file that nobody named is announced, since it can name another model to summarise."""
    own, project = Path("makeroom.toml"), Path("pyproject.toml")
    found = own if own.is_file() else project if project.is_file() and _OUR_TABLE.search(project.read_bytes()) else None
    if found:
        note(f"Settings from {found.absolute()}")
    return found


def _data_home() -> Path:
    named = Path(os.environ.get("XDG_DATA_HOME", ""))
    return named if named.is_absolute() else Path.home() / ".local" / "share"
