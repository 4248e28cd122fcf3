"""Keeps the pipeline's memory on disk, so that a restart knows who was in the room."""

import logging
from pathlib import Path

from edge.outputs.contract import State
from edge.pipeline.pipeline import Memory, Pipeline
from edge.runtime.footprint import release
from edge.runtime.store import write_atomically
from edge.runtime.token_bucket import TokenBucket
from edge.runtime.worker import Worker
from edge.service.memory_format import Clocks, write_memory

log = logging.getLogger(__name__)
ROUTINE_S = 600
"""Whatever else is new is written no more often than this."""
URGENT_BURST, URGENT_S = 20, 120
"""What a restart must know is written at once, but on a busy street only once in URGENT_S."""
RESTING_BURST = 3
"""So is a new resting place in the same zones, but after this many only once in ROUTINE_S."""
SETTLE_S = 3.0


class Keeper:
    """Decides when to write. Used from the loop's thread; the writing is done on another."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._writer = Worker("memory", backlog=1)
        self._urgent = TokenBucket(URGENT_BURST, 1 / URGENT_S)
        self._resting = TokenBucket(RESTING_BURST, 1 / ROUTINE_S)
        self._moved = False
        self._version: int | None = None
        self._occupied: set[str] = set()
        self._routine_at = SETTLE_S
        self._stale = False

    def invalidate(self) -> None:
        """What is stored must be replaced soon, as when a privacy area has been added."""
        self._stale = True

    def consider(self, pipeline: Pipeline, state: State, t: float) -> None:
        if not state.zones:
            return  # What was recalled is still being checked.
        occupied = {name for name, zone in state.zones.items() if zone.occupancy}
        moving = any(zone.motion for zone in state.zones.values())
        self._moved |= moving
        if self._due(occupied, moving, pipeline.memory_version, t):
            self._occupied, self._moved, self._stale = occupied, moving, False
            self._routine_at = t + ROUTINE_S
            self.keep(pipeline)

    def keep(self, pipeline: Pipeline) -> None:
        self._version = pipeline.memory_version
        memory, clocks = pipeline.remember(), Clocks.now()
        if memory:  # Or else there is no home view, and the stored one is the best that is known.
            self._writer.submit(lambda: self._write(memory, clocks))

    def stop(self, timeout_s: float) -> None:
        self._writer.stop(timeout_s)

    def _due(self, occupied: set[str], moving: bool, version: int, t: float) -> bool:
        """The zones that a walker passes are not worth a write: a restart checks each occupant anyway."""
        settled = not moving and occupied - self._occupied
        if self._stale or bool(occupied) != bool(self._occupied) or settled:
            return self._urgent.take(t)
        if occupied and self._moved and not moving:
            return self._resting.take(t)
        return version != self._version and t >= self._routine_at

    def _write(self, memory: Memory, clocks: Clocks) -> None:
        try:
            write_atomically(self._path, lambda file: write_memory(file, memory, clocks))
        except OSError as error:
            self._version = None
            log.warning("Cannot write %s: %s. Detection goes on.", self._path, error.strerror)
        # These copies are as large as the mosaic.
        memory.clear()
        release()
