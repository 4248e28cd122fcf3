"""What each cell of 4x4 pixels has been doing: moving, flickering, lingering or out of view."""

from dataclasses import dataclass
from typing import cast

import cv2
import numpy as np
from numpy.typing import NDArray

from edge.frame import Bytes
from edge.kernels.jit import row_kernel
from edge.kernels.lanes import (
    at_least,
    both,
    choose,
    distance,
    either,
    least,
    minus,
    most,
    plus,
    shifted,
    unless,
)
from edge.kernels.planes import Plane, Planes
from edge.kernels.reduce import cell_means
from edge.light.edges import CELL, NEW_EDGE
from edge.light.stage import Lit
from edge.presence.boxes import Rect

TICKS_PER_S = 20
PLANES = (
    Plane("history", depth=8, cell=CELL),
    Plane("seen_at", np.int64, cell=CELL, carried=True),
)
LEVEL, PENDING, QUIET, LINGERED, UNREST, RETURNED, COVERED, UNLIT = range(8)
"""The layers of `history`:

LEVEL     the cell's brightness when it last moved. Comparing with this, not with the last frame,
          lets the slowest movement add up, at any frame rate.
PENDING   whether it differed from that in the last frame.
QUIET     ticks since it moved.
LINGERED  ticks for which it has been foreground; 0 while it is background.
UNREST    rises in each second in which it moves, and sinks slowly. Above RESTLESS: leaves, water, a screen.
RETURNED  ticks left in which it counts as just back in view.
COVERED   ticks left in which it counts as having just been foreground, with a changed edge.
UNLIT     its brightness before relighting, beside LEVEL. A change in the gain alone is no movement.
"""
FOREGROUND = 80
"""The share of a cell's pixels, out of 255, that makes it foreground."""
JOINED = FOREGROUND - 1
"""The fill of a cell that is part of a blob by its edge alone. It has no say in the outline."""
RESTART = 255
RESTLESS = 64
_LEAST_MOVE = 10
_UNREST_RISE = 16
_UNREST_FALL = 1
# New ground counts as restless until it has been seen to be calm.
_FIRST_UNREST = RESTLESS + 5 * _UNREST_FALL
_WELL_COVERED = 128
_COVERED_TICKS = TICKS_PER_S
_PATIENT_S = 0.21
_AWAY_TICKS = 2 * TICKS_PER_S
_RETURN_TICKS = 2 * TICKS_PER_S


@dataclass(frozen=True)
class Cells:
    """One frame, cell by cell."""

    fill: Bytes
    """How much of each is foreground, out of 255."""
    valid: Bytes
    """255 where the whole cell is watched."""
    edges: Bytes
    history: Bytes

    def uncovered(self, box: Rect) -> int:
        """How many cells in the box have just gone from foreground back to what they were."""
        where = box.cells(CELL)
        bare = ((self.fill[where] | self.edges[where]) == 0) & (self.valid[where] == 255)
        return int(np.count_nonzero(self.history[COVERED][where][bare]))


class CellWatch:
    def __init__(self) -> None:
        self.tick = 1
        """The cells' clock. It runs on from one start of the daemon to the next."""
        self._last_tick = 0
        self._trusted_since = 0
        self._owed = 0.0

    @property
    def trusted_s(self) -> float:
        """For how long the reference has stood without being taken anew."""
        return (self.tick - self._trusted_since) / TICKS_PER_S

    def pass_time(self, dt: float) -> None:
        ticks, self._owed = divmod(self._owed + dt * TICKS_PER_S + 1e-6, 1)
        self.tick += int(ticks)

    def distrust(self) -> None:
        """What has changed on ground that is now out of view shall not be taken for an arrival."""
        self._trusted_since = self.tick

    def resume(self, tick: int, *, trusted: bool) -> None:
        self.tick = self._last_tick = max(tick, 0) + 2 * _AWAY_TICKS
        self._trusted_since = 0 if trusted else self.tick

    def update(self, state: Planes, lit: Lit, mask: Bytes, held: Bytes, valid: Bytes, dt: float) -> Cells:
        history, ticks = state[0], min(self.tick - self._last_tick, 255)
        if lit.rebased:
            self.distrust()
        _note_returns(valid, state[1][0], self.tick, self._last_tick, self._trusted_since, history)
        luma = cv2.copyMakeBorder(cell_means(lit.picture[0]), 1, 1, 1, 1, cv2.BORDER_REPLICATE)
        least_move = _LEAST_MOVE * (3 + lit.boost) / 4
        margins = round(least_move), round(least_move / lit.boost / 2)
        if lit.switched:
            history[PENDING] = RESTART
        _note_movement(cast(Bytes, luma), lit.unlit, valid, ticks, margins, 255 * (dt < _PATIENT_S), history)
        fill = cell_means(mask)
        if not lit.switched:
            _fill_out(fill, lit.edges, held, history)
        _note_foreground(fill, valid, lit.edges, ticks, history)
        if seconds := self.tick // TICKS_PER_S - self._last_tick // TICKS_PER_S:
            _note_restlessness(valid, min(seconds * _UNREST_FALL, _UNREST_RISE // 2), history)
        self._last_tick = self.tick
        return Cells(fill, valid, lit.edges, history)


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
                    history[UNREST, y, x] = _FIRST_UNREST
                history[RETURNED, y, x] = _RETURN_TICKS if since < then < now - _AWAY_TICKS else 0
            seen_at[y, x] = now


@row_kernel
def _note_movement(
    luma: Bytes,
    unlit: Bytes,
    valid: Bytes,
    ticks: int,
    margins: tuple[int, int],
    patient: int,
    history: Bytes,
) -> None:
    """`luma` has a border of one cell. `margins` are the least changes of it and of `unlit`.

    When `patient` is 255, a change must last two frames, which a raindrop or a glint does not. Where
    PENDING is RESTART, the new brightness is taken without counting as movement.
    """
    for y in range(valid.shape[0]):
        above, row, below, raw, shown = luma[y], luma[y + 1], luma[y + 2], unlit[y], valid[y]
        levels, raws, pending, quiet = (
            history[LEVEL, y],
            history[UNLIT, y],
            history[PENDING, y],
            history[QUIET, y],
        )
        for x in range(shown.size):
            level = row[x + 1]
            highest = most(most(row[x], row[x + 2]), most(above[x + 1], below[x + 1]))
            lowest = least(least(row[x], row[x + 2]), least(above[x + 1], below[x + 1]))
            # Beside a strong edge, a fraction of a pixel of camera shake changes a cell a good deal.
            margin = plus(margins[0], shifted(minus(highest, lowest), 3))
            differs = both(at_least(distance(level, levels[x]), margin), at_least(shown[x], 255))
            only_gain = unless(differs, at_least(distance(raw[x], raws[x]), margins[1]))
            restart = either(only_gain, at_least(pending[x], RESTART))
            differs = unless(differs, restart)
            moved = unless(differs, unless(patient, at_least(pending[x], 1)))
            levels[x] = choose(either(moved, restart), level, levels[x])
            raws[x] = choose(either(moved, restart), raw[x], raws[x])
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
        covered, kinds = history[COVERED, y], edges[y]
        for x in range(fills.size):
            fills[x] = both(fills[x], at_least(shown[x], 255))
            # A cell that has just become foreground may not have been so for any of the ticks.
            longer = choose(at_least(lingered[x], 1), plus(lingered[x], ticks), 1)
            lingered[x] = both(longer, at_least(fills[x], JOINED))
            returned[x] = minus(returned[x], ticks)
            covered[x] = choose(
                both(at_least(fills[x], _WELL_COVERED), at_least(kinds[x], 1)),
                _COVERED_TICKS,
                minus(covered[x], ticks),
            )


@row_kernel
def _note_restlessness(valid: Bytes, fall: int, history: Bytes) -> None:
    """Call at most once a second."""
    for y in range(valid.shape[0]):
        shown, quiet, unrest = valid[y], history[QUIET, y], history[UNREST, y]
        for x in range(shown.size):
            moved = unless(_UNREST_RISE, at_least(quiet[x], TICKS_PER_S))
            unrest[x] = choose(at_least(shown[x], 255), minus(plus(unrest[x], moved), fall), unrest[x])
