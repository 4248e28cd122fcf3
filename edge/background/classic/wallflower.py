"""Wallflower (Toyama, Krumm, Brumitt and Meyers 1999), on grey levels.

A linear filter of `order` terms, fitted to a pixel's last `history` background values, predicts its next
value twice: from those values, and from the values really seen. With e^2 the fit's expected error,
background where both predictions are within 4 e of I. If more than 70% of the picture is foreground, the
model is abandoned for a back-up.

Chosen here:
- The filter works on differences from the mean, and `min_deviation` squared is added to the variance.
- A pixel is refitted once in `refit_interval` frames, not at each one. Fitting is in floating point.
- After seeding, a pixel's first `history` values all count as background, and no fit is made before.
  Later, the prediction stands in for foreground values, for at most `patience` frames on end.
- The back-up is the picture of the model last abandoned. If that fits no better, the frame is taken.
- Each analysed frame is one value of the series, however long after the last it comes.
"""

from collections.abc import Sequence
from typing import Annotated

import cv2
import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field

from edge.background.classic import prediction
from edge.background.classic.common import Deviation, Frames, Patient, Samples, flat, share
from edge.background.stacks import stack
from edge.errors import InputError
from edge.frame import Bytes
from edge.kernels.jit import row_kernel
from edge.kernels.lanes import at_least, below, both, choose, distance, most, plus, unless
from edge.kernels.planes import Plane, Planes

_ABANDON = 0.7


class Wallflower(Patient):
    def __init__(
        self,
        order: Annotated[int, Field(ge=1, le=64)] = 30,
        history: Samples = 50,
        min_deviation: Deviation = 5,
        refit_interval: Frames = 25,
        patience: Frames = 250,
    ) -> None:
        if order >= history:
            raise InputError(f"wallflower option order = {order} must be below history = {history}")
        self.planes = (
            Plane("mean"),
            Plane("tolerance"),
            Plane("terms", np.int16, order),
            Plane("backgrounds", depth=history),
            Plane("seen", depth=order),
            Plane("age"),
            Plane("backup"),
            self.WAITED,
        )
        self._floor, self._refit_interval, self.patience = float(min_deviation), refit_interval, patience
        self._frame = 0

    def start(self, values: Bytes) -> Sequence[ArrayLike]:
        return values, round(prediction.DEVIATIONS * self._floor), 0, values, values, 0, values, 0

    def step(self, state: Planes, picture: Bytes, hold: Bytes, steps: int, mask: Bytes) -> None:
        (mean,), (tolerance,), terms, backgrounds, seen, (age,), _, _ = map(stack, state)
        luma, held, out = flat(picture, hold, mask)
        expected = prediction.predict(mean, terms, backgrounds, self._frame)
        _classify(luma, expected, prediction.predict(mean, terms, seen, self._frame), tolerance, out)
        if not steps:
            return
        newest = backgrounds[self._frame % len(backgrounds)], seen[self._frame % len(seen)]
        _record(*newest, age, luma, expected, held, out, len(backgrounds))
        self._frame += 1
        part = self._frame % self._refit_interval
        first, last = (n * mask.size // self._refit_interval for n in (part, part + 1))
        ready = (age == len(backgrounds)) & (held == 0)
        prediction.fit(mean, tolerance, terms, backgrounds, ready, first, last, self._frame, self._floor)
        self.give_up(state, picture, hold, steps, mask)
        if share(mask, ~hold) > _ABANDON:
            self._abandon(state, picture, ~hold)

    def _abandon(self, state: Planes, picture: Bytes, free: Bytes) -> None:
        mean, *_, backup, _ = state
        abandoned = mean[0].copy()
        misses = np.abs(picture[0].astype(np.int16) - backup[0]) >= prediction.DEVIATIONS * self._floor
        self.seed(state, picture if share(misses, free) > _ABANDON else backup, free)
        cv2.copyTo(abandoned, free, backup[0])


@row_kernel
def _classify(luma: Bytes, expected: Bytes, continued: Bytes, tolerance: Bytes, mask: Bytes) -> None:
    for x in range(mask.size):
        mask[x] = at_least(
            most(distance(luma[x], expected[x]), distance(luma[x], continued[x])), tolerance[x]
        )


@row_kernel
def _record(
    background: Bytes,
    seen: Bytes,
    age: Bytes,
    luma: Bytes,
    expected: Bytes,
    hold: Bytes,
    mask: Bytes,
    history: int,
) -> None:
    for x in range(mask.size):
        value, held, young = luma[x], hold[x], below(age[x], history)
        background[x] = choose(held, background[x], choose(unless(mask[x], young), expected[x], value))
        seen[x] = choose(held, seen[x], value)
        age[x] = plus(age[x], unless(both(1, young), held))
