"""Passes a request that was let in to a camera's own page, and the answer back."""

import asyncio
from collections.abc import Mapping
from contextlib import suppress

import aiohttp
from aiohttp import web
from yarl import URL

from edge.container.camera import Camera

_ASKED = ("Accept", "Content-Type", "If-Range", "Range", "X-Requested-With")
_ANSWERED = (
    "Accept-Ranges",
    "Allow",
    "Content-Disposition",
    "Content-Length",
    "Content-Range",
    "Content-Type",
    "ETag",
    "Last-Modified",
    "Retry-After",
)
"""No other header passes, and so none of Home Assistant's cookies."""
Socket = web.WebSocketResponse | aiohttp.ClientWebSocketResponse


async def forward(
    request: web.Request, camera: Camera, path: str, session: aiohttp.ClientSession
) -> web.StreamResponse:
    """`path` is as it was sent, with its query."""
    away = web.HTTPBadGateway(text=camera.failure or "the camera is starting")
    if not camera.address:
        raise away
    url = URL(camera.address + path, encoded=True)
    try:
        if request.headers.get("Upgrade", "").lower() == "websocket":
            async with session.ws_connect(url, headers=camera.login, max_msg_size=0) as inner:
                return await _join(request, inner)
        headers, body = _only(_ASKED, request.headers) | camera.login, await request.read()
        async with session.request(
            request.method, url, headers=headers, data=body or None, allow_redirects=False
        ) as answer:
            response = web.StreamResponse(status=answer.status, headers=_only(_ANSWERED, answer.headers))
            await response.prepare(request)
            async for piece in answer.content.iter_any():
                await response.write(piece)
            return response
    except aiohttp.ClientError:
        raise away from None


def _only(names: tuple[str, ...], headers: Mapping[str, str]) -> dict[str, str]:
    return {name: headers[name] for name in names if name in headers}


async def _join(request: web.Request, inner: Socket) -> web.WebSocketResponse:
    outer = web.WebSocketResponse(max_msg_size=4096, compress=False)
    await outer.prepare(request)
    pumps = [asyncio.create_task(_pump(*ends)) for ends in ((inner, outer), (outer, inner))]
    try:
        await asyncio.wait(pumps, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for pump in pumps:
            pump.cancel()
    return outer


async def _pump(source: Socket, target: Socket) -> None:
    with suppress(ConnectionError):
        async for message in source:
            if message.type is aiohttp.WSMsgType.TEXT:
                await target.send_str(message.data)
            elif message.type is aiohttp.WSMsgType.BINARY:
                await target.send_bytes(message.data)
