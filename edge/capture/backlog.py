"""Keeps a stream from lagging on a board that cannot decode all of it."""

import math

_MOST_OWED_S = 1
_LONGEST_STEP_S = 2
_SLOWEST = 4
"""A packet counts as this many times too slow at most, so that one stall, soon made up, drops nothing."""
_RISE = 1.5


class DecodeBacklog:
    """Each packet needs the one before, so all that can be left out is the rest of a group of pictures.

    Only time spent decoding is held against the stamps. A camera whose clock runs slow owes nothing.
    """

    def __init__(self) -> None:
        self.usual_s = math.inf
        """How long a packet takes. It rises by steps, so that a key frame or a stall hardly shows."""
        self._owed_s = self._step_s = 0.0
        self._stamp_s: float | None = None
        self._dropping = False

    def admits(self, stamp_s: float | None, *, key: bool) -> bool:
        """Whether to decode the packet of this decoding time."""
        step_s = 0 if stamp_s is None or self._stamp_s is None else stamp_s - self._stamp_s
        self._stamp_s, self._step_s = stamp_s, step_s if 0 < step_s <= _LONGEST_STEP_S else 0
        self._owed_s = max(self._owed_s - self._step_s, 0)
        self._dropping = not key and (self._dropping or self._owed_s > _MOST_OWED_S)
        return not self._dropping

    def spend(self, seconds: float) -> None:
        """Note how long the admitted packet took."""
        self.usual_s = min(seconds, _RISE * self.usual_s)
        self._owed_s += min(seconds, _SLOWEST * self._step_s)
