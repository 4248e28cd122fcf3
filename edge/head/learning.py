"""Learns each axis from a few short pushes: its direction, dead band, speeds, delay and backlash."""

import math
from collections.abc import Generator
from typing import NamedTuple

import cv2
import numpy as np

from edge.head.axis import LONGEST_DELAY_S, Axis
from edge.head.contract import HeadError, PictureError
from edge.head.moves import settle
from edge.head.response import Response
from edge.head.rig import Manoeuvre, Rig
from edge.pantilt.pose.commanded import Mount
from edge.pantilt.pose.geometry import Floats

_FIRST_EFFORTS = (0.1, -0.2, 0.35, -0.6, 1.0, -1.0)
"""They take turns in direction, since the head may stand at a stop."""
_PUSH_S, _BRIEFEST_S = 0.5, 0.2
_MOVED_DEG, _FAST_DEG, _LONGEST_DEG = 0.5, 3, 14
_GEAR_STEP = 3.2
_ATTEMPTS = 3
_LEEWAY = 1.1


class Trial(NamedTuple):
    turn: Floats
    """The rotation vector in the home view, in degrees."""
    seconds: float
    delay_s: float

    @property
    def degrees(self) -> float:
        return float(np.linalg.norm(self.turn))


def learn(rig: Rig, axis: Axis) -> Manoeuvre:
    """Leaves `response` unset if the axis does not move."""
    for _ in range(_ATTEMPTS):
        lens_deg = rig.lens_deg
        response = yield from _measure(rig, axis)
        # The first turn ever also measures the lens, and with it what a degree is.
        if abs(rig.lens_deg / lens_deg - 1) < 0.05:
            break
    axis.response, axis.heading = response, 0
    axis.trust()


def _measure(rig: Rig, axis: Axis) -> Generator[None, None, Response | None]:
    # Some cameras turn at full speed whatever the effort, so the very first push is brief.
    probe = -_FIRST_EFFORTS[0], _BRIEFEST_S, _FAST_DEG
    for effort, seconds, enough_deg in probe, *((each, _PUSH_S, _MOVED_DEG) for each in _FIRST_EFFORTS):
        before = axis.angle
        if (first := (yield from _try(rig, axis, effort, seconds))).degrees > enough_deg:
            break
    else:
        return None
    moved_deg = _note_axis(rig, axis, first) or axis.angle - before
    rising, effort = math.copysign(1, effort * moved_deg), abs(effort)
    # Two pushes the same way, of which only the first has backlash to take up.
    way, seconds = _roomier(axis), _duration(axis, (first.degrees + 1) / first.seconds, 3)
    yield from _try(rig, axis, way * rising * effort, seconds)
    clean = yield from _try(rig, axis, way * rising * effort, seconds)
    back = yield from _try(rig, axis, -way * rising * effort, seconds)
    if clean.degrees < _MOVED_DEG / 2:
        raise HeadError(f"the head began to {axis.name}, and then did not: it may be jammed")
    backlash, way = min(max(clean.degrees - back.degrees, 0), 5), -way
    gears, top = [(effort, clean.degrees / clean.seconds)], rig.settings.head.max_speed_deg_s
    if (speed := gears[0][1]) > _LEEWAY * top:
        effort *= 0.9 * top / speed
        slow = yield from _try(rig, axis, way * rising * effort, _duration(axis, speed, 1))
        if not _MOVED_DEG < slow.degrees < _LEEWAY * top * slow.seconds:
            raise HeadError(f"the head's slowest {axis.name} is {speed:.0f}°/s, above head.max_speed_deg_s")
        gears = [(effort, slow.degrees / slow.seconds)]
    while effort < 1 and gears[-1][1] < 0.85 * top:
        (e0, s0), (e1, s1) = [(0.0, 0.0), *gears][-2:]
        slope = (s1 - s0) / (e1 - e0)
        effort = min(1, _GEAR_STEP * e1, e1 + (top - s1) / slope)
        last, way = way, _roomier(axis)
        trial = yield from _try(
            rig, axis, way * rising * effort, _duration(axis, s1 + slope * (effort - e1), 1)
        )
        speed = (trial.degrees + backlash * (way != last)) / trial.seconds
        if speed < 1.1 * s1:
            break  # Some cameras have only one speed.
        gears.append((effort, speed))
        _note_axis(rig, axis, trial)
    return Response(reversed=rising < 0, gears=tuple(gears), delay_s=clean.delay_s, backlash_deg=backlash)


def _note_axis(rig: Rig, axis: Axis, trial: Trial) -> float:
    """Take a pan for the mount's axis. Returns the pan's degrees, or 0 for a tilt."""
    if axis is not rig.axes[0]:
        return 0
    x, y, z = (trial.turn / trial.degrees).tolist()
    if math.hypot(x, y) < 0.1:
        raise HeadError(
            "the camera looks along the axis on which it pans; tilt it away, and choose a new home"
        )
    sign = math.copysign(1, max(x, y, key=abs))
    rig.mount = Mount((sign * x, sign * y, sign * z))
    rig.locate()
    return sign * trial.degrees


def _roomier(axis: Axis) -> float:
    """Towards home if there is room that way, since stops are likelier further out."""
    homeward = -math.copysign(1, axis.angle)
    room = {1.0: axis.limits[1] - axis.angle, -1.0: axis.angle - axis.limits[0]}
    return homeward if room[homeward] > min(2 * _LONGEST_DEG, room[-homeward]) else -homeward


def _duration(axis: Axis, deg_s: float, pushes: int) -> float:
    reach = min(_LONGEST_DEG, (axis.limits[1] - axis.limits[0]) / 2.5) / pushes
    return min(max(reach / deg_s, _BRIEFEST_S), 1.4 * _PUSH_S)


def _try(rig: Rig, axis: Axis, effort: float, seconds: float) -> Generator[None, None, Trial]:
    seconds = max(seconds, 1.2 * rig.link.shortest_s)
    began, start = rig.t, rig.report.view.pose.rotation
    times, degrees, turn = [0.0], [0.0], np.zeros(3)
    axis.push(effort, seconds)
    settling = None
    while True:
        yield
        turn = np.degrees(cv2.Rodrigues(rig.report.view.pose.rotation @ start.T)[0]).ravel()
        times.append(rig.t - began)
        degrees.append(max(degrees[-1], float(np.linalg.norm(turn))))
        if not settling and times[-1] > seconds + (LONGEST_DELAY_S if degrees[-1] < _MOVED_DEG else 0):
            settling = settle(rig, rig.t - 0.15)
        if settling and next(settling, True):
            if not rig.report.view.sure:
                raise PictureError("the picture shows too little to learn the head from")
            halfway = float(np.interp(degrees[-1] / 2, degrees, times))
            return Trial(turn, seconds, max(halfway - seconds / 2, 0))
