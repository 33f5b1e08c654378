"""The `makeroom` command. It uses no CLI framework, so that it works, or says what it lacks, on a plain install."""

import importlib
import io
import logging
import os
import sys
from collections.abc import Sequence

from makeroom._base.errors import MakeroomError
from makeroom.cli._arguments import parse
from makeroom.cli._terminal import complain

__all__ = ["main"]

_INTERRUPTED = 130
_PIPE_CLOSED = 141
_QUIET = logging.NullHandler()


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command and return its exit status."""
    _prepare_streams()
    arguments = parse(argv)
    try:
        importlib.import_module(f"makeroom.cli._{arguments.command}").run(arguments)
        sys.stdout.flush()
    except MakeroomError as error:
        complain(str(error))
        return 1
    except KeyboardInterrupt:
        print(file=sys.stderr)
        return _INTERRUPTED
    except BrokenPipeError:
        # As in `makeroom … | head`. Python flushes once more at exit, and would report the pipe again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _PIPE_CLOSED
    except OSError as error:
        complain(f"{error.filename}: {error.strerror}" if error.filename else str(error))
        return 1
    return 0


def _prepare_streams() -> None:
    # The commands word events for themselves, so the library's log would say everything twice.
    logging.getLogger("makeroom").addHandler(_QUIET)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
