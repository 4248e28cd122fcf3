"""The password: people type it into a form and get a cookie, and programs send it with each request."""

import base64
import hashlib
import hmac
import logging
import secrets
import time
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

from aiohttp import web

from edge.outputs.web.origins import POLICY
from edge.outputs.web.sessions import SESSION_S, Sessions
from edge.runtime.token_bucket import TokenBucket
from edge.settings.web import Web, is_loopback

log = logging.getLogger(__name__)
GUESSES, GUESS_EVERY_S = 5, 12
"""For each address: this many at once, and then one in this time."""
ALL_GUESSES, ALL_GUESSES_EVERY_S = 30, 2
"""For all addresses together, except those that have given the right password."""
_REMEMBERED = 1024
_TOO_MANY = "Too many wrong passwords. Try again in a moment."


class Guesses:
    def __init__(self) -> None:
        self._each: dict[str, TokenBucket] = {}
        self._all = TokenBucket(ALL_GUESSES, 1 / ALL_GUESSES_EVERY_S)
        self._known: set[str] = set()

    def judge(self, address: str, right: bool, now: float) -> bool | None:
        """None if the address may not guess now. Then even the right password must be refused."""
        own = self._each.pop(address, TokenBucket(GUESSES, 1 / GUESS_EVERY_S))
        self._each[address] = own
        if len(self._each) > _REMEMBERED:
            oldest = next(iter(self._each))
            del self._each[oldest]
            self._known.discard(oldest)
        limits = [own] if address in self._known else [own, self._all]
        if not all(limit.take(now) for limit in limits):
            return None
        if right:
            self._known.add(address)
            for limit in limits:
                limit.take(now, cost=-1)
        return right


class Login:
    def __init__(self, password: str, settings: Web, folder: Path) -> None:
        self._sessions = Sessions(password, folder)
        self._key = secrets.token_bytes(32)
        self._password = self._signature(b"password " + password.encode())
        self._settings = settings
        # Cookies do not tell ports apart, and a board may run two cameras.
        self._cookie = f"edgewatch-{settings.port}"
        self._guesses = Guesses()
        self._form = Path(__file__).with_name("login.html").read_text(encoding="utf-8")

    async def refusal(self, request: web.Request) -> web.Response | None:
        """The answer to a request that may not go on: a refusal, the form, or the form's outcome."""
        if request.path == "/" and request.method == "POST":
            return await self._sign_in(request)
        if self.has_session(request):
            signs_out = request.path == "/api/session" and request.method == "DELETE"
            return await self._sign_out(request) if signs_out else None
        guess = _sent_password(request)
        verdict = guess is not None and self._judge(request, guess)
        if verdict:
            return None
        if verdict is None:
            return web.Response(status=429, text=_TOO_MANY, headers={"Retry-After": str(GUESS_EVERY_S)})
        if request.path == "/" and "text/html" in request.headers.get("Accept", ""):
            return self._ask(401, "")
        # Basic would make a browser put its own dialog over the page.
        from_page = "X-Requested-With" in request.headers or "Upgrade" in request.headers
        challenge = "Cookie" if from_page else 'Basic realm="edgewatch", charset="UTF-8"'
        return web.Response(
            status=401, text="the password is needed", headers={"WWW-Authenticate": challenge}
        )

    async def _sign_in(self, request: web.Request) -> web.Response:
        form = parse_qs((await request.read()).decode(errors="replace"))
        verdict = self._judge(request, form.get("password", [""])[0].encode())
        if not verdict:
            return (
                self._ask(429, _TOO_MANY) if verdict is None else self._ask(401, "That is not the password.")
            )
        # A notification's link names a clip, and signing in must lead on to that.
        query = request.rel_url.raw_query_string
        response = web.Response(status=303, headers={"Location": f"./?{query}" if query else "./"})
        self._set_cookie(request, response, await self._sessions.begin(), SESSION_S)
        return response

    async def _sign_out(self, request: web.Request) -> web.Response:
        await self._sessions.end(request.cookies[self._cookie])
        response = web.json_response({"ok": True})
        self._set_cookie(request, response, "", 0)
        return response

    def _set_cookie(self, request: web.Request, response: web.Response, token: str, seconds: int) -> None:
        origin, url = request.headers.get("Origin", ""), self._settings.url
        # A proxy may serve other things under other paths, and they have no need of this cookie.
        path = urlsplit(url).path if url.startswith(f"{origin}/") else "/"
        response.set_cookie(
            self._cookie,
            token,
            path=path,
            max_age=seconds,
            httponly=True,
            samesite="Lax",
            secure=origin.startswith("https:"),
        )

    def has_session(self, request: web.Request) -> bool:
        return self._sessions.holds(request.cookies.get(self._cookie, ""))

    def _signature(self, message: bytes) -> str:
        return hmac.new(self._key, message, "sha256").hexdigest()

    def _judge(self, request: web.Request, guess: bytes) -> bool | None:
        address = request.remote or ""
        if self._settings.url and is_loopback(address):
            # Only the last is the proxy's own word.
            forwarded = ",".join(request.headers.getall("X-Forwarded-For", []))
            address = forwarded.rpartition(",")[2].strip()[:64] or address
        right = hmac.compare_digest(self._signature(b"password " + guess), self._password)
        verdict = self._guesses.judge(address, right, time.monotonic())
        if verdict is False:
            log.warning("A wrong password for the page came from %r", address)
        return verdict

    def _ask(self, status: int, remark: str) -> web.Response:
        # The form carries its own style, since every other route needs the password.
        style = self._form.partition("<style>")[2].partition("</style>")[0]
        digest = base64.b64encode(hashlib.sha256(style.encode()).digest()).decode()
        headers = {
            "Content-Security-Policy": f"{POLICY}; style-src 'sha256-{digest}'",
            "WWW-Authenticate": "Cookie",
        }
        page = self._form.replace("{remark}", remark)
        return web.Response(status=status, text=page, content_type="text/html", headers=headers)


LOGIN = web.AppKey("login", Login)


def _sent_password(request: web.Request) -> bytes | None:
    """From HTTP Basic, with any user name, or as a bearer token."""
    scheme, _, value = request.headers.get("Authorization", "").partition(" ")
    if scheme.lower() == "bearer":
        return value.encode(errors="surrogateescape")
    try:
        return base64.b64decode(value).partition(b":")[2] if scheme.lower() == "basic" else None
    except ValueError:
        return None
