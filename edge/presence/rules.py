"""Whether a track counts as an occupant under one zone's rules, and if not, why not."""

import math

from edge.presence.track import SETTLE_S, Track
from edge.settings.detection import Occupancy

GHOST = "the ghost of something that has gone"
TOO_SMALL = "smaller than min_size"
TOO_BRIEF = "gone before confirm_after_s"
# In widths of the picture, at the middle sensitivity.
_LEAST_TRAVEL = 0.04
_FAR = 0.14
_LEAST_EDGES = 0.4
_MOTION_STILL_S = 3.0
# Something that stirs without having arrived is held this many times as long as it has stirred.
_CREDIT = 10
_BULKY = 0.006
_RESTLESS_S = 20.0
_OBJECT_LIMIT_S = 30 * 86400.0


def has_come_far(track: Track, view_area: float) -> bool:
    """Further than leaves sway or the picture on a screen shifts."""
    return track.stepped and track.travel >= _FAR * width(view_area)


def has_arrived(track: Track, view_area: float) -> bool:
    """On calm ground it is enough for a body to come half as far."""
    if has_come_far(track, view_area) or (track.found and (track.arrived or _is_bulky(track, view_area))):
        return True
    if track.arrived:
        return track.restless_s < _RESTLESS_S
    if track.restless or track.offshoot or not track.stepped:
        return False
    return track.travel >= max(0.3 * math.sqrt(track.size), _FAR / 2 * width(view_area))


def _is_bulky(track: Track, view_area: float) -> bool:
    """With no movement to go by, it must be unmistakable: a slightly wrong pose leaves slivers."""
    return track.evidence.bodily and track.size > _BULKY * view_area and track.sound_s >= SETTLE_S / 2


def objection(track: Track, rules: Occupancy, view_area: float) -> str | None:
    """Why the track does not count yet, or None if it does."""
    if track.size < rules.min_size * view_area:
        return TOO_SMALL
    if track.size > rules.max_size * view_area:
        return "larger than max_size"
    if track.solid_s < rules.confirm_after_s - 1e-6:
        return TOO_BRIEF
    if track.found and track.arrived:
        return None
    if rules.mode == "objects" and track.settled and track.evidence.thickness > 1:
        return None
    strictness = 2 ** ((50 - rules.sensitivity) / 25)
    evidence = track.evidence
    if evidence.changed_edges < _LEAST_EDGES * math.sqrt(strictness) * evidence.outline:
        return "too faint for this sensitivity"
    stirred = track.stepped and track.active_s >= min(rules.confirm_after_s, 0.6) * 0.75
    if stirred and track.restless and not track.arrived:
        return "restless background, such as leaves, water or a screen"
    if not stirred or track.travel < _LEAST_TRAVEL * strictness * width(view_area):
        return "left behind by someone" if track.left_behind else "changed without moving"
    if evidence.ghostly and not track.arrived:
        return GHOST
    return None


def still_limit_s(track: Track, rules: Occupancy) -> float:
    """How long the track may go without moving and still count."""
    if rules.mode == "objects":
        return _OBJECT_LIMIT_S
    if rules.mode == "motion":
        return min(_MOTION_STILL_S, rules.still_limit_s)
    if track.arrived:
        return rules.still_limit_s
    credit_s = 0 if track.offshoot or track.restless else _CREDIT * track.active_s
    return min(_MOTION_STILL_S + credit_s, rules.still_limit_s)


def width(view_area: float) -> float:
    """The width of a 4:3 picture of this area, so that distances mean the same in any format."""
    return math.sqrt(view_area * 4 / 3)
