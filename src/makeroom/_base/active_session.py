"""Which session's `with` block a call is made in.

A block is kept in a context variable, so that it covers the tasks started inside it. That alone is wrong for a block
in a generator, which shares its consumer's context and may be resumed in any other. Such a block covers a call when
the generator is on the call's stack.
"""

import contextlib
import inspect
import sys
import threading
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from itertools import takewhile
from types import FrameType
from typing import Any

_GENERATOR_FLAGS = inspect.CO_GENERATOR | inspect.CO_ASYNC_GENERATOR
_ENTERS_FOR_CALLER = {"__enter__", "__aenter__", "enter_context", "enter_async_context", "call_fixture_func"}
"""Functions that open a block for other code: those of context managers, of exit stacks and of pytest's fixtures."""

_inherited: ContextVar[tuple["_Block", ...]] = ContextVar("makeroom_blocks", default=())
"""The blocks entered in this context or in those it was copied from, latest last. Some may have ended."""
_context_mark: ContextVar[None] = ContextVar("makeroom_context_mark")
_in_generators: dict[FrameType, list["_Block"]] = {}


class _Block:
    """One entry into a session."""

    def __init__(self, recorder: Any, statement: FrameType | None = None) -> None:
        self.recorder = recorder
        self.statement = statement
        """The frame of the `with` statement."""
        self.generator = _owning_generator(statement)
        self.outer = next(iter(_running_generator_blocks()), None)
        """The block of the generator in whose body this one was entered."""
        self.is_open = True
        self.hides_outer = False
        """Whether the tasks that outlive this block are kept out of the blocks around it too."""
        self.took_call = self.refused_call = False
        self._mark = _context_mark.set(None)

    def is_own_context(self) -> bool:
        """Whether this is the very context that entered the block, and no copy. Only there can a token be reset."""
        try:
            _context_mark.reset(self._mark)
        except (ValueError, RuntimeError):
            return False
        self._mark = _context_mark.set(None)
        return True

    def covers_heirs(self) -> bool:
        """Whether a call belongs here for having inherited the block, though no generator of it is on the stack."""
        if (generator := self.generator) is None:
            return True
        # An async generator is off every stack while it awaits a task of its own.
        may_be_waiting = generator.f_back or generator.f_code.co_flags & inspect.CO_ASYNC_GENERATOR
        return bool(may_be_waiting) and not self.is_own_context()

    def close(self) -> None:
        self.is_open, self.hides_outer = False, self.generator is None
        if self.generator:
            _in_generators[self.generator].remove(self)
            if not _in_generators[self.generator]:
                del _in_generators[self.generator]
        self.statement = self.generator = self.outer = None  # Copied contexts must not keep the frames alive.


class SessionBlocks:
    """The open blocks of one session object, which many threads and tasks may be inside at once."""

    def __init__(self, recorder: object) -> None:
        self._recorder = recorder
        self._open: list[_Block] = []
        self._lock = threading.RLock()  # The garbage collector may close a generator at any point.

    def enter(self, statement: FrameType) -> None:
        block = _Block(self._recorder, statement)
        if block.generator:
            _in_generators.setdefault(block.generator, []).append(block)
        with self._lock:
            self._open.append(block)
        _inherited.set((*_inherited_blocks(), block))

    def leave(self, statement: FrameType) -> bool:
        """End a block in every context. False if it took no call and could not have reached the code it was for."""
        with self._lock:
            if not self._open:
                return True
            latest_first = self._open[::-1]
            same_statement = [block for block in latest_first if block.statement is statement]
            block = (same_statement or [block for block in latest_first if block.is_own_context()] or self._open)[0]
            self._open.remove(block)
        out_of_reach = block.refused_call if block.generator else not block.is_own_context()
        if block in (blocks := _inherited.get()):
            _inherited.set(tuple(each for each in blocks if each is not block))
        block.close()
        return block.took_call or not out_of_reach


def active_recorder(wanted: Callable[[Any], bool]) -> Any:
    """The recorder of the innermost block around the caller that is `wanted`, or None."""
    running, inherited = _running_generator_blocks(), _inherited_blocks()[::-1]
    nested = [block for block in inherited if running and block.outer is running[0]]
    for block in (*nested, *running, *inherited):
        if block.recorder is None:
            break
        if not wanted(block.recorder):
            continue
        if block in running or block.covers_heirs():
            block.took_call = True
            return block.recorder
        block.refused_call = True
    return None


@contextlib.contextmanager
def outside_sessions() -> Iterator[None]:
    """Hide the blocks that are open, also from the threads and tasks started meanwhile."""
    token = _inherited.set((_Block(None),))
    try:
        yield
    finally:
        _inherited.reset(token)


def _inherited_blocks() -> list[_Block]:
    """The open blocks in this context, latest last."""
    reachable = takewhile(lambda block: not block.hides_outer, reversed(_inherited.get()))
    return [block for block in reachable if block.is_open][::-1]


def _owning_generator(frame: FrameType | None) -> FrameType | None:
    """The generator that a block entered in `frame` belongs to. A `@contextmanager` passes it on to its user."""
    while frame and (_enters_for_caller(frame) or (_is_generator(frame) and _enters_for_caller(frame.f_back))):
        frame = frame.f_back
    return frame if frame and _is_generator(frame) else None


def _enters_for_caller(frame: FrameType | None) -> bool:
    return frame is not None and frame.f_code.co_name in _ENTERS_FOR_CALLER


def _is_generator(frame: FrameType) -> bool:
    return bool(frame.f_code.co_flags & _GENERATOR_FLAGS)


def _running_generator_blocks() -> list[_Block]:
    """The open blocks of the generators on this stack, innermost first."""
    blocks: list[_Block] = []
    frame = sys._getframe(1) if _in_generators else None
    while frame:
        blocks += reversed(_in_generators.get(frame, ()))
        frame = frame.f_back
    return blocks
