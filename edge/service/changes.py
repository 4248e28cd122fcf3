"""The two files of remote changes.

Losing the changes costs some tuning, but losing a privacy area would uncover it. So those are kept a second
time, together with their ground. If both copies are damaged, no picture is shown or sent.
"""

import json
import logging
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import BaseModel, ConfigDict, TypeAdapter

from edge.errors import InputError
from edge.runtime.store import write_atomically
from edge.settings.remote import GUARDS, Stack
from edge.settings.tree import Tree

log = logging.getLogger(__name__)
CHANGES_FILE, PRIVACY_FILE = "remote.json", "privacy.json"
FORMAT = 1
UNKNOWN = -1
"""The name of no home view."""


class Ground(BaseModel):
    """What the privacy areas were drawn on."""

    model_config = ConfigDict(frozen=True)

    home: int | None = None
    """The name of the home view. None if it is whichever one the memory holds."""
    confirmed: bool = True
    landmarks: str = ""
    """Enough of the memory to find that view again, in base 64. Left out if the disk cannot take it."""

    def bare(self) -> "Ground":
        return Ground(home=self.home, confirmed=self.confirmed)

    def doubted(self) -> "Ground":
        return self.model_copy(update={"confirmed": False})


Grounds = Mapping[str, Ground]
"""One for the camera and one for replays, which have a home view each."""
_GROUNDS = TypeAdapter(dict[str, Ground])


@dataclass(frozen=True)
class Stored:
    records: list[Tree] = field(default_factory=list)
    grounds: Grounds = field(default_factory=dict)
    damage: str = ""
    """What is wrong with CHANGES_FILE, if anything."""
    in_step: bool = True
    """Whether the two files hold the same privacy areas."""
    privacy_lost: bool = False

    @property
    def private(self) -> list[Tree]:
        return [record for record in self.records if record["key"][0] == "privacy"]

    @property
    def guards(self) -> list[Tree]:
        """What is kept twice: the privacy areas, and a pause of the pictures."""
        return [record for record in self.records if record["key"][0] in GUARDS]


def read_changes(folder: Path) -> Stored:
    """All that can be saved from the two files. Raises InputError if one is out of reach."""
    try:
        main, spare = _read(folder / CHANGES_FILE), _read(folder / PRIVACY_FILE)
    except OSError as error:
        raise InputError(f"{error.filename or folder}: cannot be read: {error.strerror}") from None
    records, guards = main.records, main.guards
    in_step = spare.records == guards
    if spare.records and not in_step:
        records = [record for record in records if record not in guards] + spare.records
    return Stored(records, spare.grounds, main.damage, in_step, bool(spare.damage) and not main.private)


def write_changes(folder: Path, records: list[Tree], grounds: Grounds | None = None) -> None:
    """Raises OSError. A damaged PRIVACY_FILE stays until areas replace it, as a sign of lost ones."""
    spare, wanted = folder / PRIVACY_FILE, Stored(Stored(records).guards, grounds or {})
    found = _read(spare)
    if found != wanted and (wanted.private or not found.damage):
        if wanted == Stored():
            spare.unlink()
        else:
            _write(spare, wanted)
    path = folder / CHANGES_FILE
    if _read(path) != Stored(records):
        _write(path, Stored(records))


def guard_pictures(local: Stack) -> Stack:
    """These settings, but with every way out for a picture shut if stored privacy areas have been lost."""
    folder = local.settings.state.folder(local.settings.device)
    if not read_changes(folder).privacy_lost:
        return local
    log.error(
        "%s is damaged, so any privacy areas drawn on the page are lost. Snapshots, the page and recording "
        "stay off until you delete that file and restart; then draw the areas again.",
        folder / PRIVACY_FILE,
    )
    return local.without_pictures(f"{PRIVACY_FILE} is damaged")


def _read(path: Path) -> Stored:
    try:
        stored = json.loads(path.read_bytes())
    except (FileNotFoundError, NotADirectoryError):
        return Stored()
    except (ValueError, RecursionError):
        return Stored(damage="it is not JSON")
    match stored:
        case {"format": version} if version != FORMAT:
            return Stored(damage=f"its format is {version}, not {FORMAT}")
        case {"changes": list(records)} if all(map(_is_record, records)):
            try:
                return Stored(records, _GROUNDS.validate_python(stored.get("grounds", {})))
            except ValueError:
                return Stored(damage="its grounds cannot be read")
    return Stored(damage="it holds no list of changes")


def _write(path: Path, stored: Stored) -> None:
    lines = ",\n".join(json.dumps(record) for record in stored.records)
    grounds = f', "grounds": {_GROUNDS.dump_json(dict(stored.grounds)).decode()}' if stored.grounds else ""
    text = f'{{"format": {FORMAT}, "changes": [\n{lines}\n]{grounds}}}\n'
    write_atomically(path, lambda file: file.write(text.encode()))


def _is_record(record: object) -> bool:
    match record:
        case {"key": list(key), "value": _, "was": _}:
            return 0 < len(key) <= 3 and all(isinstance(name, str) for name in key)
    return False
