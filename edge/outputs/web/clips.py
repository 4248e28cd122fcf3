"""The recorded clips: list, play, download, delete, and save the last minute."""

import asyncio
import zipfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from aiohttp import web

from edge.errors import InputError
from edge.outputs.pictures import PAUSED
from edge.outputs.recording.privacy import may_show, showing
from edge.outputs.web.live import STALLED_S
from edge.outputs.web.site import SITE

if TYPE_CHECKING:
    from edge.outputs.recording.output import Recorder

_CHUNK = 256 << 10
_SAVING_S = 60
routes = web.RouteTableDef()


@routes.get("/api/clips")
async def clips(request: web.Request) -> web.Response:
    site = request.app[SITE]
    if not site.recorder:
        return web.json_response({"enabled": False, "clips": []})
    library, caps, shows = site.recorder.library, site.settings.recording, showing(site.settings)
    listing = [
        clip.model_dump(include={"time", "title", "seconds"})
        | {"name": name, "hidden": not shows(clip.covered)}
        for name, clip in library.clips.items()
    ]
    return web.json_response(
        {
            "enabled": True,
            "clips": listing[::-1],
            "paused": site.settings.pictures.paused,
            "problem": library.problem,
            "used_mb": library.used_bytes / 1e6,
            "max_mb": caps.max_mb,
            "max_days": caps.max_days,
        }
    )


@routes.post("/api/clips")
async def save_last_minute(request: web.Request) -> web.Response:
    try:
        name = await asyncio.wait_for(asyncio.wrap_future(_recorder(request).save_last_minute()), _SAVING_S)
    except asyncio.TimeoutError:
        raise InputError("the minute is still being saved, and will appear among the clips") from None
    clip = _recorder(request).library.clips.get(name)
    return web.json_response({"ok": True, "name": name, "seconds": clip and clip.seconds})


@routes.delete("/api/clips/{name}")
async def delete(request: web.Request) -> web.Response:
    try:
        await asyncio.to_thread(_recorder(request).library.delete, _name(request))
    except OSError as error:
        raise InputError(f"the clip cannot be deleted: {error.strerror}") from None
    return web.json_response({"ok": True})


@routes.get("/api/clips/{name}.{suffix:mp4|jpg}")
async def file(request: web.Request) -> web.FileResponse:
    return web.FileResponse(_path(request, f".{request.match_info['suffix']}"))


@routes.get("/api/clips/{name}.zip", allow_head=False)
async def download(request: web.Request) -> web.StreamResponse:
    paths = [path for suffix in (".mp4", ".toml") if (path := _path(request, suffix)).exists()]
    disposition = f'attachment; filename="{_name(request)}.zip"'
    response = web.StreamResponse(
        headers={"Content-Type": "application/zip", "Content-Disposition": disposition}
    )
    await response.prepare(request)
    chunks = _zipped(paths)
    while (chunk := await asyncio.to_thread(next, chunks, None)) is not None:
        await asyncio.wait_for(response.write(chunk), STALLED_S)
    return response


def _recorder(request: web.Request) -> "Recorder":
    if not (recorder := request.app[SITE].recorder):
        raise InputError("recording.enabled: is off, so there are no clips")
    return recorder


def _name(request: web.Request) -> str:
    """Only a name that the library lists ever becomes a path."""
    if (name := request.match_info["name"]) not in _recorder(request).library.clips:
        raise web.HTTPNotFound(text="there is no such clip")
    return name


def _path(request: web.Request, suffix: str) -> Path:
    library, name = _recorder(request).library, _name(request)
    if not may_show(library.clips[name].covered, settings := request.app[SITE].settings):
        why = PAUSED if settings.pictures.paused else "it was recorded before a privacy area was drawn"
        raise web.HTTPForbidden(text=f"this clip is hidden: {why}")
    return library.path(name, suffix)


class _Pipe:
    def __init__(self) -> None:
        self._pieces: list[bytes] = []

    def write(self, data: bytes) -> int:
        self._pieces.append(data)
        return len(data)

    def flush(self) -> None:
        """Required of a file. `take` empties this one."""

    def take(self) -> bytes:
        pieces, self._pieces = self._pieces, []
        return b"".join(pieces)


def _zipped(paths: Sequence[Path]) -> Iterator[bytes]:
    """A ZIP file in pieces, so that a clip is never in memory whole."""
    pipe = _Pipe()
    with zipfile.ZipFile(pipe, "w") as archive:  # type: ignore[call-overload]
        for path in paths:
            entry = zipfile.ZipInfo.from_file(path, path.name, strict_timestamps=False)
            with path.open("rb") as source, archive.open(entry, "w") as target:
                while chunk := source.read(_CHUNK):
                    target.write(chunk)
                    yield pipe.take()
    yield pipe.take()
