"""A chat function's arguments as a request body, and back.

The pipeline stores a body's fields, so the body holds only arguments that are known to be no credentials. The others
stay beside it, and reach our own requests through the same function.
"""

import functools
import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from makeroom._base.errors import MakeroomError
from makeroom._base.json import Json
from makeroom._base.steps import Invoke, Steps
from makeroom._formats import CHAT
from makeroom._formats.fields import SHAPES_ANSWER, THINKING_CONTROLS
from makeroom._models.connection import PURPOSE_HEADER, Connection, Exchange, ReplyWatcher, Sent
from makeroom_adapters._base import seconds_of
from makeroom_adapters._function_stream import is_stream, watch_stream
from makeroom_adapters._tap import as_data, read_whole
from makeroom_adapters._wrapping import HANDLED

_POLICY_FIELDS = ("store", "user", "safety_identifier", "service_tier", "prompt_cache_key", "prompt_cache_retention")
_BODY_FIELDS = SHAPES_ANSWER.union(THINKING_CONTROLS, _POLICY_FIELDS)
_ADDRESS_ARGUMENTS = ("base_url", "api_base")
_HAD_ADDRESS = "makeroom_had_address"
"""Marks a body whose call named its server, so that a compaction by hand never falls back on another one."""


class TurnedOutAsync(Exception):
    """A function that looked synchronous returned an awaitable, so the call starts again as an async one."""


class ChatFunction:
    """A function and what its signature allows. A subclass knows more about where the calls go."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function
        self._parameters = parameters = inspect.signature(function).parameters
        self._takes_any = any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values())
        self._positional = [name for name, one in parameters.items() if one.kind <= one.POSITIONAL_OR_KEYWORD]
        self.defaults = {name: one.default for name, one in parameters.items() if one.default is not one.empty}
        self.fixed: set[str] = set()
        while isinstance(function, functools.partial):
            self.fixed |= function.keywords.keys()
            self.defaults = function.keywords | self.defaults
            function = function.func
        function = function if hasattr(function, "__qualname__") else function.__class__.__call__
        layers = (self.function, function, inspect.unwrap(function))
        self._name = f"{function.__module__}.{function.__qualname__}"
        self.generates = inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function)
        self.asynchronous = inspect.isasyncgenfunction(function) or any(map(inspect.iscoroutinefunction, layers))

    def takes(self, name: str) -> bool:
        return self._takes_any or name in self._parameters

    def by_name(self, args: Sequence[Any], kwargs: Json) -> Json | None:
        """A call's arguments by name. None if some have no name, or two."""
        named = dict(zip(self._positional, args, strict=False))
        return named | kwargs if len(named) == len(args) and named.keys().isdisjoint(kwargs) else None

    def call(self, arguments: Json, by_position: int = 0) -> Any:
        names = self._positional[:by_position]
        return self.function(*map(arguments.get, names), **{k: v for k, v in arguments.items() if k not in names})

    def address(self, arguments: Mapping[str, Any]) -> str | None:
        """The server that a call names."""
        known = {**self.defaults, **arguments}
        return next((str(known[name]) for name in _ADDRESS_ARGUMENTS if known.get(name)), None)

    def server(self, arguments: Mapping[str, Any]) -> str:
        return self.address(arguments) or self._name

    def send(self, arguments: Json, by_position: int) -> Any:
        """Make an intercepted call."""
        return self.call(arguments, by_position)

    def read(self, reply: Any, body: Json) -> Any:
        """The whole reply to `body`, as plain data."""
        return as_data(reply)

    def ask(self, body: Json, original: Mapping[str, Any], purpose: str, seconds: float) -> Any:
        """Make a request of our own, under the arguments of the `original` call."""
        arguments = {name: value for name, value in original.items() if name not in _BODY_FIELDS} | body
        if arguments.pop(_HAD_ADDRESS, False) and not self.address(arguments):
            raise MakeroomError("this conversation's server is not known here: fix it with functools.partial")
        if isinstance(arguments.get("extra_body"), dict):
            arguments["extra_body"] = CHAT.inherited(arguments["extra_body"])
        required = [name for name in self._parameters if name in original and name not in self.defaults]
        arguments = {name: original[name] for name in required} | arguments
        if self.understands("extra_headers", original):
            headers = arguments.get("extra_headers") or self.defaults.get("extra_headers") or {}
            arguments["extra_headers"] = {**headers, PURPOSE_HEADER: purpose}
        if self.understands("timeout", original):
            arguments["timeout"] = seconds
        unnamed = sum(one.kind is one.POSITIONAL_ONLY and one.name in arguments for one in self._parameters.values())
        return self.send({name: value for name, value in arguments.items() if self.takes(name)}, unnamed)

    def understands(self, name: str, original: Mapping[str, Any]) -> bool:
        """Whether an option is safe to pass. A function may put whatever else it is given into its request's body."""
        return name in self._parameters or name in original or name in self.defaults

    def probe(self, path: str, body: Json | None, original: Mapping[str, Any], seconds: float) -> Any:
        """The answer of the server behind the function, or None if it cannot be asked."""
        return None


class FunctionConnection(Connection):
    """Its `query` holds the arguments of the call that it stands for."""

    format = CHAT

    def __init__(self, function: ChatFunction, arguments: Mapping[str, Any]) -> None:
        self._function = function
        self.query, self.fixed = arguments, function.fixed

    @property
    def option_names(self) -> set[str]:
        return self.query.keys() - _BODY_FIELDS - {"timeout"}

    @property
    def server(self) -> str:
        return self._function.server(self.query)

    def post(self, body: Json, purpose: str, seconds: float) -> Steps[Json]:
        with HANDLED.holding(True):
            result = yield from self._invoke(lambda: self._function.ask(body, self.query, purpose, seconds))
            if is_stream(result):
                return (yield from read_whole(CHAT, result, self._function.asynchronous))
        return as_data(result)  # type: ignore[no-any-return]

    def probe(self, path: str, body: Json | None, seconds: float) -> Steps[Any]:
        return (yield Invoke(lambda: self._function.probe(path, body, self.query, seconds)))

    def _invoke(self, call: Callable[[], Any]) -> Steps[Any]:
        function = self._function
        result = call() if function.generates else (yield Invoke(call, function.asynchronous))
        if inspect.isawaitable(result):
            function.asynchronous = True
            result = yield from self._await(result)
        return result

    def _await(self, pending: Any) -> Steps[Any]:
        return (yield Invoke(lambda: pending, asynchronous=True))


class FunctionExchange(FunctionConnection, Exchange):
    def __init__(self, function: ChatFunction, arguments: Json, by_position: int, items: list[Json]) -> None:
        super().__init__(function, arguments | {"messages": []})
        self._arguments = arguments
        self._by_position = by_position
        known = function.defaults | arguments
        fields = {name: _as_field(known[name]) for name in known if name in _BODY_FIELDS}
        self.body = {name: value for name, value in fields.items() if value is not None} | {"messages": items}
        if any(arguments.get(name) for name in _ADDRESS_ARGUMENTS):
            self.body[_HAD_ADDRESS] = True
        self.timeout = seconds_of(known.get("timeout"))

    def send(
        self, body: Json, headers: Mapping[str, str], watcher: ReplyWatcher, timeout: float | None = None
    ) -> Steps[Sent]:
        function = self._function
        changes = {name: body[name] for name in body if body[name] is not self.body.get(name) and function.takes(name)}
        if "messages" in changes:  # The function may append to its list.
            changes["messages"] = list(changes["messages"])
        if timeout is not None and function.understands("timeout", self._arguments):
            changes["timeout"] = timeout
        with HANDLED.holding(True):
            result = yield from self._invoke(lambda: function.send(self._arguments | changes, self._by_position))
            if is_stream(result):
                return (yield from watch_stream(result, watcher, function.asynchronous))
        watcher.see_reply(function.read(result, body))
        return Sent(result)

    def _await(self, pending: Any) -> Steps[Any]:
        """The caller's own loop must await it, since an async client's connections belong to one loop."""
        if inspect.iscoroutine(pending):
            pending.close()
        raise TurnedOutAsync


def without_address_mark(body: Json) -> Json:
    """A body that may go to another server than its conversation's, because the user chose that one."""
    return {name: value for name, value in body.items() if name != _HAD_ADDRESS}


def _as_field(value: Any) -> Any:
    """An argument as data, or None for an SDK's marker that it was not given."""
    if isinstance(value, type) and hasattr(value, "model_json_schema"):
        return {"type": "json_schema", "json_schema": value.model_json_schema()}
    return value if isinstance(value, str | int | float | list | tuple | dict) else None
