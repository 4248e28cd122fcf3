"""Sigma-delta estimation (Manzanera and Richefeu; Lacassagne et al. 2009). Two bytes a pixel.

For input I: move the mean M one level towards I; O = |M - I|; where O is not 0, move the spread V one
level towards N*O, within [Vmin, Vmax]; foreground where O >= V.

The conditional variant moves M only where |M - I| < V beforehand, which needs no stored label. The
Zipfian one moves it only where V > 256 / 2^p, with 2^p the largest power of two that divides the frame
number, so a quiet pixel learns slowly. There is no chance here, and no pixel reads another.
"""

from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from edge.errors import InputError
from edge.frame import Bytes
from edge.kernels.jit import inline, row_kernel
from edge.kernels.lanes import (
    Byte,
    at_least,
    below,
    both,
    distance,
    either,
    least,
    most,
    plus,
    towards,
    unless,
)
from edge.kernels.planes import Plane, Planes

Level = Annotated[int, Field(ge=1, le=255)]

_RUN = 4096
"""Pixels that take all their steps together, while they are in the cache."""


class SigmaDelta:
    channels = 1
    planes = (Plane("mean"), Plane("spread"))

    def __init__(
        self,
        variant: Literal["plain", "conditional", "zipfian"] = "plain",
        amplification: Annotated[int, Field(ge=1, le=4)] = 2,
        min_spread: Level = 15,
        max_spread: Level = 255,
    ) -> None:
        if min_spread > max_spread:
            raise InputError(
                f"sigma-delta option min_spread = {min_spread} is above max_spread = {max_spread}"
            )
        self._min_spread = min_spread
        self._rule = (amplification, min_spread, max_spread, variant == "conditional", variant == "zipfian")
        self._frame = 0

    def seed(self, state: Planes, picture: Bytes, where: Bytes) -> None:
        chosen = where != 0
        np.copyto(state[0][0], picture[0], where=chosen)
        np.copyto(state[1][0], self._min_spread, where=chosen, casting="unsafe")

    def step(self, state: Planes, picture: Bytes, hold: Bytes, steps: int, mask: Bytes) -> None:
        means, spreads = state
        flat = means.ravel(), spreads.ravel(), picture.ravel(), hold.ravel(), mask.ravel()
        step(*flat, self._frame, steps, self._rule)
        self._frame = (self._frame + steps) % 256

    def background(self, state: Planes) -> Bytes:
        return state[0].copy()


@inline
def _amplified(value: Byte, factor: int) -> Byte:
    # Neither x86 nor NEON has a saturating multiplication of bytes.
    twice = plus(value, both(value, below(1, factor)))
    return plus(plus(twice, both(value, below(2, factor))), both(value, below(3, factor)))


@row_kernel
def step(
    means: Bytes,
    spreads: Bytes,
    luma: Bytes,
    hold: Bytes,
    mask: Bytes,
    frame: int,
    steps: int,
    rule: tuple[int, int, int, bool, bool],
) -> None:
    """Apply the rule `steps` times to flat planes, writing `means`, `spreads` and `mask`."""
    factor, lowest, highest, conditional, zipfian = rule
    unconditional = np.uint8(0 if conditional else 255)
    stride = np.uint8(min(steps, 1))
    for start in range(0, mask.size, _RUN):
        run = slice(start, start + _RUN)
        m, v, seen, held, out = means[run], spreads[run], luma[run], hold[run], mask[run]
        for number in range(frame + 1, frame + max(steps, 1) + 1):
            quiet = min(256 // min(number & -number, 256), 255) if zipfian else 0
            for x in range(out.size):
                value, mean, spread = seen[x], m[x], v[x]
                learning = unless(stride, held[x])
                allowed = both(
                    below(quiet, spread), either(unconditional, below(distance(mean, value), spread))
                )
                mean = towards(mean, value, both(learning, allowed))
                gap = distance(mean, value)
                goal = least(most(_amplified(gap, factor), lowest), highest)
                spread = towards(spread, goal, least(learning, gap))
                m[x], v[x], out[x] = mean, spread, at_least(gap, spread)
