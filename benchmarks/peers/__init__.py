"""Other libraries that keep a conversation inside its window, each behind `client.chat.completions.create`."""

import importlib
import os
from functools import cache

from benchmarks.peers.base import Peer

_MODULES = {
    "langchain": "LangChain",
    "cliff": "CliffCompaction",
    "pydantic_ai": "Pydantic AI",
    "ctxkeeper": "ctxkeeper",
}
_NO_TELEMETRY = {
    "LANGSMITH_TRACING": "false",
    "LANGSMITH_TRACING_V2": "false",
    "LANGCHAIN_TRACING_V2": "false",
    "PYDANTIC_AI_NO_BANNER": "1",
    "PYDANTIC_AI_NO_VERSION_CHECK": "1",
}
os.environ.update(_NO_TELEMETRY)  # Before any peer is imported, in every process.


@cache
def installed() -> list[type[Peer]]:
    peers = []
    for module, name in _MODULES.items():
        try:
            peers += importlib.import_module(f"{__name__}.{module}").PEERS
        except ImportError as error:
            print(f"Skipping {name}: {error}")
    return peers
