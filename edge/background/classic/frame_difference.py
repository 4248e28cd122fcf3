"""Frame differencing: foreground where |I(t) - I(t-1)| > threshold.

The previous frame is all that it knows, so that is its background picture too.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from edge.background.classic.common import Classic, Level, flat
from edge.frame import Bytes
from edge.kernels.jit import row_kernel
from edge.kernels.lanes import below, choose, distance, unless
from edge.kernels.planes import Plane, Planes


class FrameDifference(Classic):
    planes = (Plane("previous"),)

    def __init__(self, threshold: Level = 20) -> None:
        self._threshold = threshold

    def start(self, values: Bytes) -> Sequence[ArrayLike]:
        return (values,)

    def step(self, state: Planes, picture: Bytes, hold: Bytes, steps: int, mask: Bytes) -> None:
        _step(*flat(state[0], picture, hold, mask), self._threshold, steps)


@row_kernel
def _step(previous: Bytes, luma: Bytes, hold: Bytes, mask: Bytes, threshold: int, steps: int) -> None:
    learning = np.uint8(255 if steps else 0)
    for x in range(mask.size):
        seen, before = luma[x], previous[x]
        mask[x] = below(threshold, distance(seen, before))
        previous[x] = choose(unless(learning, hold[x]), seen, before)
