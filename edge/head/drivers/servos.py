"""Makes two hobby servos, which jump to a position, into a head that moves at a speed and stops."""

import time
from abc import abstractmethod

from edge.head.contract import Driver, Efforts
from edge.settings.head import Head

PERIOD_US = 20_000
_FULL_SPEED_US_S = 1200
"""About 120 degrees a second on a common servo."""


class Servos(Driver):
    repeat_s = PERIOD_US / 1e6
    position: tuple[float, float]

    def __init__(self, settings: Head, position: tuple[float, float] | None) -> None:
        """A servo cannot be asked where it is, so it is sent to where it last was, or else to its middle."""
        self._range, self._efforts, self._moved_at = settings.pulse_range_us, (0.0, 0.0), time.monotonic()
        self.position = position or (sum(self._range) / 2,) * 2
        self.move((0, 0))

    def move(self, efforts: Efforts) -> None:
        now, (shortest, longest) = time.monotonic(), self._range
        # After a hitch it falls behind rather than leap.
        step_us = _FULL_SPEED_US_S * min(now - self._moved_at, 5 * self.repeat_s)
        pan, tilt = (
            min(max(pulse + effort * step_us, shortest), longest)
            for pulse, effort in zip(self.position, self._efforts, strict=True)
        )
        self.position, self._efforts, self._moved_at = (pan, tilt), efforts, now
        self._pulse(pan, tilt)

    @abstractmethod
    def _pulse(self, pan_us: float, tilt_us: float) -> None:
        """Send these pulses until `rest`."""
