"""The latest events, the latest changes that raised none, and thumbnails of both."""

import uuid
from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, SerializerFunctionWrapHandler, model_serializer

from edge.frame import Bytes
from edge.occupancy.events import Box, Rejection
from edge.outputs.contract import Moment, Notice
from edge.outputs.pictures import encode_jpeg, make_picture
from edge.outputs.recording.privacy import Covered, covered, may_show, showing
from edge.settings.schema import Settings

Group = Literal["alerts", "crossings", "motion", "ignored"]
KEPT: dict[Group, int] = {"alerts": 100, "crossings": 50, "motion": 50, "ignored": 30}
THUMBNAILS: dict[Group, int] = {"alerts": 30, "crossings": 10, "motion": 5, "ignored": 10}
"""Counted by group, so that a busy curtain cannot push the alerts out."""
THUMBNAIL_SIDE = 224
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


@dataclass(frozen=True)
class _Thumbnail:
    id: str
    picture: Bytes | bytes
    """Encoded when someone first asks for it."""
    covered: Covered


def latest(entries: Sequence[Entry]) -> list[Entry]:
    """As many of each group as are kept, from entries that are newest first within each."""
    groups = ([entry for entry in entries if entry.group == group][:count] for group, count in KEPT.items())
    return [entry for group in groups for entry in group]


class EventLog:
    def __init__(self) -> None:
        self._earlier: list[Entry] = []
        # This run's entries carry monotonic times.
        self._entries = {group: deque[Entry](maxlen=count) for group, count in KEPT.items()}
        self._thumbnails = {group: deque[_Thumbnail](maxlen=count) for group, count in THUMBNAILS.items()}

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

    def pictured(self, settings: Settings) -> set[str]:
        """The entries that have a thumbnail to show."""
        shows = showing(settings)
        return {one.id for own in self._thumbnails.values() for one in own if shows(one.covered)}

    def thumbnail(self, entry_id: str, settings: Settings) -> bytes | None:
        for own in self._thumbnails.values():
            for index, one in enumerate(own):
                if one.id == entry_id and may_show(one.covered, settings):
                    jpeg = one.picture if isinstance(one.picture, bytes) else encode_jpeg(one.picture)
                    own[index] = replace(one, picture=jpeg)
                    return jpeg
        return None

    def _add(self, entry: Entry, moment: Moment | None) -> None:
        self._entries[entry.group].append(entry)
        if moment:
            rows, columns = moment.frame.shape
            width = max(1, THUMBNAIL_SIDE * columns // max(rows, columns))
            picture = make_picture(*moment, max_width=width, layers=())
            if picture is not None:
                self._thumbnails[entry.group].append(_Thumbnail(entry.id, picture, covered(moment.settings)))
