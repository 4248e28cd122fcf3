"""OpenCV's MOG2 (Zivkovic 2004) and KNN (Zivkovic and van der Heijden 2006). Shadows are not foreground.

OpenCV keeps its model to itself, so it cannot be moved, held or seeded in part. The planes here hold only
the picture that was seeded, and a stamp that shows whether the window has moved. OpenCV restarts from
that picture after a move, or when most of the window is seeded. A small seed of known ground is left to
its own learning, and `hold` is ignored.
"""

from abc import ABC, abstractmethod
from typing import Annotated

import cv2
import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from edge.background.chance import Seed
from edge.background.classic.common import Frames, compound
from edge.frame import Bytes
from edge.kernels.planes import Plane, Planes

_CELL = 8
# KNN divides by log(1 - rate), and learns at full speed when given 0.
_SLOWEST = 1e-6
_MOST_CALLS = 2**30
"""OpenCV counts its calls in 32 bits, and ignores or refuses the learning rate once that has overflowed."""


class _Wrapper(ABC):
    channels = 3
    planes = (Plane("scene", depth=3), Plane("known"), Plane("stamp", np.uint32, cell=_CELL))
    private_bytes_per_pixel: float
    """The size of OpenCV's own model, in colour."""
    _showings: int
    """How often OpenCV must see a picture before it takes it for background."""

    def __init__(self, history: int, seed: int = 0) -> None:
        self._history, self._seed = history, seed
        self._stamp: NDArray[np.uint32] = np.zeros(0, np.uint32)
        self._shape: tuple[int, ...] | None = None
        """The window that OpenCV's model is of, or None if it must restart."""
        self._grey = False
        self._frames = self._calls = self._stamped = 0

    @abstractmethod
    def _create(self) -> cv2.BackgroundSubtractor: ...

    def seed(self, state: Planes, picture: Bytes, where: Bytes) -> None:
        scene, (known,), _ = state
        if (where & ~known).any() or 2 * np.count_nonzero(where) > np.count_nonzero(known):
            self._shape = None
        np.copyto(scene, picture, where=where != 0)
        known |= where

    def step(self, state: Planes, picture: Bytes, hold: Bytes, steps: int, mask: Bytes) -> None:
        if self._calls >= _MOST_CALLS:
            state[0][:] = self.background(state)
            self._shape = None
        if not self._in_place(state) or (self._grey and not _is_grey(picture)):
            self._restart(state, _is_grey(picture) and _is_grey(state[0]))
        cv2.threshold(self._apply(picture, steps), 254, 255, cv2.THRESH_BINARY, mask)

    def background(self, state: Planes) -> Bytes:
        if not self._in_place(state):
            return state[0].copy()
        image = self._subtractor.getBackgroundImage()
        image = cv2.cvtColor(image, cv2.COLOR_GRAY2BGR) if self._grey else image
        y, v, u = cv2.split(cv2.cvtColor(image, cv2.COLOR_BGR2YCrCb))
        return np.array([y, u, v], np.uint8)

    def _in_place(self, state: Planes) -> bool:
        return self._shape == state[0].shape and np.array_equal(state[2], self._stamp)

    def _restart(self, state: Planes, grey: bool) -> None:
        scene, _, stamp = state
        # Every cell gets a number that no other in the mosaic has.
        numbers = np.arange(1, stamp.size + 1, dtype=np.uint32) + np.uint32(self._stamped)
        self._stamp, self._stamped = numbers.reshape(stamp.shape), (self._stamped + stamp.size) % 2**32
        stamp[:] = self._stamp
        self._subtractor, self._shape, self._grey = self._create(), scene.shape, grey
        frames, self._frames, self._calls = self._frames, 0, 0
        for _ in range(self._showings):
            self._apply(scene, 1)
        # Learning fast again would absorb at once whoever is in view.
        self._frames = max(frames, self._frames)

    def _apply(self, picture: Bytes, steps: int) -> Bytes:
        y, u, v = picture
        image = y if self._grey else cv2.cvtColor(cv2.merge([y, v, u]), cv2.COLOR_YCrCb2BGR)
        self._frames += steps
        self._calls += 1
        # OpenCV's own schedule, which learns fast at first, counted in steps and not in calls.
        rate = compound(1 / min(2 * self._frames, self._history), steps)
        # KNN draws from this thread's generator, and a replay must give the same masks.
        cv2.setRNGSeed((self._seed + self._frames) % 2**31)
        return np.asarray(self._subtractor.apply(image, learningRate=max(rate, _SLOWEST)), np.uint8)


def _is_grey(picture: Bytes) -> bool:
    return bool(picture[1:].min() == 128 == picture[1:].max())


History = Annotated[Frames, Field(ge=2)]


class Mog2(_Wrapper):
    private_bytes_per_pixel = 101
    _showings = 1

    def __init__(
        self,
        history: History = 500,
        threshold: Annotated[float, Field(ge=1, le=1000)] = 16,
        detect_shadows: bool = True,
    ) -> None:
        """`threshold` is a squared distance in standard deviations."""
        super().__init__(history)
        self._options = history, threshold, detect_shadows

    def _create(self) -> cv2.BackgroundSubtractor:
        return cv2.createBackgroundSubtractorMOG2(*self._options)


class Knn(_Wrapper):
    private_bytes_per_pixel = 90
    _showings = 4

    def __init__(
        self,
        history: History = 500,
        threshold: Annotated[float, Field(ge=1, le=200000)] = 400,
        detect_shadows: bool = True,
        seed: Seed = 0,
    ) -> None:
        """`threshold` is a squared distance in levels."""
        super().__init__(history, seed)
        self._options = history, threshold, detect_shadows

    def _create(self) -> cv2.BackgroundSubtractor:
        return cv2.createBackgroundSubtractorKNN(*self._options)
