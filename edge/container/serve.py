"""A container's first process: starts the gateway and the cameras, and passes signals on."""

import asyncio
import logging
import os
import signal
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple
from urllib.parse import urlsplit

import aiohttp

from edge.container import addon
from edge.container.camera import Camera
from edge.container.gateway import Gateway, Ingress, Password
from edge.container.volume import configurations, give_up_root
from edge.errors import InputError
from edge.outputs.web.ports import listen
from edge.outputs.web.server import Server
from edge.service.logs import calm_logging
from edge.settings.web import Web

log = logging.getLogger(__name__)


class Supervisor(NamedTuple):
    url: str
    token: str
    model_url: str | None


def serve(volume: Path, page: Web, supervisor: Supervisor | None) -> None:
    """Run until SIGTERM or Ctrl-C. SIGHUP has every camera read its file again."""
    logging.basicConfig(level=logging.INFO, format="%(levelname)s %(message)s")
    calm_logging()
    os.umask(0o077)
    door = Ingress(urlsplit(supervisor.url).hostname or "") if supervisor else Password(page, volume)
    if supervisor:
        give_up_root(volume)
    if not os.access(volume, os.W_OK | os.X_OK):
        raise InputError(f"{volume}: must be a folder that the user {os.geteuid()} can write")
    with suppress(asyncio.CancelledError), TemporaryDirectory() as scratch:
        asyncio.run(_serve(volume, page, door, supervisor, Path(scratch)))


async def _serve(
    volume: Path, page: Web, door: Ingress | Password, supervisor: Supervisor | None, scratch: Path
) -> None:
    loop, task = asyncio.get_running_loop(), asyncio.current_task()
    cameras: list[Camera] = []
    assert task
    for number in (signal.SIGTERM, signal.SIGINT):
        loop.add_signal_handler(number, task.cancel)
    loop.add_signal_handler(signal.SIGHUP, _reload, cameras)
    if supervisor:
        await _configure(volume, supervisor)
    async with aiohttp.ClientSession(
        connector=aiohttp.TCPConnector(limit=0), timeout=aiohttp.ClientTimeout(), auto_decompress=False
    ) as session:
        cameras += [Camera(config, scratch, page.url, session) for config in configurations(volume)]
        server = Server(listen(page.host, page.port), loop)
        log.info("Cameras: %s", ", ".join(camera.name for camera in cameras) or "none is set up yet")
        serving = asyncio.create_task(server.serve(Gateway(cameras, door, session).app(server.in_use)))
        try:
            await _run(cameras)
            await asyncio.Event().wait()  # With no camera, the page still says so.
        finally:
            server.finish()
            await serving


def _reload(cameras: Sequence[Camera]) -> None:
    for camera in cameras:
        camera.reload()


async def _configure(volume: Path, supervisor: Supervisor) -> None:
    options = addon.read_options(volume)
    mqtt = {"broker": options.broker} if options.broker else await addon.ask_for_broker(*supervisor[:2])
    model = await addon.fetch_model(volume, supervisor.model_url) if options.fetch_model else None
    addon.write_configurations(volume, options, mqtt, model)


async def _run(cameras: Sequence[Camera]) -> None:
    # Or else each camera would compile the same kernels at its first start, at 400 MB apiece.
    log.info("Loading kernels. A first start compiles them, which may take minutes on a small board.")
    compiler = await asyncio.create_subprocess_exec(sys.executable, "-m", "edge.install.precompile")
    try:
        await compiler.wait()
    finally:
        with suppress(ProcessLookupError):
            compiler.kill()
    tasks = [asyncio.create_task(camera.keep_running()) for camera in cameras]
    try:
        await asyncio.gather(*tasks)
    except asyncio.CancelledError:
        await asyncio.wait(tasks)  # `gather` ends with the first to stop, and each has its state to store.
        raise
