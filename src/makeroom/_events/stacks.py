"""Where an error came from, without anything that may quote the conversation: no message, value or source line."""

import traceback
from collections.abc import Iterator

from makeroom._base.errors import MakeroomError

_PACKAGES_THAT_DO_IO = frozenset({"anthropic", "filelock", "httpx", "httpx2", "ollama", "openai", "redis", "sqlite3"})


def is_expected(error: BaseException) -> bool:
    """Whether a server, a disk or a store failed, so that there is no bug to look for."""
    does_io = type(error).__module__.partition(".")[0] in _PACKAGES_THAT_DO_IO
    return does_io or isinstance(error, OSError | MakeroomError) or hasattr(error, "status_code")


def stack_of(error: BaseException) -> str:
    """The frames of an error and of those that led to it, each on a new line."""
    return "".join(f"\n{line}" for line in _lines(error, "raised", set()))


def _lines(error: BaseException, relation: str, seen: set[int]) -> Iterator[str]:
    seen.add(id(error))
    yield f"  {relation} {type(error).__name__}"
    for frame, line in traceback.walk_tb(error.__traceback__):
        yield f'    File "{frame.f_code.co_filename}", line {line}, in {frame.f_code.co_name}'
    members = error.exceptions if isinstance(error, BaseExceptionGroup) else ()
    for earlier in (error.__cause__ or error.__context__, *members):
        if earlier is not None and id(earlier) not in seen:
            yield from _lines(earlier, "after", seen)
