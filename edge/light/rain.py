"""Takes rain and snow out of the picture.

A drop is brighter than what it hides, and is never in one place for two frames. So while drops are
seen, each pixel is the darker of its last two values.
"""

import math

import cv2
import numpy as np

from edge.frame import Bytes
from edge.kernels.jit import kernel

_FLASH = 24
_ROW_STEP = 8
_STRIPS = 8
# The share of pixels that flash, in most strips of the picture, when it rains.
_RAINY = 0.002
_LINGER_S = 5.0
# At a slower rate, the darker of two frames would erase a pale walker too.
_LONGEST_INTERVAL_S = 0.26


class RainFilter:
    def __init__(self) -> None:
        self._earlier: list[Bytes] = []
        self._rained_at = -math.inf

    def apply(self, luma: Bytes, t: float, dt: float, *, turning: bool) -> bool:
        """Changes `luma` in place while it rains on a camera at rest, and returns whether it did."""
        if turning:
            self._earlier.clear()
        before, self._earlier = self._earlier, [*self._earlier[-1:], luma.copy()]
        if len(before) == 2 and _raining(before[0], before[1], luma):
            self._rained_at = t
        wet = bool(before) and dt <= _LONGEST_INTERVAL_S and self.falling(t)
        if wet:
            cv2.min(luma, before[-1], luma)
        return wet

    def falling(self, t: float) -> bool:
        """While it is, every frame is needed."""
        return t - self._rained_at < _LINGER_S


@kernel
def _raining(first: Bytes, second: Bytes, third: Bytes) -> bool:
    """Bright flashes across the whole width. Noise, leaves and shake flash dark just as often."""
    rows, columns = second.shape
    bright, dark = np.zeros(columns, np.uint8), np.zeros(columns, np.uint8)
    for y in range(0, rows, _ROW_STEP):
        a, b, c = first[y], second[y], third[y]
        for x in range(columns):
            bright[x] += np.int16(b[x] - np.int16(max(a[x], c[x]))) > np.int16(_FLASH)
            dark[x] += np.int16(np.int16(min(a[x], c[x])) - b[x]) > np.int16(_FLASH)
    width, wet = columns // _STRIPS, 0
    for strip in range(_STRIPS):
        flashes = bright[strip * width : (strip + 1) * width].sum()
        wet += flashes > _RAINY * width * rows / _ROW_STEP
    return bool(wet > _STRIPS * 3 // 4 and bright.sum() > 3 * dark.sum())
