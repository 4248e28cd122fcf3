"""What each cell of 4x4 pixels has been doing: moving, flickering, lingering or out of view."""

from dataclasses import dataclass
from functools import cached_property
from typing import cast

import cv2
import numpy as np
from numpy.typing import NDArray

from edge.frame import Bytes
from edge.kernels.jit import row_kernel
from edge.kernels.lanes import (
    at_least,
    below,
    both,
    choose,
    distance,
    either,
    least,
    mean,
    minus,
    most,
    plus,
    shifted,
    unless,
)
from edge.kernels.planes import Plane, Planes
from edge.kernels.reduce import cell_means
from edge.light.edges import CELL, LOG, NEW_EDGE
from edge.light.stage import Lit
from edge.tracking.boxes import Rect

TICKS_PER_S = 20
PLANES = (
    Plane("history", depth=10, cell=CELL),
    Plane("seen_at", np.int64, cell=CELL, carried=True),
)
LEVEL, CONTRAST, PENDING, QUIET, LINGERED, UNREST, SPARED, NEW, RETURNED, COVERED = range(10)
"""The layers of `history`:

LEVEL     the cell's brightness when it last moved. Comparing with this, not with the last frame,
          lets the slowest movement add up, at any frame rate.
CONTRAST  its ratio to its neighbours at that time. Light changes a cell's level, but not this.
PENDING   whether it differed from both in the last frame.
QUIET     ticks since it moved.
LINGERED  ticks for which it has been foreground; 0 while it is background.
UNREST    rises in each second in which it moves, and sinks slowly. An occupant cannot start that.
SPARED    255 if an occupant has been on it in this second.
NEW       ticks left until it has been seen for long enough to know its unrest.
RETURNED  ticks left in which it counts as just back in view.
COVERED   ticks left in which it counts as having just been foreground, with a changed edge.
"""
FOREGROUND = 80
"""The share of a cell's pixels, out of 255, that makes it foreground."""
JOINED = FOREGROUND - 1
"""The fill of a cell that is part of a blob by its edge alone. It has no say in the outline."""
RESTART = 255
RESTLESS = 64
"""Above this unrest, a cell shows leaves, water, a fan or a screen."""
_UNREST_RISE = RESTLESS // 4
_NEW_TICKS = (RESTLESS // _UNREST_RISE + 1) * TICKS_PER_S
_LEAST_MOVE, _LEAST_CONTRAST = 10, 3
_PATIENT_S = 0.21
_AWAY_TICKS = 2 * TICKS_PER_S


@dataclass(frozen=True)
class Cells:
    """One frame, cell by cell."""

    fill: Bytes
    """How much of each is foreground, out of 255."""
    valid: Bytes
    """255 where the whole cell is watched."""
    history: Bytes
    lit: Lit
    reference: Bytes
    """The luma of the empty scene, pixel by pixel."""

    @cached_property
    def colours(self) -> Bytes:
        """The mean Y, U and V of each."""
        picture = self.lit.picture
        return cell_means(picture.reshape(-1, picture.shape[2])).reshape(3, *self.fill.shape)

    def uncovered(self, box: Rect) -> int:
        """How many cells in the box have just gone from foreground back to what they were."""
        where = box.cells(CELL)
        bare = ((self.fill[where] | self.lit.edges[where]) == 0) & (self.valid[where] == 255)
        return int(np.count_nonzero(self.history[COVERED][where][bare]))


class CellHistory:
    def __init__(self) -> None:
        self.tick = 1
        """The cells' clock. It runs on from one start of the daemon to the next."""
        self._last_tick = 0
        self._trusted_since = 0
        self._owed = 0.0
        self._wiped = False

    def pass_time(self, dt: float) -> None:
        ticks, self._owed = divmod(self._owed + dt * TICKS_PER_S + 1e-6, 1)
        self.tick += int(ticks)

    def distrust(self) -> None:
        """What has changed on ground that is now out of view shall not be taken for an arrival."""
        self._trusted_since = self.tick

    def note_wiped(self) -> None:
        """The layers have been zeroed, which would read as every cell having just moved."""
        self._wiped = True

    def resume(self, tick: int, *, trusted: bool) -> None:
        self.tick = self._last_tick = max(tick, 0) + 2 * _AWAY_TICKS
        self._trusted_since = 0 if trusted else self.tick

    def update(self, state: Planes, lit: Lit, mask: Bytes, held: Bytes, valid: Bytes, dt: float) -> Bytes:
        """Returns how much of each cell is foreground."""
        history, ticks = state[0], min(self.tick - self._last_tick, 255)
        if lit.rebased:
            self.distrust()
        last, self._wiped = 0 if self._wiped else self._last_tick, False
        _note_returns(valid, state[1][0], self.tick, last, self._trusted_since, history)
        if lit.switched or lit.flared:
            history[PENDING] = RESTART
        luma, logs = _bordered(cell_means(lit.picture[0])), _bordered(cv2.LUT(lit.unlit, LOG))
        least_move = round(_LEAST_MOVE * (3 + lit.boost) / 4)
        _note_movement(luma, logs, valid, ticks, least_move, 255 * (dt < _PATIENT_S), history)
        fill = cell_means(mask)
        if not lit.switched:
            _fill_out(fill, lit.edges, held, history)
        _note_foreground(fill, valid, lit.edges, ticks, history)
        if seconds := self.tick // TICKS_PER_S - self._last_tick // TICKS_PER_S:
            _note_unrest(valid, min(seconds, _UNREST_RISE // 2), history)
        self._last_tick = self.tick
        return fill


def _bordered(plane: cv2.typing.MatLike) -> Bytes:
    return cast(Bytes, cv2.copyMakeBorder(plane, 1, 1, 1, 1, cv2.BORDER_REPLICATE))


@row_kernel
def _note_returns(
    valid: Bytes, seen_at: NDArray[np.int64], now: int, last: int, since: int, history: Bytes
) -> None:
    """Restart the history of cells that were out of view at `last`.

    Those last seen after `since` have a reference that can still be trusted to show who is new.
    """
    for y in range(valid.shape[0]):
        for x in range(valid.shape[1]):
            if valid[y, x] != 255:
                continue
            then = seen_at[y, x]
            if then != last or then == 0:
                history[PENDING, y, x], history[QUIET, y, x], history[LINGERED, y, x] = RESTART, 255, 0
                if then == 0:
                    history[NEW, y, x] = _NEW_TICKS
                history[RETURNED, y, x] = _AWAY_TICKS if since < then < now - _AWAY_TICKS else 0
            seen_at[y, x] = now


@row_kernel
def _note_movement(
    luma: Bytes, logs: Bytes, valid: Bytes, ticks: int, least_move: int, patient: int, history: Bytes
) -> None:
    """`luma` and `logs` have a border of one cell.

    When `patient` is 255, a change must last two frames, which a raindrop or a glint does not. Where
    PENDING is RESTART, the new brightness is taken without counting as movement.
    """
    for y in range(valid.shape[0]):
        above, row, under, shown = luma[y], luma[y + 1], luma[y + 2], valid[y]
        upper, middle, lower = logs[y], logs[y + 1], logs[y + 2]
        levels, contrasts = history[LEVEL, y], history[CONTRAST, y]
        pending, quiet = history[PENDING, y], history[QUIET, y]
        for x in range(shown.size):
            level = row[x + 1]
            around = mean(mean(middle[x], middle[x + 2]), mean(upper[x + 1], lower[x + 1]))
            contrast = minus(plus(128, minus(middle[x + 1], around)), minus(around, middle[x + 1]))
            highest = most(most(row[x], row[x + 2]), most(above[x + 1], under[x + 1]))
            lowest = least(least(row[x], row[x + 2]), least(above[x + 1], under[x + 1]))
            # Beside a strong edge, a fraction of a pixel of camera shake changes a cell a good deal.
            margin = plus(least_move, shifted(minus(highest, lowest), 3))
            differs = both(at_least(distance(level, levels[x]), margin), at_least(shown[x], 255))
            only_light = unless(differs, at_least(distance(contrast, contrasts[x]), _LEAST_CONTRAST))
            restart = either(only_light, at_least(pending[x], RESTART))
            differs = unless(differs, restart)
            moved = unless(differs, unless(patient, at_least(pending[x], 1)))
            levels[x] = choose(either(moved, restart), level, levels[x])
            contrasts[x] = choose(either(moved, restart), contrast, contrasts[x])
            pending[x] = both(unless(differs, moved), 1)
            quiet[x] = unless(plus(quiet[x], ticks), moved)


@row_kernel
def _fill_out(fill: Bytes, edges: Bytes, held: Bytes, history: Bytes) -> None:
    """A new edge on or beside a track is part of it, even where the model sees too little difference."""
    for y in range(fill.shape[0]):
        fills, kinds, holds, unrest = fill[y], edges[y], held[CELL * y], history[UNREST, y]
        for x in range(fills.size):
            new = unless(at_least(kinds[x], NEW_EDGE), at_least(kinds[x], NEW_EDGE + 1))
            part = unless(both(new, holds[CELL * x]), at_least(unrest[x], 2 * RESTLESS))
            fills[x] = most(fills[x], both(part, JOINED))


@row_kernel
def _note_foreground(fill: Bytes, valid: Bytes, edges: Bytes, ticks: int, history: Bytes) -> None:
    for y in range(fill.shape[0]):
        fills, shown, lingered, returned = fill[y], valid[y], history[LINGERED, y], history[RETURNED, y]
        covered, new, kinds = history[COVERED, y], history[NEW, y], edges[y]
        for x in range(fills.size):
            fills[x] = both(fills[x], at_least(shown[x], 255))
            # A cell that has just become foreground may not have been so for any of the ticks.
            longer = choose(at_least(lingered[x], 1), plus(lingered[x], ticks), 1)
            lingered[x] = both(longer, at_least(fills[x], JOINED))
            returned[x], new[x] = minus(returned[x], ticks), minus(new[x], ticks)
            solid = both(at_least(fills[x], 128), at_least(kinds[x], 1))
            covered[x] = choose(solid, TICKS_PER_S, minus(covered[x], ticks))


@row_kernel
def _note_unrest(valid: Bytes, fall: int, history: Bytes) -> None:
    """Call at most once a second."""
    for y in range(valid.shape[0]):
        shown, quiet, unrest, spared = valid[y], history[QUIET, y], history[UNREST, y], history[SPARED, y]
        covered, lingered = history[COVERED, y], history[LINGERED, y]
        for x in range(shown.size):
            flickered = unless(at_least(covered[x], 1), at_least(lingered[x], TICKS_PER_S))
            stirred = either(flickered, below(quiet[x], TICKS_PER_S))
            rise = both(stirred, choose(unless(spared[x], at_least(unrest[x], RESTLESS)), 0, _UNREST_RISE))
            unrest[x] = choose(at_least(shown[x], 255), minus(plus(unrest[x], rise), fall), unrest[x])
            spared[x] = 0
