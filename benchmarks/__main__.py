"""Measure makeroom beside its peers, and print the tables."""

import argparse
import logging
import pkgutil
import sys
import time
import traceback
from pathlib import Path

from benchmarks import page
from benchmarks.table import Printout, Table
from workloads import DATA_FILES

# Imported by name, so that a measure loads only what it needs.
SIMULATED = {
    **{
        name: f"{name}:run"
        for name in (
            *("cost", "desk", "oversized", "overhead", "compaction"),
            *("imports", "memory", "worst_case", "background", "conversations"),
        )
    },
    **{name: f"scripts:{name}" for name in ("errors", "rules", "resume")},
}
LIVE = {name: f"{name}:run" for name in ("first_token", "recall")}
MEASURES = SIMULATED | LIVE


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("--data", type=Path, metavar="DIR", help="recorded conversations; without it, generated ones")
    parser.add_argument("--only", nargs="+", choices=MEASURES, metavar="NAME", help=f"of {', '.join(MEASURES)}")
    parser.add_argument("--live", action="store_true", help=f"also run {' and '.join(LIVE)}, on real Ollama")
    parser.add_argument("--write", action="store_true", help="put the results in docs/benchmarks.md")
    arguments = parser.parse_args()
    for file in DATA_FILES.values() if arguments.data else ():
        if not (arguments.data / file).is_file():
            parser.error(f"{arguments.data / file} does not exist")
    return arguments


def measure(name: str, data: Path | None) -> list[Table | Printout]:
    start, results = time.monotonic(), []
    for result in pkgutil.resolve_name(f"benchmarks.measures.{MEASURES[name]}")(data):
        print(result, end="\n\n", flush=True)
        results.append(result)
    print(f"({name} took {time.monotonic() - start:.0f} s)", end="\n\n", flush=True)
    return results


def main() -> None:
    arguments, failed = parse_arguments(), []
    logging.disable(logging.WARNING)  # Overflows and refusals are the workload here.
    for name in arguments.only or (MEASURES if arguments.live else SIMULATED):
        try:
            results = measure(name, arguments.data)
        except Exception:  # One broken measure should not cost the rest of a long run.
            traceback.print_exc()
            failed.append(name)
            continue
        if arguments.write and results:
            page.write(name, results, recorded=arguments.data is not None)
    if failed:
        sys.exit(f"Failed: {', '.join(failed)}")


if __name__ == "__main__":
    main()
