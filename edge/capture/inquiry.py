"""Asks a camera why FFmpeg failed, which calls a redirect or a digest that it lacks a refused login."""

import re
import socket
from urllib.parse import urlsplit

import av

_PORTS = {"http": 80, "rtsp": 554}
_DIGEST = re.compile(r"^www-authenticate: *digest (.*)", re.IGNORECASE | re.MULTILINE)
_ALGORITHM = re.compile(r"""\balgorithm *= *"?([\w-]{1,20})""", re.IGNORECASE)
_REDIRECT = re.compile(r"\S+ 30\d\b.*?^location: *((?:rtsp|http)s?://[^\s/]\S*)", re.I | re.M | re.DOTALL)
_MOST_BYTES = 1 << 14


def inquire(url: str, timeout_s: float) -> str:
    """The head of the camera's answer, or "". No login is sent, so none can fail."""
    try:
        return _headers(url, timeout_s)
    except (OSError, KeyError):
        return ""


def redirect(answer: str) -> str | None:
    return found[1] if (found := _REDIRECT.match(answer)) else None


def unknown_digest(answer: str) -> str | None:
    """The digest that FFmpeg was asked for, if it cannot make it."""
    challenges = _DIGEST.findall(answer)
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
