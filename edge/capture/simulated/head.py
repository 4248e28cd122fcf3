"""Parts that move the camera."""

import math
from bisect import bisect_right
from dataclasses import dataclass, replace
from typing import NamedTuple

from edge.capture.simulated.camera import Pose
from edge.capture.simulated.part import Part, Spell, progress

_KNOTS = 200


@dataclass(frozen=True)
class Turn(Part):
    """The head turns by these angles, and zooms by this factor. It jumps if `seconds` is 0."""

    at: float
    yaw_deg: float = 0
    pitch_deg: float = 0
    zoom: float = 1
    seconds: float = 2

    def aim(self, t: float, pose: Pose) -> Pose:
        share = (1 - math.cos(math.pi * progress(t, self.at, self.seconds))) / 2
        return Pose(
            pose.yaw_deg + share * self.yaw_deg,
            pose.pitch_deg + share * self.pitch_deg,
            pose.zoom * self.zoom**share,
        )


@dataclass(frozen=True)
class Shake(Spell):
    """The mount trembles by up to `degrees`."""

    degrees: float = 0.5

    def aim(self, t: float, pose: Pose) -> Pose:
        if not self.during(t):
            return pose
        since, half = t - self.at, self.degrees / 2
        return replace(
            pose,
            yaw_deg=pose.yaw_deg + half * (math.sin(8.3 * since) + math.sin(19.1 * since)),
            pitch_deg=pose.pitch_deg + half * (math.sin(11.7 * since) - math.sin(23.9 * since)),
        )


class _Knot(NamedTuple):
    t: float
    deg_s: float
    shaft: float
    camera: float


@dataclass
class Motor:
    """One axis of a driven head. One thread may drive it while another asks for its angle."""

    deg_s: float = 60
    """At full effort. It is negative if the axis is mounted the other way round."""
    lag_s: float = 0.2
    backlash_deg: float = 1
    dead_band: float = 0.05
    stops: tuple[float, float] = (-170, 170)
    _knots: tuple[_Knot, ...] = (_Knot(-1, 0, 0, 0),)

    def drive(self, t: float, effort: float) -> None:
        """Takes the place of whatever was ordered for this time or later."""
        t += self.lag_s
        knots = [knot for knot in self._knots[-_KNOTS:] if knot.t < t]
        self._knots = (
            *knots,
            self._at(t)._replace(deg_s=self.deg_s * effort * (abs(effort) > self.dead_band)),
        )

    def angle(self, t: float) -> float:
        return self._at(t).camera

    def _at(self, t: float) -> _Knot:
        knots, play = self._knots, self.backlash_deg / 2
        last = knots[max(bisect_right(knots, t, key=lambda knot: knot.t) - 1, 0)]
        shaft = min(max(last.shaft + last.deg_s * max(t - last.t, 0), self.stops[0]), self.stops[1])
        return _Knot(t, last.deg_s, shaft, min(max(last.camera, shaft - play), shaft + play))


class DrivenHead(Part):
    """A head that turns as it is told. It remembers only its recent past."""

    def __init__(self, pan: Motor | None = None, tilt: Motor | None = None) -> None:
        self.motors = pan or Motor(), tilt or Motor(-40, stops=(-50, 60))

    def drive(self, t: float, efforts: tuple[float, float]) -> None:
        for motor, effort in zip(self.motors, efforts, strict=True):
            motor.drive(t, effort)

    def aim(self, t: float, pose: Pose) -> Pose:
        pan, tilt = (motor.angle(t) for motor in self.motors)
        return replace(pose, yaw_deg=pose.yaw_deg + pan, pitch_deg=pose.pitch_deg + tilt)
