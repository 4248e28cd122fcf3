"""Occupants as plain text, to outlast a restart."""

from collections.abc import Mapping, Sequence

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter

from edge.tracking.belief import CERTAIN, SURE, Belief, Odds
from edge.tracking.boxes import Rect
from edge.tracking.journey import SETTLE_S
from edge.tracking.states import Phase, State, Visibility
from edge.tracking.track import Track
from edge.tracking.tracker import Tracker
from edge.tracking.votes import UNKNOWN


class Occupant(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    box: tuple[float, float, float, float]
    """In mosaic positions."""
    zones: list[str]
    size: float
    travel: float
    arrived: bool
    still_s: float
    label: str = Field(UNKNOWN, pattern=r"^(person|animal|vehicle|unknown)$")


_OCCUPANTS = TypeAdapter(list[Occupant])


def write(tracks: Sequence[Track], counted: Mapping[int, Sequence[str]], origin: tuple[int, int]) -> bytes:
    """`counted` gives the zones of each occupant, by its id."""
    return _OCCUPANTS.dump_json(
        [
            Occupant(
                box=track.box.shifted(*origin),
                zones=sorted(counted[track.id]),
                size=track.size,
                travel=track.journey.travel,
                arrived=track.belief.mover >= SURE,
                still_s=track.still_s,
                label=track.belief.votes.label,
            )
            for track in tracks
            if track.id in counted and track.state.visibility is not Visibility.MISSING
        ]
    )


def read(text: bytes, tracker: Tracker, elapsed_s: float) -> None:
    """Start a track, in mosaic positions, for each."""
    for occupant in _OCCUPANTS.validate_json(text):
        box = Rect(*occupant.box)
        if box.width <= 0 or box.height <= 0:
            raise ValueError("an occupant has no size")
        track, odds = tracker.start(box), CERTAIN if occupant.arrived else 0
        track.state, track.belief = State(Phase.STATIONARY, Visibility.BLIND), Belief(Odds(odds, 0))
        if occupant.label != UNKNOWN:
            track.recognise(occupant.label, 1)
        track.size, track.still_s = occupant.size, occupant.still_s + elapsed_s
        past, track.stay.bulk = track.journey, occupant.size
        past.travel, past.trail = occupant.travel, 1
        past.age_s = past.solid_s = past.active_s = 2 * SETTLE_S
        track.stored_zones = occupant.zones
