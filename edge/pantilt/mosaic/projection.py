"""How the scene lies in the mosaic: flat like the home view, or on a sphere, where a pan is a shift."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from edge.pantilt.mosaic.tiles import TILE
from edge.pantilt.pose.geometry import HOME, Floats, Lens, Points, Pose, Rays, lattice, spin, subdivide

FLAT_STRETCH = 1.3
"""Once a view covers this many times its own area of the flat mosaic, the sphere is cheaper."""
SPHERE_WASTE = 1.7
SCALES = (0.82, 1.45)
"""Picture pixels for each mosaic pixel, between which a zoom is absorbed by the warp alone."""
AHEAD = 1.25
"""How much further out the mosaic is scaled than a camera that zooms out.

A mosaic finer than the picture holds detail that the picture has lost, and every edge then differs.
"""


@dataclass(frozen=True)
class Flat:
    """Positions are the home view's own, magnified by `zoom`, whatever its lens turns out to be."""

    lens: Lens
    zoom: float = 1.0
    turn = 0

    def positions(self, rays: Rays, near: float = 0) -> Points:
        return self.lens.positions(rays, Pose(HOME.rotation, self.zoom))

    def rays(self, positions: Points) -> Rays:
        return self.lens.rays(positions, Pose(HOME.rotation, self.zoom))

    def rays_through(self, xs: Floats, ys: Floats) -> Rays:
        return self.rays(lattice(xs, ys))

    def polygon(self, boundary: Rays, near: float = 0) -> Points:
        if (boundary[:, 2] <= 0).all():
            return np.empty((0, 2))
        return self.positions(np.maximum(boundary, (-np.inf, -np.inf, 0.05)))

    @property
    def scale(self) -> float:
        return self.lens.focal * self.zoom


@dataclass(frozen=True)
class Sphere:
    """Longitude and latitude about an axis that leans as the head's does. Home is at x = 0."""

    turn: int
    """Pixels in a full turn: a whole number of tiles."""
    dip_deg: float = 0
    """How far the home view looks below the equator."""

    @classmethod
    def of(cls, focal: float, dip_deg: float) -> "Sphere":
        return cls(max(4, round(math.tau * focal / TILE)) * TILE, dip_deg)

    @property
    def scale(self) -> float:
        return self.turn / math.tau

    @cached_property
    def _level(self) -> Floats:
        return spin(-math.radians(self.dip_deg), 0, 0)

    def positions(self, rays: Rays, near: float = 0) -> Points:
        """Of the positions a full turn apart, the one whose x is closest to `near`."""
        level, positions = rays @ self._level.T, np.empty((*rays.shape[:-1], 2))
        x, y, z = level[..., 0], level[..., 1], level[..., 2]
        positions[..., 0] = np.arctan2(x, z) * self.scale
        positions[..., 0] += np.round((near - positions[..., 0]) / self.turn) * self.turn
        positions[..., 1] = np.arctan2(y, np.sqrt(x * x + z * z)) * self.scale
        return positions

    def rays(self, positions: Points) -> Rays:
        return self._rays(positions[..., 0], positions[..., 1])

    def rays_through(self, xs: Floats, ys: Floats) -> Rays:
        """For every pair, as (len(ys), len(xs), 3)."""
        return self._rays(xs, ys[:, None])

    def _rays(self, x: Floats, y: Floats) -> Rays:
        longitude, latitude = x / self.scale, y / self.scale
        aside = np.sin(longitude) * np.cos(latitude)
        rays = np.empty((*aside.shape, 3))
        rays[..., 0], rays[..., 1] = aside, np.sin(latitude)
        rays[..., 2] = np.cos(longitude) * np.cos(latitude)
        return rays @ self._level

    def polygon(self, boundary: Rays, near: float = 0) -> Points:
        """Unbroken by the seam. One that goes round a pole is closed along the pole's row."""
        points = self.positions(np.concatenate([boundary, boundary[:1]]))
        points[1:, 0] -= np.cumsum(np.round(np.diff(points[:, 0]) / self.turn)) * self.turn
        middle = (points[:, 0].min() + points[:, 0].max()) / 2
        points[:, 0] += round((near - middle) / self.turn) * self.turn
        if abs(points[-1, 0] - points[0, 0]) < 1:
            return points[:-1]
        pole = math.copysign(self.turn / 4, points[:, 1].mean())
        return np.concatenate([points, [[points[-1, 0], pole], [points[0, 0], pole]]])


Projection = Flat | Sphere


def laps(polygon: Points, turn: int, left: float, right: float) -> list[Points]:
    """The copies of a polygon, full turns apart, that reach between two columns."""
    if not turn or not len(polygon):
        return [polygon] if len(polygon) else []
    first = math.ceil((left - polygon[:, 0].max()) / turn)
    last = math.floor((right - polygon[:, 0].min()) / turn)
    return [polygon + np.array([lap * turn, 0]) for lap in range(first, last + 1)]


@lru_cache(maxsize=4)
def _rim(rows: int, columns: int) -> Points:
    return subdivide(np.array([[0, 0], [columns, 0], [columns, rows], [0, rows]], np.float64), 12)


def footprint(projection: Projection, lens: Lens, pose: Pose, near: float = 0) -> Points:
    """The polygon of the mosaic that a view covers."""
    return projection.polygon(lens.rays(_rim(lens.rows, lens.columns), pose), near)


def stretch(projection: Projection, lens: Lens, pose: Pose) -> float:
    """The area of the box round a view, against the view's own area at the mosaic's scale."""
    outline = footprint(projection, lens, pose)
    box = np.ptp(outline, axis=0).prod() if len(outline) else math.inf
    return float(box / lens.size.prod() * (lens.focal * pose.zoom / projection.scale) ** 2)


def suited(present: Projection, lens: Lens, pose: Pose, *, anew: bool, zooming: bool) -> Projection:
    """The present projection for as long as it will do, unless the mosaic is laid `anew` anyway."""
    fineness = lens.focal * pose.zoom / present.scale
    # Zooming in only shrinks the window, so the new scale can wait for the zoom to end.
    rescale = anew or not SCALES[0] <= fineness <= SCALES[1] * (2 if zooming else 1)
    zoom = pose.zoom / AHEAD if fineness < SCALES[0] and not anew else pose.zoom
    if isinstance(present, Sphere):
        return Sphere.of(lens.focal * zoom, present.dip_deg) if rescale else present
    flat = Flat(lens, present.zoom)
    if rescale:
        flat = Flat(lens, 1.0 if SCALES[0] <= pose.zoom <= SCALES[1] else zoom)
    if pose.rotation[2, 2] < 0.5 or stretch(flat, lens, pose) > FLAT_STRETCH:
        return Sphere.of(lens.focal * zoom, 0)
    return flat


def levelled(sphere: Sphere, lens: Lens, poses: Sequence[Pose]) -> Sphere:
    """A camera that looks down rolls as it pans. Lean the sphere to suit, where that saves much."""
    poses = poses[:: -math.ceil(len(poses) / 12)]

    def cost(candidate: Sphere) -> float:
        return sum(stretch(candidate, lens, pose) for pose in poses)

    if stretch(sphere, lens, poses[0]) < SPHERE_WASTE:
        return sphere
    leaning = min((Sphere(sphere.turn, dip) for dip in range(-85, 90, 5)), key=cost)
    return leaning if cost(leaning) < 0.8 * cost(sphere) else sphere
