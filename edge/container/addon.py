"""Turns a Home Assistant add-on's options, and the Supervisor's broker, into a file for each camera."""

import asyncio
import logging
from pathlib import Path

import aiohttp
import tomlkit
from pydantic import BaseModel, Field, ValidationError

from edge.container.camera import EDGEWATCH
from edge.container.states import assign_states
from edge.container.volume import MAX_CAMERAS, NAME, configurations, state_of
from edge.errors import InputError
from edge.runtime.store import write_atomically
from edge.settings import model, toml
from edge.settings.tree import Tree, merge

log = logging.getLogger(__name__)
OPTIONS_FILE, MODEL_FOLDER = "options.json", "model"
ASK_EVERY_S = 10


class CameraOptions(BaseModel):
    id: str = Field(pattern=f"^{NAME}$")
    url: str
    name: str = ""
    settings: str = ""
    """As within the braces of a TOML table."""


class Options(BaseModel):
    cameras: list[CameraOptions] = Field(max_length=MAX_CAMERAS)
    snapshots: bool = False
    recording: bool = False
    fetch_model: bool = False
    broker: str = ""


def read_options(volume: Path) -> Options:
    try:
        options = Options.model_validate_json((volume / OPTIONS_FILE).read_bytes())
    except OSError as error:
        raise InputError(f"{error.filename}: cannot be read: {error.strerror}") from None
    except ValidationError as error:
        first = error.errors(include_input=False)[0]
        raise InputError(f"the option {'.'.join(map(str, first['loc']))}: {first['msg']}") from None
    ids = [camera.id for camera in options.cameras]
    if twice := [one for one in ids if ids.count(one) > 1]:
        raise InputError(f"the option cameras: two have the id {twice[0]}")
    return options


async def ask_for_broker(supervisor: str, token: str) -> Tree:
    """The section `mqtt`. At boot, the broker's own add-on may not have announced itself yet."""
    headers, patience, told = {"Authorization": f"Bearer {token}"}, aiohttp.ClientTimeout(ASK_EVERY_S), False
    async with aiohttp.ClientSession(supervisor, headers=headers, timeout=patience) as session:
        while True:
            try:
                async with session.get("/services/mqtt", raise_for_status=True) as answer:
                    service = (await answer.json())["data"]
                scheme = "mqtts" if service.get("ssl") else "mqtt"
                login = {key: service[key] for key in ("username", "password") if service.get(key)}
                return {"broker": f"{scheme}://{service['host']}:{service['port']}", **login}
            except (aiohttp.ClientError, asyncio.TimeoutError, KeyError, ValueError):
                if not told:
                    log.warning(
                        "Waiting for a broker. Start the Mosquitto add-on, or set the option `broker`."
                    )
                told = True
            await asyncio.sleep(ASK_EVERY_S)


async def fetch_model(volume: Path, url: str | None) -> Path | None:
    """One copy serves every camera."""
    folder = volume.absolute() / MODEL_FOLDER
    options = [f"--set=state.directory={folder}", *([f"--url={url}"] if url else [])]
    process = await asyncio.create_subprocess_exec(*EDGEWATCH, "model", "fetch", *options)
    if await process.wait():
        log.warning("Going on without recognition. The next start tries again.")
        return None
    return folder / model.NAME


def write_configurations(volume: Path, options: Options, mqtt: Tree, model_file: Path | None) -> None:
    shared = {"mqtt": mqtt | {"snapshots": options.snapshots}, "recording": {"enabled": options.recording}}
    shared |= {"recognition": {"model": str(model_file)}} if model_file else {}
    files = {volume / f"{camera.id}.toml": _configuration(camera, shared) for camera in options.cameras}
    assign_states(volume, {camera.id: camera.url for camera in options.cameras})
    for file, text in files.items():
        _write(file, text)
    for stale in set(configurations(volume)) - set(files):
        stale.unlink()


def _configuration(camera: CameraOptions, shared: Tree) -> str:
    try:
        own = toml.parse(f"settings = {{{camera.settings.strip()}}}")["settings"]
    except InputError as error:
        raise InputError(f"the option settings of {camera.id}: {error}") from None
    fixed = {
        "device": {"id": camera.id, "name": camera.name},
        "source": {"url": camera.url},
        "state": {"directory": str(state_of(camera.id))},
    }
    return tomlkit.dumps(merge(merge(shared, own), fixed))


def _write(path: Path, text: str) -> None:
    write_atomically(path, lambda file: file.write(text.encode()))
