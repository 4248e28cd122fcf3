"""Motion of disturbances (Halevy and Weinshall 1999), on grey levels.

With S a smoothing, B <- (1 - alpha) B + alpha S(I) everywhere, at a rate so high that a moving object
leaves only a short streak. The paper tracks the peaks of the smoothed difference, and has no mask.

Chosen here: S is a 5x5 binomial filter. The difference is |S(I) - B|, since B is smooth already and
smoothing it twice would mark every sharp edge. The mask is the upper half of each peak: pixels above
`threshold` that reach half of the greatest difference within `reach` pixels. Tracking is a later stage's.
"""

from collections.abc import Sequence
from typing import Annotated

import cv2
import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field

from edge.background.classic.averages import average_of, exceeds, follow, gap, levels_of
from edge.background.classic.common import Classic, Level, Rate
from edge.frame import Bytes
from edge.kernels.planes import Plane, Planes


class Halevy(Classic):
    planes = (Plane("average", np.uint16),)

    def __init__(
        self, alpha: Rate = 0.3, threshold: Level = 8, reach: Annotated[int, Field(ge=0, le=32)] = 3
    ) -> None:
        self._alpha, self._threshold = alpha, threshold
        self._around = np.ones((2 * reach + 1, 2 * reach + 1), np.uint8)

    def start(self, values: Bytes) -> Sequence[ArrayLike]:
        return (average_of(values),)

    def seed(self, state: Planes, picture: Bytes, where: Bytes) -> None:
        super().seed(state, _smooth(picture)[None], where)

    def step(self, state: Planes, picture: Bytes, hold: Bytes, steps: int, mask: Bytes) -> None:
        smooth = _smooth(picture)
        disturbance = gap(state[0], smooth)
        half_peak = np.asarray(cv2.dilate(disturbance, self._around), np.uint8) // 2
        exceeds(disturbance, np.maximum(half_peak, self._threshold), mask)
        follow(state[0], smooth, hold, self._alpha, steps)

    def background(self, state: Planes) -> Bytes:
        return levels_of(state[0])


def _smooth(picture: Bytes) -> Bytes:
    return np.asarray(cv2.GaussianBlur(picture[0], (5, 5), 0, borderType=cv2.BORDER_REPLICATE), np.uint8)
