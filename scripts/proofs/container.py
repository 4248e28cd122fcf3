"""Runs the image that scripts/prove-container built. Its network is this machine's, so all is on loopback."""

import json
import os
import shutil
import signal
import subprocess
import sys
import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

from tests.support.broker import Broker, free_port
from tests.support.cameras import RtspCamera
from tests.support.page import Site, decode
from tests.support.supervisor import TOKEN, Supervisor
from tests.support.waiting import until
from tests.web.conftest import QUIET

UID, LOGIN = 8470, ("addons", "p@ss/word")
WORK, PORT = Path(sys.argv[1]), free_port()
SITE = Site(PORT, None)


def buildah(*arguments):
    return subprocess.check_output(["buildah", *arguments], text=True).strip()


def configuration(image):
    return json.loads(buildah("inspect", "--type", "image", image))["Docker"]["config"]


def inside(volume, *command, user=None, env=()):
    options = [f"--env={each}" for each in (f"EDGEWATCH_PORT={PORT}", *env)] + [f"--user={user}"] * bool(user)
    return ["buildah", "run", f"--volume={volume}:/data", *options, CONTAINER, "--", *command]


def healthy(volume):
    check = inside(volume, *IMAGE["Healthcheck"]["Test"][1:])
    return subprocess.run(check, stderr=subprocess.DEVNULL).returncode == 0


def descendants(pid):
    for child in " ".join(path.read_text() for path in Path(f"/proc/{pid}/task").glob("*/children")).split():
        yield int(child), Path(f"/proc/{child}/cmdline").read_text().split("\0")
        yield from descendants(child)


@contextmanager
def running(volume, *arguments, cameras, **options):
    command = inside(volume, *IMAGE["Entrypoint"], *IMAGE["Cmd"], "--host=127.0.0.1", *arguments, **options)
    log = WORK / "container.log"
    with log.open("w") as file, subprocess.Popen(command, stdout=file, stderr=file) as process:
        try:
            until(lambda: log.read_text().count("Watching") >= cameras or process.poll(), log.read_text, 900)
            assert process.poll() is None, log.read_text()
            ours = [pid for pid, words in descendants(process.pid) if "python" in words[0]]
            assert len(ours) == 1 + cameras
            assert all(f"Uid:\t{UID}\t{UID}\t{UID}" in Path(f"/proc/{p}/status").read_text() for p in ours)
            assert healthy(volume)
            yield ours
        finally:
            if process.poll() is None:
                found = (pid for pid, words in descendants(process.pid) if "python" in words[0])
                os.kill(next(found, process.pid), signal.SIGTERM)
            process.wait()
            print(log.read_text())
    assert process.returncode == 0 and not healthy(volume)


def kernels(volume):
    return {path: path.stat().st_mtime_ns for path in volume.glob(".cache/edgewatch/kernels/*")}


def as_compose(camera):
    volume = WORK / "volume"
    volume.mkdir(0o700)
    os.chown(volume, UID, UID)
    (volume / "page-password").write_text("hunter2\n")
    edgewatch = lambda *words: subprocess.check_call(inside(volume, "edgewatch", *words))  # noqa: E731
    edgewatch("setup", "--config=/data/porch.toml", "--yes", "--no-check", f"--source={camera.url}")
    options = {"cameras": 1, "env": ["EDGEWATCH_PASSWORD_FILE=/data/page-password"]}
    with running(volume, **options) as processes:
        assert SITE.get("/cameras/porch/still.jpg").status == 401
        still = partial(SITE.get, "/cameras/porch/still.jpg", {"Authorization": "Bearer hunter2"})
        until(lambda: still().status == 200)
        assert decode(still().body).any()
        os.kill(processes[1], signal.SIGKILL)
        until(lambda: still().status == 502)
        until(lambda: still().status == 200)
    compiled = kernels(volume)
    edgewatch("backup", "/data/porch.zip", "--config=/data/porch.toml")
    shutil.rmtree(volume / "cameras")
    (volume / "porch.toml").unlink()
    edgewatch("restore", "/data/porch.zip", "--config=/data/porch.toml")
    assert (volume / "cameras/porch/memory.npz").exists()
    with running(volume, **options):
        assert compiled and kernels(volume) == compiled
    return volume / ".cache"


def as_addon(camera, cache, model):
    volume = WORK / "addon"
    shutil.copytree(cache, volume / ".cache")
    cameras = [{"id": "porch", "name": "Porch", "url": camera.url}, {"id": "den", "url": "simulated"}]
    (volume / "options.json").write_text(json.dumps({"cameras": cameras, "fetch_model": bool(model)}))
    (volume / "options.json").chmod(0o600)
    (WORK / "mirror").mkdir()
    if model:
        shutil.copy(model, WORK / "mirror/model")
    mirror = ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=WORK / "mirror")
    )
    threading.Thread(target=mirror.serve_forever, daemon=True).start()
    with Broker(WORK, logins=dict([LOGIN])) as broker:
        mqtt = {"host": "127.0.0.1", "port": broker.port, "username": LOGIN[0], "password": LOGIN[1]}
        with Supervisor(PORT, mqtt) as supervisor:
            arguments = (
                f"--supervisor={supervisor.url}",
                f"--model-url=http://127.0.0.1:{mirror.server_port}/model",
            )
            user, env = configuration("addon")["User"], [f"SUPERVISOR_TOKEN={TOKEN}"]
            with running(volume, *arguments, cameras=2, user=user, env=env):
                listener = broker.listen("edgewatch/", login=LOGIN)
                listener.wait("porch/availability", "online")
                listener.wait("den/zone/all/occupancy", "ON")
                assert SITE.get("/").status == 403
                assert bool(listener.last_json("den/config")["recognition"]["model"]) == bool(model)
                open_sidebar(supervisor)
            listener.wait("porch/availability", "offline")


def open_sidebar(supervisor):
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET).new_page()
        page.goto(f"{supervisor.url}/sidebar")
        frame = page.frame_locator("iframe")
        frame.get_by_role("link", name="Porch").click()
        expect(frame.locator("#vitals")).not_to_contain_text("Connecting", timeout=60_000)


if __name__ == "__main__":
    IMAGE, CONTAINER = configuration("edgewatch"), buildah("from", "--pull-never", "edgewatch")
    buildah("config", "--volume=/data-", CONTAINER)  # Or buildah mounts an empty volume over ours.
    assert (IMAGE["User"], configuration("addon")["User"]) == ("edgewatch", "root")
    camera = RtspCamera(fps=5)
    camera.start()
    as_addon(camera, as_compose(camera), sys.argv[2] if sys.argv[2:] else None)
    camera.drop()
    print("The container and the add-on passed")
