"""The running average: foreground where |I - B| > threshold, then B <- (1 - alpha) B + alpha I everywhere.

Heikkilä and Silvén's two corrections are off unless given. Both look at a pixel's last `window` labels:
with more than `absorb_after` of them foreground, B <- I; with more than `max_flips` changes among them,
the pixel is left out of the mask. They give no figure for "changes often", hence the count of flips.
"""

from collections.abc import Sequence
from typing import Annotated

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import Field

from edge.background.classic.averages import average_of, exceeds, follow, gap, levels_of
from edge.background.classic.common import Classic, Level, Rate, Words, flat
from edge.errors import InputError
from edge.frame import Bytes
from edge.kernels.jit import inline, row_kernel
from edge.kernels.planes import Plane, Planes

Count = Annotated[int, Field(ge=1)]


class RunningAverage(Classic):
    def __init__(
        self,
        alpha: Rate = 0.05,
        threshold: Level = 20,
        window: Annotated[int, Field(ge=2, le=32)] = 32,
        absorb_after: Count | None = None,
        max_flips: Count | None = None,
    ) -> None:
        for name, count in (("absorb_after", absorb_after), ("max_flips", max_flips)):
            if count and count >= window:
                raise InputError(f"running-average option {name} = {count} must be below window = {window}")
        labels = (Plane("labels", np.uint32),) if absorb_after or max_flips else ()
        self.planes = (Plane("average", np.uint16), *labels)
        self._alpha, self._threshold = alpha, threshold
        self._limits = window, absorb_after or window, max_flips or window

    def start(self, values: Bytes) -> Sequence[ArrayLike]:
        return (average_of(values), 0)[: len(self.planes)]

    def step(self, state: Planes, picture: Bytes, hold: Bytes, steps: int, mask: Bytes) -> None:
        exceeds(gap(state[0], picture[0]), self._threshold, mask)
        follow(state[0], picture, hold, self._alpha, steps)
        if len(state) > 1:
            _correct(*flat(state[0], state[1], picture, hold, mask), steps, *self._limits)

    def background(self, state: Planes) -> Bytes:
        return levels_of(state[0])


@inline
def _ones(bits: int) -> int:
    """How many of 32 bits are set."""
    pairs = bits - (bits >> 1 & 0x55555555)
    nibbles = (pairs & 0x33333333) + (pairs >> 2 & 0x33333333)
    return ((nibbles + (nibbles >> 4) & 0x0F0F0F0F) * 0x01010101 & 0xFFFFFFFF) >> 24


@row_kernel
def _correct(
    average: Words,
    labels: NDArray[np.uint32],
    luma: Bytes,
    hold: Bytes,
    mask: Bytes,
    steps: int,
    window: int,
    absorb_after: int,
    max_flips: int,
) -> None:
    """`labels` has one bit for each of the last frames, the newest lowest."""
    kept, newest = (1 << window) - 1, (1 << steps) - 1
    for x in range(mask.size):
        learning = (hold[x] == 0) & (steps > 0)
        bits = int(labels[x])
        bits = (bits << steps | (newest if mask[x] else 0)) & kept if learning else bits
        labels[x] = bits
        average[x] = luma[x] << 8 if learning & (_ones(bits) > absorb_after) else average[x]
        mask[x] = 0 if _ones((bits ^ bits >> 1) & kept >> 1) > max_flips else mask[x]
