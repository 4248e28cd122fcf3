"""The way to an ONVIF camera, for finding its stream and for turning its head. It needs the extra `onvif`."""

import asyncio
import logging
from typing import Any
from urllib.parse import SplitResult, unquote

NO_EXTRA = "ONVIF needs an extra: run `pip install '.[onvif]'` in edgewatch's clone"
_REFUSED = ("notauthorized", "not authorized", "unauthorized", "authentic")


def client(address: SplitResult) -> Any:
    """Call it in the loop that will use it, and close it there. It asks no host but this one."""
    from onvif import ONVIFCamera

    logging.getLogger("zeep").setLevel(logging.CRITICAL)
    login = unquote(address.username or ""), unquote(address.password or "")
    place = address.hostname or "", address.port or 80
    return ONVIFCamera(*place, *login, no_cache=True, adjust_time=True, nat_override=True)


def refused(error: Exception) -> bool:
    said = " ".join(map(str, [error, *(getattr(error, "subcodes", None) or ())])).lower()
    return any(words in said for words in _REFUSED) or getattr(error, "status_code", None) == 401


def cause(error: Exception, patience_s: float) -> str | None:
    """In our own words, since the camera's may repeat the login. None if its answer made no sense."""
    if isinstance(error, asyncio.TimeoutError):
        return f"no answer for {patience_s:g} s"
    if isinstance(error, OSError):
        return "it cannot be reached; check the port, and that ONVIF is turned on in the camera"
    if refused(error):
        return "the camera refused the user name or password; some need a separate user for ONVIF"
    return None
