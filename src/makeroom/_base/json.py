"""JSON as the hot path needs it."""

import json
from collections.abc import Mapping
from typing import Any, TypeAlias

import orjson

Json: TypeAlias = dict[str, Any]

_SIZED_AT_ONCE = 256


def dump(value: Any, option: int = orjson.OPT_SORT_KEYS) -> bytes:
    """Compact JSON with sorted keys, so that equal content gives equal bytes."""
    try:
        return orjson.dumps(value, default=plain, option=option)
    except TypeError:
        # The SDKs send what orjson refuses: huge integers, keys that are not text, deep nesting.
        return json.dumps(value, default=plain, separators=(",", ":")).encode()


def byte_size(value: Any) -> int:
    """The length of `dump`, without the cost of sorting."""
    if type(value) is list and len(value) > _SIZED_AT_ONCE:  # In parts, so that a huge history is not held twice.
        return sum(byte_size(value[n : n + _SIZED_AT_ONCE]) - 1 for n in range(0, len(value), _SIZED_AT_ONCE)) + 1
    return len(dump(value, 0))


def plain(value: Any) -> Any:
    """An SDK's object as the data that it would send."""
    if hasattr(value, "model_dump"):
        unsent = getattr(value, "__api_exclude__", None)
        return value.model_dump(mode="json", by_alias=True, exclude_unset=True, exclude=unsent, warnings=False)
    return dict(value) if isinstance(value, Mapping) else str(value)


def field(value: Any, *path: str) -> Any:
    """Follow `path` through dicts and SDK objects alike. None if any step is missing."""
    for name in path:
        if isinstance(value, dict):
            value = value.get(name)
        else:
            # Pydantic is slow to say that an attribute is missing.
            known, extra = getattr(value, "__dict__", {}), getattr(value, "__pydantic_extra__", None) or {}
            value = known.get(name, extra.get(name))
    return value


def as_text(value: Any) -> str:
    if isinstance(value, str):
        return value
    return "" if value is None else dump(value).decode()
