"""Calling a user's summariser or callback in the middle of a call."""

import inspect
from collections.abc import Callable
from typing import Any

from makeroom._base.active_session import outside_sessions
from makeroom._base.steps import Invoke, Steps, Within


def call_user(function: Callable[[Any], Any], argument: Any, seconds: float) -> Steps[Any]:
    """`function` may be sync or async. If it uses the wrapped client, that is no turn of the open session."""
    with outside_sessions():
        return (yield Within(seconds, _call(function, argument)))


def _call(function: Callable[[Any], Any], argument: Any) -> Steps[Any]:
    result = yield Invoke(lambda: function(argument), inspect.iscoroutinefunction(function))
    if inspect.isawaitable(result):
        return (yield Invoke(lambda: result, asynchronous=True))
    return result
