"""Keeps an add-on's camera with its state, and so with its privacy areas, when ids change."""

import hashlib
import logging
from collections.abc import Mapping
from pathlib import Path
from tempfile import mkdtemp

from edge.container.volume import configurations, state_of
from edge.runtime.store import write_atomically

log = logging.getLogger(__name__)
ADDRESS_FILE = "address"


def assign_states(volume: Path, urls: Mapping[str, str]) -> None:
    """Give each id the folder that was last used with its address. At a new address, it keeps its own.

    A folder in the way is set aside, never deleted. Each names its address, so a crash midway loses nothing.
    """
    addresses = {name: _address(url) for name, url in urls.items()}
    found = _match(volume, addresses)
    moves = {name: folder for name, folder in found.items() if folder.name != name}
    # All leave before any arrives, since two cameras may have swapped their ids.
    leaving = {name: _set_aside(folder) for name, folder in moves.items()}
    for name, folder in leaving.items():
        if (target := volume / state_of(name)).exists():
            log.warning("The state that was %s's is kept in %s", name, _set_aside(target))
        folder.rename(target)
        log.warning("%s has the address that %s had, and takes over its state", name, moves[name].name)
    for name, address in addresses.items():
        _note(volume / state_of(name), address)


def _address(url: str) -> str:
    """Without the login, which may change while the camera stays the same."""
    return hashlib.sha256(url.rpartition("@")[2].encode()).hexdigest()


def _match(volume: Path, addresses: Mapping[str, str]) -> dict[str, Path]:
    """Of folders with one address, those of the last start come first, then the id's own, then the newest."""
    last_start = {file.stem for file in configurations(volume)}
    pairs = [
        (
            note.parent.name not in last_start,
            note.parent.name != name,
            -note.stat().st_mtime_ns,
            name,
            note.parent,
        )
        for note in volume.glob(str(state_of("*") / ADDRESS_FILE))
        for name, address in addresses.items()
        if note.read_text() == address
    ]
    found: dict[str, Path] = {}
    for *_, name, folder in sorted(pairs):
        if name not in found and folder not in found.values():
            found[name] = folder
    return found


def _set_aside(folder: Path) -> Path:
    """Under a name with a dot, which no id has."""
    return folder.rename(mkdtemp(prefix=f"{folder.stem}.", dir=folder.parent))


def _note(folder: Path, address: str) -> None:
    write_atomically(folder / ADDRESS_FILE, lambda file: file.write(address.encode()))
