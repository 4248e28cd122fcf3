"""Turns what the network found into votes on tracks."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from edge.light.edges import CELL
from edge.pipeline.stages import Stages
from edge.tracking.belief import SURE, ramp
from edge.tracking.boxes import Rect
from edge.tracking.cells import NEW, RESTLESS, RETURNED, UNREST
from edge.tracking.journey import BODY
from edge.tracking.track import STOP_S, Track
from edge.tracking.votes import NAMED, PERSON, UNKNOWN

Found = tuple[str, float, Rect]
"""A label, its score, and its box in fractions of the view."""
_HIT, _FIND = 0.3, 0.6
"""The least score for what has moved like someone, and for anything else: furniture can score 0.5."""
_MISS = 1 / 3


def stands_alone(track: Track, view_area: float) -> bool:
    """Whether it stays a person while its own pixels do. The network loses whoever lies down."""
    return track.belief.votes.label == PERSON and track.belief.came.mover >= 0 and not track.rooted(view_area)


def match(boxes: Mapping[Track, Rect], found: Sequence[Found]) -> dict[Track, Found]:
    """Each track takes the detection that is likeliest and fits it best. People win close calls."""
    pairs = [
        ((one[1] + 0.1 * (one[0] == PERSON)) * fit, track, one)
        for one in found
        for track, box in boxes.items()
        if (fit := _fit(track, box, one[2]))
    ]
    matched: dict[Track, Found] = {}
    for _, track, one in sorted(pairs, key=lambda pair: (pair[2][1] < _HIT, -pair[0])):
        if track not in matched and one not in matched.values():
            matched[track] = one
    return matched


def vote(track: Track, found: Found | None, box: Rect, *, plain: bool) -> None:
    """A miss counts only if the track was `plain` to see, and the network had no inkling of a person."""
    label, score, _ = found or (UNKNOWN, 0, box)
    came = track.belief.came.mover > -SURE or track.journey.going
    # Half a dog, or furniture beside it, passes for a faint person.
    likely = came and (label != PERSON or track.box.upright or not _cut_off(box))
    if score >= (_HIT if likely else _FIND):
        # One faint hit names nothing, but two do.
        track.recognise(label, NAMED / 2 + 2 * NAMED * ramp(score, _HIT, 1 - _HIT / 2))
    elif plain and not (label == PERSON and (likely or score >= (_HIT + _FIND) / 2)):
        _miss(track, box)


def strangers(
    boxes: Mapping[Track, Rect], found: Sequence[Found], matched: Mapping[Track, Found]
) -> Iterator[Found]:
    """The people whom no track stands for."""
    known = [box for track, box in boxes.items() if track.belief.votes.label == PERSON]
    for one in found:
        label, score, box = one
        taken = one in matched.values() or any(_within(box, other) for other in known)
        if label == PERSON and score >= _FIND and not taken:
            yield one


def may_be_alive(box: Rect, stages: Stages) -> bool:
    """Nobody comes onto known ground unseen, so there it must stir. A screen never stops."""
    cells = stages.history[(slice(None), *box.cells(CELL))]
    stirs = any(
        track.still_s < STOP_S and not track.confirmed and _within(track.box, box) for track in stages.tracks
    )
    new = cells[NEW].any() or cells[RETURNED].any()
    return bool(cells.size and (new or stirs) and np.mean(cells[UNREST] >= RESTLESS) < 1 - BODY)


def _cut_off(box: Rect) -> bool:
    """By a side of the picture, or close to one."""
    return min(box.left, 1 - box.right) < box.width / 2


def _within(one: Rect, other: Rect) -> bool:
    return one.shared(other) > (1 - BODY) * min(one.area, other.area)


def _fit(track: Track, box: Rect, found: Rect) -> float:
    """The overlap of the boxes, or 0 if they show different things. An occupant may be partly hidden."""
    shared = box.shared(found)
    overlap = shared / (box.area + found.area - shared)
    partly = track.confirmed and track.belief.votes.label in (PERSON, UNKNOWN) and _within(box, found)
    return overlap if overlap > _HIT or partly else 0


def _miss(track: Track, box: Rect) -> None:
    # What stands upright is seldom anything else, and is easily missed while it is half in the picture.
    upright = track.box.upright and not track.journey.haunted
    votes = track.belief.votes.missed(
        _MISS / (1 + upright + (upright and _cut_off(box))), BODY if upright else 1
    )
    track.belief = track.belief._replace(votes=votes)
