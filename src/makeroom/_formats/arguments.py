"""Editing the strings in a tool call's arguments, so that they keep their shape."""

import json
from collections.abc import Callable
from typing import Any, TypeAlias

Edit: TypeAlias = Callable[[str], str]


def edit_arguments(arguments: Any, edit: Edit) -> Any:
    """The arguments with `edit` applied to each string value. JSON text stays JSON text, and free text is one value."""
    if not isinstance(arguments, str):
        return _edit_values(arguments, edit)
    try:
        parsed = json.loads(arguments)
        edited = _edit_values(parsed, edit)
        # Half a surrogate pair, which JSON can spell and UTF-8 cannot, raises here.
        return arguments if edited == parsed else json.dumps(edited, ensure_ascii=False).encode().decode()
    except json.JSONDecodeError:
        return edit(arguments)
    except (ValueError, RecursionError):
        return arguments


def is_signed(value: Any) -> bool:
    """Whether a message or call carries a signature, under any of the names that gateways give it."""
    if isinstance(value, list):
        return any(map(is_signed, value))
    if not isinstance(value, dict):
        return False
    if value.get("type") == "reasoning.encrypted" or "__thought__" in str(value.get("id")):
        return True
    fields = ((str(key), inner) for key, inner in value.items() if key not in ("arguments", "args"))
    return any(inner and ("signature" in key.lower() or is_signed(inner)) for key, inner in fields)


def _edit_values(value: Any, edit: Edit) -> Any:
    if isinstance(value, dict):
        return {key: _edit_values(inner, edit) for key, inner in value.items()}
    if isinstance(value, list):
        return [_edit_values(inner, edit) for inner in value]
    return edit(value) if isinstance(value, str) else value
