"""The certificate that each camera has shown before, as SSH keeps the keys of known hosts."""

import logging
from pathlib import Path
from urllib.parse import quote

from edge.runtime.store import write_atomically

log = logging.getLogger(__name__)


class Pins:
    """Each is a file that holds a fingerprint. One that is not stored lasts as long as this object."""

    def __init__(self, folder: Path | None = None, *, stores: bool = False) -> None:
        self._folder, self._stores = folder, stores
        self._unstored: dict[str, str] = {}

    def get(self, place: str) -> str | None:
        """Raises OSError for a pin that is there but cannot be read, which must not pass for none."""
        if place in self._unstored or not (file := self._file(place)):
            return self._unstored.get(place)
        try:
            return file.read_text(errors="replace").strip()
        except (FileNotFoundError, NotADirectoryError):
            return None

    def set(self, place: str, fingerprint: str) -> None:
        self._unstored[place] = fingerprint
        if self._stores and (file := self._file(place)):
            try:
                write_atomically(file, lambda opened: opened.write(f"{fingerprint}\n".encode()))
                del self._unstored[place]
                log.info("The certificate of %s is pinned: SHA-256 %s", place, fingerprint)
            except OSError as error:
                log.warning("The certificate of %s is pinned only until a restart: %s", place, error.strerror)

    def how_to_forget(self, place: str) -> str:
        return "restart edgewatch" if place in self._unstored else f"delete {self._file(place)}"

    def _file(self, place: str) -> Path | None:
        return self._folder and self._folder / "certificates" / quote(place.replace(":", "_"), safe="")
