"""What a driven head was told to do, as a prior for the pose."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from edge.pantilt.pose.geometry import Floats, Pose, bearing, spin, unit

Angles = tuple[float, float]
"""The head's own pan and tilt from home, in degrees."""


@dataclass(frozen=True)
class Mount:
    """How the head stands in the home view. Pan and tilt equal yaw and pitch only if that view is level."""

    axis: tuple[float, float, float] = (0, 1, 0)
    """The ray about which it pans."""

    @cached_property
    def _level(self) -> Floats:
        """Takes the home view's rays to those of a view at right angles to the axis."""
        down = unit(np.array(self.axis, np.float64))
        right = unit(np.cross(down, (0, 0, 1.0)))
        return np.array([right, down, np.cross(right, down)])

    @cached_property
    def _home_tilt(self) -> float:
        return bearing(self._level[:, 2])[1]

    def angles(self, ray: Floats) -> Angles:
        """Those at which the ray is in the middle of the picture."""
        pan, tilt = bearing(self._level @ ray)
        return pan, tilt - self._home_tilt

    def turned(self, pose: Pose, pan_deg: float, tilt_deg: float) -> Pose:
        down = self._level[1]
        right = unit(np.cross(down, pose.rotation[:, 2]))
        turn = spin(*down * math.radians(pan_deg)) @ spin(*right * -math.radians(tilt_deg))
        return Pose(turn @ pose.rotation, pose.zoom)


class Stroke(NamedTuple):
    """One axis turns at a steady speed, between two times at which the picture should show that."""

    start: float
    end: float
    deg_s: float


def travel(strokes: Iterable[Stroke], start: float, end: float) -> float:
    return sum(each.deg_s * max(0, min(each.end, end) - max(each.start, start)) for each in strokes)


@dataclass(frozen=True)
class Commanded:
    still_from: float = -math.inf
    """From this time on, the head has no reason to move."""
    mount: Mount = Mount()
    strokes: tuple[tuple[Stroke, ...], ...] = ((), ())
    """Of pan and of tilt. There are none while the head's speed is unknown."""

    def expected(self, pose: Pose, start: float, end: float) -> Pose:
        """Where a camera that had this pose at the start points at the end."""
        pan, tilt = (travel(strokes, start, end) for strokes in self.strokes)
        return self.mount.turned(pose, pan, tilt) if pan or tilt else pose
