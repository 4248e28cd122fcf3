"""The temporal median, in colour (Cutler and Davis 1998).

B is the median of the last frames. Foreground where |I - B|, summed over red, green and blue, is above
`factor` times `noise`, the camera's standard deviation.

Chosen here: the medians are of Y, U and V, and only the difference is turned into red, green and blue.
One frame in `interval` is kept, so that 150 frames cost the memory of 25; an interval of 1 is the paper's.
"""

from collections.abc import Sequence
from typing import Annotated

import cv2
import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field

from edge.background.classic.common import RUN, Classic, Deviation, Frames, Samples, Turns
from edge.background.stacks import stack
from edge.errors import InputError
from edge.frame import Bytes
from edge.kernels.jit import inline, row_kernel
from edge.kernels.lanes import at_least, below, both, choose, either, least, most, plus, unless
from edge.kernels.planes import Plane, Planes


class TemporalMedian(Classic):
    channels = 3

    def __init__(
        self,
        samples: Samples = 25,
        interval: Frames = 6,
        noise: Deviation = 5,
        factor: Annotated[float, Field(ge=1, le=100)] = 10,
    ) -> None:
        if samples % 2 == 0:
            raise InputError(f"temporal-median option samples = {samples} must be odd, to have a middle")
        self.planes = (Plane("median", depth=3), *(Plane(name, depth=samples) for name in "yuv"))
        self._turns, self._threshold = Turns(interval, samples), int(factor * noise * 64)
        self._scratch = np.empty((4, RUN), np.uint8)

    def start(self, values: Bytes) -> Sequence[ArrayLike]:
        return values, *values

    def step(self, state: Planes, picture: Bytes, hold: Bytes, steps: int, mask: Bytes) -> None:
        _classify(stack(state[0]), stack(picture), mask.ravel(), self._threshold)
        for slot in self._turns.due(steps):
            for median, samples, channel in zip(state[0], state[1:], picture, strict=True):
                cv2.copyTo(channel, ~hold, samples[slot])
                _settle(median.ravel(), stack(samples), *self._scratch)


@inline
def _size(value: np.int32) -> int:
    return int(max(np.int32(value), np.int32(-value)))


@row_kernel
def _classify(median: Bytes, picture: Bytes, mask: Bytes, threshold: int) -> None:
    """The threshold is in 64ths of a level, like JPEG's colour coefficients here."""
    for x in range(mask.size):
        y = 64 * (np.int32(picture[0, x]) - np.int32(median[0, x]))
        u = np.int32(picture[1, x]) - np.int32(median[1, x])
        v = np.int32(picture[2, x]) - np.int32(median[2, x])
        total = _size(y + 90 * v) + _size(y - 22 * u - 46 * v) + _size(y + 113 * u)
        mask[x] = 255 if np.int32(total) > np.int32(threshold) else 0


@row_kernel
def _settle(medians: Bytes, samples: Bytes, lower: Bytes, higher: Bytes, under: Bytes, over: Bytes) -> None:
    """Mend the medians after one sample has changed. Each can only move to the next value up or down.

    So there is no sorting: count the samples `lower` and `higher`, and find the nearest `under` and `over`.
    """
    half = len(samples) // 2
    for start in range(0, medians.size, RUN):
        median = medians[start : start + RUN]
        for x in range(median.size):
            lower[x], higher[x], under[x], over[x] = 0, 0, 0, 255
        for k in range(len(samples)):
            sample = samples[k, start:]
            for x in range(median.size):
                value = sample[x]
                less, no_more = below(value, median[x]), at_least(median[x], value)
                lower[x], higher[x] = plus(lower[x], both(1, less)), plus(higher[x], unless(1, no_more))
                under[x], over[x] = most(under[x], both(value, less)), least(over[x], either(value, no_more))
        for x in range(median.size):
            raised = choose(below(half, higher[x]), over[x], median[x])
            median[x] = choose(below(half, lower[x]), under[x], raised)
