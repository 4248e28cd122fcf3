"""The state directory: private to its owner, and whole after a power cut at any instant."""

import json
import logging
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from edge.settings.tree import Tree

log = logging.getLogger(__name__)
CHANGES_FILE = "remote.json"
CHANGES_FORMAT = 1


def write_atomically(path: Path, write: Callable[[BinaryIO], object]) -> None:
    """Replace a file in one step, or raise OSError and leave it as it was."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    draft = path.with_name(path.name + ".part")
    try:
        draft.unlink(missing_ok=True)
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            write(file)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        with suppress(OSError):
            draft.unlink()
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        os.fsync(folder)
    finally:
        os.close(folder)


def set_aside(path: Path, reason: object) -> None:
    aside = path.with_name(path.name + ".damaged")
    log.warning("%s cannot be used (%s); it is set aside as %s", path, reason, aside.name)
    with suppress(OSError):
        path.replace(aside)


def read_changes(folder: Path) -> list[Tree]:
    """The stored remote changes. Raises ValueError if they are damaged, OSError if they are out of reach."""
    try:
        stored = json.loads((folder / CHANGES_FILE).read_bytes())
    except (FileNotFoundError, NotADirectoryError):
        return []
    except RecursionError:
        stored = None
    match stored:
        case {"format": version} if version != CHANGES_FORMAT:
            raise ValueError(f"its format is {version}, not {CHANGES_FORMAT}")
        case {"changes": list(records)} if all(map(_is_record, records)):
            return records
    raise ValueError("it holds no list of changes")


def write_changes(folder: Path, records: list[Tree]) -> None:
    lines = ",\n".join(json.dumps(record) for record in records)
    text = f'{{"format": {CHANGES_FORMAT}, "changes": [\n{lines}\n]}}\n'
    write_atomically(folder / CHANGES_FILE, lambda file: file.write(text.encode()))


def _is_record(record: object) -> bool:
    match record:
        case {"key": list(key), "value": _, "was": _}:
            return 0 < len(key) <= 3 and all(isinstance(name, str) for name in key)
    return False
