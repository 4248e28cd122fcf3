"""Takes the head to a place: a leg at a time, each shorter and slower, until the picture shows it there."""

import math
from collections import deque
from collections.abc import Generator
from contextlib import suppress

import numpy as np

from edge.head.axis import Axis, StalledError
from edge.head.contract import HeadError
from edge.head.rig import Manoeuvre, Rig
from edge.pantilt.pose.commanded import Angles, travel

EXACT_DEG, ROUGH_DEG = 0.4, 2.5
"""How near each axis is brought."""
_MOST_LEGS = 12
_LEG_S = 0.45
"""A short leg is slow enough to last this long, so that the timing of its end matters little."""
_SHORT = 0.97
"""A leg aims a little short, since turning back would cost the backlash."""
_STEADY_DEG, _STEADY_S, _UNSTEADY_S = 0.15, 0.25, 4
_TELLING_DEG = 8
_SWEEP_STEP, _SWEEP_PAUSE_S = 0.65, 0.6


def wait(rig: Rig, seconds: float) -> Manoeuvre:
    until = rig.t + seconds
    while rig.t < until:
        yield


def settle(rig: Rig, due: float | None = None) -> Manoeuvre:
    """Wait until the pushes have had their effect, which is `due` then, and the picture is steady."""
    due = max(axis.pushed_until + axis.delay_s for axis in rig.axes) if due is None else due
    due, seen = max(due, rig.t - _STEADY_S), deque([(rig.t, rig.angles)])
    while rig.t < due + _UNSTEADY_S:
        rig.attentive = True
        yield
        seen.append((rig.t, rig.angles))
        while seen[1][0] <= rig.t - _STEADY_S:
            seen.popleft()
        if rig.t >= due + _STEADY_S and math.dist(seen[0][1], rig.angles) < _STEADY_DEG:
            return
    raise HeadError("the head does not come to rest")


def go(rig: Rig, place: Angles, tolerance: float = EXACT_DEG) -> Manoeuvre:
    """Go as near to a place as the limits and the known stops allow."""
    if rig.busy:
        yield from settle(rig)
    for _ in range(_MOST_LEGS):
        goals = {axis: axis.within_reach(a) for axis, a in zip(rig.axes, place, strict=True) if axis.usable}
        if not (goals := {axis: goal for axis, goal in goals.items() if abs(goal - axis.angle) > tolerance}):
            return
        began, lens_deg, starts = rig.t, rig.lens_deg, {axis: axis.angle for axis in goals}
        legs = [_leg(rig, axis, goal) for axis, goal in goals.items()]
        sure = True
        while legs := [leg for leg in legs if next(leg, False)]:
            yield
            sure &= rig.report.view.sure
        yield from settle(rig)
        if sure and rig.report.view.sure and lens_deg == rig.lens_deg:
            for axis, start in starts.items():
                _refine(axis, axis.angle - start, travel(axis.strokes, began, rig.t))


def _leg(rig: Rig, axis: Axis, goal: float) -> Generator[bool, None, None]:
    assert axis.response
    way = math.copysign(1, goal - axis.angle)
    slack = axis.response.backlash_deg * (way != axis.heading) * (1 if axis.heading else 0.5)
    left = _SHORT * abs(goal - axis.angle) + slack
    speed = axis.response.gear(min(left / max(_LEG_S, 1.5 * rig.link.shortest_s), rig.top_speed(axis)))[1]
    if (rig.link.shortest_s - left / speed) * speed > EXACT_DEG:
        # It cannot be stopped that soon, so it steps away for a longer run-up.
        away = axis.response.backlash_deg / speed if way == axis.heading else 0
        axis.turn(-way * speed, rig.link.shortest_s + away)
        return
    short = (1 - _SHORT) * abs(goal - axis.angle)
    while left / speed > rig.lease_s:
        axis.turn(way * speed, rig.lease_s)
        yield True
        left = way * (goal - axis.destination) - short
    if left > 0:
        axis.turn(way * speed, left / speed)
    else:
        axis.halt()


def _refine(axis: Axis, seen_deg: float, expected_deg: float) -> None:
    """Speed changes with load and temperature, and what a degree is with the measured lens."""
    if axis.response and abs(expected_deg) > _TELLING_DEG:
        ratio = (abs(seen_deg) + axis.response.backlash_deg / 2) / abs(expected_deg)
        if abs(ratio - 1) > 0.1:
            axis.response = axis.response.scaled(min(max(ratio, 0.5), 2) ** 0.7)


def visit(rig: Rig, place: Angles, tolerance: float = EXACT_DEG) -> Manoeuvre:
    """As `go`, but where one axis stalls, the other still goes on."""
    for _ in range(3):
        with suppress(StalledError):
            return (yield from go(rig, place, tolerance))
        yield


def sweep(rig: Rig) -> Manoeuvre:
    """Pause at overlapping views all over the range, in rows outwards from home's."""
    pans, tilts = (
        np.linspace(*axis.limits, 1 + math.ceil((axis.limits[1] - axis.limits[0]) / (_SWEEP_STEP * span)))
        for axis, span in zip(rig.axes, rig.span, strict=True)
    )
    for tilt in sorted(tilts.tolist(), key=abs):
        for pan in sorted(pans.tolist(), reverse=rig.angles[0] > 0):
            yield from visit(rig, (pan, tilt), 2 * ROUGH_DEG)
            yield from wait(rig, _SWEEP_PAUSE_S)
