"""When a picture is not to be believed, and when the reference no longer is."""

import math

import numpy as np

from edge.frame import Timing
from edge.kernels.jit import row_kernel
from edge.light.gain import Field

_GLITCH = 0.05
_GLITCH_S = 0.25
_SETTLE_S = 1.0
# After a switch, the share of the free cells with changed edges that shows relighting to have failed.
_MISFIT = 0.08
# A reference that was right in this light before is trusted further: what differs is likely a visitor.
_RESTORED_MISFIT = 0.3
_STRAIN = 0.45
_STRAIN_S = 3.0
_BUSY_STRAIN_S = 10.0
"""A new reference would take in part of a walker, so it waits a while for them to stop."""


class ReferenceMonitor:
    """`upset` is the share of the cells, outside every track, whose edges have changed."""

    def __init__(self) -> None:
        self.switched_at = self.restored_at = self._flared_at = -math.inf
        self._upset = 0.0
        self._upset_at: float | None = None
        self._relaxed_at: float | None = None

    def glitch(self, upset: float, timing: Timing) -> bool:
        """Whether many edges have only just changed at once. A real change is believed a moment later."""
        if upset - self._upset <= _GLITCH:
            return False
        self._upset_at = timing.t if self._upset_at is None else self._upset_at
        return timing.t + timing.interval - self._upset_at < _GLITCH_S

    def flare(self, t: float) -> bool:
        """Whether a jump in part of the light is a lamp's. One that follows another is only grain."""
        last, self._flared_at = self._flared_at, t
        return t - last > _SETTLE_S

    def believe(self, upset: float) -> None:
        self._upset, self._upset_at = upset, None

    def misfit(self, t: float) -> bool:
        """Whether the light was just switched, in a way that no gain makes up for."""
        bearable = _RESTORED_MISFIT if t - self.restored_at < 2 * _SETTLE_S else _MISFIT
        return t - self.switched_at < _SETTLE_S and self._upset > bearable

    def strained(self, field: Field, boost: float, t: float, *, still: bool) -> bool:
        """Whether the gain has long been far from what this picture needs, amplifying noise or clipping."""
        if self._relaxed_at is None or _strain(field, math.log(boost)) < _STRAIN:
            self._relaxed_at = t
        return t - self._relaxed_at > (_STRAIN_S if still else _BUSY_STRAIN_S)

    def settle(self, t: float) -> None:
        """The reference has been taken anew."""
        self._relaxed_at, self._upset = t, 0


@row_kernel
def _strain(field: Field, log_gain: float) -> float:
    """How far a patch is, on average, from having this gain and no tint."""
    gains, u, v = field[0].reshape(-1), field[1].reshape(-1), field[2].reshape(-1)
    total = 0.0
    for i in range(gains.size):
        total += abs(gains[i] - np.float32(log_gain)) + abs(u[i]) + abs(v[i])
    return float(total / gains.size)
