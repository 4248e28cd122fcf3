"""Whether the camera can see: darkness, tampering and damaged frames."""

import math
from enum import Enum

from edge.light.exposure import Exposure

_BLACK = 9
_DIM = 40
_GLARE = 235
# The share of its usual detail below which a picture shows nothing of the scene.
_BLIND = 0.12
_LEAST_DETAIL = 0.01
_FORGET_DETAIL_S = 120
# A hand or a cloth closes over the picture; a light goes out everywhere at once.
_CLOSING_SHARE = 0.6
_CLOSING_S = 1.0
_DAMAGED_ROWS = 0.12
_LONGEST_DAMAGE_S = 3.0
DARK_AFTER_S = 1.0
TAMPER_AFTER_S = 4.0
RECOVER_AFTER_S = 1.0


class Condition(Enum):
    CLEAR = "the picture is clear again"
    DAMAGED = "part of the frame was lost on its way"
    DARK = "too dark to see"
    COVERED = "the lens is covered or out of focus"
    BLINDED = "the lens is blinded by light"


class CameraHealth:
    def __init__(self) -> None:
        self.condition = Condition.CLEAR
        self.dark = False
        self.tamper = False
        self.brightness = 0.0
        """The picture's mean level, from 0 to 1."""
        self._since = 0.0
        self.usual_detail = 0.0
        self._usual_flat_rows: float | None = None
        self._closing_at = -math.inf

    def judge(self, exposure: Exposure, t: float, elapsed_s: float) -> Condition:
        condition = self._condition(exposure, t)
        if condition is not Condition.DAMAGED:
            self.brightness = exposure.mean / 255
        if condition is not self.condition:
            if not {condition, self.condition} <= {Condition.COVERED, Condition.BLINDED}:
                self._since = t
            self.condition = condition
        lasted_s = t - self._since
        if condition is Condition.DAMAGED and lasted_s > _LONGEST_DAMAGE_S:
            self._usual_flat_rows = exposure.flat_rows
        elif condition is Condition.CLEAR:
            self._get_used_to(exposure, elapsed_s)
            if lasted_s >= RECOVER_AFTER_S:
                self.dark = self.tamper = False
        elif condition is Condition.DARK:
            self.dark |= lasted_s >= DARK_AFTER_S
        elif condition is not Condition.DAMAGED and lasted_s >= TAMPER_AFTER_S:
            self.dark, self.tamper = False, True
        return condition

    @property
    def steady(self) -> bool:
        """Whether no alert is waiting for the present condition to last."""
        if self.condition is Condition.CLEAR:
            return not (self.dark or self.tamper)
        return self.dark if self.condition is Condition.DARK else self.tamper

    def note_foreground(self, share: float, t: float) -> None:
        if share > _CLOSING_SHARE:
            self._closing_at = t

    def note_turn(self, exposure: Exposure) -> None:
        """A camera that is followed onto a blank wall has not been tampered with."""
        self.usual_detail = min(self.usual_detail, exposure.detail)

    def _condition(self, exposure: Exposure, t: float) -> Condition:
        blind = self.usual_detail > _LEAST_DETAIL and exposure.detail < _BLIND * self.usual_detail
        blind = blind and not exposure.grainy
        if exposure.bright < _BLACK or (blind and exposure.bright < _DIM):
            closed = self.condition is Condition.COVERED or t - self._closing_at < _CLOSING_S
            return Condition.COVERED if closed else Condition.DARK
        if blind:
            return Condition.BLINDED if exposure.bright > _GLARE else Condition.COVERED
        if self._usual_flat_rows is not None and exposure.flat_rows > self._usual_flat_rows + _DAMAGED_ROWS:
            return Condition.DAMAGED
        return Condition.CLEAR

    def _get_used_to(self, exposure: Exposure, elapsed_s: float) -> None:
        if self._usual_flat_rows is None:
            self._usual_flat_rows, self.usual_detail = exposure.flat_rows, exposure.detail
        # Detail is learned quickly and forgotten slowly, so that a lens turned out of focus is noticed.
        rising = exposure.detail > self.usual_detail
        rate = min(elapsed_s / (5 if rising else _FORGET_DETAIL_S), 1)
        self.usual_detail += rate * (exposure.detail - self.usual_detail)
        self._usual_flat_rows = max(exposure.flat_rows, self._usual_flat_rows - elapsed_s / 600)
