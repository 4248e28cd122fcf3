"""Stands in for Home Assistant's Supervisor, on loopback: its MQTT service, and ingress.

Written from its developer docs, and from `api/services.py` and `api/ingress.py` in its source.
"""

import asyncio
import threading

import aiohttp
from aiohttp import web

ADDRESS, TOKEN = "127.0.0.2", "supervisor-token"
INGRESS = "/api/hassio_ingress/a-token/"
_OWN_HEADERS = ("content-length", "content-encoding", "transfer-encoding")


class Supervisor:
    """Use in a `with` block. Like the real one, it passes on the browser's Host and Origin."""

    def __init__(self, addon_port, mqtt):
        self.mqtt, self._addon = mqtt, f"http://127.0.0.1:{addon_port}/"
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)

    def __enter__(self):
        self._thread.start()
        asyncio.run_coroutine_threadsafe(self._start(), self._loop).result()
        return self

    def __exit__(self, *_):
        for closing in (self._session.close(), self._runner.cleanup()):
            asyncio.run_coroutine_threadsafe(closing, self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    async def _start(self):
        self._session = aiohttp.ClientSession(connector=aiohttp.TCPConnector(local_addr=(ADDRESS, 0)))
        app = web.Application()
        app.router.add_get("/services/mqtt", self._service)
        app.router.add_get("/sidebar", self._sidebar)
        app.router.add_route("*", INGRESS + "{path:.*}", self._ingress)
        self._runner = web.AppRunner(app, handler_cancellation=True, shutdown_timeout=0.05)
        await self._runner.setup()
        await web.TCPSite(self._runner, ADDRESS, 0).start()
        self.url = f"http://{ADDRESS}:{self._runner.addresses[0][1]}"

    async def _service(self, request):
        if request.headers.get("Authorization") != f"Bearer {TOKEN}":
            raise web.HTTPUnauthorized
        if not self.mqtt:
            return web.json_response({"result": "error", "message": "Service not enabled"}, status=400)
        data = {"ssl": False, "protocol": "3.1.1", "addon": "core_mosquitto", **self.mqtt}
        return web.json_response({"result": "ok", "data": data})

    async def _sidebar(self, request):
        frame = f'<iframe src="{INGRESS}" style="width: 100%; height: 95vh; border: 0"></iframe>'
        return web.Response(text=frame, content_type="text/html")

    async def _ingress(self, request):
        url, headers = self._addon + request.raw_path.removeprefix(INGRESS), _passed(request.headers)
        headers["X-Ingress-Path"] = INGRESS.rstrip("/")
        try:
            if request.headers.get("Upgrade") == "websocket":
                return await self._socket(request, url, headers)
            options = {"headers": headers, "data": await request.read(), "allow_redirects": False}
            async with self._session.request(request.method, url, **options) as answer:
                body = await answer.read()
                return web.Response(status=answer.status, headers=_passed(answer.headers), body=body)
        except aiohttp.ClientError:
            raise web.HTTPBadGateway from None

    async def _socket(self, request, url, headers):
        browser = web.WebSocketResponse()
        await browser.prepare(request)
        async with self._session.ws_connect(url, headers=headers) as addon:
            await asyncio.gather(_relay(browser, addon), _relay(addon, browser), return_exceptions=True)
        return browser


def _passed(headers):
    return {
        name: value
        for name, value in headers.items()
        if name.lower() not in _OWN_HEADERS and not name.lower().startswith("sec-websocket")
    }


async def _relay(source, target):
    async for message in source:
        await (target.send_str if isinstance(message.data, str) else target.send_bytes)(message.data)
    await target.close()
