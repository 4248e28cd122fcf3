"""Runs any model on the mosaic: turns time into learning steps, and seeds what the model has not seen."""

import numpy as np

from edge.background import create_refiner
from edge.background.model import MAX_STEPS, STEPS_PER_S, Model
from edge.frame import Bytes
from edge.kernels.jit import row_kernel
from edge.kernels.lanes import either, unless
from edge.kernels.planes import Plane, Planes


class Driver:
    def __init__(self, model: Model, refine: str = "none") -> None:
        self._refine = create_refiner(refine)
        self.model = model
        self.planes = (*model.planes, Plane("seeded"))
        self._owed = 0.0

    def forget(self, state: Planes, where: Bytes) -> None:
        """Have these pixels seeded again before the next step."""
        state[-1][0] &= ~where

    def step(
        self, state: Planes, picture: Bytes, empty: Bytes, watched: Bytes, hold: Bytes, dt: float
    ) -> Bytes:
        """Return the foreground among the watched pixels. `empty` is the scene to seed from."""
        own, seeded, channels = state[:-1], state[-1][0], self.model.channels
        if _any_unseeded(watched, seeded):
            unseeded = watched & ~seeded
            self.model.seed(own, empty[:channels], unseeded)
            seeded |= unseeded
        steps, self._owed = divmod(self._owed + dt * STEPS_PER_S + 1e-6, 1)
        mask = np.empty_like(watched)
        self.model.step(own, picture[:channels], hold, min(int(steps), MAX_STEPS), mask)
        mask &= watched
        if self._refine:
            return self._refine(mask, picture) & watched
        return mask


@row_kernel
def _any_unseeded(watched: Bytes, seeded: Bytes) -> bool:
    shown, known, found = watched.reshape(-1), seeded.reshape(-1), np.uint8(0)
    for i in range(shown.size):
        found = either(found, unless(shown[i], known[i]))
    return bool(found)
