"""Remote changes on disk.

Losing them costs some tuning, but losing a privacy area would uncover it. So those are kept a second time,
in a file that exists only while there are any. If both copies are damaged, no picture is shown or sent.
"""

import json
import logging
import os
import shlex
from dataclasses import dataclass
from pathlib import Path

from edge.errors import InputError
from edge.runtime.store import write_atomically
from edge.settings.remote import Stack
from edge.settings.schema import Settings
from edge.settings.tree import Tree

log = logging.getLogger(__name__)
CHANGES_FILE, PRIVACY_FILE = "remote.json", "privacy.json"
FORMAT = 1


@dataclass(frozen=True)
class Stored:
    records: list[Tree]
    damage: str
    """What is wrong with CHANGES_FILE, if anything."""
    in_step: bool
    """Whether the two files hold the same privacy areas."""
    privacy_lost: bool


def read_changes(folder: Path) -> Stored:
    """All that can be saved from the two files. Raises InputError if one is out of reach."""
    try:
        records, damage = _read(folder / CHANGES_FILE)
        spare, spare_damage = _read(folder / PRIVACY_FILE)
    except OSError as error:
        raise InputError(f"{error.filename or folder}: cannot be read: {error.strerror}") from None
    private = _private(records)
    in_step = spare == private
    if spare and not in_step:
        records = [record for record in records if record not in private] + spare
    return Stored(records, damage, in_step, privacy_lost=bool(spare_damage) and not private)


def write_changes(folder: Path, records: list[Tree]) -> None:
    """Raises OSError. A damaged PRIVACY_FILE stays until it can be replaced, as a sign of lost areas."""
    spare, private = folder / PRIVACY_FILE, _private(records)
    if _read(spare)[0] != private:
        if private:
            _write(spare, private)
        else:
            spare.unlink()
    _write(folder / CHANGES_FILE, records)


def guard_pictures(local: Stack) -> Stack:
    """These settings, but with every way out for a picture shut if stored privacy areas have been lost."""
    folder = local.settings.state.folder(local.settings.device)
    if not read_changes(folder).privacy_lost:
        return local
    log.error(
        "%s is damaged, so the privacy areas drawn on the page are lost. Snapshots, the page and recording "
        "stay off until you delete that file and restart; then draw the areas again.",
        folder / PRIVACY_FILE,
    )
    return local.without_pictures(f"{PRIVACY_FILE} is damaged")


def check_new_id(settings: Settings) -> None:
    """Raises InputError if this may be a renamed camera, which would start without its privacy areas."""
    folder = settings.state.folder(settings.device)
    if settings.state.chosen or os.access(folder, os.F_OK):
        return
    if others := sorted(path.parent for path in folder.parent.glob(f"*/{PRIVACY_FILE}")):
        new = shlex.quote(str(folder))
        moves = " or ".join(f"`mv {shlex.quote(str(old))} {new}`" for old in others)
        raise InputError(
            f"device.id: {settings.device.id} is new here, and privacy areas were drawn under another id. "
            f"If it is the same camera, stop the daemon and keep them with {moves}. "
            f"If it is another camera, run `mkdir -m 700 {new}`."
        )


def _private(records: list[Tree]) -> list[Tree]:
    return [record for record in records if record["key"][0] == "privacy"]


def _read(path: Path) -> tuple[list[Tree], str]:
    """The records, or else what is wrong with the file."""
    try:
        stored = json.loads(path.read_bytes())
    except (FileNotFoundError, NotADirectoryError):
        return [], ""
    except (ValueError, RecursionError):
        return [], "it is not JSON"
    match stored:
        case {"format": version} if version != FORMAT:
            return [], f"its format is {version}, not {FORMAT}"
        case {"changes": list(records)} if all(map(_is_record, records)):
            return records, ""
    return [], "it holds no list of changes"


def _write(path: Path, records: list[Tree]) -> None:
    lines = ",\n".join(json.dumps(record) for record in records)
    text = f'{{"format": {FORMAT}, "changes": [\n{lines}\n]}}\n'
    write_atomically(path, lambda file: file.write(text.encode()))


def _is_record(record: object) -> bool:
    match record:
        case {"key": list(key), "value": _, "was": _}:
            return 0 < len(key) <= 3 and all(isinstance(name, str) for name in key)
    return False
