"""Gets the recognition model, and stores it where the daemon looks."""

import hashlib
import os
import pwd
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from edge.errors import InputError
from edge.install.service import USER, Service
from edge.runtime.store import write_atomically
from edge.settings.model import fetched, places
from edge.settings.schema import Settings

URL = "https://github.com/Megvii-BaseDetection/YOLOX/releases/download/0.1.1rc0/yolox_nano.onnx"
SIZE = 3_659_407
DIGEST = "c789161ed43c8269fcd4e67c67eeeb4e80c622da2eb296a20bc6007bd18a0b7d"
PURPOSE = "tells people from pets and cars"


def intact(settings: Settings, service: Service | None) -> Path | None:
    """The fetched model, if there is one and it is the makers' file."""
    path = fetched(settings, service.state if service else None)
    with suppress(InputError):
        if path and path.is_file():
            _verify(_read(path), str(path))
            return path
    return None


def destination(settings: Settings, service: Service | None) -> Path:
    if not (paths := places(settings, service.state if service else None)):
        raise InputError("state.directory: set it, since this user has no home to keep the model in")
    return paths[0]


def fetch(settings: Settings, service: Service | None, source: Path | str | None = None) -> Path:
    """Store it from a file, an address or else its makers. Raises InputError, and then stores nothing."""
    path = destination(settings, service)
    if isinstance(source, Path):
        data = _verify(_read(source), str(source))
    else:
        from edge.install.download import download

        data = _verify(download(URL if source is None else source, SIZE + 1), "the download")
    try:
        _store(path, data, service)
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror}") from None
    return path


def _read(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(SIZE + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None


def _verify(data: bytes, name: str) -> bytes:
    if len(data) != SIZE:
        size = "more than" if len(data) > SIZE else f"{len(data):,} of"
        raise InputError(f"{name} is not YOLOX-Nano: it has {size} the model's {SIZE:,} bytes")
    if hashlib.sha256(data).hexdigest() != DIGEST:
        raise InputError(f"{name} is not YOLOX-Nano, or is damaged: its SHA-256 is not {DIGEST}")
    return data


def _store(path: Path, data: bytes, service: Service | None) -> None:
    missing = [folder for folder in reversed(path.parents) if not folder.exists()]
    owner = _owner((missing[0] if missing else path).parent, service)
    for folder in missing:
        folder.mkdir(mode=0o700, exist_ok=True)
        os.lchown(folder, *owner)

    def write(file: BinaryIO) -> None:
        file.write(data)
        os.fchown(file.fileno(), *owner)
        os.fchmod(file.fileno(), 0o644)  # It is no secret, and a container may run as any user.

    write_atomically(path, write)


def _owner(folder: Path, service: Service | None) -> tuple[int, int]:
    """Root fetches for the service's user or for whoever has the folder, and must not lock them out of it."""
    if os.geteuid():
        return -1, -1
    if service:
        account = pwd.getpwnam(USER)
        return account.pw_uid, account.pw_gid
    return folder.stat().st_uid, folder.stat().st_gid
