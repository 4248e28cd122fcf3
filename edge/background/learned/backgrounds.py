"""The two backgrounds that a network may be shown beside the frame. Neither depends on its answers.

`recent` is the median of the last 150 frames. `empty` is the median of the first 150. After those it
follows `recent` by a level a second, and only where the two are close: so it keeps up with the daylight,
but not with someone who stands still.
"""

import cv2
import numpy as np

from edge.background.classic.common import Turns
from edge.background.classic.temporal_median import TemporalMedian
from edge.background.model import STEPS_PER_S
from edge.frame import Bytes
from edge.kernels.planes import Plane, Planes
from edge.kernels.reduce import mask_of

SETTLING_FRAMES = 150
_CLOSE = 8


class Backgrounds:
    """A model that finds nothing by itself, and keeps what each network reads."""

    channels = 3

    def __init__(self) -> None:
        self._median = TemporalMedian()
        self._seconds = Turns(STEPS_PER_S)
        self.planes = (Plane("empty", depth=3), Plane("age"), *self._median.planes)

    def seed(self, state: Planes, picture: Bytes, where: Bytes) -> None:
        np.copyto(state[0], picture, where=where != 0)
        state[1][0] &= ~where
        self._median.seed(state[2:], picture, where)

    def step(self, state: Planes, picture: Bytes, hold: Bytes, steps: int, mask: Bytes) -> None:
        empty, age, recent = state[0], state[1][0], state[2]
        self._median.step(state[2:], picture, hold, steps, mask)
        mask.fill(0)
        young = mask_of(age < SETTLING_FRAMES) & ~hold
        for source, target in zip(recent, empty, strict=True):
            cv2.copyTo(source, young, target)
        age += young & np.uint8(steps)
        if self._seconds.due(steps):
            gap = recent.astype(np.int16) - empty
            empty[:] = empty + np.sign(gap) * ((np.abs(gap).max(axis=0) <= _CLOSE) & (hold == 0))

    def background(self, state: Planes) -> Bytes:
        return state[0].copy()


def inputs(method: str, state: Planes, picture: Bytes) -> Bytes:
    """The planes that a method's network reads, stacked in a new array."""
    empty, recent = state[0], state[2]
    parts = {
        "convnet": (picture[:1], empty[:1]),
        "fgsegnet": (picture,),
        "bsuv-net": (picture, empty, recent),
    }
    return np.vstack(parts[method])
