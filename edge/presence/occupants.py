"""Occupants as plain text, to outlast a restart."""

from collections.abc import Collection, Iterable

from pydantic import BaseModel, ConfigDict, TypeAdapter

from edge.presence.boxes import Rect
from edge.presence.track import Track
from edge.presence.tracker import Tracker


class Occupant(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    box: tuple[float, float, float, float]
    """In mosaic positions."""
    zones: list[str]
    size: float
    travel: float
    arrived: bool
    still_s: float


_OCCUPANTS = TypeAdapter(list[Occupant])
_ESTABLISHED_S = 5.0


def write(tracks: Iterable[Track], origin: tuple[int, int]) -> bytes:
    return _OCCUPANTS.dump_json(
        [
            Occupant(
                box=track.box.shifted(*origin),
                zones=sorted(track.counted & track.inside),
                size=track.size,
                travel=track.travel,
                arrived=track.arrived,
                still_s=track.still_s,
            )
            for track in tracks
            if track.counted and track.present
        ]
    )


def read(text: bytes, tracker: Tracker, zones: Collection[str], elapsed_s: float) -> None:
    """Start a track, in mosaic positions, for each. It counts once it has been seen to be still there."""
    for occupant in _OCCUPANTS.validate_json(text):
        box = Rect(*occupant.box)
        if box.right <= box.left or box.bottom <= box.top:
            raise ValueError("an occupant has no size")
        track = tracker.start(box)
        track.counted = {name for name in occupant.zones if name in zones}
        track.inside = frozenset(track.counted)
        track.size, track.travel, track.arrived = occupant.size, occupant.travel, occupant.arrived
        track.still_s = occupant.still_s + elapsed_s
        track.age_s = track.solid_s = track.active_s = _ESTABLISHED_S
        track.stepped = track.restored = track.unchecked = True
