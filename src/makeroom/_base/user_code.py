"""Calling a user's summariser or callback in the middle of a call."""

import inspect
from collections.abc import Callable
from typing import Any

from makeroom._base.steps import Invoke, Steps, Within
from makeroom._pipeline.recorder import recorders


def call_user(function: Callable[[Any], Any], argument: Any, seconds: float) -> Steps[Any]:
    """`function` may be sync or async. If it uses the wrapped client, that is no turn of the open session."""
    token = recorders.set(())
    try:
        return (yield Within(seconds, _call(function, argument)))
    finally:
        recorders.reset(token)


def _call(function: Callable[[Any], Any], argument: Any) -> Steps[Any]:
    result = yield Invoke(lambda: function(argument), inspect.iscoroutinefunction(function))
    if inspect.isawaitable(result):
        return (yield Invoke(lambda: result, asynchronous=True))
    return result
