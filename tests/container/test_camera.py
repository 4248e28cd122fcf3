"""A camera's process is started again when it hangs, and is stopped with the container."""

import asyncio
import os
import signal

import aiohttp

from edge.container import camera as module
from edge.container.camera import Camera
from tests.support.waiting import PATIENCE_S


def test_a_hung_daemon_is_replaced(tmp_path, monkeypatch):
    async def until(condition):
        while not condition():
            await asyncio.sleep(0.02)

    async def hang():
        async with aiohttp.ClientSession() as session:
            camera, answers = Camera(tmp_path / "den.toml", tmp_path, "", session), []
            problem = camera.problem

            async def noted():
                answers.append(await problem())
                return answers[-1]

            camera.problem = noted
            running = asyncio.create_task(camera.keep_running())
            await until(lambda: any(answer is not None for answer in answers))
            first = camera._process
            os.kill(first.pid, signal.SIGSTOP)
            await until(lambda: camera._process is not first)
            running.cancel()
            await asyncio.wait([running])
            assert first.returncode == -signal.SIGKILL and camera._process.returncode is not None

    (tmp_path / "den.toml").write_text('[source]\nurl = "simulated"\n')
    for name in ("ASK_EVERY_S", "HUNG_S", "FIRST_WAIT_S"):
        monkeypatch.setattr(module, name, 0.2)
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "home"))
    asyncio.run(asyncio.wait_for(hang(), PATIENCE_S))
