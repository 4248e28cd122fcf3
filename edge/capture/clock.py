"""When a live stream's pictures were taken, which over a poor network is not when they arrive."""

from collections import deque

_LEEWAY_S = 5
"""How far times may stray from our own clock. Beyond that it is the camera's clock that is wrong."""
_LEAP_S = 2
_LEAST_STEP_S = 1e-4
_BUNCHED, _CATCHING_UP = 0.25, 0.9


class StreamClock:
    """Follows the stream's stamps while they are plausible. Without any, it spreads a burst out evenly."""

    def __init__(self) -> None:
        self.t = 0.0
        self._stamp: float | None = None
        self._arrivals: deque[float] = deque(maxlen=100)

    def advance(self, stamp: float | None, now: float) -> None:
        t = self._next(stamp, now) if self._arrivals else now
        self.t = max(min(max(t, now - _LEEWAY_S), now + _LEEWAY_S), self.t + _LEAST_STEP_S)
        # RTSP counts from its first picture, to which FFmpeg gives no stamp. The second may then have 0.
        self._stamp = -_LEAST_STEP_S if stamp is None and not self._arrivals else stamp
        self._arrivals.append(now)

    def _next(self, stamp: float | None, now: float) -> float:
        waited = now - self._arrivals[-1]
        if stamp is not None and self._stamp is not None:
            # The picture before a gap may be held back, and so arrive together with the one after it.
            step, behind = stamp - self._stamp, max(waited, now - self.t)
            return self.t + (step if 0 < step <= behind + _LEAP_S else waited)
        usual = (now - self._arrivals[0]) / len(self._arrivals)
        step = usual if waited < _BUNCHED * usual else min(waited, usual)
        return max(now, self.t + _CATCHING_UP * step)
