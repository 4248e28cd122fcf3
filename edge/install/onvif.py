"""Asks an ONVIF camera for the address of its smallest stream."""

import asyncio
import math
from typing import Any
from urllib.parse import SplitResult, urlsplit

from edge.capture import onvif
from edge.capture.address import camera_address
from edge.errors import InputError
from edge.runtime.redact import shown
from edge.settings.source import Source

SCHEME = "onvif://"
PATIENCE_S = 20
_OVER_RTSP = {"Stream": "RTP-Unicast", "Transport": {"Protocol": "RTSP"}}
_GIBBERISH = "what it answers is not ONVIF that can be understood; give the stream's rtsp:// address instead"


def smallest_stream(settings: Source) -> str:
    """From `onvif://user:password@host:port` to what `source.url` should be. Raises InputError."""
    asked = settings.model_copy(update={"url": settings.url.replace(SCHEME, "http://", 1)})
    camera = urlsplit(camera_address(asked))
    try:
        stream = urlsplit(asyncio.run(asyncio.wait_for(_ask(camera), PATIENCE_S)))
        port = f":{stream.port}" if stream.port else ""
    except ImportError:
        raise InputError(onvif.NO_EXTRA) from None
    except Exception as error:  # SOAP from a camera's firmware can fail in any way.
        raise InputError(f"{shown(settings.url)}: {onvif.cause(error, PATIENCE_S) or _GIBBERISH}") from None
    if stream.scheme not in ("rtsp", "rtsps", "http", "https"):
        raise InputError(f"{shown(settings.url)}: it names no stream that can be played")
    # The host that it names may be out of date, and the password must go to no other.
    host = camera.netloc.rpartition("@")[2].removesuffix(f":{camera.port}")
    secret = "" if settings.password_file else f":{camera.password}"
    netloc = f"{camera.username}{secret}@{host}{port}" if camera.username else host + port
    return stream._replace(netloc=netloc).geturl()


async def _ask(address: SplitResult) -> str:
    camera = onvif.client(address)
    try:
        await camera.update_xaddrs()
        media = await camera.create_media_service()
        if not (profiles := await media.GetProfiles()):
            return ""
        request = {"StreamSetup": _OVER_RTSP, "ProfileToken": min(profiles, key=_cost).token}
        return str((await media.GetStreamUri(request)).Uri).strip()
    finally:
        await camera.close()


def _cost(profile: Any) -> tuple[float, bool]:
    """Of two that are alike, JPEG comes last: FFmpeg reads only some cameras' form of it over RTSP."""
    encoder = profile.VideoEncoderConfiguration
    size = encoder and encoder.Resolution
    return (size and size.Width * size.Height) or math.inf, bool(encoder and encoder.Encoding == "JPEG")
