"""Asks an ONVIF camera for the address of its smallest stream."""

import asyncio
import logging
import math
from typing import Any
from urllib.parse import unquote, urlsplit

from edge.capture.address import camera_address
from edge.errors import InputError
from edge.runtime.redact import shown
from edge.settings.source import Source

SCHEME = "onvif://"
PATIENCE_S = 20
_OVER_RTSP = {"Stream": "RTP-Unicast", "Transport": {"Protocol": "RTSP"}}
_REFUSED = ("notauthorized", "not authorized", "unauthorized", "authentic")


def smallest_stream(settings: Source) -> str:
    """From `onvif://user:password@host:port` to what `source.url` should be. Raises InputError."""
    asked = settings.model_copy(update={"url": settings.url.replace(SCHEME, "http://", 1)})
    camera = urlsplit(camera_address(asked))
    login = unquote(camera.username or ""), unquote(camera.password or "")
    try:
        asking = _ask(camera.hostname or "", camera.port or 80, *login)
        stream = urlsplit(asyncio.run(asyncio.wait_for(asking, PATIENCE_S)))
        port = f":{stream.port}" if stream.port else ""
    except ImportError:
        raise InputError("ONVIF needs an extra: run `pip install '.[onvif]'` in edgewatch's clone") from None
    except Exception as error:  # SOAP from a camera's firmware can fail in any way.
        raise InputError(f"{shown(settings.url)}: {_cause(error)}") from None
    if stream.scheme not in ("rtsp", "rtsps", "http", "https"):
        raise InputError(f"{shown(settings.url)}: it names no stream that can be played")
    # The host that it names may be out of date, and the password must go to no other.
    host = camera.netloc.rpartition("@")[2].removesuffix(f":{camera.port}")
    secret = "" if settings.password_file else f":{camera.password}"
    netloc = f"{camera.username}{secret}@{host}{port}" if camera.username else host + port
    return stream._replace(netloc=netloc).geturl()


async def _ask(host: str, port: int, user: str, password: str) -> str:
    from onvif import ONVIFCamera

    logging.getLogger("zeep").setLevel(logging.CRITICAL)
    camera = ONVIFCamera(host, port, user, password, no_cache=True, adjust_time=True, nat_override=True)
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


def _cause(error: Exception) -> str:
    if isinstance(error, asyncio.TimeoutError):
        return f"no answer for {PATIENCE_S} s"
    if isinstance(error, OSError):
        return "it cannot be reached; check the port, and that ONVIF is turned on in the camera"
    said = " ".join(map(str, [error, *(getattr(error, "subcodes", None) or ())])).lower()
    if any(words in said for words in _REFUSED) or getattr(error, "status_code", None) == 401:
        return "the camera refused the user name or password; some need a separate user for ONVIF"
    return "what it answers is not ONVIF that can be understood; give the stream's rtsp:// address instead"
