"""One axis: where the picture shows it, what it was told, and whether the two agree."""

import math

from edge.head.contract import HeadError, Push
from edge.head.response import Response
from edge.pantilt.pose.commanded import Stroke, travel

LONGEST_DELAY_S = 1.5
"""Allowed for until the delay is known."""
STOP_KEPT_S = 600
"""For this long, the head does not go by itself to where it stalled twice."""
_FIRST_STALL_KEPT_S, _SAME_STOP_DEG = 30, 5
"""One stall may be only an order that came late, as over Wi-Fi."""
_PROGRESS_DEG, _STALL_DEG, _ASTRAY_DEG = 0.5, 2.5, 4
_HISTORY_S = 60
_FRAME_S = 0.2
"""An axis may have stalled this long before the last frame that showed progress."""


class StalledError(HeadError):
    """An axis is pushed and does not turn."""

    def __init__(self, axis: "Axis", lost_deg: float = 0) -> None:
        super().__init__(
            f"the head does not {axis.name} beyond {axis.angle:.0f}°: it is jammed, or at its stop"
        )
        self.axis, self.lost_deg = axis, lost_deg


class AstrayError(HeadError):
    """An axis turns against what was learned of it."""


class Axis:
    def __init__(self, name: str, limits: tuple[float, float], response: Response | None) -> None:
        self.name, self.limits, self.response = name, limits, response
        self.setting = f"head.{name}_range_deg"
        self.t = self.angle = 0.0
        self.strokes: tuple[Stroke, ...] = ()
        self.heading = 0.0
        """The sign of its last push, which says on which side the backlash lies."""
        self.pushed_until = -math.inf
        self.stuck = False
        """Whether it has stalled, and not turned since."""
        self.obeying = False
        """Whether the last check saw it turn the way that it was pushed."""
        self._effort = 0.0
        self._stops: dict[bool, tuple[float, float]] = {}
        self._mark, self._astray_deg = (0.0, 0.0), 0.0

    @property
    def locked(self) -> bool:
        return self.limits[0] == self.limits[1]

    @property
    def usable(self) -> bool:
        return self.response is not None and not self.locked

    @property
    def delay_s(self) -> float:
        return self.response.delay_s if self.response else LONGEST_DELAY_S

    @property
    def destination(self) -> float:
        """Where it would come to rest if it were told to stop now."""
        return self.angle + travel(self.strokes, self.t, self.t + self.delay_s)

    @property
    def remaining(self) -> Push:
        return Push(self._effort, self.pushed_until - self.t) if self.pushed_until > self.t else Push()

    def within_reach(self, angle: float) -> float:
        """The nearest angle within the limits, and short of any place where it has lately stalled."""
        angle = min(max(angle, self.limits[0]), self.limits[1])
        for upper, (stop, until) in self._stops.items():
            if self.t < until:
                angle = min(angle, stop) if upper else max(angle, stop)
        return angle

    def note_stop(self, direction: float) -> None:
        earlier, _ = self._stops.get(direction > 0, (math.inf, 0))
        kept_s = STOP_KEPT_S if abs(self.angle - earlier) < _SAME_STOP_DEG else _FIRST_STALL_KEPT_S
        self._stops[direction > 0], self.stuck = (self.angle, self.t + kept_s), True

    def forget_stops(self) -> None:
        self._stops.clear()
        self.stuck = False

    def push(self, effort: float, seconds: float) -> None:
        """Whatever it was doing ends now."""
        shown = self.t + self.delay_s
        recent = (each for each in self.strokes if each.end > self.t - _HISTORY_S and each.start < shown)
        self.strokes = tuple(each._replace(end=min(each.end, shown)) for each in recent)
        self._effort = effort
        self.pushed_until = self.t + seconds if effort else min(self.pushed_until, self.t)

    def turn(self, deg_s: float, seconds: float) -> None:
        assert self.response
        (effort, speed), self.heading = self.response.gear(abs(deg_s)), math.copysign(1, deg_s)
        self.push(effort * self.heading * (-1 if self.response.reversed else 1), seconds)
        shown = self.t + self.delay_s
        self.strokes += (Stroke(shown, shown + seconds, speed * self.heading),)

    def halt(self) -> None:
        self.push(0, 0)

    def trust(self) -> None:
        """Hold nothing that it has done so far against it."""
        self._mark, self._astray_deg = (self.t, self.angle), 0.0

    def check(self) -> None:
        """Raises StalledError or AstrayError."""
        self.obeying = False
        if not self.response:
            return
        since, moved = self._mark[0], self.angle - self._mark[1]
        if abs(moved) > _PROGRESS_DEG:
            lately = [each.deg_s for each in self.strokes if each.end > self.t - 1 and each.start < self.t]
            wrong = bool(lately) and all(deg_s * moved < 0 for deg_s in lately)
            self._mark, self._astray_deg = (self.t, self.angle), (self._astray_deg + abs(moved)) * wrong
            self.stuck, self.obeying = False, bool(lately) and not wrong
            if self._astray_deg > _ASTRAY_DEG:
                raise AstrayError(f"the head does not {self.name} the way that it did before")
        # The delay varies, the more so over a network.
        elif abs(travel(self.strokes, since, self.t - 0.25 - self.delay_s / 2)) > (
            _STALL_DEG + self.response.backlash_deg
        ):
            raise StalledError(self, travel(self.strokes, since - _FRAME_S, self.t + self.delay_s))
