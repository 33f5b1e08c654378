"""The check in `make lint` for a `Steps` call that lacks its `yield from`."""

import subprocess
import sys
from pathlib import Path

import pytest

PLUGIN = Path(__file__).parents[2] / "scripts" / "steps_plugin.py"
SAMPLE = """\
from collections.abc import Generator
class Effect: ...
Steps = Generator[Effect, None, bool]
def work() -> Steps:
    yield Effect()
    return True
class Worker:
    def work(self) -> Steps:
        return work()
def caller(worker: Worker):
    work()  # wrong
    worker.work()  # wrong
    if work(): pass  # wrong
    if worker and not work(): pass  # wrong
    yield work()  # wrong
    unused = work()  # wrong
    tested = work()  # wrong
    if tested: pass
    yield from work()
    later = work()
    yield from later
    print(work())
    return work()
"""


def test_each_form_is_caught(tmp_path):
    pytest.importorskip("mypy")
    folder = tmp_path / "makeroom" / "_base"
    folder.mkdir(parents=True)
    (folder / "steps.py").write_text(SAMPLE)
    (tmp_path / "mypy.ini").write_text(f"[mypy]\nplugins = {PLUGIN}\nexplicit_package_bases = True\n")
    command = [sys.executable, "-m", "mypy", "makeroom/_base/steps.py"]
    output = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout
    caught = [int(line.split(":")[1]) for line in output.splitlines() if "undriven-steps" in line]
    assert caught == [number for number, line in enumerate(SAMPLE.splitlines(), 1) if "# wrong" in line], output
