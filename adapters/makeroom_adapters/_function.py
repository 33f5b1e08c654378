"""Any function that takes `model=` and `messages=` as Chat Completions does, and returns such a reply or stream."""

from collections.abc import Callable, Sequence
from typing import Any

import wrapt

from makeroom._base.errors import HistoryError
from makeroom._base.json import Json
from makeroom._base.steps import arun, run
from makeroom._formats import CHAT, Format
from makeroom._formats.reading import plain_items
from makeroom._models.connection import Connection
from makeroom_adapters._base import Adapter, Options, wrapper_of
from makeroom_adapters._function_call import ChatFunction, FunctionConnection, FunctionExchange, TurnedOutAsync
from makeroom_adapters._tap import lazy_astream, lazy_stream
from makeroom_adapters._wrapping import HANDLED, Wrapping


class FunctionAdapter(Adapter):
    name = "a function"
    formats = (CHAT,)

    def accepts(self, client: Any) -> bool:
        try:
            return not isinstance(client, type) and ChatFunction(client).takes("messages")
        except (TypeError, ValueError):  # It has no signature.
            return False

    def describe(self, client: Any) -> ChatFunction:
        return ChatFunction(client)

    def wrap(self, client: Any, wrapping: Wrapping) -> Any:
        """An earlier wrapping stays inside the new one, where it passes calls on."""
        return _WrappedFunction(client, _Interceptor(wrapping, self.describe(client)))

    def key_of(self, client: Any) -> object:
        return self.describe(client).defaults.get("api_key")

    def own_wrapping(self, client: Any) -> Wrapping | None:
        wrappers = map(wrapper_of, wrapt.wrapper_chain(client))
        return next((wrapper.wrapping for wrapper in wrappers if isinstance(wrapper, _Interceptor)), None)

    def connect(
        self, client: Any, form: Format | None = None, headers: Options = None, query: Options = None
    ) -> Connection:
        return FunctionConnection(self.describe(client), query or {})


PLAIN_FUNCTIONS = FunctionAdapter()


def intercept(wrapping: Wrapping, function: ChatFunction, args: Sequence[Any], kwargs: Json) -> Any:
    """Call `function` through the pipeline, and return what it would return."""
    arguments = function.by_name(args, kwargs)
    if HANDLED.get() or arguments is None or "messages" not in arguments:
        return function.function(*args, **kwargs)
    if hasattr(arguments["messages"], "__next__"):
        arguments["messages"] = list(arguments["messages"])
    try:
        items = plain_items(arguments["messages"])
    except HistoryError:  # The function will say what is wrong with them.
        return function.call(arguments, len(args))

    def steps() -> Any:
        return wrapping.call(FunctionExchange(function, arguments, len(args), items), items)

    if function.generates:
        return lazy_astream(steps()) if function.asynchronous else lazy_stream(steps())
    try:
        return arun(steps()) if function.asynchronous else run(steps())
    except TurnedOutAsync:
        return arun(steps())


class _Interceptor:
    def __init__(self, wrapping: Wrapping, function: ChatFunction) -> None:
        self.wrapping = wrapping
        self._function = function

    def __call__(self, inner: Callable[..., Any], instance: Any, args: Sequence[Any], kwargs: Json) -> Any:
        # As a decorator in a class body, it is handed a method that is bound anew for each call.
        function = self._function if instance is None else type(self._function)(inner)
        return intercept(self.wrapping, function, args, kwargs)


class _WrappedFunction(wrapt.FunctionWrapper[..., Any]):
    """Like a function, it is its own copy, and is pickled by name."""

    def __copy__(self) -> Any:
        return self

    def __deepcopy__(self, memo: object) -> Any:
        return self

    def __reduce_ex__(self, protocol: object) -> Any:
        return self.__qualname__
