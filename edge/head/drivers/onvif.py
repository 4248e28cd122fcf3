"""A network camera's own head. It needs only ContinuousMove and Stop, which nearly every one has."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from importlib.util import find_spec
from typing import Any
from urllib.parse import SplitResult, urlsplit

from edge.capture import onvif
from edge.capture.address import camera_address
from edge.errors import InputError
from edge.head.contract import Driver, Efforts, HeadError, LoginError
from edge.settings.head import Head

CONNECTING_S, PATIENCE_S = 20, 3
_TIMEOUT = "PT1S"
"""The camera stops by itself after this long, should we be killed or cut off. Few take a shorter one."""


def address_of(settings: Head) -> SplitResult:
    if not find_spec("onvif"):
        raise InputError(f"head.driver: {onvif.NO_EXTRA}")
    return urlsplit(camera_address(settings, "head"))


class Onvif(Driver):
    repeat_s = 0.4

    def __init__(self, address: SplitResult) -> None:
        self._address, self._loop = address, asyncio.new_event_loop()
        self._camera: Any = None
        try:
            self._call(self._connect, CONNECTING_S)
        except HeadError:
            self.close()
            raise

    def move(self, efforts: Efforts) -> None:
        # Zoom is left out, since a camera that has none may refuse it.
        velocity = {"PanTilt": {"x": round(efforts[0], 3), "y": round(efforts[1], 3)}}
        request = {"ProfileToken": self._profile, "Velocity": velocity, "Timeout": _TIMEOUT}
        self._call(lambda: self._ptz.ContinuousMove(request))

    def stop(self) -> None:
        self._call(lambda: self._ptz.Stop({"ProfileToken": self._profile, "PanTilt": True, "Zoom": False}))

    def close(self) -> None:
        with suppress(HeadError):
            self._call(lambda: self._camera.close())
        self._loop.close()

    async def _connect(self) -> None:
        self._camera = onvif.client(self._address)
        await self._camera.update_xaddrs()
        profiles = await (await self._camera.create_media_service()).GetProfiles()
        self._profile = max(profiles, key=lambda profile: bool(profile.PTZConfiguration)).token
        self._ptz = await self._camera.create_ptz_service()

    def _call(self, request: Callable[[], Awaitable[object]], patience_s: float = 0) -> None:
        patience_s = patience_s or PATIENCE_S
        try:
            self._loop.run_until_complete(asyncio.wait_for(request(), patience_s))
        except Exception as error:  # SOAP from a camera's firmware can fail in any way.
            cause = (
                onvif.cause(error, patience_s) or "it has no head that ONVIF can move, or refuses to move it"
            )
            raise (LoginError if onvif.refused(error) else HeadError)(f"head.url: {cause}") from None
