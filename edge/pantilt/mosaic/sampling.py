"""Kernels that warp planes through a coarse grid of source positions, without ever storing a full map.

A grid is (2, rows / GRAIN + 1, columns / GRAIN + 1), of x and y. It holds the source's array index, with
FRACTION binary places, for every GRAIN-th pixel of the target. Sources continue beyond their edges.
"""

import numpy as np
from numpy.typing import NDArray

from edge.frame import Bytes
from edge.kernels.jit import inline, kernel

GRAIN = 8
"""A window's origin and size are multiples of this, so that planes of cells line up."""
FRACTION = 10
PLACES = FRACTION + 6
"""Binary places after weighing the grid's corners in eighths, twice."""

Grid = NDArray[np.int32]
Words = NDArray[np.uint32]


@inline
def _spread(knots: Grid, row: int, line: Grid) -> None:
    """Interpolate one row of one of the grid's coordinates."""
    upper, lower, down = knots[row // GRAIN], knots[row // GRAIN + 1], row % GRAIN
    for cell in range(len(line) // GRAIN):
        start = upper[cell] * (GRAIN - down) + lower[cell] * down
        rise = upper[cell + 1] * (GRAIN - down) + lower[cell + 1] * down - start
        for step in range(GRAIN):
            line[np.uint32(cell * GRAIN + step)] = start * GRAIN + rise * step


@inline
def _mix(one: np.uint32, other: np.uint32, weight: np.uint32) -> np.uint32:
    """Blend the bytes 0 and 2 of two words at once, by a weight out of 256."""
    lanes = np.uint32(0x00FF00FF)
    first, second = np.uint32(one & lanes), np.uint32(other & lanes)
    total = np.uint32(first * np.uint32(256 - weight) + second * weight + np.uint32(0x00800080))
    return np.uint32(np.uint32(total >> np.uint32(8)) & lanes)


@kernel
def pack(picture: Bytes, words: Words) -> None:
    """Put each pixel's Y, U and V in one word, in a larger array whose last row and column repeat."""
    depth, rows, columns = picture.shape
    for row in range(rows + 1):
        at, line = min(row, rows - 1), words[row]
        y, u, v = picture[0, at], picture[min(1, depth - 1), at], picture[depth - 1, at]
        for x in range(columns):
            line[x] = np.uint32(y[x]) | np.uint32(u[x]) << np.uint32(8) | np.uint32(v[x]) << np.uint32(16)
        line[columns] = line[columns - 1]


@kernel
def sample(words: Words, grid: Grid, target: Bytes, seen: Bytes) -> None:
    """Fill a (3, rows, columns) target from packed pixels, and mark what came from within the picture."""
    columns, stride, flat = target.shape[2], np.int32(words.shape[1]), words.ravel()
    widest, highest = np.int32(words.shape[1] - 2 << PLACES), np.int32(words.shape[0] - 2 << PLACES)
    half, eight = np.int32(1 << PLACES - 1), np.uint32(8)
    xs, ys = np.empty(columns, np.int32), np.empty(columns, np.int32)
    index, right, down = (
        np.empty(columns, np.uint32),
        np.empty(columns, np.uint32),
        np.empty(columns, np.uint32),
    )
    a, b = np.empty(columns, np.uint32), np.empty(columns, np.uint32)
    c, d = np.empty(columns, np.uint32), np.empty(columns, np.uint32)
    for row in range(target.shape[1]):
        _spread(grid[0], row, xs)
        _spread(grid[1], row, ys)
        within = seen[row]
        for i in range(columns):
            x, y = (
                np.int32(min(max(xs[i], np.int32(0)), widest)),
                np.int32(min(max(ys[i], np.int32(0)), highest)),
            )
            within[i] = 255 if max(abs(np.int32(x - xs[i])), abs(np.int32(y - ys[i]))) <= half else 0
            index[i] = np.int32(y >> PLACES) * stride + np.int32(x >> PLACES)
            right[i], down[i] = x >> PLACES - 8 & 255, y >> PLACES - 8 & 255
        # Only this loop goes pixel by pixel; the others are vectorised.
        for i in range(columns):
            at, under = index[i], np.uint32(index[i] + stride)
            a[i], b[i], c[i], d[i] = (
                flat[at],
                flat[np.uint32(at + 1)],
                flat[under],
                flat[np.uint32(under + 1)],
            )
        luma, blue, red = target[0, row], target[1, row], target[2, row]
        for i in range(columns):
            outer = _mix(_mix(a[i], b[i], right[i]), _mix(c[i], d[i], right[i]), down[i])
            above = _mix(np.uint32(a[i] >> eight), np.uint32(b[i] >> eight), right[i])
            below = _mix(np.uint32(c[i] >> eight), np.uint32(d[i] >> eight), right[i])
            luma[i], blue[i], red[i] = outer, _mix(above, below, down[i]), outer >> np.uint32(16)
