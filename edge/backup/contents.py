"""Gathers a backup, and checks that one holds what a daemon can start from."""

import hashlib
import io
import uuid
import zipfile
from operator import attrgetter
from pathlib import Path
from tempfile import TemporaryDirectory

from edge.backup.archive import (
    DIRECTORY,
    FILE_KEYS,
    MAX_BYTES,
    MEMORIES,
    NETWORK,
    PROFILE,
    Backup,
    state_files,
)
from edge.errors import InputError
from edge.install import model
from edge.install.draft import Draft
from edge.pipeline.pipeline import Pipeline
from edge.service.changes import CHANGES_FILE, PRIVACY_FILE, read_changes
from edge.service.memory_format import read_memory
from edge.settings.schema import Settings
from edge.settings.tree import Tree


def gather(config: Path | None, changes: Tree) -> Backup:
    """`changes` are those of the command line, which become part of the settings."""
    draft = Draft((config or Path(uuid.uuid4().hex)).absolute())  # One that is not there starts empty.
    draft.update(changes)
    settings, home = draft.settings(), draft.path.parent
    folder, named = settings.state.folder(settings.device), named_files(settings, home)
    if not (config or state_files(folder)):
        raise InputError(f"there is nothing to back up in {folder}; name the settings with --config")
    if settings.state.directory and folder.is_relative_to(home):
        draft.set(DIRECTORY, str(folder.relative_to(home)))
    try:
        files = {key: _read(path) for key, path in named.items()}
        state = {name: _read(folder / name) for name in state_files(folder)}
        network = _read(fetched) if (fetched := model.intact(settings, None)) else b""
    except OSError as error:
        raise InputError(f"{error.filename}: cannot be read: {error.strerror}") from None
    backup = Backup(settings.device.id, draft.text().encode(), files, state, network)
    check_state(backup, f"{folder}/")
    return backup


def named_files(settings: Settings, home: Path) -> dict[str, Path]:
    """By their settings. `home` is the configuration's folder."""
    keys = FILE_KEYS | ({PROFILE} if settings.device.profile.endswith(".toml") else set())
    names = {key: attrgetter(key)(settings) for key in keys}
    names[NETWORK] = settings.detector.options.get("model")
    return {key: home / name for key, name in sorted(names.items()) if name}


def check_state(backup: Backup, place: str) -> None:
    """Raises InputError, which names the file after `place`."""
    if backup.model and hashlib.sha256(backup.model).hexdigest() != model.DIGEST:
        raise InputError(f"{place}model is not the one that `edgewatch model fetch` stores")
    for name in (CHANGES_FILE, PRIVACY_FILE):
        with TemporaryDirectory() as folder:
            if name in backup.state:
                Path(folder, CHANGES_FILE).write_bytes(backup.state[name])
            if damage := read_changes(Path(folder)).damage:
                raise InputError(f"{place}{name} is damaged: {damage}")
    for name in backup.state.keys() & MEMORIES:
        try:
            _check_memory(io.BytesIO(backup.state[name]))
        except Exception as error:  # zipfile and numpy raise many kinds.
            raise InputError(f"{place}{name} is damaged: {str(error)[:200]}") from None


def _check_memory(file: io.BytesIO) -> None:
    with zipfile.ZipFile(file) as arrays:
        if sum(entry.file_size for entry in arrays.infolist()) > 2 * MAX_BYTES:
            raise ValueError("it unpacks to more than a mosaic may take")
    file.seek(0)
    Pipeline(Settings()).recall(*read_memory(file))


def _read(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(MAX_BYTES + 1)
