"""A value that holds for everything that one call does, and ends with it."""

import contextlib
import functools
import inspect
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextvars import ContextVar
from types import AsyncGeneratorType, GeneratorType
from typing import Any, Generic, TypeVar

T = TypeVar("T")

_END = object()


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
        """`function`, with `value()` held while it runs, and while the coroutine or generator that it returns does."""

        def scoped(*args: Any, **kwargs: Any) -> Any:
            with self.holding(held := value()):
                return self._follow(function(*args, **kwargs), held)

        async def ascoped(*args: Any, **kwargs: Any) -> Any:
            return await scoped(*args, **kwargs)

        return functools.wraps(function)(ascoped if inspect.iscoroutinefunction(function) else scoped)

    def _follow(self, result: Any, value: T) -> Any:
        if inspect.isawaitable(result):
            return self._await(result, value)
        if type(result) is GeneratorType:
            return self._iterate(result, value)
        return self._aiterate(result, value) if type(result) is AsyncGeneratorType else result

    async def _await(self, pending: Awaitable[Any], value: T) -> Any:
        with self.holding(value):
            return self._follow(await pending, value)

    def _iterate(self, items: Any, value: T) -> Iterator[Any]:
        with contextlib.closing(items):
            while True:
                with self.holding(value):
                    if (item := next(items, _END)) is _END:
                        return
                yield item

    async def _aiterate(self, items: Any, value: T) -> AsyncIterator[Any]:
        async with contextlib.aclosing(items):
            while True:
                with self.holding(value):
                    if (item := await anext(items, _END)) is _END:
                        return
                yield item
