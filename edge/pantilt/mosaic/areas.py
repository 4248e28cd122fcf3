"""Where zones, ignored areas and privacy areas lie in the scene."""

import hashlib
import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import cv2
import numpy as np

from edge.frame import Bytes
from edge.pantilt.pose.geometry import Correction, Lens, Points, Pose, Rays, bearing, lattice, subdivide, unit
from edge.settings.areas import MAX_AREAS, Outline

WIDEST_ZOOM = 0.2
SAMPLES = 16


def on_picture(area: Outline) -> bool:
    return getattr(area, "anchor", "scene") == "picture"


def on_home_view(area: Outline) -> bool:
    return tuple(area.view) == (0, 0) and area.zoom == 1


def steps(corners: int) -> int:
    """Into how many pieces each side of a polygon is cut."""
    return max(4, 64 // corners)


def fingerprint(area: Outline) -> str:
    return hashlib.sha256(np.array([*area.polygon, area.view, (area.zoom, 0)]).tobytes()).hexdigest()[:16]


@dataclass(frozen=True, eq=False)
class AreaGeometry:
    """An area's `view` is in degrees, and what a degree is depends on the lens.

    So when the lens is measured anew, areas on ground already seen are pinned to that ground.
    """

    lens: Lens
    pins: Mapping[str, Rays] = field(default_factory=dict)

    def boundary(self, area: Outline) -> Rays:
        """Unit rays round the area. Every `steps`-th is a corner."""
        if self.pins and (pin := self.pins.get(fingerprint(area))) is not None:
            return pin
        polygon = subdivide(np.array(area.polygon), steps(len(area.polygon)))
        return unit(self.lens.rays(polygon * self.lens.size, Pose.facing(*area.view, area.zoom)))

    def corrected(self, correction: Correction, areas: Iterable[Outline]) -> "AreaGeometry":
        pins = {}
        for area in areas:
            # The home view stays what it is. An area on unseen ground was typed in, in true degrees.
            if on_picture(area) or on_home_view(area):
                continue
            rays = self.boundary(area)
            middle = rays.mean(axis=0, keepdims=True)
            if any(self.lens.contains(self.lens.positions(middle, pose)) for pose in correction.old_poses):
                pins[fingerprint(area)] = correction.apply(rays)
        return AreaGeometry(correction.new_lens, pins)

    def settings_for(self, corners: Rays, preferred: Pose | None = None) -> dict[str, Any]:
        """The `polygon`, `view` and `zoom` of the area with these corners. ValueError if no view holds it."""
        corners = unit(corners)
        views = [(0.0, 0.0), *([preferred.bearing] if preferred else []), bearing(corners.mean(axis=0))]
        for index, (yaw, pitch) in enumerate(views):
            view, zoom = [round(yaw, 2), round(pitch, 2)], 1.0
            offsets = self.lens.positions(corners, Pose.facing(*view)) / self.lens.size - 0.5
            reach = 2 * np.abs(offsets).max()
            if reach > 1.0001 and index == len(views) - 1:
                zoom = max(math.floor(100 / reach) / 100, WIDEST_ZOOM)
            if reach * zoom <= 1.0001:
                polygon = np.clip(offsets * zoom + 0.5, 0, 1).round(4).tolist()
                return {"polygon": polygon, "view": view, "zoom": zoom}
        raise ValueError("This area spans too much of the scene. Draw it as two.")


@lru_cache(maxsize=3 * MAX_AREAS)
def interior(geometry: AreaGeometry, area: Outline) -> Rays:
    """Rays spread evenly over the area, or round it if it is a sliver."""
    rays = geometry.boundary(area)
    lens, pose = Lens(0, 0, 1, -0.25), Pose.facing(*bearing(rays.mean(axis=0)))
    polygon = lens.positions(rays, pose)
    corner, size = polygon.min(axis=0), np.ptp(polygon, axis=0) + 1e-9
    mask = np.zeros((SAMPLES, SAMPLES), np.uint8)
    fill(mask, (polygon - corner) / size * SAMPLES)
    inside = (lattice(*[(np.arange(SAMPLES) + 0.5) / SAMPLES] * 2) * size + corner)[mask > 0]
    return lens.rays(inside, pose) if len(inside) >= SAMPLES else rays


def fill(mask: Bytes, polygon: Points, margin: float | None = None) -> None:
    """Fill a polygon given in positions; with a margin, also every pixel that comes within it."""
    if not len(polygon):
        return
    corners = [np.round(np.clip(polygon - 0.5, -1e6, 1e6) * 16).astype(np.int32)]
    cv2.fillPoly(mask, corners, 255, shift=4)
    if margin is not None:
        cv2.polylines(mask, corners, True, 255, 2 * math.ceil(margin) + 1, shift=4)
