"""Holds the remote changes and the privacy areas' ground, and keeps the disk in step with them."""

import logging
import os
import tempfile
import threading
from contextlib import suppress
from pathlib import Path

from edge.runtime.store import set_aside
from edge.service.changes import CHANGES_FILE, UNKNOWN, Ground, Stored, read_changes, write_changes
from edge.settings.tree import Tree

log = logging.getLogger(__name__)
UNSAVED_FILE = "privacy.unsaved"
"""Says that the disk is behind on privacy. It is empty, so that even a full disk can take it."""
CAMERA, REPLAY = "camera", "replay"


class Ledger:
    """The loop's thread sets `ground`. It never calls `store`, which waits for the disk."""

    def __init__(self, folder: Path | None, memory: Path | None, live: bool, handed: Stored | None) -> None:
        """With no folder, nothing is stored. `handed` is what was in force before a reload."""
        self._folder, self._source, self._remembers = folder, CAMERA if live else REPLAY, bool(memory)
        self._lock = threading.Lock()
        stored = read_changes(folder) if folder else Stored()
        if folder and stored.damage:
            set_aside(folder / CHANGES_FILE, stored.damage)
        self._on_disk = stored
        self._grounds = {**stored.grounds, **(handed.grounds if handed else {})}
        """At first those of both sources, and then only the other one's."""
        newer = handed.records if handed else []
        replaced = [record["key"][:2] for record in newer]
        self.records = [record for record in stored.records if record["key"][:2] not in replaced] + newer
        self.ground = self._grounds.pop(self._source, None)
        """That of the present source, or None if it has none yet."""
        self._signs = [folder / UNSAVED_FILE] if folder else []
        if self.ground is None and self._grounds and self.in_force.private:
            self.ground = Ground(home=UNKNOWN)  # They were drawn on the other source.
        if not handed and any(os.access(sign, os.F_OK) for sign in self._signs):
            self.ground = (self.ground or Ground()).doubted()
        # How releases before 0.3.0 said that the home view was lost.
        if memory and os.access(sign := memory.with_name(memory.name + ".unconfirmed"), os.F_OK):
            self._signs.append(sign)
            self.ground = Ground(home=UNKNOWN)

    @property
    def in_force(self) -> Stored:
        return Stored(self.records, self._grounds | ({self._source: self.ground} if self.ground else {}))

    @property
    def behind(self) -> bool:
        return self._folder is not None and self._wanted() != self._on_disk

    @property
    def writable(self) -> bool:
        """Whether at least UNSAVED_FILE can be made, if anything is to be stored."""
        try:
            if self._folder and self._remembers:
                self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
                tempfile.TemporaryFile(dir=self._folder).close()
        except OSError:
            return False
        return True

    def note_records(self, records: list[Tree]) -> None:
        if _gained(Stored(records), self.in_force):
            self._grounds = {}  # The other source knows nothing of the new area's ground.
        self.records = records

    def store(self) -> str:
        """Returns a warning for whoever made a change, if it could not be stored."""
        with self._lock:
            if not self._folder:
                return ""
            wanted = self._wanted()
            try:
                self._write(self._folder, wanted)
            except OSError as error:
                self._leave_sign(wanted)
                log.warning("Cannot store remote changes in %s: %s", self._folder, error.strerror)
                return f"in force, but not stored yet, so a restart would undo it: {error.strerror}"
            for sign in self._signs:
                with suppress(OSError):
                    sign.unlink()
            return ""

    def close(self) -> None:
        """Try once more, and then leave the folder to whoever comes next."""
        if self.behind:
            self.store()
        self._folder = None

    def _wanted(self) -> Stored:
        now = self.in_force
        if self._remembers or now.private:
            return now
        # Such a replay takes its first frame for home each time, as `analyze` does.
        return Stored(now.records, self._grounds)

    def _write(self, folder: Path, wanted: Stored) -> None:
        if wanted == self._on_disk:
            return
        try:
            write_changes(folder, wanted.records, wanted.grounds)
        except OSError:
            # The areas matter more than their landmarks, which are a thousand times larger.
            wanted = Stored(wanted.records, {k: ground.bare() for k, ground in wanted.grounds.items()})
            write_changes(folder, wanted.records, wanted.grounds)
        self._on_disk = wanted

    def _leave_sign(self, wanted: Stored) -> None:
        """Only if a restart would otherwise show more than it should."""
        new, old = wanted.grounds.get(self._source), self._on_disk.grounds.get(self._source, Ground(home=0))
        if _gained(wanted, self._on_disk) or (new and new.bare() != old.bare()):
            with suppress(OSError):
                self._signs[0].touch(0o600)


def _gained(new: Stored, old: Stored) -> bool:
    """Whether a privacy area was drawn or moved."""
    known = [(record["key"], record["value"]) for record in old.private]
    return any(one["value"] is not None and (one["key"], one["value"]) not in known for one in new.private)
