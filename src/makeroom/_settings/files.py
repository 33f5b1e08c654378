"""Settings from a file: `makeroom.toml`, `pyproject.toml` or `openclaw.json`."""

import os
import re
import textwrap
import tomllib
import warnings
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import orjson

from makeroom._base.errors import SettingsError
from makeroom._settings.openclaw import SettingsT, read_openclaw
from makeroom._stores.url import anchor_url

MAX_CHARS = 2**20
MAX_JSON5_CHARS = 2**18  # The JSON5 parser takes seconds for this much.

# tomllib needs quadratic time and memory for a dotted key, and no recursion limit stops it.
_DEEP_KEY = re.compile(r"""^[ \t\[]*(?:(?:[\w-]+|"[^"\n]*"|'[^'\n]*')[ \t]*\.[ \t]*){100}""", re.MULTILINE)
_TOO_DEEP = "nested too deeply for a settings file"


def read_settings(path: Path, schema: type[SettingsT]) -> SettingsT:
    """Read a file into `schema`. Every line of an error, and every warning, starts with the file's name."""
    path = Path(os.path.expanduser(path))  # noqa: PTH111 - Path.expanduser raises for an unknown user.
    try:
        settings, notes = _read(path, schema)
    except RecursionError:
        raise SettingsError(f"{path}: {_TOO_DEEP}") from None
    except ValueError as error:
        raise SettingsError(textwrap.indent(str(error), f"{path}: ")) from None
    for note in notes:
        warnings.warn(f"{path}: {note}", stacklevel=3)
    return settings


def _read(path: Path, schema: type[SettingsT]) -> tuple[SettingsT, list[str]]:
    text = _read_text(path)
    match path.suffix.lower():
        case ".toml":
            return _read_toml(text, path, schema), []
        case ".json" | ".json5" | ".jsonc":
            return read_openclaw(_parse_json5(text), schema)
    raise SettingsError("expected a .toml file, or OpenClaw's .json")


def _read_text(path: Path) -> str:
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(MAX_CHARS + 1)
    except OSError as error:
        raise SettingsError(f"cannot be read: {error.strerror}") from None
    except UnicodeDecodeError:
        raise SettingsError("not UTF-8 text; save it as UTF-8") from None
    if len(text) > MAX_CHARS:
        raise SettingsError("too large for a settings file (over 1 MiB)")
    return text


def _parse_json5(text: str) -> Any:
    with suppress(orjson.JSONDecodeError):
        return orjson.loads(text)  # Plain JSON needs neither the extra nor its slow parser.
    if not text.strip():
        raise SettingsError("the file is empty")
    if len(text) > MAX_JSON5_CHARS:
        raise SettingsError("not plain JSON, and too large to read as JSON5 (over 256 KiB)")
    try:
        import json5
    except ImportError:
        raise SettingsError("not plain JSON, and JSON5 needs the extra makeroom[config]: pip install json5") from None
    try:
        return json5.loads(text)
    except ValueError as error:
        raise SettingsError("invalid JSON5: " + re.sub(r"^<string>:(\d+)", r"line \1:", str(error))) from None


def _parse_toml(text: str) -> dict[str, Any]:
    if _DEEP_KEY.search(text):
        raise SettingsError(_TOO_DEEP)
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        last_line = text.rstrip().count("\n") + 1
        reason = str(error).replace("end of document", f"the end, line {last_line}")
        raise SettingsError(f"invalid TOML: {reason}") from None


def _read_toml(text: str, path: Path, schema: type[SettingsT]) -> SettingsT:
    table, prefix = _find_table(_parse_toml(text), path, schema.model_fields)
    try:
        return schema(**_anchor(table, path.absolute().parent))
    except SettingsError as error:
        raise SettingsError(textwrap.indent(str(error), prefix)) from None


def _find_table(document: dict[str, Any], path: Path, names: Iterable[str]) -> tuple[dict[str, Any], str]:
    """Return the settings, and the prefix that their keys have in the file."""
    if path.name.lower() != "pyproject.toml" and "tool" not in document:
        return document, ""
    tools = document.get("tool")
    table = tools.get("makeroom") if isinstance(tools, dict) else None
    if not isinstance(table, dict):
        raise SettingsError("has no [tool.makeroom] table")
    if stray := sorted(document.keys() & names):
        raise SettingsError(f"{stray[0]}: belongs under [tool.makeroom]")
    return table, "tool.makeroom."


def _anchor(table: dict[str, Any], folder: Path) -> dict[str, Any]:
    """Resolve relative paths against the file, so that they do not depend on where the program starts."""
    table = table | {
        key: _anchor_folder(table[key], folder) for key in table.keys() & {"transcript_dir", "memory_flush"}
    }
    if isinstance(flush := table.get("memory_flush"), dict) and "folder" in flush:
        table["memory_flush"] = flush | {"folder": _anchor_folder(flush["folder"], folder)}
    if isinstance(table.get("store"), str):
        table["store"] = anchor_url(table["store"], folder)
    return table


def _anchor_folder(value: Any, folder: Path) -> Any:
    return folder / value if isinstance(value, str) and value.strip() and not value.startswith("~") else value
