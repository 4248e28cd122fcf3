"""One Gaussian a pixel, on Y, U and V (Pfinder: Wren, Azarbayejani, Darrell and Pentland 1997).

With d = |I - B|: foreground where d > deviations * sigma. Elsewhere, B <- (1 - alpha) B + alpha I and
sigma^2 <- (1 - alpha) sigma^2 + alpha d^2.

Chosen here: one variance for the three channels, never below `min_deviation` squared. Pfinder's models of
the person are left out. It expects an empty room at the start; here a pixel that stays foreground for
`patience` frames starts again.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from edge.background.classic.averages import average_of, follow, levels_of
from edge.background.classic.common import (
    Deviation,
    Deviations,
    Frames,
    Integers,
    Patient,
    Rate,
    Words,
    compound,
    flat,
)
from edge.background.stacks import stack
from edge.frame import Bytes
from edge.kernels.jit import inline, row_kernel
from edge.kernels.planes import Plane, Planes


class SingleGaussian(Patient):
    channels = 3
    planes = (Plane("mean", np.uint16, depth=3), Plane("variance", np.int32), Patient.WAITED)

    def __init__(
        self,
        alpha: Rate = 0.02,
        deviations: Deviations = 3,
        min_deviation: Deviation = 6,
        patience: Frames = 250,
    ) -> None:
        self._alpha, self.patience = alpha, patience
        self._reach, self._floor = round(deviations**2 * 16), round(min_deviation**2 * 256)

    def start(self, values: Bytes) -> Sequence[ArrayLike]:
        return average_of(values), self._floor, 0

    def step(self, state: Planes, picture: Bytes, hold: Bytes, steps: int, mask: Bytes) -> None:
        rule = self._reach, self._floor, round(compound(self._alpha, steps) * 2**15)
        _classify(stack(state[0]), stack(picture), *flat(state[1], hold, mask), *rule)
        skip = hold | mask
        for mean, channel in zip(state[0], picture, strict=True):
            follow(mean, channel, skip, self._alpha, steps)
        self.give_up(state, picture, hold, steps, mask)

    def background(self, state: Planes) -> Bytes:
        return levels_of(state[0])


@inline
def _squared(mean: Words, seen: Bytes, x: int) -> int:
    """(I - B)^2 in 256ths."""
    error = np.int32((np.int32(seen[x]) << 4) - (np.int32(mean[x]) + 8 >> 4))
    return int(np.int32(error * error))


@row_kernel
def _classify(
    mean: Words,
    picture: Bytes,
    variance: Integers,
    hold: Bytes,
    mask: Bytes,
    reach: int,
    floor: int,
    rate: int,
) -> None:
    """Write `mask`, and learn `variance`, which is in 256ths. `reach` is deviations^2 in 16ths."""
    for x in range(mask.size):
        squared = _squared(mean[0], picture[0], x) + _squared(mean[1], picture[1], x)
        squared += _squared(mean[2], picture[2], x)
        known = variance[x]
        moving = squared * 16 > known * np.int32(reach)
        error = np.int32(0 if moving | (hold[x] != 0) else squared - known)
        variance[x] = max(known + (error * np.int32(rate) + 2**14 >> 15), floor)
        mask[x] = 255 if moving else 0
