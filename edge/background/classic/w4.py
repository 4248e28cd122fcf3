"""W4 (Haritaoglu, Harwood and Davis 1998), on grey levels.

M and N are a pixel's least and greatest background value, and D its largest change between two frames.
Foreground where |M - I| > D or |N - I| > D. The three are gathered anew over each `period`, wherever no
object is. An object is foreground that is more than a pixel or two thick, and its rim.

Chosen here: D is at least N - M + `margin`. Without that, the test rejects values that the background
has shown, and everything on a pixel that never changed. The first values come from one frame, so the
scene need not be empty for seconds. A pixel that stays foreground for `patience` frames starts again.
"""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import ArrayLike

from edge.background.classic.common import Frames, Level, Patient, Turns, flat
from edge.background.stacks import stack
from edge.frame import Bytes
from edge.kernels.jit import row_kernel
from edge.kernels.lanes import at_least, below, choose, distance, either, least, minus, most, plus, unless
from edge.kernels.planes import Plane, Planes

_THIN, _RIM = np.ones((3, 3), np.uint8), np.ones((5, 5), np.uint8)


class W4(Patient):
    # M, N and D in use, and the same three for the period so far. There, M > N means no value yet.
    planes = (Plane("bounds", depth=3), Plane("gathered", depth=3), Plane("previous"), Patient.WAITED)

    def __init__(self, period: Frames = 50, margin: Level = 12, patience: Frames = 250) -> None:
        self._periods, self._margin, self.patience = Turns(period), margin, patience

    def start(self, values: Bytes) -> Sequence[ArrayLike]:
        bounds = np.vstack([values, values, np.full_like(values, self._margin)])
        return bounds, [[255], [0], [0]], values, 0

    def step(self, state: Planes, picture: Bytes, hold: Bytes, steps: int, mask: Bytes) -> None:
        bounds, gathered, previous = stack(state[0]), stack(state[1]), state[2]
        _classify(bounds[0], bounds[1], bounds[2], *flat(picture, mask))
        if not steps:
            return
        objects = np.asarray(cv2.dilate(cv2.erode(mask, _THIN), _RIM), np.uint8)
        _gather(gathered[0], gathered[1], gathered[2], *flat(previous, picture, objects | hold))
        if self._periods.due(steps):
            _adopt(bounds, gathered, hold.ravel(), self._margin)
        self.give_up(state, picture, hold, steps, mask)

    def background(self, state: Planes) -> Bytes:
        low, high = state[0][0:1], state[0][1:2]
        return np.asarray(low + (high - low) // 2, np.uint8)


@row_kernel
def _classify(low: Bytes, high: Bytes, change: Bytes, luma: Bytes, mask: Bytes) -> None:
    for x in range(mask.size):
        mask[x] = below(change[x], most(distance(low[x], luma[x]), distance(high[x], luma[x])))


@row_kernel
def _gather(low: Bytes, high: Bytes, change: Bytes, previous: Bytes, luma: Bytes, skip: Bytes) -> None:
    for x in range(luma.size):
        seen, before, skipped = luma[x], previous[x], skip[x]
        low[x] = least(low[x], either(seen, skipped))
        high[x] = most(high[x], unless(seen, skipped))
        change[x] = most(change[x], unless(distance(seen, before), skipped))
        previous[x] = choose(skipped, before, seen)


@row_kernel
def _adopt(bounds: Bytes, gathered: Bytes, hold: Bytes, margin: int) -> None:
    for x in range(hold.size):
        low, high, change = gathered[0, x], gathered[1, x], gathered[2, x]
        if unless(at_least(high, low), hold[x]):
            bounds[0, x], bounds[1, x], bounds[2, x] = low, high, most(change, plus(minus(high, low), margin))
            gathered[0, x], gathered[1, x], gathered[2, x] = 255, 0, 0
