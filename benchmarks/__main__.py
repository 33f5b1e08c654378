"""Measure makeroom beside its peers, and print the tables."""

import argparse
import importlib
import logging
import sys
import time
import traceback
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from benchmarks import page
from benchmarks.contenders import DIGEST, MAKEROOM, UNTOLD, contenders
from benchmarks.options import Options
from benchmarks.table import Table
from workloads import DATA_FILES

# Each is a module of benchmarks.measures, imported only when it runs.
UNTIMED = ("evidence", "rules", "desk", "bill", "compact_at", "oversized", "errors", "paying_once")
TIMED = ("speed", "scale", "startup")
LIVE = ("answers", "first_token")
SECTIONS = (*UNTIMED, *TIMED, *LIVE)
NEED_DATA = ("evidence", "rules", "bill", "compact_at", "speed", "errors", "answers")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=f"of {', '.join(SECTIONS)}")
    parser.add_argument("--data", type=Path, metavar="DIR", help="the outside data that docs/benchmarks.md describes")
    parser.add_argument("--only", default="", metavar="NAME", help="only contenders whose name holds this")
    parser.add_argument("--live", action="store_true", help=f"run {' and '.join(LIVE)}, on real Ollama")
    parser.add_argument("--write", action="store_true", help="put the results in docs/benchmarks.md")
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.sections if name not in SECTIONS]:
        parser.error(f"there is no section {unknown[0]!r}; choose from {', '.join(SECTIONS)}")
    if not arguments.data and (wanting := [name for name in arguments.sections if name in NEED_DATA]):
        parser.error(_needs_data(wanting[0]))
    if arguments.write and (arguments.only or not arguments.data):
        parser.error("--write needs --data and every contender, since the page shows those figures")
    for file in DATA_FILES.values() if arguments.data else ():
        if not (arguments.data / file).is_file():
            parser.error(f"{arguments.data / file} does not exist")
    return arguments


def _needs_data(name: str) -> str:
    return f"{name} needs outside data: give its folder as --data DIR, or to make as DATA=DIR"


def measure(name: str, options: Options) -> list[Table] | None:
    """None if the section broke, which should not cost the rest of a long run."""
    start = time.monotonic()
    try:
        tables = list(importlib.import_module(f"benchmarks.measures.{name}").run(options))
    except Exception:
        traceback.print_exc()
        return None
    print(*tables, f"({name} was done after {time.monotonic() - start:.0f} s)", sep="\n\n", end="\n\n", flush=True)
    return tables


def measure_all(names: Sequence[str], options: Options) -> Iterator[tuple[str, list[Table] | None]]:
    """The untimed sections run together, and then each of the others alone."""
    together = [name for name in names if name in UNTIMED]
    with ThreadPoolExecutor(len(UNTIMED)) as pool:
        yield from zip(together, pool.map(partial(measure, options=options), together), strict=True)
    yield from ((name, measure(name, options)) for name in names if name not in UNTIMED)


def main() -> None:
    arguments, failed = parse_arguments(), []
    logging.disable(logging.WARNING)  # Overflows and refusals are the workload here.
    names = list(arguments.sections or (LIVE if arguments.live else (*UNTIMED, *TIMED)))
    for name in [name for name in names if name in NEED_DATA and not arguments.data]:
        print(f"Skipped: {_needs_data(name)}.")
        names.remove(name)
    options = Options(arguments.data, arguments.only)
    if not contenders(options, MAKEROOM, UNTOLD, DIGEST):  # This also imports the peers, before any thread does.
        sys.exit(f"No contender's name holds {arguments.only!r}.")
    for name, tables in measure_all(names, options):
        if tables is None:
            failed.append(name)
        elif arguments.write:
            page.write(name, tables)
    if failed:
        sys.exit(f"Failed: {', '.join(failed)}")


if __name__ == "__main__":
    main()
