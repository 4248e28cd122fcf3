"""What the tracks and zones leave open, from which the scheduler knows how soon it needs the next frame."""

from collections.abc import Mapping, Sequence

from edge.frame import Bytes
from edge.kernels.reduce import mask_of
from edge.light.edges import CELL
from edge.occupancy.layout import Layout
from edge.occupancy.zones import ALL, ZoneWatch
from edge.pipeline.stages import Stages
from edge.tracking.belief import SURE
from edge.tracking.boxes import Rect
from edge.tracking.cells import RESTLESS, UNREST
from edge.tracking.journey import SETTLE_S
from edge.tracking.states import Visibility
from edge.tracking.track import COAST_S, Track

_CROWD = 3


def in_sight(tracks: Sequence[Track]) -> list[Track]:
    return [track for track in tracks if track.state.visibility is not Visibility.OUT_OF_VIEW]


def is_background(track: Track) -> bool:
    return track.restless and not track.confirmed and track.belief.past < -SURE


def calm_cells(stages: Stages) -> Bytes | None:
    """The view's cells that are not restless. None if all are calm, or the window is not the view."""
    if stages.registered is None or stages.registered.warped:
        return None
    unrest = stages.history[UNREST]
    return mask_of(unrest < RESTLESS) if unrest.max() >= 2 * RESTLESS else None


def settled(track: Track) -> bool:
    return track.stationary and track.calm_s >= SETTLE_S


def crowded(tracks: Sequence[Track]) -> bool:
    return sum(track.confirmed and track.moving for track in tracks) >= _CROWD


def waiting(zones: Mapping[str, ZoneWatch]) -> list[str]:
    """The zones in which a movement could still turn a state on."""
    return [name for name, zone in zones.items() if not (zone.occupancy.on and zone.motion.on)]


def reaches(tracks: Sequence[Track], off: Sequence[str], layout: Layout) -> list[Rect]:
    """Where those who move may soon be, unless that could turn on a zone or mix up two of them."""
    if ALL in off or not all(track.confirmed for track in tracks):
        return []
    reach = {track: track.box.joined(track.expected(COAST_S)).grown(2 * CELL) for track in tracks}
    movers = [track for track in tracks if track.moving or not settled(track)]
    walkers = (track for track in movers if not settled(track))
    if any(reach[one].shared(reach[other]) for one in walkers for other in tracks if other is not one):
        return []
    boxes = [reach[track] for track in movers]
    return [] if off and layout.touches(boxes, off) else boxes
