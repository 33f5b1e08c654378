"""Anthropic's tool runner leaves its history on the server by default, out of our reach.

It has its own copy, and goes back to sending that in full when a server says that it cannot thread a request.
So an overflow is marked as such a refusal, and the request that follows is rescued like any other.
"""

from collections.abc import Callable
from typing import Any

from makeroom._base.json import field
from makeroom._base.steps import Invoke, Steps
from makeroom._overflow.classify import classify


def is_threaded_runner(options: Any) -> bool:
    helpers = (value for name, value in (options.headers or {}).items() if name.lower() == "x-stainless-helper")
    return bool(options.json_data.get("thread")) and any("ToolRunner" in str(helper) for helper in helpers)


def leave_thread_on_overflow(send: Callable[[], Any], asynchronous: bool) -> Steps[Any]:
    try:
        return (yield Invoke(send, asynchronous))
    except Exception as error:
        inner = field(error, "body", "error")
        if isinstance(inner, dict) and classify(error):
            inner["details"] = {"error_code": "thread_unsupported_request", "unsupported": ["compaction by makeroom"]}
        raise
