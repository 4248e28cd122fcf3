"""Bodies made of rounded limbs, and how they are drawn. A body's own axes are right, up and forward."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

import cv2
import numpy as np

from edge.capture.simulated.camera import Camera, Floats, fill
from edge.capture.simulated.room import DOORWAY, FRONT
from edge.capture.simulated.surfaces import Colour, multiply, shaded, stretch
from edge.frame import Bytes

_SKIN, _HAIR, _TROUSERS, _SHOES = (140, 170, 222), (34, 46, 70), (84, 62, 50), (44, 44, 50)
_CIRCLE = np.array([(math.cos(a), math.sin(a)) for a in np.linspace(0, 2 * math.pi, 14, endpoint=False)])
_SHADES = ((1.0, 0.68), (0.84, 0.84), (0.62, 0.97), (0.34, 1.07))
"""Ever thinner and brighter strokes make a limb look round: each one's width and gain."""
_LIGHT_SIDE = np.array([0.45, -0.45])
_FOLDS = 1 + 0.06 * np.random.default_rng(0).standard_normal((40, 16))
_NEAREST_M = 0.25


class Limb(NamedTuple):
    """The hull of some balls, each x, y, z and radius. Balls of no radius make a flat face."""

    colour: Colour
    balls: list[tuple[float, float, float, float]]


class Stance(NamedTuple):
    x: float
    z: float
    heading: float = math.pi
    """Radians, from along z towards x."""
    walked: float = 0
    stride: float = 0
    seated: float = 0
    reach: float = 0


@dataclass(frozen=True)
class Figure:
    body: Callable[[Stance, Colour], list[Limb]]
    stance: Stance
    colour: Colour
    scale: float
    scenery: bool = False
    """Part of the room: it hides whoever is behind it, is no foreground, and casts no shadow."""


def human(stance: Stance, shirt: Colour, /) -> list[Limb]:
    seated, phase = stance.seated, stance.walked * 2 * math.pi / 1.3
    hips = 0.93 - 0.39 * seated - 0.02 * stance.stride * math.sin(phase) ** 2
    back = -0.42 * seated
    lean = back + 0.2 * math.sin(math.pi * seated) - 0.08 * seated + 0.1 * stance.reach
    shoulders, head = hips + 0.49, hips + 0.71
    torso = [(side * 0.07, hips + 0.08, back, 0.1) for side in (-1, 1)]
    torso += [(side * 0.1, shoulders - 0.04, lean, 0.105) for side in (-1, 1)]
    limbs = [
        Limb(shirt, torso),
        Limb(_SKIN, [(0, shoulders + 0.08, lean, 0.045), (0, head, lean, 0.045)]),
        Limb(_HAIR, [(0, head + 0.03, lean - 0.02, 0.102), (0, head, lean - 0.03, 0.092)]),
        Limb(_SKIN, [(0, head - 0.005, lean + 0.03, 0.08), (0, head - 0.055, lean + 0.04, 0.062)]),
    ]
    for side in (-1, 1):
        swing = side * stance.stride * math.sin(phase)
        lift = stance.stride * max(0, side * math.cos(phase))
        thigh = 0.42 * swing + 0.2 * lift + 1.45 * seated
        hip = side * 0.085, hips, back
        knee = _joint(hip, 0.44, thigh, side * 0.03 * seated)
        ankle = _joint(knee, 0.43, thigh - 0.85 * lift - 1.4 * seated)
        shoulder = side * 0.195, shoulders, lean
        raised = stance.reach * (side > 0)
        elbow = _joint(shoulder, 0.29, -0.45 * swing + 0.25 * seated + 0.9 * raised, side * 0.04)
        wrist = _joint(elbow, 0.26, 0.25 - 0.5 * swing + seated + 1.6 * raised, -side * 0.09 * seated)
        limbs += [
            Limb(_TROUSERS, [(*hip, 0.088), (*knee, 0.064)]),
            Limb(_TROUSERS, [(*knee, 0.063), (*ankle, 0.046)]),
            Limb(_SHOES, [(*ankle, 0.048), (ankle[0], ankle[1] - 0.025, ankle[2] + 0.15, 0.038)]),
            Limb(shirt, [(*shoulder, 0.056), (*elbow, 0.046)]),
            Limb(shirt, [(*elbow, 0.045), (*wrist, 0.036)]),
            Limb(_SKIN, [(wrist[0], wrist[1] - 0.035, wrist[2] + 0.03, 0.04)]),
            Limb(_HAIR, [(side * 0.032, head, lean + 0.09, 0.01)]),
        ]
    return limbs


def cat(stance: Stance, fur: Colour, /) -> list[Limb]:
    height, phase = 0.22 - 0.13 * stance.seated, stance.walked * 2 * math.pi / 0.45
    limbs = [
        Limb(fur, [(0, height, -0.14, 0.075), (0, height, 0.12, 0.07)]),
        Limb(fur, [(0, height + 0.08, 0.23, 0.058)]),
        Limb(fur, [(0, height + 0.03, -0.2, 0.018), (0.1 * stance.reach, height + 0.2, -0.32, 0.014)]),
    ]
    for side in (-1, 1):
        limbs.append(
            Limb(fur, [(side * 0.03, height + 0.11, 0.22, 0.022), (side * 0.04, height + 0.17, 0.22, 0)])
        )
        for end in (-1, 1):
            step = 0.07 * side * end * stance.stride * math.sin(phase)
            leg = [(side * 0.04, height, end * 0.13, 0.03), (side * 0.04, 0.02, end * 0.13 + step, 0.018)]
            limbs.append(Limb(fur, leg))
    return limbs


def carton(_: Stance, colour: Colour) -> list[Limb]:
    """Its front faces the camera, so the top and front are all that shows."""
    sides = -0.24, 0.24
    return [
        Limb(shaded(colour, 1.15), [(x, 0.4, z, 0) for x in sides for z in sides]),
        Limb(shaded(colour, 0.9), [(x, y, 0.24, 0) for x in sides for y in (0, 0.4)]),
        Limb((225, 230, 230), [(x, y, 0.27, 0) for x in (-0.14, 0.06) for y in (0.2, 0.32)]),
    ]


def _joint(
    start: tuple[float, ...], length: float, angle: float, out: float = 0
) -> tuple[float, float, float]:
    """The far end of a bone that hangs from `start`, swung forward by the angle."""
    return start[0] + out, start[1] - length * math.cos(angle), start[2] + length * math.sin(angle)


class Sprite:
    """A figure as one camera sees it."""

    def __init__(self, figure: Figure, camera: Camera) -> None:
        self._cover = np.zeros((0, 0), np.uint8)
        limbs = figure.body(figure.stance, figure.colour)
        balls = np.array([ball for limb in limbs for ball in limb.balls]) * figure.scale
        x, z = figure.stance[:2]
        centres, depths = camera.project(_placed(balls[:, :3], figure.stance))
        if depths.min() < _NEAREST_M:
            return
        radii = balls[:, 3] * camera.focal / depths
        feet, distance = camera.project([(x, 0, z)])
        shadow = np.ptp(balls[:, [0, 2]], axis=0).max() * 0.75 * camera.focal / max(distance[0], _NEAREST_M)
        low = np.minimum((centres - radii[:, None]).min(axis=0), feet[0] - (shadow, shadow / 3))
        high = np.maximum((centres + radii[:, None]).max(axis=0), feet[0] + (shadow, shadow / 3))
        origin = np.maximum(np.floor(low) - 1, 0).astype(int)
        columns, rows = np.minimum(np.ceil(high) + 2, (camera.width, camera.height)).astype(int) - origin
        if min(columns, rows) <= 0:
            return
        self._region = np.s_[origin[1] : origin[1] + rows, origin[0] : origin[0] + columns]

        # Drawn at twice the size, for smooth edges.
        canvas = np.zeros((2 * rows, 2 * columns, 4), np.uint8)
        _draw_limbs(canvas, limbs, 2 * (centres - origin) + 0.5, 2 * radii, depths)
        small = np.asarray(cv2.resize(canvas, (columns, rows), interpolation=cv2.INTER_AREA), np.uint8)
        shade = _shadow(rows, columns, feet[0] - origin, shadow * (not figure.scenery))
        if z > FRONT:
            opening = np.zeros_like(shade)
            fill(opening, camera.outline(DOORWAY) - origin, (255,))
            small[opening == 0] = 0
            shade &= opening
        self._cover = small[..., 3].copy()
        self._colour = small[..., :3].copy()
        multiply(self._colour, cv2.cvtColor(stretch(_FOLDS, small), cv2.COLOR_GRAY2BGR))
        self._shows_through = cv2.cvtColor(255 - np.maximum(self._cover, shade), cv2.COLOR_GRAY2BGR)

    def paint(self, picture: Bytes) -> None:
        if self._cover.size:
            region = picture[self._region]
            cv2.add(cv2.multiply(region, self._shows_through, scale=1 / 255), self._colour, region)

    def mark(self, mask: Bytes, value: int = 255) -> None:
        """Set the body's pixels, but not its shadow's."""
        if self._cover.size:
            mask[self._region][self._cover > 127] = value


def _placed(points: Floats, stance: Stance) -> Floats:
    """From a body's own axes to the world's."""
    cos, sin = math.cos(stance.heading), math.sin(stance.heading)
    world: Floats = points @ np.array([[cos, 0, -sin], [0, 1, 0], [sin, 0, cos]]) + (stance.x, 0, stance.z)
    return world


def _shadow(rows: int, columns: int, feet: Floats, size: float) -> Bytes:
    shade = np.zeros((rows, columns), np.uint8)
    if size:
        cv2.ellipse(shade, (tuple(feet), (1.5 * size, size / 2.5), 0), (70,), cv2.FILLED)
        cv2.blur(shade, (int(size / 3) + 1, int(size / 6) + 1), shade)
    return shade


def _draw_limbs(canvas: Bytes, limbs: list[Limb], centres: Floats, radii: Floats, depths: Floats) -> None:
    shades = np.array(_SHADES)[:, 0, None, None, None]
    rims = centres[:, None] + radii[:, None, None] * (shades * _CIRCLE + (1 - shades) * _LIGHT_SIDE)
    rims = (rims * 16).astype(np.int32)
    ends = np.cumsum([len(limb.balls) for limb in limbs]).tolist()
    spans = [slice(end - len(limb.balls), end) for limb, end in zip(limbs, ends, strict=True)]
    distances = depths.tolist()
    for limb, span in sorted(zip(limbs, spans, strict=True), key=lambda pair: -fmean(distances[pair[1]])):
        for rim, (_, gain) in zip(rims, _SHADES, strict=True):
            hull = cv2.convexHull(rim[span].reshape(-1, 2))
            cv2.fillConvexPoly(canvas, hull, (*shaded(limb.colour, gain), 255), shift=4)
