"""Warps between the picture and the window. Only pictures and masks are warped, never a model's samples."""

import math
from functools import cached_property

import cv2
import numpy as np

from edge.frame import Bytes
from edge.pantilt.mosaic.projection import Flat, Projection
from edge.pantilt.mosaic.sampling import FRACTION, GRAIN, Grid, pack, sample
from edge.pantilt.mosaic.tiles import Region
from edge.pantilt.pose.geometry import HOME, Floats, Lens, Points, Pose, lattice

ROOMY = 1.3
"""A window this many times larger than it need be is made smaller."""


Inset = tuple[int, int, int, int]
"""Pixels at the picture's left, top, right and bottom that show no scenery."""
NO_INSET = (0, 0, 0, 0)


def knots(rows: int, columns: int) -> tuple[Floats, Floats]:
    """The x and the y of the pixels whose source is worked out exactly. Between them it is interpolated."""
    return np.arange(0.5, columns + GRAIN, GRAIN), np.arange(0.5, rows + GRAIN, GRAIN)


def grid_of(sources: Points) -> Grid:
    return np.array(np.clip(sources.transpose(2, 0, 1) - 0.5, -8000, 8000) * 2**FRACTION, np.int32, order="C")


def warped(picture: Bytes, grid: Grid) -> tuple[Bytes, Bytes]:
    """Return three planes, sampled from one or three, and a mask of the pixels that came from within them."""
    words = np.empty((picture.shape[1] + 1, picture.shape[2] + 1), np.uint32)
    pack(np.ascontiguousarray(picture), words)
    target = np.empty((4, (grid.shape[1] - 1) * GRAIN, (grid.shape[2] - 1) * GRAIN), np.uint8)
    sample(words, grid, target[:3], target[3])
    return target[:3], target[3]


def box(points: Points, grain: int = GRAIN) -> Region:
    (left, top), (right, bottom) = points.min(axis=0) / grain + 0.01, points.max(axis=0) / grain - 0.01
    left, top = math.floor(left), math.floor(top)
    right, bottom = max(math.ceil(right), left + 1), max(math.ceil(bottom), top + 1)
    return Region(left * grain, top * grain, right * grain, bottom * grain)


def window_for(needed: Region, present: Region, turn: int) -> Region:
    """A window round the view that moves as little, and changes its shape as seldom, as it can."""
    rows, columns = (max(pair) for pair in zip(needed.shape, present.shape, strict=True))
    if rows * columns > ROOMY * math.prod(needed.shape):
        rows, columns = needed.shape
    columns = min(columns, turn or columns)
    if columns == turn == present.shape[1]:
        left = present.left
    else:
        left = min(max(present.left, needed.right - columns), needed.left)
    top = min(max(present.top, needed.bottom - rows), needed.top)
    return Region(left, top, left + columns, top + rows)


class Warp:
    """One pose and one window. Its grids are made when first needed, and serve until either changes."""

    def __init__(
        self, projection: Projection, lens: Lens, pose: Pose, rect: Region, inset: Inset = NO_INSET
    ) -> None:
        self.projection, self.lens, self.pose, self.rect = projection, lens, pose, rect
        self.identity = pose is HOME and projection == Flat(lens) and rect[:2] == (0, 0)
        self._inset = inset
        self._scenery = slice(inset[1], lens.rows - inset[3]), slice(inset[0], lens.columns - inset[2])
        self.area = lens.rows * lens.columns if self.identity else 0
        """The window's pixels that the view covers, once a picture has been warped."""
        self._seen: Bytes | None = None

    def to_window(self, picture: Bytes) -> tuple[Bytes, Bytes]:
        """The picture under the window, and a mask of the pixels that it shows."""
        if not self.identity:
            picture, seen = warped(picture[:, self._scenery[0], self._scenery[1]], self._inward)
            if self._seen is None:
                self._seen, self.area = seen, max(1, cv2.countNonZero(seen))
            return picture, self._seen
        return _padded(picture, *self.rect.shape), self._whole

    def to_view(self, plane: Bytes) -> Bytes:
        if self._inset == NO_INSET:
            return self._unwarped(plane)
        left, top, right, bottom = self._inset
        scenery = self._unwarped(plane)[self._scenery]
        return np.asarray(
            cv2.copyMakeBorder(scenery, top, bottom, left, right, cv2.BORDER_REPLICATE), np.uint8
        )

    def _unwarped(self, plane: Bytes) -> Bytes:
        rows, columns = self.lens.rows, self.lens.columns
        if self.identity:
            return plane[:rows, :columns]
        if self.rect.shape[1] != self.projection.turn:
            return warped(plane[None], self._outward)[0][0, :rows, :columns]
        # The seam crosses a view of the pole, and no grid may be interpolated across it.
        pixels = lattice(np.linspace(0.5, columns - 0.5, columns), np.linspace(0.5, rows - 0.5, rows))
        x, y = (self._in_window(pixels) - 0.5).transpose(2, 0, 1).astype(np.float32, order="C")
        return np.asarray(cv2.remap(plane, x, y, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE), np.uint8)

    @cached_property
    def _whole(self) -> Bytes:
        seen = np.zeros(self.rect.shape, np.uint8)
        seen[self._scenery] = 255
        return seen

    @cached_property
    def _inward(self) -> Grid:
        xs, ys = knots(*self.rect.shape)
        rays = self.projection.rays_through(xs + self.rect.left, ys + self.rect.top)
        return grid_of(self.lens.positions(rays, self.pose) - np.array(self._inset[:2]))

    @cached_property
    def _outward(self) -> Grid:
        return grid_of(self._in_window(lattice(*knots(self.lens.rows, self.lens.columns))))

    def _in_window(self, positions: Points) -> Points:
        middle = (self.rect.left + self.rect.right) / 2
        mosaic = self.projection.positions(self.lens.rays(positions, self.pose), middle)
        return mosaic - np.array(self.rect[:2], np.float64)


def _padded(picture: Bytes, rows: int, columns: int) -> Bytes:
    """The picture with its last row and column repeated up to this size."""
    depth, high, wide = picture.shape
    if (high, wide) == (rows, columns):
        return picture
    padded = np.empty((depth, rows, columns), np.uint8)
    padded[:, :high, :wide] = picture
    if wide < columns:
        padded[:, :high, wide:] = picture[:, :, -1:]
    padded[:, high:] = padded[:, high - 1 : high]
    return padded
