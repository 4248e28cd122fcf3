"""The lens and the pose: how positions in a picture and directions in the scene correspond.

A position is x and y in pixels, from the picture's corner, so the first pixel's centre is (0.5, 0.5).
A ray is x (right), y (down) and z (ahead), of any length, as the home view sees it.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Points = Floats
"""(n, 2) of x and y."""
Rays = Floats
"""(n, 3)."""

USUAL_LENS_DEG = 62
"""Assumed until the camera has turned far enough to tell."""


@dataclass(frozen=True, eq=False)
class Pose:
    rotation: Floats
    """Takes the camera's own rays to the home view's."""
    zoom: float = 1.0

    @classmethod
    def facing(cls, yaw_deg: float, pitch_deg: float, zoom: float = 1.0) -> "Pose":
        """Right of and below home, without roll."""
        return cls(spin(0, math.radians(yaw_deg), 0) @ spin(-math.radians(pitch_deg), 0, 0), zoom)

    @property
    def bearing(self) -> tuple[float, float]:
        return bearing(self.rotation[:, 2])

    def moved(self, step: Floats) -> "Pose":
        """Turned by step[:3] radians about the camera's own axes, and zoomed by exp(step[3])."""
        return Pose(self.rotation @ spin(*step[:3]), self.zoom * math.exp(step[3]))

    def step_to(self, other: "Pose") -> Floats:
        """The inverse of `moved`."""
        turn = cv2.Rodrigues(self.rotation.T @ other.rotation)[0]
        return np.array([*turn.ravel(), math.log(other.zoom / self.zoom)])


HOME = Pose(np.eye(3))


@dataclass(frozen=True)
class Lens:
    """A pinhole with barrel distortion, by the division model, which has a closed form both ways."""

    rows: int
    columns: int
    focal: float
    """In pixels, at the home view's zoom."""
    bend: float = 0.0
    """0 keeps straight lines straight; a fisheye is near -0.35."""

    @classmethod
    def usual(cls, rows: int, columns: int) -> "Lens":
        return cls(rows, columns, max(rows, columns) / 2 / math.tan(math.radians(USUAL_LENS_DEG / 2)))

    @cached_property
    def size(self) -> Floats:
        return np.array([self.columns, self.rows], np.float64)

    @cached_property
    def centre(self) -> Floats:
        return self.size / 2

    @property
    def angle_deg(self) -> float:
        """Across the home view, from left to right."""
        return 2 * bearing(self.rays(np.array([[self.columns, self.rows / 2]]))[0])[0]

    def rays(self, positions: Points, pose: Pose = HOME) -> Rays:
        return unproject((positions - self.centre) / (self.focal * pose.zoom), self.bend) @ pose.rotation.T

    def positions(self, rays: Rays, pose: Pose = HOME) -> Points:
        """Rays from behind the camera land far outside the picture."""
        return project(rays @ pose.rotation, self.bend) * (self.focal * pose.zoom) + self.centre

    def contains(self, positions: Points) -> NDArray[np.bool_]:
        x, y = positions[..., 0], positions[..., 1]
        return (x >= 0) & (x <= self.columns) & (y >= 0) & (y <= self.rows)

    def gap(self, one: Pose, other: Pose) -> float:
        """About how many pixels the picture moves between two poses."""
        if one is other:
            return 0.0
        tilt, pan, roll, zoom = one.step_to(other).tolist()
        radius = math.hypot(self.rows, self.columns) / 3
        return math.hypot(self.focal * one.zoom * math.hypot(tilt, pan), radius * math.hypot(roll, zoom))


def unproject(offsets: Floats, bend: float) -> Floats:
    """Offsets from the picture's centre, in focal lengths, to the camera's own rays."""
    rays = np.ones((*offsets.shape[:-1], 3))
    rays[..., :2] = offsets
    if bend:
        rays[..., 2] += bend * (offsets[..., 0] ** 2 + offsets[..., 1] ** 2)
    return rays


def project(rays: Floats, bend: float) -> Floats:
    """The inverse of `unproject`."""
    ahead = rays[..., 2]
    if bend or ahead.min(initial=1) < 1e-3:
        aside = rays[..., 0] ** 2 + rays[..., 1] ** 2
        ahead = np.maximum((ahead + np.sqrt(ahead**2 - 4 * bend * aside)) / 2, 1e-3 * np.sqrt(aside) + 1e-30)
    offsets: Floats = rays[..., :2] / ahead[..., None]
    return offsets


def spin(x: float, y: float, z: float) -> Floats:
    """The rotation about this axis, by its length in radians."""
    return np.asarray(cv2.Rodrigues(np.array([x, y, z], np.float64))[0], np.float64)


def bearing(ray: Floats) -> tuple[float, float]:
    """Degrees right of and below the home view's centre."""
    x, y, z = ray.tolist()
    return math.degrees(math.atan2(x, z)), math.degrees(math.atan2(y, math.hypot(x, z)))


def unit(rays: Rays) -> Rays:
    scaled: Rays = rays / np.linalg.norm(rays, axis=-1, keepdims=True)
    return scaled


def lattice(xs: Floats, ys: Floats) -> Points:
    """Every pair, as (len(ys), len(xs), 2)."""
    points = np.empty((len(ys), len(xs), 2))
    points[..., 0], points[..., 1] = xs, ys[:, None]
    return points


def subdivide(polygon: Points, steps: int) -> Points:
    """Cut each side into steps, so that it can curve in another projection."""
    sides = np.roll(polygon, -1, axis=0) - polygon
    return (polygon[:, None] + sides[:, None] * (np.arange(steps) / steps)[:, None]).reshape(-1, 2)


@dataclass(frozen=True, eq=False)
class Correction:
    """A better lens and better poses for the same keyframes. A spot keeps its pixel in the nearest one."""

    old_lens: Lens
    old_poses: tuple[Pose, ...]
    new_lens: Lens
    new_poses: tuple[Pose, ...]

    def apply(self, rays: Rays) -> Rays:
        flat = rays.reshape(-1, 3)
        nearest = np.argmax(flat @ np.array([pose.rotation[:, 2] for pose in self.old_poses]).T, axis=1)
        corrected = np.empty_like(flat)
        for index in np.unique(nearest):
            own = nearest == index
            positions = self.old_lens.positions(flat[own], self.old_poses[index])
            corrected[own] = self.new_lens.rays(positions, self.new_poses[index])
        return unit(corrected).reshape(rays.shape)

    def inverse(self) -> "Correction":
        return Correction(self.new_lens, self.new_poses, self.old_lens, self.old_poses)
