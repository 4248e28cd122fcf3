"""Chooses which of a source's pictures are made into frames, since that can cost more than analysing them."""

import math
from collections import deque
from collections.abc import Callable
from functools import partial

from edge.frame import MOST_PASSED, Decode, Frame

LazyFrame = tuple[float, Decode]


class FrameGate:
    """Drops what exceeds `fps`. Of the rest, those not `wanted` go unmade, as the next frame's `passed`."""

    def __init__(self, fps: float = math.inf, wanted: Callable[[float], bool] = lambda _: True) -> None:
        self.fps = fps
        self._wanted = wanted
        self._due_at = -math.inf
        self._passed: deque[LazyFrame] = deque(maxlen=MOST_PASSED)

    def wants(self, t: float) -> bool:
        """Whether a picture of this time would be let through."""
        return t >= self._due_at and self._wanted(t)

    def due(self, t: float) -> bool:
        """Whether a picture of this time would be within `fps`."""
        return t >= self._due_at

    def admit(self, t: float, decode: Decode, *, eager: bool = False) -> LazyFrame | None:
        """If `eager`, even a frame that is passed over is made at once."""
        if t < self._due_at:
            return None
        period = 1 / self.fps
        # A little early will do: a camera at exactly this rate must not lose frames to jitter.
        self._due_at = min(max(self._due_at + period, t + 0.3 * period), t + 0.9 * period)
        if self._wanted(t):
            return self._laden(t, decode)
        made = decode(t) if eager else None
        self._passed.append((t, (lambda _: made) if eager else decode))
        return None

    def remainder(self) -> list[LazyFrame]:
        """At the end of a recording, its last picture if that was passed over."""
        return [self._laden(*self._passed.pop())] if self._passed else []

    def _laden(self, t: float, decode: Decode) -> LazyFrame:
        if not self._passed:
            return t, decode
        passed = tuple([(t - then, make) for then, make in self._passed])
        self._passed.clear()
        return t, partial(_with_passed, decode, passed)


def _with_passed(decode: Decode, passed: tuple[LazyFrame, ...], t: float) -> Frame | None:
    frame = decode(t)
    return frame and frame.at(t, passed)
