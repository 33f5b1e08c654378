"""Failures that the user can mend, each told in a line with no traceback."""

import shlex
import sys
from importlib import metadata
from importlib.util import find_spec

from makeroom._base.errors import MakeroomError


class CommandError(MakeroomError):
    """Ends a command with its message and exit status 1."""


def require(user: str, *packages: str) -> None:
    if missing := [package for package in packages if not find_spec(package)]:
        raise CommandError(f"{user} needs {' and '.join(missing)}. Run: {install_command(*missing)}")


def install_command(*packages: str) -> str:
    """Names this very interpreter, since the `pip` on PATH may be another's, and what uv makes has no pip."""
    if (metadata.distribution("makeroom").read_text("INSTALLER") or "").strip() == "uv":
        return shlex.join(["uv", "pip", "install", "--python", sys.executable, *packages])
    return shlex.join([sys.executable, "-m", "pip", "install", *packages])
