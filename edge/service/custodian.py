"""Carries what a daemon knows of the scene from one run to the next: by the disk, or by a handover."""

from pathlib import Path

from edge.outputs.contract import State
from edge.pipeline.pipeline import Pipeline
from edge.service.ground import ground_of
from edge.service.handover import Handover
from edge.service.ledger import Ledger
from edge.service.memory import ROUTINE_S, Keeper
from edge.service.recall import Recall
from edge.settings.schema import Settings


class Custodian:
    """Used from the loop's thread."""

    def __init__(self, folder: Path | None, memory: Path | None, live: bool, handover: Handover) -> None:
        self.ledger = Ledger(folder, memory, live, handover.changes)
        self._handover, self._file = handover, memory.name if memory else ""
        self._recall = Recall(memory, self.ledger, handover.memories.get(self._file))
        self._keeper = Keeper(memory) if memory else None
        self._sound = False
        """Whether the pipeline has taken a frame, and not failed since."""
        self._noted: object = None
        self._refresh_at = 0.0

    def pipeline(self, settings: Settings) -> Pipeline:
        pipeline = self._recall.pipeline(settings)
        if not self._recall.suspicion:
            self._note_ground(pipeline, settings)
        return pipeline

    def retreat(self, error: Exception) -> bool:
        """The pipeline has failed. Returns whether to try another."""
        self._sound = False
        return self._recall.retreat(error)

    def consider(self, pipeline: Pipeline, settings: Settings, state: State, t: float) -> bool:
        """After a frame. Returns whether the ledger has a new ground."""
        self._recall.note_success()
        self._sound = not self._recall.suspicion
        if not self._sound:
            return False
        self._handover.memories.clear()
        if self._keeper:
            self._keeper.consider(pipeline, state, t)
        if self._noted == (pipeline.home.name, pipeline.home.settled) and t < self._refresh_at:
            return False
        # A home view that was first seen in the dark has better landmarks by day.
        self._refresh_at = t + ROUTINE_S
        return self._note_ground(pipeline, settings)

    def note_privacy(self, pipeline: Pipeline, settings: Settings) -> None:
        """The privacy areas have changed, and all that is stored must have them blank."""
        self._note_ground(pipeline, settings)
        if self._keeper:
            self._keeper.invalidate()

    def confirm(self, pipeline: Pipeline) -> None:
        if self._keeper:
            self._keeper.invalidate()
        pipeline.confirm_zones()

    def keep_last(self, pipeline: Pipeline, settings: Settings) -> None:
        if self._sound:
            self._note_ground(pipeline, settings)
        if self._keeper:
            if self._sound:
                self._handover.memories = {self._file: pipeline.remember()}
                self._keeper.keep(pipeline)
            self._keeper.stop(timeout_s=3)

    def hand_over(self) -> None:
        self._handover.changes = self.ledger.in_force

    def _note_ground(self, pipeline: Pipeline, settings: Settings) -> bool:
        home, before = pipeline.home, self.ledger.ground
        self._noted = home.name, home.settled
        if not settings.privacy and home.settled:
            self.ledger.ground = None
        elif home.name is not None or not home.settled:
            self.ledger.ground = ground_of(home)
        return self.ledger.ground != before
