"""Decides, from a glance, whether a frame needs the full analysis.

The full rate is needed to confirm an arrival and to follow a moving camera. A picture that has not
changed, or changes that can turn nothing more on, can wait.
"""

import math

import cv2

from edge.frame import Bytes
from edge.reduce import halve

_CALM_S = 0.95
_BUSY_S = 0.29
_CHANGE = 7
"""Levels by which a cell of 4x4 pixels must differ from the last analysed frame."""
_FEW_CELLS = 2
# When more of the picture than this changes, the camera or the light may have.
_WIDESPREAD = 0.15
_ALERT_S = 1.5


class Pace:
    def __init__(self) -> None:
        self._analysed: Bytes | None = None
        self._analysed_at = self._alert_until = -math.inf
        self._stirring = False

    def alert(self, t: float, seconds: float = _ALERT_S) -> None:
        """Something is being decided: analyse every frame for this long."""
        self._alert_until = max(self._alert_until, t + seconds)

    def wants(self, luma: Bytes, t: float, boost: float, *, decided: bool) -> bool:
        """`decided` says that no movement could change any state. `boost` is the gain of a dim picture."""
        cells = halve(halve(luma))
        if self._analysed is not None and t > self._alert_until:
            _, changed = cv2.threshold(
                cv2.absdiff(cells, self._analysed), _CHANGE / boost**0.5, 1, cv2.THRESH_BINARY
            )
            count = cv2.countNonZero(changed)
            stirring = count > _FEW_CELLS
            urgent = count > _WIDESPREAD * cells.size or ((stirring or self._stirring) and not decided)
            if not urgent and t - self._analysed_at < (_BUSY_S if stirring or self._stirring else _CALM_S):
                return False
            # A movement is known only once the next frame bears it out.
            self._stirring = stirring
        self._analysed, self._analysed_at = cells, t
        return True
