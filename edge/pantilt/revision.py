"""Carries the mosaic over to a new geometry."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from edge.pantilt.geometry import Correction, Points, lattice
from edge.pantilt.projection import Projection
from edge.pantilt.tiles import TILE, Array, Mosaic, Place, Rect
from edge.pantilt.warp import box
from edge.planes import Plane

WIDEST_SOURCE = 4096
"""A tile gathered from more pixels across lies at the flat mosaic's horizon, and is left empty."""


@dataclass(frozen=True)
class Revision:
    old: Projection
    new: Projection
    correction: Correction | None
    near: float
    """The new x of the window's middle."""

    def forward(self, positions: Points) -> Points:
        """Old mosaic positions to new ones. Points given together stay on one side of the seam."""
        rays = self.old.rays(np.asarray(positions, np.float64))
        return _together(self.new, self.correction.apply(rays) if self.correction else rays, self.near)

    def backward(self, positions: Points) -> Points:
        rays = self.new.rays(positions)
        return _together(self.old, self.correction.inverse().apply(rays) if self.correction else rays, 0)

    def carry(self, source: Mosaic, rect: Rect, budget: int) -> Mosaic:
        """A new mosaic with the carried planes resampled, from the window outwards as far as they fit."""
        source.flush()
        target = source.blank(rect, self.new.turn)
        under_window = target.places(rect)
        for place in self._reached(source, target):
            if target.nbytes > budget and place not in under_window:
                continue
            whole = Rect.of_tile(place)
            target.write(whole, whole, self._gather(source, whole))
        target.load()
        return target

    def _reached(self, source: Mosaic, target: Mosaic) -> list[Place]:
        count = min(TILE, 1 + math.ceil(4 * self.new.scale / self.old.scale))
        samples = lattice(*[np.linspace(0, TILE, count)] * 2).reshape(-1, 2)
        places: set[Place] = set()
        for place in source.tiles:
            reached = np.floor(self.forward(samples + np.array(place) * TILE) / TILE).astype(int)
            places.update(map(tuple, reached.tolist()))
        middle = np.reshape(target.rect, (2, 2)).mean(axis=0) / TILE - 0.5
        nearest = sorted(places, key=lambda place: (math.dist(place, middle), place))
        return list(dict.fromkeys(target.places(Rect.of_tile(place)).pop() for place in nearest))

    def _gather(self, source: Mosaic, whole: Rect) -> dict[tuple[str, int], Array]:
        carried, origins = source.carried, {}
        for cell in {plane.cell for plane in carried.values()}:
            centres = (np.arange(TILE // cell) + 0.5) * cell
            origins[cell] = self.backward(lattice(centres + whole.left, centres + whole.top))
        if not origins:
            return {}
        points = np.concatenate([origin.reshape(-1, 2) for origin in origins.values()])
        rect = box(np.array([points.min(axis=0) - 1, points.max(axis=0) + 1]))
        if max(rect.shape) > max(WIDEST_SOURCE, 2 * source.turn):
            return {}
        arrays = {
            name: np.empty((plane.depth, *(side // plane.cell for side in rect.shape)), plane.dtype)
            for name, plane in carried.items()
        }
        source.read(rect, rect, arrays)
        return {
            name: _sample(arrays[name], (origins[plane.cell] - rect[:2]) / plane.cell, plane)
            for name, plane in carried.items()
        }


def _together(projection: Projection, rays: Points, near: float) -> Points:
    if not rays.size:
        return projection.positions(rays)
    first = projection.positions(rays.reshape(-1, 3)[:1], near)
    return projection.positions(rays, first[0, 0])


def _sample(array: Array, positions: Points, plane: Plane) -> Array:
    nearest: Array = array[:, positions[..., 1].astype(int), positions[..., 0].astype(int)]
    if not plane.smooth:
        return nearest
    x, y = (positions - 0.5).transpose(2, 0, 1).astype(np.float32, order="C")
    # Zeros are ground never seen, which must not darken its neighbours.
    layers = np.array([np.any(array, axis=0), *array], np.float32)
    mixed = np.array([cv2.remap(layer, x, y, cv2.INTER_LINEAR) for layer in layers])
    whole, mixed = mixed[0] > 0.999, mixed[1:]
    return np.where(whole, mixed if array.dtype.kind == "f" else np.rint(mixed), nearest).astype(array.dtype)
