"""Measure makeroom beside its peers, and print the tables."""

import argparse
import importlib
import logging
import sys
import time
import traceback
from pathlib import Path

from benchmarks import page
from benchmarks.options import Options
from benchmarks.table import Table
from workloads import DATA_FILES

# Each is a module of benchmarks.measures, imported only when it runs.
SIMULATED = ("evidence", "desk", "bill", "speed", "scale")
LIVE = ("answers", "first_token")
SECTIONS = (*SIMULATED, *LIVE)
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


def measure(name: str, options: Options) -> list[Table]:
    start, tables = time.monotonic(), []
    for table in importlib.import_module(f"benchmarks.measures.{name}").run(options):
        print(table, end="\n\n", flush=True)
        tables.append(table)
    print(f"({name} took {time.monotonic() - start:.0f} s)", end="\n\n", flush=True)
    return tables


def main() -> None:
    arguments, failed = parse_arguments(), []
    logging.disable(logging.WARNING)  # Overflows and refusals are the workload here.
    for name in arguments.sections or (LIVE if arguments.live else SIMULATED):
        if name in NEED_DATA and not arguments.data:
            print(f"Skipped: {_needs_data(name)}.", end="\n\n")
            continue
        try:
            tables = measure(name, Options(arguments.data, arguments.only))
            if arguments.write:
                page.write(name, tables)
        except Exception:  # One broken section should not cost the rest of a long run.
            traceback.print_exc()
            failed.append(name)
    if failed:
        sys.exit(f"Failed: {', '.join(failed)}")


if __name__ == "__main__":
    main()
