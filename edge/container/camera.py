"""One camera's daemon, as a process that is started again if it ends or hangs."""

import asyncio
import logging
import os
import secrets
import signal
import socket
import sys
import time
from contextlib import suppress
from pathlib import Path

import aiohttp

from edge.container.volume import complete
from edge.errors import InputError
from edge.outputs.web.monitoring import STUCK
from edge.runtime.redact import redact
from edge.runtime.store import write_atomically
from edge.settings.load import load_settings
from edge.settings.web import BEHIND_GATEWAY

log = logging.getLogger(__name__)
EDGEWATCH = (sys.executable, "-m", "edge")
FIRST_WAIT_S, LONGEST_WAIT_S = 1, 60
ASK_EVERY_S, HUNG_S, STOP_S = 5, 30, 8


class Camera:
    """Its page listens on loopback, behind a password that only the gateway has."""

    def __init__(self, config: Path, scratch: Path, url: str, session: aiohttp.ClientSession) -> None:
        """`url` is the gateway's address, if the user gave one."""
        self.name = self.title = config.stem
        self.path = f"cameras/{self.name}/"
        self.address = ""
        """That of its page, while it has a process."""
        self.failure = ""
        """Why it has no process."""
        self._config, self._url, self._session = config, url, session
        self._password_file, password = scratch / self.name, secrets.token_urlsafe()
        write_atomically(self._password_file, lambda file: file.write(password.encode()))
        self.login = {"Authorization": f"Bearer {password}"}
        self._process: asyncio.subprocess.Process | None = None

    async def keep_running(self) -> None:
        wait_s = FIRST_WAIT_S
        while True:
            began = time.monotonic()
            try:
                self.failure = await self._run()
            except (InputError, OSError) as error:
                self.failure = redact(str(error))
            wait_s = FIRST_WAIT_S if time.monotonic() - began > LONGEST_WAIT_S else wait_s
            log.error("%s starts again in %d s: %s", self.name, wait_s, self.failure)
            await asyncio.sleep(wait_s)
            wait_s = min(2 * wait_s, LONGEST_WAIT_S)

    def reload(self) -> None:
        self._signal(signal.SIGHUP)

    async def problem(self) -> str | None:
        """What its own `/health` says is wrong, if anything. None if it does not answer."""
        if not self.address:
            return None
        try:
            patience = aiohttp.ClientTimeout(ASK_EVERY_S)
            async with self._session.get(
                f"{self.address}health", headers=self.login, timeout=patience
            ) as got:
                return str((await got.json()).get("problem", ""))
        except (aiohttp.ClientError, asyncio.TimeoutError, ValueError):
            return None

    async def _run(self) -> str:
        """Returns why it ended."""
        complete(self._config)
        self.title = load_settings(self._config, ()).device.name or self.name
        port = _free_port()
        process = self._process = await asyncio.create_subprocess_exec(
            *EDGEWATCH,
            *("run", "--config", str(self._config), *self._page_options(port)),
            stdin=asyncio.subprocess.DEVNULL,
            stderr=asyncio.subprocess.PIPE,
            env=os.environ | {BEHIND_GATEWAY: "1"},
            limit=1 << 24,
        )
        self.address, self.failure = f"http://127.0.0.1:{port}/", ""
        reader, watchdog = asyncio.create_task(self._copy_log(process)), asyncio.create_task(self._watch())
        try:
            status = await process.wait()
            return await reader or f"it ended with status {status}"
        finally:
            watchdog.cancel()
            self.address = ""
            await self._stop(process)

    def _page_options(self, port: int) -> list[str]:
        page = {"enabled": "true", "host": "127.0.0.1", "port": port, "password_file": self._password_file}
        page |= {"url": self._url + self.path} if self._url else {}
        return [f"--set=web.{key}={value}" for key, value in page.items()]

    async def _copy_log(self, process: asyncio.subprocess.Process) -> str:
        """Returns the mistake that it ended on, if it did."""
        assert process.stderr
        line = ""
        async for raw in process.stderr:
            line = raw.decode(errors="replace").rstrip()
            print(f"[{self.name}] {line}", file=sys.stderr, flush=True)
        return line.removeprefix("Error: ") if line.startswith("Error: ") else ""

    async def _watch(self) -> None:
        """As under systemd, a hang is a reason to start again, and a lost camera or broker is not."""
        well_at = None
        while well_at is None or time.monotonic() - well_at < HUNG_S:
            await asyncio.sleep(ASK_EVERY_S)
            if await self.problem() not in (None, STUCK):
                well_at = time.monotonic()
        log.error("%s has hung", self.name)
        self._signal(signal.SIGKILL)

    async def _stop(self, process: asyncio.subprocess.Process) -> None:
        self._signal(signal.SIGTERM)
        with suppress(asyncio.TimeoutError):
            await asyncio.wait_for(process.wait(), STOP_S)
        self._signal(signal.SIGKILL)
        await process.wait()

    def _signal(self, number: int) -> None:
        if self._process and self._process.returncode is None:
            with suppress(ProcessLookupError):
                self._process.send_signal(number)


def _free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])
