"""Brings every frame to the pipeline's own small size, as full-range Y, U and V."""

from typing import cast

import cv2
import numpy as np
from numpy.typing import NDArray

from edge.frame import Bytes, Frame
from edge.kernels.jit import kernel

NEUTRAL = 128
WIDEST = 16 / 9


def halve(plane: Bytes, target: Bytes | None = None) -> Bytes:
    """Average each 2x2 square. OpenCV vectorises this one ratio, so repeating it beats one larger step."""
    rows, columns = plane.shape[0] // 2 or 1, plane.shape[1] // 2 or 1
    return cast(
        Bytes, cv2.resize(plane[: 2 * rows, : 2 * columns], (columns, rows), target, 0, 0, cv2.INTER_AREA)
    )


def cell_means(plane: Bytes) -> Bytes:
    """Average each 4x4 square."""
    return halve(halve(plane))


def mask_of(condition: NDArray[np.bool_]) -> Bytes:
    """255 where it holds, and 0 elsewhere."""
    return cast(Bytes, np.negative(condition.view(np.uint8)))


def working_shape(rows: int, columns: int, longest: int = 400) -> tuple[int, int]:
    """Halve the size until it is small enough. The ends of a panorama or a corridor view do not count."""
    while min(max(rows, columns), WIDEST * min(rows, columns)) > longest or max(rows, columns) > 4 * longest:
        rows, columns = max(rows // 2, 1), max(columns // 2, 1)
    return rows, columns


class Reducer:
    def __init__(self, rows: int, columns: int) -> None:
        """Frames of any size come out with these rows and columns."""
        self._picture = np.empty((3, rows, columns), np.uint8)

    def __call__(self, frame: Frame) -> Bytes:
        """The picture is overwritten by the next call."""
        self.begin(frame)
        return self.finish(frame)

    def begin(self, frame: Frame) -> Bytes:
        """The luma alone, still in the frame's range: enough for a glance. Changes to it are kept."""
        luma: Bytes = self._picture[0]
        _fit(frame.y, luma)
        return luma

    def finish(self, frame: Frame) -> Bytes:
        for plane, target in zip((frame.u, frame.v), self._picture[1:], strict=True):
            if plane is None:
                target.fill(NEUTRAL)
            else:
                _fit(plane, target)
        if not frame.full_range:
            _expand_range(self._picture.reshape(3, -1))
        return self._picture


def _fit(plane: Bytes, target: Bytes) -> None:
    rows, columns = target.shape
    while plane.shape[0] >= 2 * rows and plane.shape[1] >= 2 * columns:
        if (plane.shape[0] // 2, plane.shape[1] // 2) == target.shape:
            halve(plane, target)
            return
        plane = halve(plane)
    cv2.resize(plane, (columns, rows), target, interpolation=cv2.INTER_LINEAR)


@kernel
def _expand_range(planes: Bytes) -> None:
    """Stretch Y from 16..235 and U and V from 16..240 to 0..255, in 16-bit lanes."""
    for channel in range(3):
        plane = planes[channel]
        slope = np.uint16(149 if channel == 0 else 146)
        rounding = np.uint16(64 if channel == 0 else 32)
        for i in range(plane.size):
            above_black = np.uint16(max(plane[i], np.uint8(16)) - np.uint8(16))
            scaled = np.uint16(np.uint16(above_black * slope + rounding) >> np.uint16(7))
            plane[i] = np.uint8(min(scaled, np.uint16(255)))
