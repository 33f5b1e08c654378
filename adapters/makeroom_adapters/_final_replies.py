"""Lets `report` take the final reply of a `stream()` helper, which the SDK builds outside any request."""

import functools
import inspect
import sys
from collections.abc import Awaitable, Callable
from typing import Any

import wrapt

from makeroom._events.receipts import pass_on

_HELPER_MODULES = ("chat._completions", "responses._responses", "_messages", "_beta_messages")
_GETTERS = ("get_final_completion", "get_final_response", "get_final_message")


def follow_final_replies(sdk: str) -> None:
    """Hook the helpers that an SDK has loaded. The hooks stay, and change nothing that a getter returns."""
    for name in _HELPER_MODULES:
        if (module := f"{sdk}.lib.streaming.{name}") in sys.modules:
            _hook_helpers(module)


@functools.cache
def _hook_helpers(module: str) -> None:
    helpers = [value for name, value in vars(sys.modules[module]).items() if name.endswith("Stream")]
    for helper in filter(inspect.isclass, helpers):
        for getter in vars(helper).keys() & _GETTERS:
            wrapt.wrap_function_wrapper(helper, getter, _get_final)


def _get_final(inner: Callable[..., Any], helper: Any, args: Any, kwargs: Any) -> Any:
    reply = inner(*args, **kwargs)
    if inspect.isawaitable(reply):
        return _await_final(helper, reply)
    pass_on(helper, reply)
    return reply


async def _await_final(helper: Any, pending: Awaitable[Any]) -> Any:
    reply = await pending
    pass_on(helper, reply)
    return reply
