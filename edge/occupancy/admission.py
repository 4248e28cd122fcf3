"""Whether a track counts under one zone's rules and, if not, why not."""

import math
from enum import Enum, auto

from edge.settings.detection import Occupancy
from edge.tracking.belief import NO_PERSON, PER_DOUBLING, SURE
from edge.tracking.states import Visibility
from edge.tracking.track import Track
from edge.tracking.votes import PERSON, UNKNOWN

TOO_SMALL = "smaller than min_size"
TOO_BRIEF = "gone before confirm_after_s"
UNWANTED = "not among the labels"
OUT_OF_VIEW = "out of view for longer than out_of_view_s"
STILL = "still for longer than still_limit_s"
STOPPED = "it stopped moving"
LIMITS = OUT_OF_VIEW, STILL, STOPPED
EXCLUSIONS = UNWANTED, NO_PERSON
_MOTION_STILL_S = 3.0
_CREDIT, _MOST_CREDIT_S = 20, 300.0
"""Something that stirs without surely being a person is held this many times as long as it has stirred."""
_OBJECT_LIMIT_S = 30 * 86400.0


class Recognition(Enum):
    NONE = auto()
    WORKING = auto()
    FAILING = auto()
    """There is a model, but no answer comes, so whatever is unknown might be what a zone waits for."""


def objection(track: Track, rules: Occupancy, view_area: float, *, admitted: bool) -> str | None:
    """Whatever its label. One that was `admitted` may shrink, as in sitting down, and lose some belief."""
    if not admitted and track.size < rules.min_size * view_area:
        return TOO_SMALL
    if track.size > rules.max_size * view_area:
        return "larger than max_size"
    if not admitted and track.journey.solid_s < rules.confirm_after_s - 1e-6:
        return TOO_BRIEF
    if track.belief.mover < _bar(rules, admitted) and not (
        rules.mode == "objects" and track.belief.thing >= 0
    ):
        return track.belief.objection
    if track.lasted_s(Visibility.OUT_OF_VIEW) > rules.out_of_view_s:
        return OUT_OF_VIEW
    if track.still_s > (limit_s := _still_limit_s(track, rules, view_area)):
        return STILL if limit_s == rules.still_limit_s else STOPPED
    return None


def exclusion(track: Track, rules: Occupancy, recognition: Recognition, *, admitted: bool) -> str | None:
    """By what it has been recognised as."""
    label = track.belief.votes.label
    if recognition is Recognition.NONE or (recognition is Recognition.FAILING and label == UNKNOWN):
        return None
    if rules.labels:
        return None if label in rules.labels else UNWANTED
    if rules.mode != "people" or label == PERSON:
        return None
    if track.belief.votes.awaited and not admitted:
        return TOO_BRIEF
    return NO_PERSON if track.belief.person < _bar(rules, admitted) else None


def _bar(rules: Occupancy, admitted: bool) -> float:
    return PER_DOUBLING * ((50 - rules.sensitivity) / 25 - admitted)


def _still_limit_s(track: Track, rules: Occupancy, view_area: float) -> float:
    if rules.mode == "objects":
        return _OBJECT_LIMIT_S
    recognised = track.belief.votes.label == PERSON
    sure = recognised or (track.belief.past >= SURE and not track.rooted(view_area))
    credit_s = math.inf if sure else min(_CREDIT * track.journey.active_s, _MOST_CREDIT_S)
    return min(_MOTION_STILL_S + (credit_s if rules.mode == "people" else 0), rules.still_limit_s)
