"""Live pictures: the page's socket, a still and an MJPEG stream.

Every viewer is given the newest picture when it is ready for one, so a slow viewer only misses frames.
"""

import asyncio
import json
import socket
from collections.abc import Collection
from contextlib import suppress
from dataclasses import asdict
from functools import cache
from typing import Any

import numpy as np
from aiohttp import WSMsgType, web

from edge.outputs.contract import State
from edge.outputs.pictures import encode_jpeg, is_withheld, overlays, why_withheld, withheld_picture
from edge.outputs.web.panorama import Stitched
from edge.outputs.web.sheets import areas_on, listed
from edge.outputs.web.site import SITE, Site
from edge.outputs.web.studio import Kind, Shot

STALLED_S = 15
"""A viewer that takes nothing for this long is dropped."""
QUIET_S = 0.5
"""Without frames, a viewer still hears from us this often."""
_SEND_BUFFER = 128 << 10
_SOCKET_KINDS: tuple[Kind, ...] = ("camera", "background", "mask")
routes = web.RouteTableDef()


@routes.get("/still.jpg")
async def still(request: web.Request) -> web.Response:
    site = request.app[SITE]
    if not (shot := site.studio.shot) or site.stuck:
        raise web.HTTPServiceUnavailable(text="the camera has no picture")
    if not (jpeg := site.studio.picture(shot, _kind(request))):
        raise web.HTTPServiceUnavailable(text=why_withheld(shot.moment.report, shot.moment.settings))
    return web.Response(body=jpeg, content_type="image/jpeg")


@routes.get("/stream.mjpg", allow_head=False)
async def stream(request: web.Request) -> web.StreamResponse:
    site, kind = request.app[SITE], _kind(request)
    response = web.StreamResponse(headers={"Content-Type": "multipart/x-mixed-replace; boundary=frame"})
    with site.studio.viewer(), suppress(ConnectionError):
        await response.prepare(request)
        if transport := request.transport:
            # Or else a slow viewer would be minutes behind, at the far end of the kernel's buffer.
            transport.get_extra_info("socket").setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, _SEND_BUFFER)
        await _send_parts(response, site, kind)
    return response


async def _send_parts(response: web.StreamResponse, site: Site, kind: Kind) -> None:
    """A player shows the last part for as long as no other comes, so having no picture is a picture too."""
    studio, shot = site.studio, None
    while True:
        await studio.after(shot, QUIET_S)
        shot = studio.shot
        if shot and not site.stuck:
            jpeg = studio.picture(shot, kind) or _withheld(shot.moment.settings.pictures.paused)
        else:
            jpeg = _no_picture()
        head = f"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: {len(jpeg)}\r\n\r\n"
        await asyncio.wait_for(response.write(head.encode() + jpeg + b"\r\n"), STALLED_S)


@routes.get("/api/live")
async def live(request: web.Request) -> web.StreamResponse:
    """The page names the pictures it wants. It is sent one JSON text, then each picture listed in that."""
    site = request.app[SITE]
    channel = web.WebSocketResponse(max_msg_size=256, compress=False, receive_timeout=STALLED_S)
    with site.studio.viewer(), suppress(ConnectionError):
        await channel.prepare(request)
        viewer = _Viewer(site)
        async for message in channel:
            if message.type is WSMsgType.TEXT:
                news, pictures = await viewer.next(message.data.split())
                await asyncio.wait_for(_send(channel, news, pictures), STALLED_S)
    return channel


async def _send(channel: web.WebSocketResponse, news: dict[str, Any], pictures: dict[str, bytes]) -> None:
    await channel.send_str(json.dumps(news | {"pictures": list(pictures)}))
    for picture in pictures.values():
        await channel.send_bytes(picture)


class _Viewer:
    def __init__(self, site: Site) -> None:
        self._site = site
        self._shot: Shot | None = None
        self._stitched: Stitched | None = None
        self._greeted = False

    async def next(self, wanted: Collection[str]) -> tuple[dict[str, Any], dict[str, bytes]]:
        site, kinds = self._site, [kind for kind in _SOCKET_KINDS if kind in wanted]
        if self._greeted:
            await site.studio.after(self._shot, QUIET_S)
        shown, self._stitched, self._greeted = self._stitched, None, True
        if site.stuck:
            self._shot = site.studio.shot
            return _state(site) | {"state": asdict(State()) | {"camera": "stuck"}}, {}
        if "panorama" in wanted and site.studio.shot:
            self._stitched = await site.stitcher.stitched(site.studio.shot.moment)
        shot = self._shot = await site.studio.with_layers(kinds)
        news, pictures = _state(site), dict[str, bytes]()
        if shot:
            pictures = {kind: made for kind in kinds if (made := site.studio.picture(shot, kind))}
            news["view"] = _view(site, shot)
            news["withheld"] = is_withheld(shot.moment.report, shot.moment.settings)
            news["paused"] = shot.moment.settings.pictures.paused
        if shot and self._stitched and not news["withheld"]:
            news["panorama"] = _panorama(self._stitched, shot)
            if self._stitched is not shown:
                pictures["panorama"] = self._stitched.jpeg
        return news, pictures


def _state(site: Site) -> dict[str, Any]:
    library = site.recorder and site.recorder.library
    versions = {
        "settings": site.settings_version,
        "history": site.history.version,
        "clips": library and f"{library.version} {library.problem}",
    }
    return {"state": asdict(site.state), "status": site.status, "versions": versions}


def _view(site: Site, shot: Shot) -> dict[str, Any]:
    _, report, settings = shot.moment
    return {
        "sheet": site.sheets.name(report.view),
        "areas": areas_on(report.view, settings),
        "tracks": [asdict(track) for track in report.tracks],
        "yaw_deg": report.view.yaw_deg,
        "pitch_deg": report.view.pitch_deg,
    }


def _panorama(stitched: Stitched, shot: Shot) -> dict[str, Any]:
    _, report, settings = shot.moment
    return {
        "sheet": stitched.sheet,
        "areas": areas_on(stitched.geometry, settings),
        "frames": [listed(edge) for edge in stitched.geometry.frame(report.view)] if report.view.sure else [],
    }


def _kind(request: web.Request) -> Kind:
    return "camera" if request.query.get("overlay", "0") in ("0", "false") else "annotated"


@cache
def _withheld(paused: bool) -> bytes:
    return encode_jpeg(withheld_picture(640, 480, paused=paused))


@cache
def _no_picture() -> bytes:
    picture = np.zeros((480, 640, 3), np.uint8)
    overlays.label(picture, "no picture from the camera", (0, 240), overlays.GREY)
    return encode_jpeg(picture)
