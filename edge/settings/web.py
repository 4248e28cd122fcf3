"""Settings of the page, of recording and of pictures."""

import os
import re
import socket
from ipaddress import ip_address
from urllib.parse import urlsplit

from pydantic import SecretStr, field_validator

from edge.errors import InputError
from edge.settings.declare import Section, setting
from edge.settings.passwords import read_password

CREDENTIAL = "web-password"
BEHIND_GATEWAY = "EDGEWATCH_GATEWAY"
"""Set for the cameras of a container, whose own addresses nobody else can reach."""
_HOST_NAME = r"[a-z0-9_-]{1,63}(\.[a-z0-9_-]{1,63})*"


def is_address(host: str) -> bool:
    try:
        ip_address(host)
    except ValueError:
        return False
    return True


def is_loopback(host: str) -> bool:
    return ip_address(host).is_loopback if is_address(host) else host == "localhost"


def board_name() -> str:
    return socket.gethostname().split(".")[0].lower()


class Web(Section):
    enabled: bool = setting(False, "Serve the live page, the stream, health and metrics.")
    host: str = setting(
        "127.0.0.1", "The address to listen on; `0.0.0.0` is every one. Any but loopback needs a password."
    )
    port: int = setting(8470, "The port to listen on.", ge=1, le=65535)
    password: SecretStr = setting(SecretStr(""), "The password that every route then needs.")
    password_file: str = setting(
        "", "A file that holds the password. By default, the systemd credential `web-password`.", path=True
    )
    url: str = setting(
        "", "The page's address, if it is reached through a proxy or by a name of your own.", max_length=200
    )

    @field_validator("host")
    @classmethod
    def _bare(cls, host: str) -> str:
        host = host.strip().strip("[]").lower()
        if not is_address(host) and not re.fullmatch(_HOST_NAME, host):
            raise ValueError("must be an address such as 127.0.0.1 or 0.0.0.0, with no port and no http://")
        return host

    @field_validator("url")
    @classmethod
    def _well_formed(cls, url: str) -> str:
        if not (url := url.strip()):
            return url
        try:
            parts = urlsplit(url)
            host = parts.hostname or ""
            usable = parts.port != 0 and (is_address(host) or re.fullmatch(_HOST_NAME, host))
        except ValueError:
            usable = False
        if not usable or parts.scheme not in ("http", "https") or re.search(r"[\s@?#]", url):
            raise ValueError("must look like https://camera.example.org/")
        return url.rstrip("/") + "/"

    def link(self) -> str:
        """The address to give to people, or "" if it is not known."""
        if self.url or BEHIND_GATEWAY in os.environ:
            return self.url
        host = f"{board_name()}.local" if self.host in ("0.0.0.0", "::") else self.host
        return f"http://[{host}]:{self.port}/" if ":" in host else f"http://{host}:{self.port}/"

    def required_password(self) -> str:
        """The password, or "" if there is none. Raises InputError if others could then open the page."""
        password = read_password("web", self.password, self.password_file, CREDENTIAL)
        if self.password_file and not password:
            raise InputError(f"web.password_file: the first line of {self.password_file} is empty")
        for key, host in (("web.host", self.host), ("web.url", urlsplit(self.url).hostname)):
            if host and not password and not is_loopback(host):
                raise InputError(
                    f"{key}: {host} would show the camera to others, so it needs a password; "
                    "set web.password or web.password_file"
                )
        return password


class Recording(Section):
    enabled: bool = setting(False, "Record a clip of each alert, and keep the timeline across restarts.")
    before_s: float = setting(5, "How long before its cause appeared a clip starts.", unit="s", ge=0, le=30)
    after_s: float = setting(5, "How long after the last movement a clip ends.", unit="s", ge=0, le=60)
    max_mb: float = setting(500, "The most that all clips may take.", unit="MB", ge=1, le=1_000_000)
    max_days: float = setting(7, "How long a clip is kept.", unit="days", gt=0, le=3650)


class Pictures(Section):
    paused: bool = setting(
        False, "Show, send and record no picture of any kind. Detection goes on.", remote=True
    )
