"""Finds the holes that things leave in a background when they are taken away.

Pixel by pixel, a ghost looks like any object that keeps still. Its outline gives it away: the edge is
in the background, and no longer in the picture.
"""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from edge.background.hybrid_kernels import STEADY
from edge.frame import Bytes
from edge.kernels.jit import inline, row_kernel

_SHORTEST_OUTLINE = 12
_REACH = 2
"""How far a mask's outline may be from the edge that caused it."""
_STRONG_EDGE = 60
"""No edge counts for more, so that one bright lamp cannot outweigh the rest of an outline."""


def find(mask: Bytes, hold: Bytes, luma: Bytes, last: Bytes, usual: Bytes, ghosts: Bytes) -> bool:
    """Return whether any blob of `mask` is a ghost. If so, write their free pixels to `ghosts`."""
    if not cv2.countNonZero(cv2.subtract(mask, hold, ghosts)):
        return False
    outlines, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    found = [o for o in outlines if len(o) >= _SHORTEST_OUTLINE and _is_ghost(o, hold, luma, last, usual)]
    if found:
        ghosts[:] = 0
        for thickness in (cv2.FILLED, _REACH):
            cv2.drawContours(ghosts, found, -1, 255, thickness)
        cv2.subtract(ghosts, hold, ghosts)
    return bool(found)


def warm_up() -> None:
    """Compile now, and not when the first blob appears."""
    plane = np.zeros((1, 1), np.uint8)
    _is_ghost(np.zeros((1, 1, 2), np.int32), plane, plane, plane, plane)


@inline
def _gap(a: int, b: int) -> int:
    return int(abs(np.int64(a) - np.int64(b)))


@inline
def _edge(plane: Bytes, y: int, x: int) -> int:
    rows, columns = plane.shape
    across = _gap(plane[y, max(x - _REACH, 0)], plane[y, min(x + _REACH, columns - 1)])
    along = _gap(plane[max(y - _REACH, 0), x], plane[min(y + _REACH, rows - 1), x])
    return min(across + along, _STRONG_EDGE)


@row_kernel
def _is_ghost(outline: NDArray[Any], hold: Bytes, luma: Bytes, last: Bytes, usual: Bytes) -> bool:
    """Nowhere held, nearly everywhere still, and with twice as much edge in the background."""
    now = before = moved = 0
    for point in range(len(outline)):
        x, y = outline[point, 0, 0], outline[point, 0, 1]
        if hold[y, x]:
            return False
        now += _edge(luma, y, x)
        before += _edge(usual, y, x)
        moved += _gap(luma[y, x], last[y, x]) >= STEADY
    return before > 2 * now and 4 * moved < len(outline)
