"""A picture prepared for matching: a pyramid of sizes, patches worth following, and a sketch to search by."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from edge.frame import Bytes
from edge.pantilt.pose.geometry import Floats, Points
from edge.pantilt.pose.lucas_kanade import Singles, describe

SMALLEST_SIDE = 20
CELLS = (108, 63, 48)
"""At most one patch is taken from each cell of a grid, so that no single object gets many votes."""
SIDES = (10, 8, 6)
FAINTEST = 1.0
"""Grey levels a pixel. A gentler slope is lost in compression."""
DARK = 20
NOISE_FADES = 0.42
"""At a quarter of the size, noise keeps a third of its contrast, and a scene most of it."""
CLEAR = 2.5
"""A slope, at a quarter of the size, that sensor noise does not reach."""


@dataclass(frozen=True)
class Patches:
    filters: Singles
    grips: Floats
    spokes: Points
    """(3, n, 2), in the full-size picture: each centre, and one of the patch's pixels right and down."""


class ImagePyramid:
    def __init__(self, smooth: Bytes, avoid: Bytes | None = None) -> None:
        """`avoid` marks what is not scenery: people, overlays, blanked areas."""
        self.smooth = smooth
        self.avoided: Bytes | None = None
        self.avoid(avoid)
        self._corners: dict[int, NDArray[np.int32]] = {}
        self._patches: dict[int, Patches] = {}

    @classmethod
    def of(cls, luma: Bytes) -> "ImagePyramid":
        return cls(np.asarray(cv2.GaussianBlur(luma, (3, 3), 0), np.uint8))

    @cached_property
    def levels(self) -> list[Bytes]:
        levels = [self.smooth]
        while min(levels[-1].shape) >= 2 * SMALLEST_SIDE:
            levels.append(np.asarray(cv2.pyrDown(levels[-1]), np.uint8))
        return levels

    def level(self, level: int) -> Bytes:
        """The full size needs no pyramid."""
        return self.levels[level] if level else self.smooth

    def avoid(self, mask: Bytes | None) -> None:
        if mask is not None:
            spread = np.asarray(cv2.dilate(mask, np.ones((4, 4), np.uint8)), np.uint8)
            self.avoided = spread[::4, ::4].copy()

    def patches(self, level: int) -> Patches:
        if level not in self._patches:
            image, side = self.levels[level], SIDES[min(level, 2)]
            if level not in self._corners:
                corners, slopes = pick(image, side, CELLS[min(level, 2)], self.avoided)
                self._corners[level] = corners[slopes > FAINTEST]
            centres = self._corners[level] + (side - 1) / 2
            spokes = (centres + np.array([[[0, 0]], [[1, 0]], [[0, 1]]])) * 2**level + 0.5
            self._patches[level] = Patches(*describe(image, self._corners[level], side), spokes)
        return self._patches[level]

    def shelve(self) -> None:
        """Free what is quickly made again. It is twice the size of the picture."""
        self._patches = {}

    @cached_property
    def detail(self) -> float:
        """The share of the picture's cells that show something clearly."""
        small = self.levels[min(2, len(self.levels) - 1)]
        if cv2.meanStdDev(small)[1].item() < NOISE_FADES * cv2.meanStdDev(self.levels[0])[1].item():
            return 0.0
        slopes = pick(small, SIDES[2], CELLS[2], self.avoided)[1]
        return float(np.mean(slopes > CLEAR)) if len(slopes) else 0.0

    @property
    def dark(self) -> bool:
        return bool(np.median(self.levels[-1]) < DARK)

    @cached_property
    def sketch(self) -> Singles:
        """The smallest level's outlines, all about equally strong whatever the light."""
        image = self.levels[-1].astype(np.float32)
        lines = image - cv2.GaussianBlur(image, (0, 0), 1.5)
        lines /= np.sqrt(cv2.GaussianBlur(lines * lines, (0, 0), 2.5) + 2)
        if self.avoided is not None:
            lines[_shrink(self.avoided, lines.shape) > 0] = 0
        return np.asarray(lines, np.float32)


def pick(image: Bytes, side: int, cells: int, avoid: Bytes | None) -> tuple[NDArray[np.int32], Singles]:
    """Return the top left of the best patch in each cell, and its slope. Corners beat edges."""
    margin = side // 2 + 2
    rows, columns = image.shape[0] - 2 * margin, image.shape[1] - 2 * margin
    if min(rows, columns) < 3:
        return np.empty((0, 2), np.int32), np.empty(0, np.float32)
    gx, gy = (cv2.Sobel(image, cv2.CV_32F, dx, 1 - dx, scale=1 / 8) for dx in (1, 0))
    xx, xy, yy = (cv2.blur(product, (side // 2 | 1,) * 2) for product in (gx * gx, gx * gy, gy * gy))
    merit = np.sqrt(np.abs(xx * yy - xy * xy)) + 0.15 * (xx + yy)
    if avoid is not None:
        merit[cv2.dilate(_shrink(avoid, image.shape), np.ones((side - 1,) * 2, np.uint8)) > 0] = -1
    pitch = max(3.0, math.sqrt(rows * columns / cells))
    down, across = max(1, round(rows / pitch)), max(1, round(columns / pitch))
    high, wide = rows // down, columns // across
    top, left = margin + rows % down // 2, margin + columns % across // 2
    grid = merit[top : top + down * high, left : left + across * wide].reshape(down, high, across, wide)
    best = grid.transpose(0, 2, 1, 3).reshape(down, across, -1).argmax(axis=2)
    x = (left + np.arange(across) * wide + best % wide).ravel()
    y = (top + np.arange(down)[:, None] * high + best // wide).ravel()
    slopes = np.sqrt(np.abs(xx[y, x] + yy[y, x])) * (merit[y, x] >= 0)
    return (np.column_stack([x, y]) - side // 2).astype(np.int32), slopes.astype(np.float32)


def widespread(points: NDArray[Any], shape: tuple[int, ...]) -> bool:
    """Whether points lie over more of a picture than one person, vehicle or overlay fills."""
    if len(points) < 3:
        return False
    across, down = points.std(axis=0) / shape[::-1]
    return bool(across > 0.15 and down > 0.08)


def _shrink(mask: Bytes, shape: tuple[int, ...]) -> Bytes:
    return np.asarray(cv2.resize(mask, shape[::-1], interpolation=cv2.INTER_NEAREST), np.uint8)
