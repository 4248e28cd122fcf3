"""A backup as a file: a zip of known names only, and not compressed, so that nothing in it can swell."""

import os
import re
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, Literal

from pydantic import BaseModel

from edge.errors import InputError
from edge.service.changes import CHANGES_FILE, PRIVACY_FILE
from edge.service.ledger import UNSAVED_FILE
from edge.settings.catalog import declarations

MANIFEST, CONFIG, MODEL = "edgewatch-backup.json", "config.toml", "model.onnx"
MAX_BYTES = 512 << 20
MEMORIES = ("memory.npz", "replay-memory.npz")
_STATE = (CHANGES_FILE, PRIVACY_FILE, UNSAVED_FILE, *MEMORIES, "memory.npz.unconfirmed", "head.json")
_CERTIFICATE = re.compile(r"certificates/[\w%~-][\w.%~-]{0,200}", re.ASCII)
DIRECTORY, PROFILE = "state.directory", "device.profile"
NETWORK = "detector.options.model"
FILE_KEYS = {".".join(key) for key, declared in declarations().items() if declared.path} - {DIRECTORY}
"""The settings that name a file."""


class Manifest(BaseModel):
    format: Literal[1]
    device: str
    """The id that was in force. A default one follows the board."""
    members: list[str]


@dataclass(frozen=True)
class Backup:
    device: str
    config: bytes
    files: dict[str, bytes]
    """By the setting that names each."""
    state: dict[str, bytes]
    """By their paths in the state directory."""
    model: bytes
    """The one that `model fetch` stored, if it did."""


def state_files(folder: Path) -> list[str]:
    """Those in this state directory that belong in a backup. Clips and the timeline do not."""
    found = [*_STATE, *(f"certificates/{path.name}" for path in folder.glob("certificates/*"))]
    return [name for name in found if _is_state(name) and (folder / name).is_file()]


def is_backup(path: Path) -> bool:
    if not (path.is_file() and zipfile.is_zipfile(path)):
        return False
    with zipfile.ZipFile(path) as archive:
        return MANIFEST in archive.namelist()


def write(file: BinaryIO, backup: Backup) -> None:
    members = {CONFIG: backup.config} | ({MODEL: backup.model} if backup.model else {})
    members |= {f"files/{key}": content for key, content in backup.files.items()}
    members |= {f"state/{name}": content for name, content in backup.state.items()}
    manifest = Manifest(format=1, device=backup.device, members=list(members))
    with zipfile.ZipFile(file, "w") as archive:
        # Each is marked private, for whoever unpacks it.
        for name, content in {MANIFEST: manifest.model_dump_json().encode(), **members}.items():
            archive.writestr(name, content)
    if file.tell() > MAX_BYTES:
        raise InputError(f"a backup may have at most {MAX_BYTES >> 20} MB")


def read(path: Path) -> Backup:
    try:
        if not path.is_file():
            raise InputError(f"{path}: no such file")
        with path.open("rb") as file:
            return _read(file)
    except InputError:
        raise
    except PermissionError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from None
    except Exception as error:  # zipfile raises many kinds.
        raise InputError(f"{path}: is damaged, or is no backup of edgewatch: {str(error)[:200]}") from None


def _read(file: BinaryIO) -> Backup:
    size = os.fstat(file.fileno()).st_size
    if size > MAX_BYTES:
        raise ValueError(f"it has more than {MAX_BYTES >> 20} MB")
    with zipfile.ZipFile(file) as archive:
        entries = archive.infolist()
        if MANIFEST not in archive.namelist():
            raise ValueError(f"it has no {MANIFEST}")
        if any(entry.compress_type for entry in entries) or sum(entry.file_size for entry in entries) > size:
            raise ValueError("it was packed by another program")
        members = {entry.filename: archive.read(entry) for entry in entries}
    try:
        manifest = Manifest.model_validate_json(members.pop(MANIFEST))
    except ValueError:
        raise ValueError(f"its {MANIFEST} is not of a format that this release knows") from None
    if (
        sorted(manifest.members) != sorted(members)
        or len(entries) != len(members) + 1
        or CONFIG not in members
    ):
        raise ValueError("it does not hold the files that it lists")
    backup = Backup(manifest.device, members.pop(CONFIG), {}, {}, members.pop(MODEL, b""))
    for member, content in members.items():
        kind, _, name = member.partition("/")
        if kind == "files" and name in {*FILE_KEYS, PROFILE, NETWORK}:
            backup.files[name] = content
        elif kind == "state" and _is_state(name):
            backup.state[name] = content
        else:
            raise ValueError(f"{member!r} has no place in one")
    return backup


def _is_state(name: str) -> bool:
    return name in _STATE or bool(_CERTIFICATE.fullmatch(name))
