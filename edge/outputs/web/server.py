"""Runs the application on a thread of its own, with a bounded number of connections."""

import asyncio
import logging
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pkgutil import resolve_name

from aiohttp import web

MAX_CONNECTIONS = 64
IDLE_S = 30
# aiohttp would log a malformed request's bytes, and they may hold the password.
_SILENT = logging.Logger("edge.outputs.web.protocol", logging.CRITICAL + 1)


class Server:
    def __init__(self, listener: socket.socket, loop: asyncio.AbstractEventLoop | None = None) -> None:
        """Whoever has a `loop` already awaits `serve` on it, in place of `start`."""
        self.loop = loop or asyncio.new_event_loop()
        self._listener = listener
        self._stopping = asyncio.Event()
        self._in_use: set[object] = set()
        self._thread: threading.Thread | None = None

    def start(self, app: web.Application) -> None:
        self._thread = threading.Thread(target=self._run, args=(app,), name="web", daemon=True)
        self._thread.start()

    def stop(self, timeout_s: float) -> None:
        if self._thread:
            self.finish()
            self._thread.join(timeout_s)
            if not self._thread.is_alive():
                self.loop.close()

    def finish(self) -> None:
        self.loop.call_soon_threadsafe(self._stopping.set)

    @contextmanager
    def in_use(self, request: web.Request) -> Iterator[None]:
        """Marks a connection whose request was let in."""
        self._in_use.add(request.protocol)
        try:
            yield
        finally:
            self._in_use.discard(request.protocol)

    def _run(self, app: web.Application) -> None:
        self.loop.run_until_complete(self.serve(app))
        self.loop.run_until_complete(self.loop.shutdown_default_executor())

    async def serve(self, app: web.Application) -> None:
        runner = web.AppRunner(
            app,
            access_log=None,
            logger=_SILENT,
            keepalive_timeout=IDLE_S,
            handler_cancellation=True,
            auto_decompress=False,
            shutdown_timeout=0.05,
        )
        await runner.setup()
        assert runner.server
        protocols = runner.server
        server = await self.loop.create_server(lambda: self._accept(protocols), sock=self._listener)
        await self._stopping.wait()
        server.close()
        for connection in protocols.connections:
            _drop(connection)
        await runner.cleanup()
        _forget_applications()

    def _accept(self, protocols: web.Server) -> web.RequestHandler:
        # A timer, because the connection counts only after the callbacks that are about to be queued.
        self.loop.call_later(0, self._trim, protocols)
        return protocols()

    def _trim(self, protocols: web.Server) -> None:
        """The oldest idle connection gives way, so that silent callers cannot shut others out."""
        open_ones = [one for one in protocols.connections if one.transport and not one.transport.is_closing()]
        idle = [one for one in open_ones if one not in self._in_use]
        for connection in idle[: max(0, len(open_ones) - MAX_CONNECTIONS)]:
            _drop(connection)


def _forget_applications() -> None:
    """aiohttp's private cache of middleware would keep a stopped page, and its whole daemon, alive."""
    with suppress(ImportError, AttributeError):
        resolve_name("aiohttp.web_app:_cached_build_middleware").cache_clear()


def _drop(connection: web.RequestHandler) -> None:
    if connection.transport:
        connection.transport.abort()
