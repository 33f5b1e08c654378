"""Two ways to reach a provider: a transport that opens no socket, and a real loopback server."""

from __future__ import annotations

import sys
import threading
import time
from collections.abc import AsyncIterator, Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import ModuleType
from typing import Any, Self, TypeAlias
from urllib.parse import unquote, urlsplit

import anyio

from ._wire import Wire

Handler: TypeAlias = Callable[[str, str, Mapping[str, str], bytes], Wire]

_POLL_SECONDS = 0.02


def http_library(cls: type) -> ModuleType:
    """httpx or httpx2, whichever a class is built on. SDK versions differ, and refuse the other one's objects."""
    packages = (base.__module__.partition(".")[0] for base in cls.__mro__)
    return sys.modules[next(name for name in packages if name in ("httpx", "httpx2"))]


class Transport:
    """Serves sync and async clients of httpx and httpx2 alike, which is why it has no base class."""

    def __init__(self, handle: Handler) -> None:
        self._handle = handle

    def handle_request(self, request: Any) -> Any:
        wire = self._handle(request.method, request.url.path, request.headers, request.read())
        if wire.delay:
            time.sleep(_wait(request, wire))
        return _response(request, wire, iter(wire.chunks))

    async def handle_async_request(self, request: Any) -> Any:
        wire = self._handle(request.method, request.url.path, request.headers, await request.aread())
        # Even with no delay, other tasks get a turn, as they would during real I/O.
        await anyio.sleep(_wait(request, wire))
        return _response(request, wire, _AsyncChunks(wire.chunks))

    def close(self) -> None:
        pass

    async def aclose(self) -> None:
        pass

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        pass

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        pass


class _AsyncChunks:
    def __init__(self, chunks: list[bytes]) -> None:
        self._chunks = chunks

    async def __aiter__(self) -> AsyncIterator[bytes]:
        for chunk in self._chunks:
            yield chunk


def _wait(request: Any, wire: Wire) -> float:
    timeout: float | None = request.extensions.get("timeout", {}).get("read")
    return wire.delay if timeout is None else min(wire.delay, timeout)


def _response(request: Any, wire: Wire, content: object) -> Any:
    library = http_library(type(request))
    if _wait(request, wire) < wire.delay:
        raise library.ReadTimeout("timed out", request=request)
    return library.Response(wire.status, headers=wire.headers, content=content)


class _Server(ThreadingHTTPServer):
    request_queue_size = 128
    answer: Handler


class _Connection(BaseHTTPRequestHandler):
    server: _Server

    def _serve(self) -> None:
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        wire = self.server.answer(self.command, unquote(urlsplit(self.path).path), dict(self.headers), body)
        time.sleep(wire.delay)
        # A client that timed out or was cancelled has hung up by now.
        with suppress(ConnectionError):
            self._send(wire)

    do_GET = do_POST = do_DELETE = _serve

    def _send(self, wire: Wire) -> None:
        self.send_response(wire.status)
        for name, value in {**wire.headers, "content-length": str(sum(map(len, wire.chunks)))}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.writelines(wire.chunks)

    def log_message(self, format: str, *args: Any) -> None:
        pass


@contextmanager
def serve(handle: Handler) -> Iterator[str]:
    with _Server(("127.0.0.1", 0), _Connection) as server:
        server.answer = handle
        thread = threading.Thread(target=server.serve_forever, kwargs={"poll_interval": _POLL_SECONDS}, daemon=True)
        thread.start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
            thread.join()
