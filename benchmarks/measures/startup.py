"""What makeroom adds to the start of a program, over the SDK's own import and client."""

import subprocess
import sys
from collections.abc import Iterator

from benchmarks.options import Options
from benchmarks.table import Table, at_most

RUNS = 3
_TARGET_MS = 55
_URL = "http://127.0.0.1:9"
# The resource is named because these SDKs import it on first use, which a bare program pays for too.
_CLIENTS = {
    "openai": f"client = openai.OpenAI(api_key='unused', base_url='{_URL}'); client.chat.completions",
    "anthropic": f"client = anthropic.Anthropic(api_key='unused', base_url='{_URL}'); client.messages",
    "ollama": f"client = ollama.Client(host='{_URL}')",
}
_PROGRAM = """
from time import process_time as now
start = now()
import {sdk}
{client}
connected = now()
import makeroom
imported = now()
makeroom.wrap(client)
print(connected - start, imported - connected, now() - connected)
"""


def run(options: Options) -> Iterator[Table]:
    rows = []
    for sdk in _CLIENTS:
        own, imported, wrapped = map(min, zip(*(_milliseconds(sdk) for _ in range(RUNS)), strict=True))
        rows.append([sdk, f"{own:,.0f}", f"{imported:.1f}", at_most(wrapped, _TARGET_MS, ".0f")])
    columns = ["SDK", "Its import and client", "`import makeroom`", f"With the first `wrap` (≤ {_TARGET_MS})"]
    yield Table("Start-up, in milliseconds of CPU time", columns, rows)


def _milliseconds(sdk: str) -> list[float]:
    """Isolated mode ignores PYTHONDONTWRITEBYTECODE, so that later runs load bytecode, as an installed package does."""
    program = _PROGRAM.format(sdk=sdk, client=_CLIENTS[sdk])
    printed = subprocess.run([sys.executable, "-I", "-c", program], capture_output=True, text=True, check=True).stdout
    return [float(seconds) * 1000 for seconds in printed.split()]
