"""Keeps other websites out. A browser that visits one can reach loopback, and may hold our password."""

from urllib.parse import urlsplit

from aiohttp import web

from edge.settings.web import Web, board_name, is_address, is_loopback

_HOME_DOMAINS = ("", ".local", ".lan", ".home", ".home.arpa", ".internal", ".localdomain", ".fritz.box")
_DEFAULT_PORTS = {"http": 80, "https": 443}
POLICY = (
    "default-src 'self'; img-src 'self' data:; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
)
HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": POLICY,
    # Over plain HTTP a browser sends no Sec-Fetch-Site, and then only this stops another site's <img>.
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}


class Origins:
    def __init__(self, settings: Web) -> None:
        self._public = _place(settings.url)
        self._on_network = not is_loopback(settings.host)
        self._names = {settings.host, *([self._public[1]] if self._public else [])}
        if self._on_network:
            self._names |= {board_name() + domain for domain in _HOME_DOMAINS}

    def check(self, request: web.Request) -> None:
        """Raises the refusal, if there is one."""
        host = request.headers.get("Host", "")
        own = _place(f"http://{host}")
        # Another site can point a name of its own at us, but cannot make an address its name.
        if not own or not self._is_ours(own[1]):
            raise web.HTTPForbidden(text="this is not a name of the camera; if it should be, set web.url")
        origin = request.headers.get("Origin")
        foreign = origin is not None and (_place(origin) or "none") not in (own, self._public)
        embedded = request.headers.get("Sec-Fetch-Site", "none") not in ("none", "same-origin")
        if foreign or (embedded and not _follows_link(request)):
            raise web.HTTPForbidden(text="other websites may not use this page; behind a proxy, set web.url")

    def _is_ours(self, name: str) -> bool:
        return is_loopback(name) or name in self._names or (self._on_network and is_address(name))


def _follows_link(request: web.Request) -> bool:
    return request.method == "GET" and request.headers.get("Sec-Fetch-Dest") == "document"


def _place(url: str) -> tuple[str, str, int] | None:
    try:
        parts = urlsplit(url)
        port = parts.port or _DEFAULT_PORTS[parts.scheme]
    except (KeyError, ValueError):
        return None
    return (parts.scheme, parts.hostname.rstrip("."), port) if parts.hostname and "@" not in url else None
