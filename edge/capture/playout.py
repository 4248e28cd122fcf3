"""Tells a reader that is too slow from a network that delivers in bursts."""

import math
import time

_CATCHING_UP = 0.9
"""A little faster than the pictures were taken, so that the delay of one hiccup does not stay."""


class Playout:
    """When each picture would be due, had the pictures come evenly.

    Until then a picture waits for the one before it to be taken. Only after that does it take its place.
    """

    def __init__(self) -> None:
        self._due_at, self._t = -math.inf, 0.0

    def spare_s(self, t: float) -> float:
        """How long the picture of this time, which has just arrived, can wait."""
        now = time.monotonic()
        self._due_at, self._t = max(now, self._due_at + _CATCHING_UP * (t - self._t)), t
        return self._due_at - now
