"""Names that users choose. They become levels of MQTT topics and parts of dotted keys."""

import hashlib
import re
import socket
import unicodedata
import uuid
from contextlib import suppress
from pathlib import Path

MAX_NAME = 64
PUNCTUATION = " _-'\N{RIGHT SINGLE QUOTATION MARK}()&"
# The board's serial number comes first, because a copied SD card carries its machine-id along.
IDENTITIES = (Path("/proc/device-tree/serial-number"), Path("/etc/machine-id"))


def check_name(name: str) -> str:
    if not 0 < len(name) <= MAX_NAME:
        raise ValueError(f"a name must have 1 to {MAX_NAME} characters")
    if name != name.strip():
        raise ValueError(f"the name {name!r} must not begin or end with a space")
    for character in name:
        if unicodedata.category(character)[0] not in "LMN" and character not in PUNCTUATION:
            raise ValueError(
                f"the name {name!r} must not contain {character!r}; use letters, digits, spaces, _ and -"
            )
    return name


def slug(name: str) -> str:
    """The name in ASCII letters, digits, _ and -. Different names give different slugs."""
    plain = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
    plain = re.sub(r"[^\w-]+", "_", plain)
    return name if plain == name else f"{plain}_{_digest(name.encode())}"


def default_id() -> str:
    """The host name, and a suffix that tells apart two boards both called raspberrypi."""
    host = re.sub(r"[^a-z0-9_-]", "", socket.gethostname().split(".")[0].lower())[:40]
    return f"{host or 'camera'}-{_digest(_identity())}"


def _identity() -> bytes:
    for path in IDENTITIES:
        with suppress(OSError):
            if identity := path.read_bytes().strip(b"0\0\n"):
                return identity
    return str(uuid.getnode()).encode()


def _digest(data: bytes) -> str:
    return hashlib.sha256(b"edgewatch" + data).hexdigest()[:6]
