"""Whether a track counts as an occupant under one zone's rules, and if not, why not."""

import math

from edge.presence.track import SETTLE_S, Track
from edge.settings.detection import Occupancy

# In widths of the picture, at the middle sensitivity.
_LEAST_TRAVEL = 0.015
_LEAST_EDGES = 0.4
_MOTION_STILL_S = 3.0
# Something that stirs without having arrived is held this many times as long as it has stirred.
_CREDIT = 10
_OBJECT_LIMIT_S = 30 * 86400.0


def has_arrived(track: Track, view_area: float) -> bool:
    """Leaves and screens stir in place. A body crosses a distance near its own size."""
    needed = min(max(0.5 * math.sqrt(track.size), 0.03 * _width(view_area)), 0.12 * _width(view_area))
    return track.travel >= needed * (3 if track.restless else 1) or (
        track.found and track.sound_s >= SETTLE_S / 2
    )


def objection(track: Track, rules: Occupancy, view_area: float) -> str | None:
    """Why the track does not count yet, or None if it does."""
    if track.size < rules.min_size * view_area:
        return "smaller than min_size"
    if track.size > rules.max_size * view_area:
        return "larger than max_size"
    if track.solid_s < rules.confirm_after_s - 1e-6:
        return "gone before confirm_after_s"
    if track.found and track.arrived:
        return None
    if rules.mode == "objects" and track.settled:
        return None
    strictness = 2 ** ((50 - rules.sensitivity) / 25)
    evidence = track.evidence
    if evidence is None or evidence.changed_edges < _LEAST_EDGES * math.sqrt(strictness) * evidence.outline:
        return "too faint for this sensitivity"
    if track.restless and not track.arrived:
        return "restless background, such as leaves, water or a screen"
    stirred = track.active_s >= min(rules.confirm_after_s, 0.6) * 0.75
    if not stirred or track.travel < _LEAST_TRAVEL * strictness * _width(view_area):
        return "left behind by someone" if track.left_behind else "changed without moving"
    return None


def still_limit_s(track: Track, rules: Occupancy) -> float:
    """How long the track may go without moving and still count."""
    if rules.mode == "objects":
        return _OBJECT_LIMIT_S
    if rules.mode == "motion":
        return min(_MOTION_STILL_S, rules.still_limit_s)
    if track.arrived:
        return rules.still_limit_s
    return min(_MOTION_STILL_S + _CREDIT * track.active_s, rules.still_limit_s)


def _width(view_area: float) -> float:
    return math.sqrt(view_area * 4 / 3)
