"""Sample consensus on grey levels (SACON: Wang and Suter 2007).

A sample agrees if |I - sample| <= radius. Background where more than the share `consensus` of the samples
agree. Background values replace the oldest sample, once every `interval` frames.

Chosen here: the sizes; one radius for all pixels; a pixel that stays foreground for `patience` frames
starts again, as with the paper's time-out map. Its update by blobs is left to the stages that follow.
"""

from collections.abc import Sequence
from typing import Annotated

import cv2
from numpy.typing import ArrayLike
from pydantic import Field

from edge.background.classic.common import RUN, Frames, Level, Patient, Samples, Turns, flat
from edge.background.stacks import middle, stack
from edge.frame import Bytes
from edge.kernels.jit import row_kernel
from edge.kernels.lanes import at_least, both, distance, plus
from edge.kernels.planes import Plane, Planes


class Sacon(Patient):
    def __init__(
        self,
        samples: Samples = 20,
        interval: Frames = 5,
        radius: Level = 20,
        consensus: Annotated[float, Field(ge=0, lt=1)] = 0.5,
        patience: Frames = 250,
    ) -> None:
        self.planes = (Plane("samples", depth=samples), self.WAITED)
        self._turns, self.patience = Turns(interval, samples), patience
        self._radius, self._too_few = radius, int(consensus * samples)

    def start(self, values: Bytes) -> Sequence[ArrayLike]:
        return values, 0

    def step(self, state: Planes, picture: Bytes, hold: Bytes, steps: int, mask: Bytes) -> None:
        _classify(stack(state[0]), *flat(picture, mask), self._radius, self._too_few)
        for slot in self._turns.due(steps):
            cv2.copyTo(picture[0], ~(hold | mask), state[0][slot])
        self.give_up(state, picture, hold, steps, mask)

    def background(self, state: Planes) -> Bytes:
        return middle(state[0])


@row_kernel
def _classify(samples: Bytes, luma: Bytes, mask: Bytes, radius: int, too_few: int) -> None:
    """Until the end of each run, `mask` counts the samples that agree."""
    for start in range(0, mask.size, RUN):
        seen, out = luma[start : start + RUN], mask[start : start + RUN]
        for x in range(out.size):
            out[x] = 0
        for k in range(len(samples)):
            sample = samples[k, start:]
            for x in range(out.size):
                out[x] = plus(out[x], both(1, at_least(radius, distance(seen[x], sample[x]))))
        for x in range(out.size):
            out[x] = at_least(too_few, out[x])
