"""Kernel density estimation on grey levels (Elgammal, Harwood and Davis 2000).

p(I) is the mean of Gaussians of width sigma, one on each sample; foreground where p(I) < threshold.
sigma = m / (0.68 sqrt 2), with m the median of |I(t) - I(t-1)|. There are two first-in, first-out stores:
a short one of background values, and a long one of whatever was seen. The mask is where both say
foreground, and beside such a pixel where the short one does.

Chosen here: the sizes and intervals; m is tracked by steps of an eighth of a level, not sorted for; sigma
is at least `min_deviation`. The paper's search of neighbouring models and its shadow test are left out.
"""

from collections.abc import Sequence
from typing import Annotated

import cv2
import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field

from edge.background.classic.common import Classic, Deviation, Frames, Integers, Samples, Turns, flat
from edge.background.stacks import middle, stack
from edge.frame import Bytes
from edge.kernels.jit import row_kernel
from edge.kernels.lanes import choose, distance, least, towards, unless
from edge.kernels.planes import Plane, Planes

_ENOUGH = 2**20
"""The sum of kernels at which p(I) reaches the threshold."""
_NEIGHBOURS = np.ones((3, 3), np.uint8)


class Kde(Classic):
    def __init__(
        self,
        threshold: Annotated[float, Field(ge=1e-9, le=0.01)] = 0.004,
        min_deviation: Deviation = 7,
        short_samples: Samples = 16,
        short_interval: Frames = 2,
        long_samples: Samples = 48,
        long_interval: Frames = 25,
    ) -> None:
        self.planes = (
            Plane("short", depth=short_samples),
            Plane("long", depth=long_samples),
            Plane("previous"),
            Plane("change"),
        )
        self._short, self._long = Turns(short_interval, short_samples), Turns(long_interval, long_samples)
        self._tables = [_table(min_deviation, threshold * n) for n in (short_samples, long_samples)]

    def start(self, values: Bytes) -> Sequence[ArrayLike]:
        return values, values, values, 0

    def step(self, state: Planes, picture: Bytes, hold: Bytes, steps: int, mask: Bytes) -> None:
        short, long, previous, change = state
        mask.fill(255)
        _acquit(stack(short), self._tables[0], *flat(change, picture, mask))
        agreed = mask.copy()
        _acquit(stack(long), self._tables[1], *flat(change, picture, agreed))
        mask &= np.asarray(cv2.dilate(agreed, _NEIGHBOURS), np.uint8)
        _track_change(*flat(previous, change, picture, hold), steps)
        for slot in self._short.due(steps):
            cv2.copyTo(picture[0], ~(hold | mask), short[slot])
        for slot in self._long.due(steps):
            cv2.copyTo(picture[0], ~hold, long[slot])

    def background(self, state: Planes) -> Bytes:
        return middle(state[0])


def _table(min_deviation: float, needed: float) -> Integers:
    """One sample's kernel, by m in eighths and by distance, scaled so that `needed` is _ENOUGH."""
    sigma = np.maximum(np.arange(256)[:, None] / 8 / (0.68 * np.sqrt(2)), min_deviation)
    density = np.exp(-0.5 * (np.arange(256) / sigma) ** 2) / (sigma * np.sqrt(2 * np.pi))
    table: Integers = np.round(np.minimum(density / needed, 1) * _ENOUGH).astype(np.int32)
    return table


@row_kernel
def _acquit(samples: Bytes, table: Integers, change: Bytes, luma: Bytes, mask: Bytes) -> None:
    """Clear the pixels of `mask` that are likely enough. Most are after a few samples."""
    for x in range(mask.size):
        if mask[x]:
            width, seen, total = change[x], luma[x], 0
            for k in range(len(samples)):
                total += table[width, distance(seen, samples[k, x])]
                # Looking at every fourth only is quicker: the processor can then foresee where the loop ends.
                if k & 3 == 3 and total >= _ENOUGH:
                    break
            mask[x] = 255 if total < _ENOUGH else 0


@row_kernel
def _track_change(previous: Bytes, change: Bytes, luma: Bytes, hold: Bytes, steps: int) -> None:
    learning = np.uint8(255 if steps else 0)
    for x in range(luma.size):
        seen, before = luma[x], previous[x]
        eighths = np.uint8(least(distance(seen, before), 31) * 8)
        change[x] = towards(change[x], eighths, unless(steps, hold[x]))
        previous[x] = choose(unless(learning, hold[x]), seen, before)
