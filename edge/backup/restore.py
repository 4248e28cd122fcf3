"""Puts a backup in place. All of it is checked first, and all that it replaces is kept."""

import os
import pwd
import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from typing import BinaryIO, NamedTuple

from edge.backup.archive import CONFIG, DIRECTORY, NETWORK, PROFILE, Backup, state_files
from edge.backup.contents import check_state, named_files
from edge.errors import InputError
from edge.install import model
from edge.install.draft import Draft
from edge.install.service import USER, Service
from edge.runtime.store import write_atomically
from edge.service.folder import Lock, note_folder
from edge.service.ledger import UNSAVED_FILE
from edge.settings.load import load_settings, parse_key
from edge.settings.schema import Settings
from edge.settings.tree import Tree, find

Contents = dict[Path, bytes | None]
"""None for a file that is not to be there."""


class Plan(NamedTuple):
    settings: Settings
    folder: Path
    """The state directory."""
    files: dict[Path, bytes]
    """The configuration last, after the files that it names."""
    not_followed: str
    """The backup's state directory, if the state goes elsewhere."""


def plan(backup: Backup, config: Path, changes: Tree) -> Plan:
    """Changes nothing. Raises InputError. `changes` are those of the command line."""
    with TemporaryDirectory() as name:
        scratch = Path(name)
        try:
            return _plan(backup, config, changes, scratch)
        except InputError as error:
            raise InputError(str(error).replace(f"{scratch}/", "the backup's ")) from None


def _plan(backup: Backup, config: Path, changes: Tree, scratch: Path) -> Plan:
    check_state(backup, "the backup's ")
    (scratch / CONFIG).write_bytes(backup.config)
    draft, home = Draft(scratch / CONFIG), config.parent
    if PROFILE in backup.files:
        (scratch / "profile.toml").write_bytes(backup.files[PROFILE])
        draft.set(PROFILE, "profile.toml")
    elif str(draft.get(PROFILE)).endswith(".toml"):
        raise InputError(f"the backup's settings and its files disagree about {PROFILE}")
    if NETWORK in backup.files:
        # The settings are valid only with a network that loads.
        (scratch / "network.onnx").write_bytes(backup.files[NETWORK])
        draft.set(NETWORK, str(scratch / "network.onnx"))
    stored = draft.settings()
    # A backup may not have the daemon read this machine's files, and send them out as a password.
    named = named_files(stored, scratch)
    if odd := named.keys() ^ backup.files.keys():
        raise InputError(f"the backup's settings and its files disagree about {min(odd)}")
    if stored.device.id != backup.device:
        draft.set("device.id", backup.device)
    wanted = stored.state.directory.replace(str(scratch), str(home), 1)
    directory = find(changes, ("state", "directory")) or _directory(wanted, config)
    if directory or wanted:
        draft.set(DIRECTORY, directory)
    draft.update(changes)
    settings = draft.settings()
    files = {model.destination(settings, None): backup.model} if backup.model else {}
    # A backup may not choose where a file is written.
    for key, content in backup.files.items():
        if find(changes, parse_key(key)) is None:
            path = Path(str(named[key]).replace(str(scratch), str(home), 1))
            if not _holds(path, content):
                path = config.with_name(f"{config.stem}.files") / (key + ".toml" * (key == PROFILE))
                files[path] = content
            draft.set(key, str(path))
    files[config.resolve()] = draft.text().encode()
    return Plan(settings, settings.state.folder(settings.device), files, "" if directory else wanted)


def _directory(wanted: str, config: Path) -> str:
    """That of the present settings, or else the backup's if it lies beside them, or else the default."""
    with suppress(InputError):
        if present := load_settings(config, ()).state.directory:
            return present
    return wanted if wanted and Path(os.path.normpath(wanted)).is_relative_to(config.parent) else ""


def carry_out(plan: Plan, backup: Backup, config: Path, service: Service | None) -> Path | None:
    """Returns the folder that keeps what was replaced, if anything was. Raises InputError."""
    writer = _Writer(plan.folder, service)
    try:
        writer.make_folder(plan.folder)
        lock = Lock(plan.folder)
        try:
            kept = _replace(plan, backup, writer)
        finally:
            lock.release()
    except OSError as error:
        raise InputError(f"nothing was restored: {error.filename or plan.folder}: {error.strerror}") from None
    if not service:
        note_folder(plan.settings, config)
    return kept


def _replace(plan: Plan, backup: Backup, writer: "_Writer") -> Path | None:
    folder, sign = plan.folder, plan.folder / UNSAVED_FILE
    new: Contents = {folder / name: backup.state.get(name) for name in (*state_files(folder), *backup.state)}
    new |= plan.files
    # The sign comes first and goes last, so that half a restore, cut off by the power, shows no picture.
    new[sign] = new.pop(sign, None)
    old: Contents = {path: path.read_bytes() if path.exists() else None for path in new}
    kept = None
    if replaced := {path: content for path, content in old.items() if content not in (None, new[path])}:
        kept = Path(mkdtemp(prefix=time.strftime("before-restore-%Y%m%d-"), dir=folder))
        writer.own(kept)
        writer.write({kept / path.name: content for path, content in replaced.items()})
    try:
        writer.write({sign: b""})
        writer.write(new)
    except BaseException:
        writer.write({path: content for path, content in old.items() if not _holds(path, content)})
        raise
    return kept


def _holds(path: Path, content: bytes | None) -> bool:
    with suppress(OSError, ValueError):
        if content is not None and path.is_file() and path.stat().st_size == len(content):
            return path.read_bytes() == content
    return content is None and not os.path.lexists(path)


class _Writer:
    """Writes private files that the daemon's user can read, even if root restores them."""

    def __init__(self, state: Path, service: Service | None) -> None:
        self._state, self._account = state, pwd.getpwnam(USER) if service else None

    def write(self, contents: Contents) -> None:
        for path, content in contents.items():
            if content is None:
                path.unlink(missing_ok=True)
            else:
                self._write(path, content)

    def make_folder(self, folder: Path) -> None:
        if not folder.exists():
            self.make_folder(folder.parent)
            folder.mkdir(0o700)
            self.own(folder)

    def own(self, path: Path, descriptor: int | None = None) -> None:
        """The service owns its state, and may read the rest. Without it, a folder's owner gets its files."""
        if os.geteuid():
            return
        target, account = path if descriptor is None else descriptor, self._account
        if not account:
            os.chown(target, path.parent.stat().st_uid, path.parent.stat().st_gid)
        elif path.is_relative_to(self._state):
            os.chown(target, account.pw_uid, account.pw_gid)
        else:
            os.chown(target, 0, account.pw_gid)
            os.chmod(target, 0o750 if descriptor is None else 0o640)  # noqa: PTH101 (takes a descriptor)

    def _write(self, path: Path, content: bytes) -> None:
        def write(file: BinaryIO) -> None:
            file.write(content)
            self.own(path, file.fileno())

        self.make_folder(path.parent)
        write_atomically(path, write)
