"""The keyframes stitched into one picture, and the way between that picture and the scene."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import cv2
import numpy as np
from numpy.typing import ArrayLike

from edge.frame import Bytes
from edge.pantilt.mosaic.areas import AreaGeometry, on_picture, steps
from edge.pantilt.mosaic.projection import Projection, footprint, laps
from edge.pantilt.mosaic.tiles import Array, Region
from edge.pantilt.mosaic.warp import box, grid_of, knots, warped
from edge.pantilt.pose.geometry import Points, Rays, lattice
from edge.pantilt.view import View
from edge.settings.areas import Outline

BLACK = np.array([0, 128, 128], np.uint8)[:, None, None]
SHARPNESS = 6
"""The power of the weights by which views blend: high, so that passers-by are not seen through."""


@dataclass(frozen=True, eq=False)
class Piece:
    luma: Bytes
    colour: Bytes
    view: View
    passing: Bytes | None = None
    """What was no scenery, at any size. Other views of the same ground are preferred there."""
    weight: float = 1.0

    @property
    def black(self) -> "Piece":
        """It keeps its place in the panorama, and adds nothing to the picture."""
        return replace(self, luma=np.zeros_like(self.luma))


@dataclass(frozen=True, eq=False)
class Panorama:
    """Immutable and cheap to take. `picture` does the work, in any thread."""

    geometry: AreaGeometry
    projection: Projection
    corner: Points
    size: Points
    """The part of the mosaic that is shown."""
    pieces: tuple[Piece, ...]
    private: tuple[Outline, ...]

    @classmethod
    def of(
        cls,
        geometry: AreaGeometry,
        projection: Projection,
        pieces: Sequence[Piece],
        private: Sequence[Outline],
    ) -> "Panorama":
        points = np.concatenate([footprint(projection, geometry.lens, piece.view.pose) for piece in pieces])
        rect = box(points, 1)
        corner, size = np.array(rect[:2], np.float64), np.array(rect.shape[::-1], np.float64)
        if projection.turn and size[0] >= projection.turn:
            corner[0], size[0] = -projection.turn / 2, projection.turn
        return cls(geometry, projection, corner, size, tuple(pieces), tuple(private))

    def picture(self, longest: int = 2048) -> Bytes:
        """(3, rows, columns) of full-range Y, U and V. Privacy areas and unseen ground are black."""
        columns, rows = (max(1, round(side)) for side in self.size * min(1, longest / self.size.max()))
        sums = np.zeros((4, rows, columns), np.float32)
        for piece in self.pieces:
            for outline in self.frame(piece.view):
                rect = box(np.clip(outline, 0, 1) * (columns, rows), 1)
                part = sums[:, rect.top : rect.bottom, rect.left : rect.right]
                if part.size:
                    part += self._weighted(piece, rect, (columns, rows))
        picture = np.rint(sums[:3] / np.maximum(sums[3], 1e-30)).astype(np.uint8)
        return np.where(sums[3] > 0, picture, BLACK)

    def outline(self, area: Outline) -> list[Points]:
        """The area in fractions of the panorama: two polygons if the seam cuts it, none for an overlay."""
        return [] if on_picture(area) else self._laps(self.projection.polygon(self.geometry.boundary(area)))

    def corners(self, area: Outline) -> list[Points]:
        """As `outline`, but only the corners that were drawn, for dragging."""
        count = len(area.polygon)
        return [outline[:: steps(count)][:count] for outline in self.outline(area)]

    def frame(self, view: View) -> list[Points]:
        """The edge of what a view shows, in the same form."""
        return self._laps(footprint(self.projection, view.geometry.lens, view.pose))

    def settings_for(self, polygon: ArrayLike) -> dict[str, Any]:
        """The `polygon`, `view` and `zoom` of an area drawn in fractions of the panorama.

        Its sides are straight in the scene, so long ones curve here. ValueError if it spans too much.
        """
        return self.geometry.settings_for(self.rays(np.asarray(polygon, np.float64)))

    def rays(self, fractions: Points) -> Rays:
        return self.projection.rays(fractions * self.size + self.corner)

    def _laps(self, polygon: Points) -> list[Points]:
        copies = laps(polygon, self.projection.turn, self.corner[0], self.corner[0] + self.size[0])
        return [(copy - self.corner) / self.size for copy in copies]

    def _weighted(self, piece: Piece, rect: Region, size: tuple[int, int]) -> Array:
        """A piece's Y, U, V and 1 over a part of the picture, times a weight that falls towards its edges."""
        lens, (rows, columns) = self.geometry.lens, rect.shape
        at = (lattice(*knots(rows, columns)) + np.array(rect[:2])) / size
        grid = grid_of(lens.positions(self.rays(at), piece.view.pose))
        luma, colour = blanked(piece, self.private)
        planes, seen = warped(
            np.array([luma, *(cv2.resize(plane, luma.shape[::-1]) for plane in colour)]), grid
        )
        down, across = (np.sin((np.arange(side) + 0.5) / side * math.pi) for side in luma.shape)
        central = (np.outer(down, across) * 250 + 5).astype(np.uint8)
        if piece.passing is not None:
            central[cv2.resize(piece.passing, luma.shape[::-1]) > 0] = 5
        central[cv2.erode(luma, np.ones((3, 3), np.uint8)) == 0] = 0
        weight = (warped(central[None], grid)[0][0] & seen).astype(np.float32) ** SHARPNESS * piece.weight
        return np.array([*(planes * weight), weight])[:, :rows, :columns]


def blanked(piece: Piece, private: Sequence[Outline]) -> tuple[Bytes, Bytes]:
    """Copies of a piece's luma and colour without the privacy areas. Only there is the luma 0."""
    # Smoothing has spread each pixel to its neighbours.
    hidden = cv2.dilate(piece.view.cover(private, *piece.luma.shape), np.ones((3, 3), np.uint8)) > 0
    hidden |= not (piece.view.sure or all(map(on_picture, private)))
    shares = cv2.resize(hidden.astype(np.float32), piece.colour.shape[:0:-1], interpolation=cv2.INTER_AREA)
    luma, colour = np.where(hidden, 0, piece.luma), np.where(shares > 0, 128, piece.colour)
    return luma.astype(np.uint8), colour.astype(np.uint8)
