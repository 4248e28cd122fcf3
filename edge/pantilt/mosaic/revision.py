"""Carries the mosaic over to a new geometry."""

from dataclasses import dataclass

import cv2
import numpy as np

from edge.kernels.planes import Plane, allocate
from edge.pantilt.mosaic.projection import Projection
from edge.pantilt.mosaic.sampling import GRAIN
from edge.pantilt.mosaic.tiles import TILE, Array, Mosaic, Region
from edge.pantilt.mosaic.warp import box
from edge.pantilt.pose.geometry import Correction, Points, lattice

BLOCK = 3 * TILE
"""The side of the squares that are resampled at once."""
WIDEST_SOURCE = 4096
"""A block gathered from more pixels across lies at the flat mosaic's horizon, and is left empty."""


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

    def carry(self, source: Mosaic, rect: Region, budget: int) -> Mosaic:
        """A new mosaic with the carried planes resampled, from the window outwards as far as they fit."""
        source.flush()
        target = source.blank(rect, self.new.turn)
        for block in self._blocks(source, rect):
            if target.nbytes < budget or block.overlap(rect):
                target.write(block, block, self._gather(source, block))
        target.load()
        return target

    def _blocks(self, source: Mosaic, window: Region) -> list[Region]:
        """The blocks that the old tiles land on, nearest to the window first."""
        count = min(TILE, 2 + int(2 * self.new.scale / self.old.scale))
        samples = lattice(*[np.linspace(0, TILE, count)] * 2).reshape(-1, 2)
        corners = np.array(list(source.tiles), np.float64).reshape(-1, 1, 2) * TILE
        rays = self.old.rays((corners + samples).reshape(-1, 2))
        landed = self.new.positions(self.correction.apply(rays) if self.correction else rays, self.near)
        reached = np.unique(np.floor(landed / BLOCK).astype(int), axis=0) * BLOCK
        order = np.argsort(np.abs(reached + BLOCK / 2 - np.reshape(window, (2, 2)).mean(axis=0)).max(axis=1))
        return [Region(x, y, x + BLOCK, y + BLOCK) for x, y in reached[order].tolist()]

    def _gather(self, source: Mosaic, block: Region) -> dict[tuple[str, int], Array]:
        # Exact at the centre of every cell and of one more all round, and interpolated between.
        centres = np.linspace(-GRAIN / 2, BLOCK + GRAIN / 2, BLOCK // GRAIN + 2)
        coarse = self.backward(lattice(centres + block.left, centres + block.top))
        rect = box(np.array([coarse.min(axis=(0, 1)) - 1, coarse.max(axis=(0, 1)) + 1]))
        if max(rect.shape) > max(WIDEST_SOURCE, 2 * source.turn):
            return {}
        # Towards its horizon a block covers millions of a flat mosaic's pixels, nearly all never seen.
        if not source.turn:
            if not (stored := rect.overlap(_extent(source))):
                return {}
            rect = stored
        layers = (coarse - rect[:2]).transpose(2, 0, 1).astype(np.float32, order="C")
        x, y = (cv2.resize(layer, None, fx=GRAIN, fy=GRAIN)[GRAIN:-GRAIN, GRAIN:-GRAIN] for layer in layers)
        x, y = x.clip(0, rect.shape[1] - 0.5), y.clip(0, rect.shape[0] - 0.5)
        carried = source.carried
        arrays = {name: allocate([plane], *rect.shape)[0] for name, plane in carried.items()}
        source.read(rect, rect, arrays)
        return {name: _sample(arrays[name], x, y, plane) for name, plane in carried.items()}


def _extent(mosaic: Mosaic) -> Region:
    """Every tile, and an empty one all round."""
    places = np.array(list(mosaic.tiles))
    return Region(*(TILE * np.concatenate([places.min(axis=0) - 1, places.max(axis=0) + 2])).tolist())


def _together(projection: Projection, rays: Points, near: float) -> Points:
    if not rays.size:
        return projection.positions(rays)
    first = projection.positions(rays.reshape(-1, 3)[:1], near)
    return projection.positions(rays, first[0, 0])


def _sample(array: Array, x: Array, y: Array, plane: Plane) -> Array:
    """The plane at these positions, which are given for every pixel."""
    middles = slice(plane.cell // 2, None, plane.cell)
    x, y = x[middles, middles] / plane.cell, y[middles, middles] / plane.cell
    nearest: Array = array.reshape(len(array), -1).take(
        y.astype(int) * array.shape[2] + x.astype(int), axis=1
    )
    if not plane.smooth:
        return nearest
    x, y = x - 0.5, y - 0.5
    # Zeros are ground never seen, which must not darken its neighbours.
    unseen = cv2.remap((array.max(axis=0) == 0).astype(np.float32), x, y, cv2.INTER_LINEAR)
    return np.where(unseen > 0, nearest, [cv2.remap(layer, x, y, cv2.INTER_LINEAR) for layer in array])
