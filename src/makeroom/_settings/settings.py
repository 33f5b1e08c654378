"""Every setting, its default and its validation."""

import inspect
import os
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    model_validator,
)

from makeroom._base.errors import SettingsError
from makeroom._base.sdks import NAMED_CLIENTS

SMALLEST_WINDOW = 128


_SIZE = re.compile(r"(\d{1,18}(?:\.\d+)?)\s*(?:([kmgt])(?:i?b)?|b)?")


def _check_client(client: Any) -> Any:
    if isinstance(client, str | int | float | list | tuple | dict) and client not in tuple(NAMED_CLIENTS):
        raise ValueError(f"expected a client or one of {', '.join(NAMED_CLIENTS)}")
    return client


def _read_size(size: Any) -> Any:
    """Units are powers of 1,024, as in OpenClaw. pydantic's ByteSize would read "1,5mb" as one byte."""
    if not isinstance(size, str):
        return size
    if not (match := _SIZE.fullmatch(size.strip().lower())):
        raise ValueError('expected a number of bytes, or a size such as "512kb", "20mb" or "1.5gb"')
    return round(float(match[1]) * 1024 ** " kmgt".index(match[2] or " "))


def _check_folder(folder: Any) -> Any:
    # An empty string, as from an unset variable, would put conversations in the working directory.
    if isinstance(folder, str) and not folder.strip():
        raise ValueError("the folder's name is empty")
    return folder


def _resolve_folder(folder: Path) -> Path:
    if re.search(r"[\x00-\x1f]", str(folder)):
        raise ValueError("the path has a control character; write / or a doubled backslash between its parts")
    try:
        return folder.expanduser().absolute()
    except RuntimeError:
        raise ValueError("the home folder that '~' stands for is unknown") from None


Count = Annotated[int, Field(ge=0, strict=True)]
Window = Annotated[int, Field(ge=SMALLEST_WINDOW, strict=True)]
Target = Window | Annotated[float, Field(gt=0, le=1, strict=True)]
Size = Annotated[Count, BeforeValidator(_read_size)]
Name = Annotated[str, Field(min_length=1)]
Client = Annotated[Any, AfterValidator(_check_client)]
Folder = Annotated[Path, BeforeValidator(_check_folder), AfterValidator(_resolve_folder)]


class _Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)


class Pruning(_Frozen):
    """How old tool results are trimmed. `allow` and `deny` hold tool names, with `*` as a wildcard."""

    max_chars: Count = 4_000
    keep_chars: Count = 1_500
    spare_steps: Count = 3
    allow: tuple[Name, ...] | None = None
    deny: tuple[Name, ...] = ()


class MemoryFlush(_Frozen):
    """Where the model's durable notes go before a compaction, and who writes them.

    With neither `folder` nor `callback`, they go in the session's folder under `transcript_dir`.
    """

    folder: Folder | None = None
    callback: Callable[[str], Any] | None = None
    model: Name | None = None
    client: Client = None
    soft_threshold_tokens: Count = 4_000

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        if isinstance(self.client, str) and not self.model:
            raise ValueError(f"client={self.client!r} needs model")
        return self


def _read_switch(value: Any) -> Any:
    return ({} if value else None) if isinstance(value, bool) else value


def _read_flush(value: Any) -> Any:
    if isinstance(value, str | os.PathLike):
        return {"folder": value}
    return {"callback": value} if callable(value) else _read_switch(value)


class Settings(_Frozen):
    """The settings of a wrapped client. Token budgets left at `None` scale with the window."""

    auto: bool = True
    proactive: bool = True
    context_window: Window | dict[str, Window] | None = None
    reserve_tokens: Count | None = None
    keep_recent_tokens: Count | None = None
    compact_at: Target | dict[str, Target] | None = None
    max_attempts: Count = 4
    recall: bool = True
    recall_tokens: Count | None = None
    prune: Annotated[Pruning | None, BeforeValidator(_read_switch)] = Field(default_factory=Pruning)
    keep_latest: tuple[Name, ...] = ("todo*", "plan", "plann*", "skill")
    oversized_request: Literal["error", "shorten"] = "error"
    summary_model: Name | None = None
    summary_client: Client = None
    summary_timeout: Annotated[float, Field(gt=0, allow_inf_nan=False, strict=True)] = 120.0  # Of one request.
    fallbacks: tuple[Name | tuple[Client, Name], ...] = ()
    mode: Literal["safeguard", "plain", "digest"] = "safeguard"
    compaction_provider: Name | None = None
    identifier_policy: Literal["strict", "off", "custom"] = "strict"
    identifier_instructions: str | None = None
    carry_rules: bool = True
    redact: Callable[[str], Any] | None = None
    pin: Callable[[dict[str, Any]], Any] | None = None
    notify_user: bool | Callable[[str], Any] = False
    verbose: bool = False
    on_event: Callable[[Any], Any] | None = None
    transcript_dir: Folder | None = None
    truncate_after_compaction: bool = False
    max_active_transcript_bytes: Annotated[Size | None, AfterValidator(lambda size: size or None)] = None
    max_checkpoint_bytes: Size = 64 * 2**20
    memory_flush: Annotated[MemoryFlush | None, BeforeValidator(_read_flush)] = None
    store: Name | None = Field(default=None, repr=False)  # The URL may hold a password.
    background: bool = False

    def __init__(self, /, **values: Any) -> None:
        try:
            super().__init__(**values)
        except ValidationError as error:
            raise SettingsError(_explain(error)) from None

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        if self.identifier_policy == "custom" and not self.identifier_instructions:
            raise ValueError('identifier_policy="custom" needs identifier_instructions')
        if inspect.iscoroutinefunction(self.pin):
            raise ValueError("pin: expected a plain function, not an async one")
        if inspect.iscoroutinefunction(self.redact):
            raise ValueError("redact: expected a plain function, not an async one")
        if isinstance(self.summary_client, str) and not self.summary_model:
            raise ValueError(f"summary_client={self.summary_client!r} needs summary_model")
        return self

    def replace(self, /, **changes: Any) -> Self:
        """Return a validated copy with `changes` applied."""
        return type(self)(**{name: getattr(self, name) for name in self.model_fields_set} | changes)

    @classmethod
    def from_file(cls, path: str | os.PathLike[str]) -> "Settings":
        """Read a `makeroom.toml`, the `[tool.makeroom]` table of a `pyproject.toml`, or an `openclaw.json`."""
        from makeroom._settings.files import read_settings

        return read_settings(Path(path), cls)


_GROUPS: dict[str, type[BaseModel]] = {"prune": Pruning, "memory_flush": MemoryFlush}
# For these, pydantic would describe only the first of the accepted forms, or name a private class.
_FORMS = {
    "context_window": f"a whole number of at least {SMALLEST_WINDOW}, or one for each (quoted) model name",
    "compact_at": f"at least {SMALLEST_WINDOW} tokens or a fraction up to 1, or one for each (quoted) model name",
    "fallbacks": f"a list of models or (client, model) pairs; a client's name is one of {', '.join(NAMED_CLIENTS)}",
    "keep_latest": "a list of words or patterns for tool names",
    "notify_user": "true, false or a callable",
    "prune": "true, false or a table of settings",
    "prune.allow": "a list of tool names",
    "prune.deny": "a list of tool names",
}


def _explain(error: ValidationError) -> str:
    """One line per faulty setting, starting with its name. Values are left out, since one may be a secret."""
    problems = dict(_describe(detail) for detail in error.errors())
    return "\n".join(f"{path}: {message}" if path else message for path, message in problems.items())


def _describe(detail: Mapping[str, Any]) -> tuple[str, str]:
    name, *inner = [str(part) for part in detail["loc"]] or [""]
    group = _GROUPS.get(name) if inner else None
    path = f"{name}.{inner[0]}" if group else name
    if detail["type"] == "extra_forbidden":
        import difflib

        close = difflib.get_close_matches(path.rpartition(".")[2].lower(), (group or Settings).model_fields, n=1)
        return path, "no such setting" + (f"; did you mean {close[0]!r}?" if close else "")
    if path in _FORMS:
        return path, f"expected {_FORMS[path]}"
    if detail["type"] == "model_type":
        return path, "expected true, false, a folder, a callable or a table of settings"
    return path, detail["msg"].removeprefix("Value error, ")
