"""Where the camera points in one frame."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from edge.frame import Bytes
from edge.pantilt.mosaic.areas import AreaGeometry, fill, on_home_view, on_picture, steps
from edge.pantilt.pose.geometry import HOME, Floats, Lens, Points, Pose, Rays, unit
from edge.settings.areas import Outline

__all__ = ["Points", "View", "margin_px"]

RIM = 0.05
"""What is further aside than about 87 degrees is drawn there, since it has no place in a picture."""
UNMEASURED = AreaGeometry(Lens.usual(240, 320))


@dataclass(frozen=True)
class View:
    """Immutable, so that other threads can draw on a frame long after the camera has moved on."""

    yaw_deg: float = 0
    pitch_deg: float = 0
    sure: bool = True
    """False while the pose may be wrong. No picture that could show a privacy area may leave then."""
    margin: float = 0
    """How far the scene may be from where the pose puts it, blur included, in fractions of the width."""
    geometry: AreaGeometry = field(default=UNMEASURED, compare=False, repr=False)
    exact: Pose | None = field(default=None, compare=False, repr=False)
    """The pose with its roll and zoom."""
    sealed: bool = False
    """True while any privacy area, even one fixed to the picture, may be misplaced or missing."""

    @classmethod
    def at(cls, geometry: AreaGeometry, pose: Pose, blur_px: float = 0, *, sure: bool = True) -> "View":
        margin = (margin_px(geometry.lens, moved=pose is not HOME) + blur_px) / geometry.lens.columns
        return cls(*pose.bearing, sure, margin, geometry, pose)

    @property
    def pose(self) -> Pose:
        return self.exact or (
            Pose.facing(self.yaw_deg, self.pitch_deg) if self.yaw_deg or self.pitch_deg else HOME
        )

    @property
    def zoom(self) -> float:
        return self.pose.zoom

    @property
    def lens_deg(self) -> float:
        """The home view's angle from left to right, as far as it is known."""
        return self.geometry.lens.angle_deg

    def outline(self, area: Outline) -> Points:
        """The area's polygon in fractions of this view. It may reach outside the view, or be empty."""
        if on_picture(area) or (self.pose is HOME and on_home_view(area)):
            return np.array(area.polygon)
        return self._fractions(self.geometry.boundary(area))

    def corners(self, area: Outline) -> Points:
        """As `outline`, but only the corners that were drawn, for dragging."""
        outline, count = self.outline(area), len(area.polygon)
        return outline if len(outline) == count else outline[:: steps(count)][:count]

    def cover(self, areas: Iterable[Outline], rows: int, columns: int) -> Bytes:
        """A mask of this view, at the given size, of every pixel that the areas may touch."""
        mask = np.zeros((rows, columns), np.uint8)
        lens = self.geometry.lens
        margin = self.margin * max(columns, rows * lens.columns / lens.rows)  # The mask may be stretched.
        for area in areas:
            fill(mask, self.outline(area) * (columns, rows), 0 if on_picture(area) else margin)
        return mask

    def settings_for(self, polygon: ArrayLike) -> dict[str, Any]:
        """The `polygon`, `view` and `zoom` that fix a polygon in fractions of this view to the scene."""
        return self.geometry.settings_for(self.rays(np.asarray(polygon)), self.pose)

    def rays(self, fractions: Points) -> Rays:
        return self.geometry.lens.rays(fractions * self.geometry.lens.size, self.pose)

    def _fractions(self, boundary: Rays) -> Points:
        lens, rays = self.geometry.lens, boundary @ self.pose.rotation
        middle = unit(rays.mean(axis=0))
        corner = unit(lens.rays(np.zeros((1, 2)), Pose(HOME.rotation, self.pose.zoom)))[0]
        apart, radius, half_view = np.arccos(np.clip([middle[2], (rays @ middle).min(), corner[2]], -1, 1))
        if apart > radius + half_view * (1 + 2 * self.margin):
            return np.empty((0, 2))
        angles = np.unwrap(np.arctan2(rays[:, 1], rays[:, 0])[[*range(len(rays)), 0]])
        behind = rays[:, 2] < RIM
        rays[behind] = _on_rim(angles[:-1][behind])
        if middle[2] < 0 and abs(angles[-1] - angles[0]) > 1:
            # The area holds the point behind the camera, so it lies outside its own outline, up to the rim.
            rays = np.concatenate([rays, rays[:1], _on_rim(np.linspace(angles[-1], angles[0], 33))])
        return lens.positions(rays, Pose(HOME.rotation, self.pose.zoom)) / lens.size


def _on_rim(angles: Floats) -> Rays:
    aside = math.sqrt(1 - RIM**2)
    return np.column_stack([aside * np.cos(angles), aside * np.sin(angles), np.full(len(angles), RIM)])


def margin_px(lens: Lens, *, moved: bool) -> float:
    """How far a pose may be out: by what passes for rest or, after a move, by an imperfect lens too."""
    return 0.015 * lens.columns if moved else 1.0
