"""When a track ends, and what becomes of the pixels under it."""

from collections.abc import Mapping

from edge.presence import rules
from edge.presence.paint import EXCUSE, HOLD
from edge.presence.track import Track
from edge.presence.zones import ALL, ZoneWatch

ONLY_LIGHT = "only a change of light"
_GAP_S = 1.5
_DOUBT_S = 1.5
_SUSPECT_S = 8.0
# A stranger is a track that no zone has counted.
_STRANGER_GAP_S = 0.25
_STRANGER_DOUBT_S = 0.3
_STRANGER_STILL_S = 2.5
_STRANGER_LIFE_S = 20.0
_LEFT_BEHIND_S = 5.0


def has_left(track: Track, zones: Mapping[str, ZoneWatch]) -> bool:
    """Whether a track that some zone has counted is over."""
    if not any(zones[name].holds(track) for name in track.inside):
        return track.still_s > _STRANGER_STILL_S or not track.parts
    return (
        track.missing_s > _GAP_S or track.doubt_s > _DOUBT_S or (track.suspect and track.sound_s > _SUSPECT_S)
    )


def dismissal(track: Track, zones: Mapping[str, ZoneWatch], view_area: float) -> str | None:
    """Why a stranger is given up now, or None if it may yet prove itself."""
    if track.doubt_s > _STRANGER_DOUBT_S:
        return ONLY_LIGHT if track.evidence.only_light else rules.GHOST
    watching = [zones[name].rules for name in sorted(track.inside)] or [zones[ALL].rules]
    wait_s = max(rule.confirm_after_s for rule in watching)
    patience_s = _LEFT_BEHIND_S if track.left_behind else _STRANGER_STILL_S
    # A pet that keeps walking stays one track, or it would be learned and leave ghosts as it goes.
    lingering = track.age_s > _STRANGER_LIFE_S + wait_s and not track.arrived
    if lingering or track.still_s > patience_s + wait_s or track.missing_s > _STRANGER_GAP_S:
        return rules.objection(track, watching[0], view_area) or rules.TOO_BRIEF
    return None


def of_pixels(track: Track, zones: Mapping[str, ZoneWatch], view_area: float) -> int:
    if rules.has_come_far(track, view_area):
        return HOLD | EXCUSE
    if not track.moving and any(zones[name].rules.mode == "objects" for name in track.inside):
        return HOLD
    # Leaves and water must stay free to be learned.
    return 0 if track.restless and not track.counted else HOLD
