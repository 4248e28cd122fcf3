"""The state folder as a whole: it has one daemon, and a change of folder loses no privacy area."""

import fcntl
import hashlib
import logging
import os
import shlex
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from edge.errors import InputError
from edge.runtime.store import write_atomically
from edge.service.changes import CHANGES_FILE, PRIVACY_FILE, Ground, Stored, read_changes
from edge.service.ledger import CAMERA, UNSAVED_FILE
from edge.settings.schema import Settings
from edge.settings.service import State

log = logging.getLogger(__name__)


class Lock:
    """Held until `release` or the end of the process. It is on the folder itself, and so needs no space."""

    def __init__(self, folder: Path) -> None:
        """Raises InputError if another daemon has it. A folder that cannot be made needs none."""
        self.folder = Path(os.path.realpath(folder))
        self._descriptor: int | None = None
        with suppress(OSError):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._descriptor = os.open(folder, os.O_RDONLY)
            try:
                fcntl.flock(self._descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                self.release()
                raise InputError(
                    f"state.directory: {folder} is in use by another edgewatch; "
                    "stop that one, or give each its own state.directory"
                ) from None

    def release(self) -> None:
        if self._descriptor is not None:
            os.close(self._descriptor)
            self._descriptor = None


def check_new_id(settings: Settings) -> None:
    """Raises InputError if this may be a renamed camera, which would start without its privacy areas."""
    folder = settings.state.folder(settings.device)
    if settings.state.chosen or os.access(folder, os.F_OK):
        return
    found = {path.parent: read_changes(path.parent) for path in folder.parent.glob(f"*/{PRIVACY_FILE}")}
    if others := sorted(old for old, stored in found.items() if stored.private or stored.privacy_lost):
        new = shlex.quote(str(folder))
        moves = " or ".join(f"`mv {shlex.quote(str(old))} {new}`" for old in others)
        raise InputError(
            f"device.id: {settings.device.id} is new here, and privacy areas were drawn under another id. "
            f"If it is the same camera, stop the daemon and keep them with {moves}. "
            f"If it is another camera, run `mkdir -m 700 {new}`."
        )


def check_move(old: Path, new: Path) -> None:
    """Raises InputError unless a running daemon can take its privacy areas from one folder to the other."""
    if _of_another_view(_movable(old), read_changes(new)):
        raise InputError(
            f"state.directory: {new} holds privacy areas that were drawn on another view; "
            "restart to use those, or empty it to keep the present ones"
        )


def left_behind(settings: Settings, config: Path | None = None) -> Stored | None:
    """At a start in another folder than the last, what that one holds, if it is private."""
    try:
        folder, last = settings.state.folder(settings.device), _last_folder(settings, config)
        old = last or State().folder(settings.device)
    except RuntimeError:
        return None  # This user has no home.
    used = any(os.access(folder / name, os.F_OK) for name in (CHANGES_FILE, PRIVACY_FILE, "memory.npz"))
    private = any(os.access(old / name, os.R_OK) for name in (PRIVACY_FILE, UNSAVED_FILE))
    if old == folder or (used and not last) or not private:
        return None
    try:
        Lock(old).release()
    except InputError:
        return None  # It is another camera's.
    if _of_another_view(stored := _movable(old), read_changes(folder)):
        return None
    log.info("Taking over the privacy areas and remote changes in %s", old)
    if os.access(old / UNSAVED_FILE, os.F_OK):
        grounds = {CAMERA: Ground(), **stored.grounds}
        return replace(stored, grounds={source: ground.doubted() for source, ground in grounds.items()})
    return stored


def note_folder(settings: Settings, config: Path | None) -> None:
    """Leave word in the default folder of where this file's daemon keeps its state, if that has changed."""
    with suppress(OSError, RuntimeError):
        folder, default = settings.state.folder(settings.device), State().folder(settings.device)
        if (note := _note(settings, config)) and folder != (_last_folder(settings, config) or default):
            write_atomically(note, lambda file: file.write(bytes(folder)))


def _last_folder(settings: Settings, config: Path | None) -> Path | None:
    with suppress(OSError):
        if note := _note(settings, config):
            return Path(os.fsdecode(note.read_bytes()))
    return None


def _note(settings: Settings, config: Path | None) -> Path | None:
    """Cameras may share an id, and so a default folder, but each has a file of its own."""
    if not config or not config.is_file():
        return None
    name = hashlib.sha256(os.fsencode(os.path.abspath(config))).hexdigest()[:16]  # noqa: PTH100 (keeps links)
    return State().folder(settings.device) / f"directory-{name}"


def _of_another_view(here: Stored, there: Stored) -> bool:
    homes = [{ground.home for ground in stored.grounds.values()} for stored in (here, there)]
    return any(record not in here.private for record in there.private) and not homes[0] & homes[1]


def _movable(folder: Path) -> Stored:
    if (stored := read_changes(folder)).privacy_lost:
        raise InputError(
            f"state.directory: {folder / PRIVACY_FILE} is damaged, so its areas cannot be taken along; "
            "delete it, and draw them again"
        )
    return stored
