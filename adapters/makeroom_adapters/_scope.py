"""A value that holds for everything that one call does, and ends with it."""

import contextlib
import functools
import inspect
from collections.abc import Awaitable, Callable, Iterator
from contextvars import ContextVar
from typing import Any, Generic, TypeVar

T = TypeVar("T")


class Scope(Generic[T]):
    """A context variable whose value also ends for the tasks that were started under it, such as a logging worker."""

    def __init__(self, name: str) -> None:
        self._cell: ContextVar[list[T] | None] = ContextVar(name, default=None)

    def get(self) -> T | None:
        return next(iter(self._cell.get() or ()), None)

    @contextlib.contextmanager
    def holding(self, value: T) -> Iterator[None]:
        before, cell = self._cell.get(), [value]
        self._cell.set(cell)
        try:
            yield
        finally:
            cell.clear()
            if self._cell.get() is cell:  # A generator can be closed in another context.
                self._cell.set(before)

    def around(self, function: Callable[..., Any], value: Callable[[], T]) -> Callable[..., Any]:
        """`function`, with `value()` held while it runs and while its result is awaited."""

        async def finish(pending: Awaitable[Any]) -> Any:
            with self.holding(value()):
                return await pending

        def scoped(*args: Any, **kwargs: Any) -> Any:
            with self.holding(value()):
                result = function(*args, **kwargs)
            return finish(result) if inspect.isawaitable(result) else result

        async def ascoped(*args: Any, **kwargs: Any) -> Any:
            return await scoped(*args, **kwargs)

        return functools.wraps(function)(ascoped if inspect.iscoroutinefunction(function) else scoped)
