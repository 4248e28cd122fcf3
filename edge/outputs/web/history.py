"""The timeline and the events together."""

import time
from typing import Literal

from pydantic import BaseModel, ConfigDict

from edge.outputs.web.events import Entry, EventLog
from edge.outputs.web.timeline import Change, Timeline
from edge.runtime.clock import wall_offset

_STEP_S = 1


class Record(BaseModel):
    """Its times are in seconds since 1970."""

    model_config = ConfigDict(allow_inf_nan=False)

    format: Literal[1] = 1
    now: float
    timeline: dict[str, list[Change]]
    events: list[Entry]


class History:
    def __init__(self) -> None:
        self.timeline, self.events = Timeline(), EventLog()
        self.version = 0
        self._offset = wall_offset()

    def record(self) -> Record:
        """An entry has exactly the same time in each record, until the clock is set."""
        if abs(wall_offset() - self._offset) > _STEP_S:
            self._offset = wall_offset()
        timeline, events = self.timeline.read(self._offset), self.events.read(self._offset)
        return Record(now=time.time(), timeline=timeline, events=events)

    def restore(self, record: Record) -> None:
        self.timeline.restore(record.timeline, record.now)
        self.events.restore(record.events)
