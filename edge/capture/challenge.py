"""Asks a camera how it wants a login to be proved, since FFmpeg calls every failure a refusal."""

import re
import socket
from urllib.parse import urlsplit

import av

_PORTS = {"http": 80, "rtsp": 554}
_DIGEST = re.compile(r"^www-authenticate: *digest (.*)", re.IGNORECASE | re.MULTILINE)
_ALGORITHM = re.compile(r"""\balgorithm *= *"?([\w-]{1,20})""", re.IGNORECASE)
_MOST_BYTES = 1 << 14


def unknown_digest(url: str, timeout_s: float) -> str | None:
    """The digest that FFmpeg was asked for, if it cannot make it. No login is sent, so none can fail."""
    try:
        challenges = _DIGEST.findall(_headers(url, timeout_s))
    except (OSError, KeyError):
        return None
    # Of several, FFmpeg answers the last.
    named = _ALGORITHM.search(challenges[-1]) if challenges else None
    known = ("MD5", "SHA-256", "SHA-512-256") if av.library_versions["libavformat"][0] >= 63 else ("MD5",)
    return named[1] if named and named[1].upper().removesuffix("-SESS") not in known else None


def _headers(url: str, timeout_s: float) -> str:
    parts = urlsplit(url)
    place = parts.netloc.rpartition("@")[2]
    # A query may hold a login of its own.
    path = parts.path or "/"
    request = (
        f"DESCRIBE rtsp://{place}{path} RTSP/1.0\r\nCSeq: 1\r\n\r\n"
        if parts.scheme == "rtsp"
        else f"GET {path} HTTP/1.1\r\nHost: {place}\r\nConnection: close\r\n\r\n"
    )
    with socket.create_connection((parts.hostname, parts.port or _PORTS[parts.scheme]), timeout_s) as camera:
        camera.sendall(request.encode())
        answer = b""
        while b"\r\n\r\n" not in answer and len(answer) < _MOST_BYTES and (more := camera.recv(_MOST_BYTES)):
            answer += more
    return answer.partition(b"\r\n\r\n")[0].decode("latin-1")
