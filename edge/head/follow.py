"""Keeps one person in view. The head waits until they near the picture's edge, and then keeps pace."""

import math
from collections import deque

import numpy as np

from edge.head.axis import Axis, StalledError
from edge.head.moves import ROUGH_DEG, settle, visit
from edge.head.patrol import Rounds
from edge.head.rig import Manoeuvre, Rig
from edge.occupancy.events import TrackView
from edge.pantilt.pose.commanded import Angles

_NEVER = ("animal", "vehicle")
_CALM = 0.25
"""The head rests while the subject will stay within this share of the view from its middle."""
_CENTRED = 0.08
_FORESIGHT_S = 0.6
_PACE_S = 0.6
"""The subject's speed is measured over this long, which is about a step."""
_CATCH_UP_S = 0.6
_WALKED_DEG, _WALKING_DEG_S = 5, 4
_COAST_S, _GONE_S = 1.0, 3.0
_NOTABLE = 0.2
"""The head's speed is left as it is unless it is wrong by this share."""


class Subject:
    def __init__(self, rig: Rig, track: TrackView) -> None:
        self._rig, self._path = rig, deque[tuple[float, float, float]]()
        self.see(track)
        self.come_to_rest()

    def see(self, track: TrackView) -> None:
        rig, (left, top, right, bottom) = self._rig, track.box
        self.track, self.seen_at = track, rig.t
        self.others = {other.id for other in rig.report.tracks if other.confirmed} - {track.id}
        # The chest, so that the head of someone near stays in the picture.
        self.place = rig.angles_of_point((left + right) / 2, top + (bottom - top) / 3)
        self._path.append((rig.t, *self.place))
        while len(self._path) > 3 and self._path[0][0] < rig.t - _PACE_S:
            self._path.popleft()
        path = np.array(self._path)
        times = path[:, 0] - path[:, 0].mean()
        self.velocity: list[float] = (times @ path[:, 1:] / max(times @ times, 0.02)).tolist()

    def come_to_rest(self) -> None:
        left, top, right, bottom = self.track.box
        sizes = (right - left) * self._rig.span[0], (bottom - top) * self._rig.span[1]
        self._seat = self.place, [max(_WALKED_DEG, size / 2) for size in sizes]

    @property
    def walked(self) -> bool:
        """Whether they have left the place where they last rested. Fidgeting does not take them that far."""
        return any(abs(a - b) > reach for a, b, reach in zip(self.place, *self._seat, strict=True))

    @property
    def at_ease(self) -> bool:
        """Whether they hardly move, and are or will be well in view."""
        leads = (abs(at - axis.destination) for at, axis in zip(self.place, self._rig.axes, strict=True))
        central = all(lead < _CALM * span for lead, span in zip(leads, self._rig.span, strict=True))
        return central and math.hypot(*self.velocity) < _WALKING_DEG_S

    def expected(self, t: float) -> Angles:
        (pan, tilt), ahead_s = self.place, t - self.seen_at
        return pan + self.velocity[0] * ahead_s, tilt + self.velocity[1] * ahead_s


def follow(rig: Rig, rounds: Rounds) -> Manoeuvre:
    subject: Subject | None = None
    speeds, wanted_at, tracks = [0.0, 0.0], rig.t, None
    while True:
        # A frame that was not analysed repeats the last one's tracks.
        if rig.report.tracks is not tracks or not tracks:
            subject, tracks = _choose(rig, subject), rig.report.tracks
        if subject:
            wanted_at, rig.attentive = rig.t, subject.walked and subject.track.still_s < _PACE_S
            speeds = [_pursue(rig, subject, index, speed) for index, speed in enumerate(speeds)]
            if not any(speeds) and subject.at_ease:
                subject.come_to_rest()
        if not rig.busy and (post := rounds.due()):
            start = rig.angles
            yield from rounds.attend(post)
            yield from visit(rig, start, ROUGH_DEG)
        elif rig.t > wanted_at + rig.settings.head.return_after_s:
            yield from _go_home(rig)
            speeds, wanted_at = [0.0, 0.0], rig.t
        try:
            yield
        except StalledError:  # The axis has noted its stop, and is not pushed that way again.
            speeds = [0.0, 0.0]
            yield from settle(rig)


def _go_home(rig: Rig) -> Manoeuvre:
    if math.hypot(*rig.angles) > 1:
        yield from visit(rig, (0, 0))


def _choose(rig: Rig, subject: Subject | None) -> Subject | None:
    people = [track for track in rig.report.tracks if track.confirmed and track.label not in _NEVER]
    if subject:
        own = [track for track in people if track.id == subject.track.id] or _successors(rig, subject)
        outranked = own and own[0].label != "person" and any(track.label == "person" for track in people)
        if own and not outranked:
            subject.see(own[0])
            return subject
        if not own and rig.t < subject.seen_at + _GONE_S:
            return subject
    best = max(people, key=lambda track: (track.label == "person", -track.still_s, track.size), default=None)
    return Subject(rig, best) if best else None


def _successors(rig: Rig, subject: Subject) -> list[TrackView]:
    """New tracks where the subject should be. Whoever was known beside the subject is someone else."""
    pan = subject.expected(min(rig.t, subject.seen_at + _COAST_S))[0]
    tracks = [
        t for t in rig.report.tracks if t.confirmed and t.id not in subject.others and t.label not in _NEVER
    ]
    gaps = {t: abs(rig.angles_of_point((t.box[0] + t.box[2]) / 2, 0.5)[0] - pan) for t in tracks}
    return sorted((t for t in tracks if gaps[t] < _CALM * rig.span[0]), key=gaps.__getitem__)


def _pursue(rig: Rig, subject: Subject, index: int, speed: float) -> float:
    """Push one axis, which has this speed, and return its new one."""
    axis, span, pace = rig.axes[index], rig.span[index], subject.velocity[index]
    if not axis.usable:
        return 0
    lead = subject.expected(rig.t + axis.delay_s)[index] - axis.destination
    wanted = pace + lead / _CATCH_UP_S
    if rig.t > subject.seen_at + _COAST_S:
        wanted = 0
    elif not speed:
        leaving = abs(lead + pace * _FORESIGHT_S) > _CALM * span and lead * wanted > 0
        wanted *= leaving and subject.walked
    elif wanted * speed < 0 or (abs(pace) < _WALKING_DEG_S and lead * speed < _CENTRED * span * abs(speed)):
        wanted = 0
    elif abs(wanted - speed) < _NOTABLE * abs(speed):
        wanted = speed
    return _keep_turning(rig, axis, wanted)


def _keep_turning(rig: Rig, axis: Axis, deg_s: float) -> float:
    assert axis.response
    way = math.copysign(1, deg_s)
    speed = axis.response.gear(min(abs(deg_s), rig.top_speed(axis)))[1]
    room = way * (axis.within_reach(way * 360) - axis.destination) - ROUGH_DEG
    if not deg_s or room <= 0:
        axis.halt()
        return 0
    axis.turn(way * speed, min(rig.lease_s, room / speed))
    return way * speed
