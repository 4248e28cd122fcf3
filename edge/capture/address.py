"""A network camera's address, from how people type it to how FFmpeg needs it."""

import re
from urllib.parse import quote, unquote, urlsplit

from pydantic import SecretStr

from edge.errors import InputError
from edge.runtime.redact import shown
from edge.settings.head import Head
from edge.settings.passwords import read_password
from edge.settings.source import Source as SourceSettings

SCHEMES = ("rtsp", "rtsps", "http", "https", "rtmp", "rtmps", "tcp", "udp")
PLACEHOLDER = "{password}"


def camera_address(settings: SourceSettings | Head, section: str = "source") -> str:
    """With its password in place and escaped. Raises InputError."""
    typed = settings.url.strip()
    scheme, rest = typed.split("://", 1)
    if scheme == "onvif":
        raise InputError(f"{shown(typed)}: give this to `edgewatch setup --source`, which finds its stream")
    if scheme.lower() not in SCHEMES:
        raise InputError(f"{shown(typed)}: the address must begin with one of {', '.join(SCHEMES)}")
    url = f"{scheme.lower()}://{_with_password(rest, settings.password_file, section)}"
    try:
        parts = urlsplit(url)
        valid = bool(parts.hostname) and parts.port != 0
    except ValueError:
        valid = False
    if not valid:
        raise InputError(
            f"{shown(typed)}: the address needs a host, after an at sign if it has a login, "
            "and any port must be 1 to 65535"
        )
    return url


def redirected(url: str, location: str) -> str | None:
    """`location` with the login and query of `url`, unless that would send them elsewhere or out of TLS."""
    try:
        old, new = urlsplit(url), urlsplit(location)
        if new.hostname != old.hostname or new.port == 0 or not new.scheme.startswith(old.scheme):
            return None
    except ValueError:
        return None
    login, at, _ = old.netloc.rpartition("@")
    return new._replace(
        netloc=login + at + new.netloc.rpartition("@")[2], query=new.query or old.query
    ).geturl()


def _with_password(rest: str, file: str, section: str) -> str:
    user, password, place = _split(rest)
    password = "" if password == PLACEHOLDER else unquote(password)
    lacking = (user and not password) or PLACEHOLDER in place
    if file and not user and not lacking:
        raise InputError(
            f"{section}.password_file: {section}.url needs user@ before its host, or {PLACEHOLDER}"
        )
    if file or lacking:
        password = read_password(section, SecretStr(password), file, f"{section}-password")
    if not password and (file or PLACEHOLDER in rest):
        raise InputError(f"{section}.password_file: must name a file with the password on its first line")
    password = quote(password, safe="")
    login = f"{quote(unquote(user), safe='')}:{password}@" if place != rest else ""
    return login + place.replace(PLACEHOLDER, password).replace(" ", "%20")


def _split(rest: str) -> tuple[str, str, str]:
    """The user, the password and what follows them. A password that was typed as it is may hold anything."""
    if login := re.fullmatch(r"([^:/\[]*):(?![0-9]{1,5}/)(.*)@([^@]*)", rest, re.DOTALL):
        return login[1], login[2], login[3]
    if login := re.fullmatch(r"([^:/?\[]*)@(.*)", rest, re.DOTALL):
        return login[1], "", login[2]
    return "", "", rest
