"""Whether each person keeps one track."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence

from edge.capture.simulated import Part
from edge.evaluation.scorecard.truth import Moment
from edge.occupancy.events import Box, Report

_LEAST_IOU = 0.3

Match = tuple[float, Part, int | None]


def matches(truth: Sequence[Moment], reports: Sequence[Report]) -> Iterator[Match]:
    """The id of the confirmed track on each person, or None, whenever they are clear of the others."""
    times = [report.t for report in reports]
    for moment in truth:
        tracks = [track for track in reports[bisect_right(times, moment.t) - 1].tracks if track.confirmed]
        for person, box in moment.plain.items():
            if not any(_iou(box, other) for part, other in moment.plain.items() if part is not person):
                iou, best = max(((_iou(box, track.box), track.id) for track in tracks), default=(0, None))
                yield moment.t, person, best if iou >= _LEAST_IOU else None


def switches(found: Sequence[Match]) -> Iterator[float]:
    """The times at which someone has another track than the one they last had."""
    last: dict[Part, int] = {}
    for t, person, track in found:
        if track is not None:
            if last.get(person, track) != track:
                yield t
            last[person] = track


def _iou(a: Box, b: Box) -> float:
    both = _area((max(a[0], b[0]), max(a[1], b[1]), min(a[2], b[2]), min(a[3], b[3])))
    return both and both / (_area(a) + _area(b) - both)


def _area(box: Box) -> float:
    return max(box[2] - box[0], 0) * max(box[3] - box[1], 0)
