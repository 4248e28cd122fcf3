"""The latest events, the latest changes that raised none, and thumbnails of both."""

import uuid
from collections import deque
from collections.abc import Iterable, Sequence
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, SerializerFunctionWrapHandler, model_serializer

from edge.occupancy.events import Box, Rejection
from edge.outputs.contract import Moment, Notice
from edge.outputs.web.thumbnails import Thumbnails

Group = Literal["alerts", "crossings", "motion", "ignored"]
KEPT: dict[Group, int] = {"alerts": 100, "crossings": 50, "motion": 50, "ignored": 30}
THUMBNAILS: dict[str, int] = {"alerts": 30, "crossings": 10, "motion": 5, "ignored": 10}
"""Counted by group, so that a busy curtain cannot push the alerts out."""
_GROUPS: dict[str, Group] = {"motion": "motion", "visible": "motion", "crossing": "crossings"}


class Subject(BaseModel):
    """A track that an entry is about."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    id: int
    label: str
    size: float


class Entry(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    id: str
    time: float
    group: Group
    type: str
    state: str = ""
    zone: str | None = None
    reason: str = ""
    boxes: tuple[Box, ...] = ()
    lasted_s: float | None = None
    count: int | None = None
    line: str | None = None
    clip: str | None = None
    tracks: tuple[Subject, ...] | None = None

    @model_serializer(mode="wrap")
    def _briefly(self, dump: SerializerFunctionWrapHandler) -> dict[str, Any]:
        """Leaves out what only some entries have, so that one stored without it stays as it is."""
        absent = {name for name in ("count", "line", "clip", "tracks") if getattr(self, name) is None}
        return {name: value for name, value in dump(self).items() if name not in absent}


def latest(entries: Sequence[Entry]) -> list[Entry]:
    """As many of each group as are kept, from entries that are newest first within each."""
    groups = ([entry for entry in entries if entry.group == group][:count] for group, count in KEPT.items())
    return [entry for group in groups for entry in group]


class EventLog:
    def __init__(self) -> None:
        self._earlier: list[Entry] = []
        # This run's entries carry monotonic times.
        self._entries = {group: deque[Entry](maxlen=count) for group, count in KEPT.items()}
        self.thumbnails = Thumbnails(THUMBNAILS)

    def restore(self, entries: Iterable[Entry]) -> None:
        self._earlier = list(entries)

    def add(self, notice: Notice, moment: Moment | None) -> bool:
        """Returns whether it is listed among the alerts."""
        group = _GROUPS.get(notice.event.type, "alerts")
        entry = Entry(id=notice.id, time=notice.at, group=group, clip=notice.clip, **notice.event.as_json())
        self._add(entry, moment)
        return group == "alerts"

    def add_rejection(self, rejection: Rejection, at: float, moment: Moment) -> None:
        entry = Entry(
            id=uuid.uuid4().hex,
            time=at,
            group="ignored",
            type="rejection",
            reason=rejection.reason,
            boxes=(rejection.box,) if rejection.box else (),
            tracks=(Subject(**rejection.track.as_json()),) if rejection.track else None,
        )
        self._add(entry, moment)

    def read(self, offset: float) -> list[Entry]:
        """Newest first in each group. `offset` turns this run's monotonic times into dates."""
        own = [entry for group in self._entries.values() for entry in reversed(group)]
        dated = [entry.model_copy(update={"time": round(entry.time + offset, 2)}) for entry in own]
        return latest([*dated, *self._earlier])

    def _add(self, entry: Entry, moment: Moment | None) -> None:
        self._entries[entry.group].append(entry)
        if moment:
            self.thumbnails.take(entry.id, entry.group, moment)
