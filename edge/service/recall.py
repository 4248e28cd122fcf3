"""Makes a pipeline from the best that is known of the home view, and never assumes one for a privacy area."""

import logging
import time
from enum import IntEnum, auto
from pathlib import Path

from edge.pantilt.mosaic.areas import on_picture
from edge.pipeline.home import name_of
from edge.pipeline.pipeline import Memory, Pipeline
from edge.runtime.store import set_aside
from edge.service.changes import Ground
from edge.service.ground import landmarks_of
from edge.service.ledger import Ledger
from edge.service.memory_format import read_memory
from edge.settings.remote import PICTURE_SWITCHES
from edge.settings.schema import Settings

log = logging.getLogger(__name__)
TRIAL_S = 30
"""For this long, a failure of the pipeline may be the fault of what it recalled."""


class Basis(IntEnum):
    """What a pipeline starts from. After a failure, the next is tried."""

    MEMORY = auto()
    MEMORY_AGAIN = auto()
    LANDMARKS = auto()
    NOTHING = auto()


class Recall:
    def __init__(self, path: Path | None, ledger: Ledger, handed: Memory | None = None) -> None:
        """`handed` is the memory from before a reload, which the disk may never have taken."""
        self._path, self._ledger, self._handed = path, ledger, handed
        self._basis, self._since = Basis.MEMORY, time.monotonic()
        self._had_memory = False
        self.suspicion: Exception | None = None
        """Set while a pipeline runs without the memory, to see whether that was at fault."""

    def pipeline(self, settings: Settings) -> Pipeline:
        ground, self._since = self._ledger.ground, time.monotonic()
        while (pipeline := self._try(settings, ground)) is None:
            self._basis = max(Basis(self._basis + 1), Basis.LANDMARKS)
        if self._basis is Basis.NOTHING and self._drawn_elsewhere(settings, ground):
            log.warning("The home view is lost. Point the camera at it, and confirm the zones.")
            pipeline.home.lose()
        elif ground and not ground.confirmed:
            log.warning("A privacy area may never have been stored. Confirm the zones, and draw it again.")
            pipeline.home.doubt()
        return pipeline

    def retreat(self, error: Exception) -> bool:
        """The pipeline has failed. Returns whether another, from `pipeline`, may do better."""
        if self._basis is Basis.NOTHING or time.monotonic() - self._since > TRIAL_S:
            return False
        log.error("Detection failed, and starts again", exc_info=error)
        if self._basis is Basis.MEMORY_AGAIN:
            self.suspicion = error
        self._basis = Basis(self._basis + 1)
        return True

    def note_success(self) -> None:
        """A memory is set aside only if the pipeline fails twice with it, and then works without it."""
        if time.monotonic() - self._since > TRIAL_S:
            if self.suspicion and self._path:
                set_aside(self._path, self.suspicion)
            self.suspicion = self._handed = None

    def _try(self, settings: Settings, ground: Ground | None) -> Pipeline | None:
        pipeline = Pipeline(settings)
        if self._basis is Basis.NOTHING:
            return pipeline
        try:
            memory, elapsed_s = self._read(ground)
            pipeline.recall(memory, elapsed_s)
        except (FileNotFoundError, NotADirectoryError):
            return None
        except Exception as error:  # zipfile and numpy raise many kinds, and none may prevent a start.
            if self._basis is not Basis.LANDMARKS and self._path:
                self._had_memory = True
                set_aside(self._path, error)
            return None
        return pipeline if memory else None

    def _read(self, ground: Ground | None) -> tuple[Memory, float]:
        if self._basis is Basis.LANDMARKS:
            return landmarks_of(ground) if ground and ground.landmarks else {}, 0
        memory, elapsed_s = self._handed or {}, 0.0
        if not memory and self._path:
            with self._path.open("rb") as file:
                memory, elapsed_s = read_memory(file)
        self._had_memory |= bool(memory)
        if memory and ground and ground.home not in (None, name_of(memory)):
            log.warning("The stored scene is not the one that the privacy areas were drawn on")
            return {}, 0
        return memory, elapsed_s

    def _drawn_elsewhere(self, settings: Settings, ground: Ground | None) -> bool:
        """Whether an earlier run may have had another first picture, which the privacy areas belong to."""
        if ground:
            return bool(settings.privacy)
        if all(map(on_picture, settings.privacy.values())):
            return False
        shows = any(getattr(getattr(settings, section), name) for section, name in PICTURE_SWITCHES)
        return (
            self._had_memory or bool(self._ledger.in_force.private) or (shows and not self._ledger.writable)
        )
