"""The one page of a container: who may come in, the list of cameras, and the way to each."""

import asyncio
from collections.abc import Sequence
from html import escape
from pathlib import Path

import aiohttp
from aiohttp import web
from aiohttp.typedefs import Handler
from yarl import URL

from edge.container.camera import Camera
from edge.container.proxy import forward
from edge.outputs.mqtt.requests import MAX_PAYLOAD_BYTES
from edge.outputs.web.app import BODY_S, InUse, explain
from edge.outputs.web.login import Login
from edge.outputs.web.monitoring import STUCK
from edge.outputs.web.origins import HEADERS, POLICY, Origins
from edge.settings.web import Web, is_loopback

_HERE = Path(__file__).parent
_FRAMED = {
    "Content-Security-Policy": POLICY.replace("frame-ancestors 'none'", "frame-ancestors 'self'"),
    "X-Frame-Options": "SAMEORIGIN",
}
_CARD = '<li><a href="{path}">{picture}<h2>{title}</h2><p>{remark}</p></a></li>'


class Ingress:
    """Home Assistant has signed the user in, and shows the page in a frame under its own address."""

    headers, sign_out = HEADERS | _FRAMED, ""

    def __init__(self, supervisor: str) -> None:
        self._supervisor = supervisor

    async def refusal(self, request: web.Request) -> web.Response | None:
        # Any other add-on can reach this port, and send any header.
        if request.remote != self._supervisor:
            raise web.HTTPForbidden(text="this page opens from Home Assistant's sidebar")
        if request.headers.get("Sec-Fetch-Site", "none") not in ("none", "same-origin"):
            raise web.HTTPForbidden(text="other websites may not use this page")
        return None


class Password:
    """The checks of a single camera's page."""

    headers, sign_out = HEADERS, "<button>Sign out</button>"

    def __init__(self, settings: Web, volume: Path) -> None:
        password = settings.required_password()
        self._origins = Origins(settings)
        self._login = Login(password, settings, volume) if password else None

    async def refusal(self, request: web.Request) -> web.Response | None:
        self._origins.check(request)
        if not self._login:
            raise web.HTTPForbidden(text="the page is off, since the container was given no password")
        if "name" in request.match_info:
            # So that a link to a camera's clip leads through the form, and on to that clip.
            request = request.clone(rel_url=URL(f"/{_within_camera(request)}", encoded=True))
        return await self._login.refusal(request)


class Gateway:
    def __init__(
        self, cameras: Sequence[Camera], door: Ingress | Password, session: aiohttp.ClientSession
    ) -> None:
        self._door = door
        self._cameras, self._session = {camera.name: camera for camera in cameras}, session

    def app(self, in_use: InUse) -> web.Application:
        @web.middleware
        async def admit(request: web.Request, handler: Handler) -> web.StreamResponse:
            if request.path == "/health" and is_loopback(request.remote or ""):
                return await handler(request)
            if (refusal := await asyncio.wait_for(self._door.refusal(request), BODY_S)) is not None:
                return refusal
            await asyncio.wait_for(request.read(), BODY_S)
            with in_use(request):
                return await handler(request)

        async def add_headers(request: web.Request, response: web.StreamResponse) -> None:
            for name, value in self._door.headers.items():
                response.headers.setdefault(name, value)
            response.headers["Server"] = "edgewatch"

        app = web.Application(middlewares=[explain, admit], client_max_size=MAX_PAYLOAD_BYTES)
        app.on_response_prepare.append(add_headers)
        app.router.add_get("/", self._list)
        app.router.add_get("/cameras.{suffix:css|js}", _static)
        app.router.add_get("/health", self._health)
        app.router.add_route("*", "/cameras/{name}/{rest:.*}", self._forward)
        return app

    async def _problems(self) -> list[str | None]:
        return await asyncio.gather(*(camera.problem() for camera in self._cameras.values()))

    async def _health(self, request: web.Request) -> web.Response:
        """A lost camera does not count: starting the container again would not bring it back."""
        well = not {None, STUCK} & set(await self._problems())
        return web.json_response({"ok": well}, status=200 if well else 503)

    async def _list(self, request: web.Request) -> web.Response:
        cards = "".join(map(_card, self._cameras.values(), await self._problems()))
        page = (_HERE / "cameras.html").read_text(encoding="utf-8")
        cards = cards or "<li><p>No camera is set up yet.</p></li>"
        return web.Response(
            text=page.format(cards=cards, sign_out=self._door.sign_out), content_type="text/html"
        )

    async def _forward(self, request: web.Request) -> web.StreamResponse:
        if not (camera := self._cameras.get(request.match_info["name"])):
            raise web.HTTPNotFound(text="there is no such camera")
        return await forward(request, camera, _within_camera(request), self._session)


def _within_camera(request: web.Request) -> str:
    """What follows /cameras/NAME/, as it was sent."""
    return request.rel_url.raw_path_qs.split("/", 3)[3]


async def _static(request: web.Request) -> web.FileResponse:
    return web.FileResponse(_HERE / f"cameras.{request.match_info['suffix']}")


def _card(camera: Camera, problem: str | None) -> str:
    remark = (camera.failure or "starting") if problem is None else problem or "watching"
    picture = f'<img src="{camera.path}still.jpg" alt="">' if problem == "" else ""
    return _CARD.format(
        path=camera.path, picture=f"<div>{picture}</div>", title=escape(camera.title), remark=escape(remark)
    )
