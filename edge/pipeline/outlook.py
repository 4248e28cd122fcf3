"""What the tracks and zones leave open, from which the scheduler knows how soon it needs the next frame."""

from collections.abc import Iterable, Mapping, Sequence

from edge.frame import Bytes
from edge.kernels.reduce import mask_of
from edge.light.edges import CELL
from edge.light.health import Condition
from edge.occupancy.events import Box
from edge.occupancy.reporter import Reporter
from edge.occupancy.zones import ALL
from edge.pipeline.scheduler import BUSY_S, Outlook, Plan
from edge.pipeline.stages import Stages
from edge.tracking.belief import SURE
from edge.tracking.boxes import Rect
from edge.tracking.cells import RESTLESS, UNREST
from edge.tracking.journey import SETTLE_S
from edge.tracking.states import Visibility
from edge.tracking.track import COAST_S, Track

_CROWD = 3
_UNHURRIED_S = 0.5
"""The step when nobody walks, and in a crowd, where no one track decides a state."""
_NEARING = 2 / 3
"""Steps are shorter by this much while someone is about to turn a zone on."""


def plan(stages: Stages, reporter: Reporter) -> Plan:
    tracks = [track for track in stages.tracks if track.state.visibility is not Visibility.OUT_OF_VIEW]
    calm, vacant = _calm_cells(stages), reporter.vacant
    tracks = tracks if calm is None else [track for track in tracks if not _is_background(track)]
    outlook, occupants = _outlook(stages, reporter, tracks), [track for track in tracks if track.confirmed]
    reach = {track: track.box.joined(track.expected(COAST_S)).grown(2 * CELL) for track in occupants}
    crowded = is_crowd(occupants) and not (reporter.lines or ALL in vacant)
    newcomers = ALL in vacant or len(occupants) < len(tracks)
    if not crowded and (newcomers or _may_mix(reach) or any(map(_setting_off, occupants))):
        return Plan(outlook, watched=None if outlook is Outlook.DECIDING else calm)
    walkers = [box for track, box in reach.items() if not track.stationary]
    step_s = BUSY_S if walkers and not crowded else _UNHURRIED_S
    if vacant and walkers and stages.layout.touches(walkers, vacant):
        step_s *= _NEARING
    resting = [
        track
        for track in occupants
        if _stirs_harmlessly(track, reporter) and not (vacant and stages.layout.touches([track.box], vacant))
    ]
    return Plan(
        outlook,
        step_s,
        _in_view(stages, (box for track, box in reach.items() if track not in resting)),
        _in_view(stages, (reach[track] for track in resting)),
        _vacant_cells(stages, vacant, calm) if crowded else calm,
    )


def is_crowd(tracks: Iterable[Track]) -> bool:
    return sum(track.confirmed and track.moving for track in tracks) >= _CROWD


def settled(track: Track) -> bool:
    return track.stationary and track.calm_s >= SETTLE_S


def _outlook(stages: Stages, reporter: Reporter, tracks: Sequence[Track]) -> Outlook:
    if stages.health.condition is Condition.CLEAR and not all(map(_at_ease, tracks)):
        return Outlook.DECIDING
    if stages.health.steady and not (stages.tracks or any(zone.on for zone in reporter.zones.values())):
        return Outlook.EMPTY
    return Outlook.WATCHING


def _at_ease(track: Track) -> bool:
    """Someone who sways on the spot never settles, but unless they are doubted there is nothing to decide."""
    return settled(track) or (track.stationary and not (track.stay.doubt_s or _setting_off(track)))


def _is_background(track: Track) -> bool:
    return track.restless and not track.confirmed and track.belief.past < -SURE


def _may_mix(reach: Mapping[Track, Rect]) -> bool:
    """Two who keep their places cannot be taken for each other, however close they stand."""
    walkers = (track for track in reach if not track.stationary)
    return any(reach[one].shared(reach[other]) for one in walkers for other in reach if other is not one)


def _setting_off(track: Track) -> bool:
    """The next frames tell whoever leaves from what they leave behind."""
    return track.stationary and abs(track.velocity) * COAST_S > CELL


def _stirs_harmlessly(track: Track, reporter: Reporter) -> bool:
    """Another stir would turn no `motion` on, and settle no doubt."""
    zones = (zone for zone in reporter.zones.values() if track in zone.occupants)
    return _at_ease(track) and not track.stay.doubt_s and all(zone.motion.on for zone in zones)


def _calm_cells(stages: Stages) -> Bytes | None:
    """The view's cells that are not restless. None if all are calm, or the window is not the view."""
    if stages.registered is None or stages.registered.warped:
        return None
    unrest = stages.history[UNREST]
    return mask_of(unrest < RESTLESS) if unrest.max() >= 2 * RESTLESS else None


def _vacant_cells(stages: Stages, vacant: tuple[str, ...], calm: Bytes | None) -> Bytes:
    """In a crowd, a newcomer is news only in a zone that is off."""
    assert stages.registered
    rows, columns = (max(side // CELL, 1) for side in stages.shape)
    cells = stages.layout.seen_cells(vacant, stages.registered.view, rows, columns)
    return cells if calm is None else cells & calm[:rows, :columns]


def _in_view(stages: Stages, boxes: Iterable[Rect]) -> list[Box]:
    return [box for box in stages.in_view(list(boxes)) if box]
