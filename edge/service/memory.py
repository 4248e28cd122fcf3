"""Keeps the pipeline's memory on disk, so that a restart knows who was in the room."""

import logging
import os
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from edge.footprint import release
from edge.pantilt.survey import on_picture
from edge.pipeline import Memory, Pipeline
from edge.service.allowance import Allowance
from edge.service.outputs import State
from edge.service.store import set_aside, write_atomically
from edge.service.worker import Worker
from edge.settings.schema import Settings

log = logging.getLogger(__name__)
FORMAT = 1
PREFIX = "memory/"
ROUTINE_S = 600
"""What does not change occupancy is written no more often than this."""
URGENT_BURST, URGENT_S = 20, 120
"""A change of occupancy is written at once, but on a busy street only once in URGENT_S."""
RESTING_BURST = 3
"""So is the place where an occupant has come to rest, but after this many only once in ROUTINE_S."""
SETTLE_S = 3.0


class Keeper:
    """Decides when to write. Used from the loop's thread; the writing is done on another."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._writer = Worker("memory", backlog=1)
        self._urgent = Allowance(URGENT_BURST, 1 / URGENT_S)
        self._resting = Allowance(RESTING_BURST, 1 / ROUTINE_S)
        self._moved = False
        self._version: int | None = None
        self._occupied: set[str] = set()
        self._routine_at = SETTLE_S
        self._stale = False
        self._marker = path.with_name(path.name + ".unconfirmed")
        self.adrift = os.access(self._marker, os.F_OK)
        """The home view was lost with a damaged file, so privacy areas may now lie on other ground."""

    def recall(self, pipeline: Pipeline) -> bool:
        """Hand a new pipeline what was stored. If False, the pipeline may hold part of it."""
        try:
            with self._path.open("rb") as file, np.load(file, allow_pickle=False) as stored:
                if stored["format"] != FORMAT:
                    raise ValueError(f"its format is {stored['format']}, not {FORMAT}")
                memory = {
                    name.removeprefix(PREFIX): stored[name] for name in stored if name.startswith(PREFIX)
                }
                elapsed_s = _elapsed_since(str(stored["boot"]), *stored["clocks"].tolist())
            pipeline.recall(memory, elapsed_s)
        except (FileNotFoundError, NotADirectoryError):
            return True
        except Exception as error:  # zipfile and numpy raise many kinds, and none may prevent a start.
            self.discard(error)
            return False
        return True

    def discard(self, reason: object) -> None:
        if self._path.exists():
            self.adrift = True
            with suppress(OSError):
                self._marker.touch(0o600)
            set_aside(self._path, reason)

    def confirm(self) -> None:
        """The present view is home."""
        if self.adrift:
            self.adrift, self._stale = False, True
            with suppress(OSError):
                self._marker.unlink()

    def configure(self, settings: Settings) -> None:
        """With no privacy area that could be misplaced, there is nothing to confirm."""
        if not settings.pantilt.enabled or all(map(on_picture, settings.privacy.values())):
            self.confirm()

    def invalidate(self) -> None:
        """What is stored must be replaced soon, as when a privacy area has been added."""
        self._stale = True

    def consider(self, pipeline: Pipeline, state: State, t: float) -> None:
        if not state.zones or self.adrift:
            return  # What was recalled is still being checked, or what is private is not known.
        occupied = {name for name, zone in state.zones.items() if zone.occupancy}
        moving = any(zone.motion for zone in state.zones.values())
        self._moved |= moving
        if occupied != self._occupied or self._stale:
            due = self._urgent.take(t)
        elif occupied and self._moved and not moving:
            due = self._resting.take(t)
        else:
            due = pipeline.memory_version != self._version and t >= self._routine_at
        if due:
            self._occupied, self._moved, self._stale, self._routine_at = (
                occupied,
                moving,
                False,
                t + ROUTINE_S,
            )
            self.keep(pipeline)

    def keep(self, pipeline: Pipeline) -> None:
        self._version = pipeline.memory_version
        memory, clocks = pipeline.remember(), (time.time(), time.monotonic())
        self._writer.submit(lambda: self._write(memory, clocks))

    def stop(self, timeout_s: float) -> None:
        self._writer.stop(timeout_s)

    def _write(self, memory: Memory, clocks: tuple[float, float]) -> None:
        arrays: dict[str, Any] = {PREFIX + name: array for name, array in memory.items()}
        arrays |= {"format": FORMAT, "boot": _boot(), "clocks": clocks}
        try:
            write_atomically(self._path, lambda file: np.savez(file, **arrays))
        except OSError as error:
            self._version = None
            log.warning("Cannot write %s: %s. Detection goes on.", self._path, error.strerror)
        # These copies are as large as the mosaic.
        memory.clear()
        arrays.clear()
        release()


def _boot() -> str:
    try:
        return Path("/proc/sys/kernel/random/boot_id").read_text()
    except OSError:
        return ""


def _elapsed_since(boot: str, wall: float, monotonic: float) -> float:
    """Within one boot the monotonic clock tells, and unlike the wall clock it is never stepped."""
    return max(0.0, time.monotonic() - monotonic if boot and boot == _boot() else time.time() - wall)
