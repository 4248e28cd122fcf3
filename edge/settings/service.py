"""Settings of the daemon and its broker."""

import os
from pathlib import Path
from typing import Annotated, NamedTuple
from urllib.parse import quote, unquote, urlsplit

from pydantic import AfterValidator, SecretStr, field_validator

from edge.settings.declare import Section, setting
from edge.settings.names import check_name, default_id

PORTS = {"mqtt": 1883, "tcp": 1883, "mqtts": 8883, "ssl": 8883}
Name = Annotated[str, AfterValidator(check_name)]


class Device(Section):
    id: str = setting(
        "",
        "The device's name in MQTT topics. By default, the host name and a suffix unique to the board.",
        validate_default=True,
    )
    name: str = setting("", "The name that people see. By default, the id.", max_length=100)
    profile: str = setting("", "A board profile to start from: a name in `firmware_configs/`, or a file.")

    @field_validator("id")
    @classmethod
    def _usable(cls, name: str) -> str:
        if name == "group":
            raise ValueError("the name 'group' is taken by the group topics")
        return check_name(name or default_id())


class State(Section):
    directory: str = setting(
        "",
        "Where the daemon keeps remote changes and what it has learned. "
        "By default, systemd's state directory or `~/.local/state/edgewatch/<id>` (`default` with no id).",
        path=True,
    )

    @property
    def chosen(self) -> str:
        """The directory that the user or systemd gives. Without one, it is named after the device."""
        return self.directory or os.environ.get("STATE_DIRECTORY", "")

    def folder(self, device: Device) -> Path:
        if self.chosen:
            return Path(self.chosen)
        # The default id follows the host name, and renaming a host must not lose its privacy areas.
        name = "default" if device.id == default_id() else device.id
        return Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state", "edgewatch", name)


class Address(NamedTuple):
    host: str
    port: int
    tls: bool
    username: str
    password: SecretStr


def _split(url: str) -> tuple[str, str, str, str]:
    """The scheme, the user name, the password and the rest."""
    scheme, _, rest = url.strip().partition("://") if "://" in url else ("mqtt", "", url.strip())
    # Split at the last @ first: people paste passwords with @, / and # in them unescaped.
    login, _, place = rest.rpartition("@")
    username, _, password = login.partition(":")
    return scheme, unquote(username), unquote(password), place


def broker_address(url: str) -> Address:
    """Take apart `mqtt://user:password@host:port`, of which only the host is needed."""
    scheme, username, password, place = _split(url)
    try:
        parts = urlsplit(f"//{place}")
        port = PORTS[scheme.lower()] if parts.port is None else parts.port
        host = (parts.hostname or "").encode("idna").decode()
        usable = host and port and scheme.lower() in PORTS and " " not in host and parts.path in ("", "/")
    except (KeyError, ValueError):
        usable = False
    if not usable:
        raise ValueError("must look like mqtt://host:1883, or mqtts://host:8883 for TLS")
    return Address(host, port, PORTS[scheme.lower()] == 8883, username, SecretStr(password))


class Mqtt(Section):
    broker: str = setting(
        "", "The broker, as `mqtt://host:port`, or `mqtts://` for TLS. With none, events are printed."
    )
    username: str = setting("", "The login at the broker.")
    password: SecretStr = setting(SecretStr(""), "The login's password.")
    password_file: str = setting(
        "", "A file that holds the password. By default, the systemd credential `mqtt-password`.", path=True
    )
    ca_file: str = setting("", "A private CA's certificate, trusted in place of the system's.", path=True)
    cert_file: str = setting("", "A client certificate to show to the broker.", path=True)
    key_file: str = setting("", "The client certificate's key, unless it is in the same file.", path=True)
    snapshots: bool = setting(False, "Let pictures leave the device: one with each alert, and on request.")
    remote_config: bool = setting(True, "Accept changes of settings, and commands, over MQTT.")
    groups: tuple[Name, ...] = setting(("all",), "The group topics that this device obeys.", max_length=16)
    discovery: bool = setting(True, "Announce the device to Home Assistant.")
    discovery_prefix: str = setting(
        "homeassistant", "Home Assistant's discovery prefix.", pattern=r"^[\w-]+(/[\w-]+)*$", max_length=100
    )

    @field_validator("broker")
    @classmethod
    def _well_formed(cls, url: str) -> str:
        if not url or not broker_address(url).password.get_secret_value():
            return url
        # Spelled by the book, so that the password is known for one wherever the address is shown.
        scheme, username, password, place = _split(url)
        return f"{scheme}://{quote(username, safe='@')}:{quote(password, safe='')}@{place}"
