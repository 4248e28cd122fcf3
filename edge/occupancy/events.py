"""What the pipeline concludes. Everything here is immutable, so it can cross threads."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

if TYPE_CHECKING:
    from edge.pantilt.registered import Tracking
    from edge.pantilt.view import View

Box = tuple[float, float, float, float]
"""Left, top, right and bottom, in fractions of the present view."""
EventType = Literal[
    "occupancy",
    "motion",
    "count",
    "animal",
    "vehicle",
    "crossing",
    "visible",
    "tamper",
    "dark",
    "tracking",
    "camera",
    "head",
]
STILL_THERE = "still there after a restart"
"""The reason of an "on" that is no news: it only restores what was known before."""
ANOTHER = "someone else came in"
"""The reason of a count that rises in a zone that is occupied already."""


def rounded(box: Box) -> list[float]:
    return [round(side, 3) for side in box]


@dataclass(frozen=True)
class TrackView:
    """Something being followed, as far as it is in view."""

    id: int
    box: Box
    confirmed: bool
    still_s: float
    size: float = 0
    """As `min_size` measures it."""
    label: str = "unknown"

    def as_json(self) -> dict[str, Any]:
        return {"id": self.id, "label": self.label, "size": round(self.size, 5), "box": rounded(self.box)}


@dataclass(frozen=True)
class Event:
    """One change of state, and why."""

    type: EventType
    state: str
    t: float
    zone: str | None = None
    reason: str = ""
    tracks: tuple[TrackView, ...] = ()
    lasted_s: float | None = None
    """How long the cause had persisted or, for an "off", how long the state had been on."""
    count: int | None = None
    line: str | None = None

    @property
    def boxes(self) -> tuple[Box, ...]:
        return tuple(track.box for track in self.tracks)

    def as_json(self) -> dict[str, Any]:
        fields = {
            "type": self.type,
            "zone": self.zone,
            "line": self.line,
            "state": self.state,
            "count": self.count,
            "t": round(self.t, 3),
            "reason": self.reason,
            "boxes": list(map(rounded, self.boxes)),
            "tracks": [track.as_json() for track in self.tracks] or None,
            "lasted_s": None if self.lasted_s is None else round(self.lasted_s, 1),
        }
        return {name: value for name, value in fields.items() if value is not None}


@dataclass(frozen=True)
class ZoneState:
    occupancy: bool = False
    motion: bool = False
    visible: bool = True
    available: bool = True
    """False while the camera cannot tell where the zone is."""
    count: int = 0
    animal: bool | None = None
    """None, like `vehicle`, without a recognition model."""
    vehicle: bool | None = None


@dataclass(frozen=True)
class Rejection:
    """A change in the picture that raised no alert, and why not."""

    t: float
    reason: str
    box: Box | None = None
    track: TrackView | None = None


@dataclass(frozen=True)
class Report:
    """All that is known after one frame. Everything starts off, visible and "ok"; events are the changes."""

    t: float
    events: tuple[Event, ...]
    zones: Mapping[str, ZoneState]
    tamper: bool
    dark: bool
    tracking: "Tracking"
    view: "View"
    tracks: tuple[TrackView, ...]
    rejections: tuple[Rejection, ...]
    brightness: float = 0
    """The picture's mean level, from 0 to 1."""
