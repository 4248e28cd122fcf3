"""The routes, and the checks that every request passes first."""

import asyncio
import logging
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from pathlib import Path

from aiohttp import web
from aiohttp.typedefs import Handler

from edge.errors import InputError
from edge.outputs.mqtt.requests import MAX_PAYLOAD_BYTES
from edge.outputs.web import api, clips, live, monitoring
from edge.outputs.web.login import LOGIN, Login
from edge.outputs.web.origins import HEADERS, Origins
from edge.outputs.web.site import SITE, Site
from edge.runtime.redact import redact
from edge.runtime.token_bucket import TokenBucket

log = logging.getLogger(__name__)
STATIC = Path(__file__).with_name("static")
REQUESTS, REQUESTS_PER_S = 400, 100
CHANGES, CHANGES_PER_S = 30, 5
"""This many at once, and then this many a second. Only requests that were let in count."""
BODY_S = 10
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
InUse = Callable[[web.Request], AbstractContextManager[None]]


def create_app(site: Site, password: str, in_use: InUse) -> web.Application:
    origins = Origins(site.settings.web)
    folder = site.settings.state.folder(site.settings.device)
    login = Login(password, site.settings.web, folder) if password else None
    requests, changes = TokenBucket(REQUESTS, REQUESTS_PER_S), TokenBucket(CHANGES, CHANGES_PER_S)

    @web.middleware
    async def admit(request: web.Request, handler: Handler) -> web.StreamResponse:
        origins.check(request)
        if (request.content_length or 0) > MAX_PAYLOAD_BYTES:
            raise web.HTTPRequestEntityTooLarge(MAX_PAYLOAD_BYTES, request.content_length or 0)
        if login and (refusal := await asyncio.wait_for(login.refusal(request), BODY_S)) is not None:
            return refusal
        limit = requests if request.method in ("GET", "HEAD") else changes
        if not limit.take(asyncio.get_running_loop().time()):
            raise web.HTTPTooManyRequests(text="too many requests", headers={"Retry-After": "1"})
        if request.body_exists:
            await asyncio.wait_for(request.read(), BODY_S)
        with in_use(request):
            return await handler(request)

    app = web.Application(middlewares=[explain, admit], client_max_size=MAX_PAYLOAD_BYTES)
    app[SITE] = site
    if login:
        app[LOGIN] = login
    app.on_response_prepare.append(_add_headers)
    for part in (api, clips, live, monitoring):
        app.add_routes(part.routes)
    for path in STATIC.iterdir():
        if path.suffix in _TYPES:
            app.router.add_get("/" if path.name == "index.html" else f"/static/{path.name}", _serving(path))
    return app


def _serving(path: Path) -> Handler:
    async def serve(request: web.Request) -> web.FileResponse:
        return web.FileResponse(path, headers={"Content-Type": f"{_TYPES[path.suffix]}; charset=utf-8"})

    return serve


@web.middleware
async def explain(request: web.Request, handler: Handler) -> web.StreamResponse:
    """Every failure is answered in the form of MQTT's answers."""
    try:
        return await handler(request)
    except Exception as error:
        # Once part of an answer is out, as to a viewer that has stalled, all we can do is hang up.
        if request.writer.output_size and request.transport:
            request.transport.abort()
        status, text = _cause(error)
        headers: Mapping[str, str] = error.headers if isinstance(error, web.HTTPError) else {}
        kept = {name: headers[name] for name in ("Allow", "Retry-After") if name in headers}
        return web.json_response({"ok": False, "error": text}, status=status, headers=kept)


def _cause(error: Exception) -> tuple[int, str]:
    if isinstance(error, InputError):
        return 400, redact(str(error))
    if isinstance(error, web.HTTPError):
        return error.status, error.text or error.reason
    if isinstance(error, asyncio.TimeoutError | ConnectionError):
        return 408, "the request took too long"
    log.error("A request to the page failed", exc_info=error)
    return 500, "the request failed; the daemon's log has the cause"


async def _add_headers(request: web.Request, response: web.StreamResponse) -> None:
    for name, value in HEADERS.items():
        response.headers.setdefault(name, value)
    response.headers["Server"] = "edgewatch"
