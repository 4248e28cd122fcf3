"""A Kalman filter a pixel, of its level B and its trend T (Ridder, Munkelt and Kirchner 1995).

Predict T <- 0.7 T and B <- B + T. With e = I - B, foreground where |e| > threshold. Then add k e to both
B and T, where k is `gain` on background and the smaller `foreground_gain` on foreground.

The gains are constants, as in the paper, so no covariance is kept. Their values are chosen here. With
the trend, a gain k follows the light as a running average of rate 3.3 k would.
"""

from collections.abc import Sequence
from typing import Annotated

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field

from edge.background.classic.common import Classic, Integers, Level, flat
from edge.frame import Bytes
from edge.kernels.jit import row_kernel
from edge.kernels.planes import Plane, Planes

Gain = Annotated[float, Field(ge=0, le=0.45)]

_POINT = 14
"""Fractional bits of levels, trends and gains."""
_DAMPING = round(0.7 * 256)


class Kalman(Classic):
    planes = (Plane("level", np.int32), Plane("trend", np.int32))

    def __init__(self, gain: Gain = 0.01, foreground_gain: Gain = 0.001, threshold: Level = 20) -> None:
        self._rule = round(gain * 2**_POINT), round(foreground_gain * 2**_POINT), threshold << _POINT

    def start(self, values: Bytes) -> Sequence[ArrayLike]:
        return values.astype(np.int32) << _POINT, 0

    def step(self, state: Planes, picture: Bytes, hold: Bytes, steps: int, mask: Bytes) -> None:
        levels, trends = state
        _step(*flat(levels, trends, picture, hold, mask), steps > 0, *self._rule)
        for _ in range(steps - 1):
            _step(*flat(levels, trends, picture, hold, np.empty_like(mask)), True, *self._rule)

    def background(self, state: Planes) -> Bytes:
        return np.asarray((state[0] + 2 ** (_POINT - 1)) >> _POINT, np.uint8)


@row_kernel
def _step(
    levels: Integers,
    trends: Integers,
    luma: Bytes,
    hold: Bytes,
    mask: Bytes,
    learning: bool,
    gain: int,
    foreground_gain: int,
    threshold: int,
) -> None:
    for x in range(mask.size):
        old_level, old_trend = levels[x], trends[x]
        trend = np.int32(old_trend * _DAMPING + 128) >> 8
        level = np.int32(old_level + trend)
        error = np.int32((np.int32(luma[x]) << _POINT) - level)
        moving = (error > np.int32(threshold)) | (error < np.int32(-threshold))
        # The error gives up half its fraction, so that the product fits 32 bits.
        correction = np.int32((error >> 7) * np.int32(foreground_gain if moving else gain) + 64) >> 7
        level = min(max(np.int32(level + correction), np.int32(0)), np.int32(255 << _POINT))
        learns = learning & (hold[x] == 0)
        levels[x] = level if learns else old_level
        trends[x] = np.int32(trend + correction) if learns else old_trend
        mask[x] = 255 if moving else 0
