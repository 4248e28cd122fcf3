"""What each cell of 4x4 pixels has been doing: moving, flickering, lingering or out of view."""

import numpy as np
from numpy.typing import NDArray

from edge.frame import Bytes
from edge.jit import kernel
from edge.light.edges import CELL
from edge.planes import Plane

TICKS_PER_S = 20
PLANES = (
    Plane("history", depth=6, cell=CELL),
    Plane("seen_at", np.uint32, cell=CELL, carried=True),
)
LEVEL, PENDING, QUIET, LINGERED, RESTLESS, RETURNED = range(6)
"""The layers of `history`:

LEVEL     the cell's brightness when it last moved. Comparing with this, not with the last frame,
          lets the slowest movement add up, at any frame rate.
PENDING   whether it differed from that in the last frame.
QUIET     ticks since it moved.
LINGERED  ticks for which it has been foreground; 0 while it is background.
RESTLESS  rises each time it turns foreground, and sinks with time: leaves, water, a screen.
RETURNED  ticks left in which it counts as just back in view.
"""
FOREGROUND = 80
"""The share of a cell's pixels, out of 255, that makes it foreground."""
_LEAST_MOVE = 9
_RESTLESS_STEP = 24
_AWAY_TICKS = 2 * TICKS_PER_S
_RETURN_TICKS = 2 * TICKS_PER_S


@kernel
def note_returns(
    valid: Bytes, seen_at: NDArray[np.uint32], now: int, last: int, since: int, history: Bytes
) -> None:
    """Restart the history of cells that were out of view at `last`.

    Those last seen after `since` have a reference that can still be trusted to show who is new.
    """
    for y in range(valid.shape[0]):
        for x in range(valid.shape[1]):
            if valid[y, x] != 255:
                continue
            then = seen_at[y, x]
            if then != last:
                history[PENDING, y, x], history[QUIET, y, x], history[LINGERED, y, x] = 255, 255, 0
                history[RETURNED, y, x] = _RETURN_TICKS if since < then < now - _AWAY_TICKS else 0
            seen_at[y, x] = now


@kernel
def note_movement(luma: Bytes, valid: Bytes, ticks: int, patient: bool, deaf: bool, history: Bytes) -> None:
    """`luma` has a border of one cell. When `patient`, a change must last two frames, which rain does not.

    When `deaf`, and where PENDING is 255, the new brightness is taken without counting as movement.
    """
    elapsed = np.uint8(min(ticks, 255))
    for y in range(valid.shape[0]):
        above, row, below, shown = luma[y], luma[y + 1], luma[y + 2], valid[y]
        levels, pending, quiet = history[LEVEL, y], history[PENDING, y], history[QUIET, y]
        for x in range(shown.size):
            level = row[x + 1]
            highest = max(max(row[x], row[x + 2]), max(above[x + 1], below[x + 1]))
            lowest = min(min(row[x], row[x + 2]), min(above[x + 1], below[x + 1]))
            # Beside a strong edge, a fraction of a pixel of camera shake changes a cell a good deal.
            margin = np.uint8(_LEAST_MOVE + (np.uint8(highest - lowest) >> 3))
            differs = (np.uint8(max(level, levels[x]) - min(level, levels[x])) > margin) & (shown[x] == 255)
            restart = deaf | (pending[x] == 255)
            moved = differs & ((pending[x] == 1) | (not patient)) & (not restart)
            levels[x] = level if moved | restart else levels[x]
            pending[x] = np.uint8(differs & (not moved) & (not restart))
            quiet[x] = np.uint8(0) if moved else np.uint8(min(quiet[x], np.uint8(255 - elapsed)) + elapsed)


@kernel
def note_foreground(fill: Bytes, ticks: int, calming: int, history: Bytes) -> None:
    elapsed, calm = np.uint8(min(ticks, 254)), np.uint8(min(calming, 255))
    fills, lingered = fill.reshape(-1), history[LINGERED].reshape(-1)
    restless, returned = history[RESTLESS].reshape(-1), history[RETURNED].reshape(-1)
    for i in range(fills.size):
        foreground = fills[i] >= np.uint8(FOREGROUND)
        rise = np.uint8(_RESTLESS_STEP if foreground & (lingered[i] == 0) else 0)
        risen = np.uint8(min(restless[i], np.uint8(255 - rise)) + rise)
        restless[i] = np.uint8(max(risen, calm) - calm)
        longer = np.uint8(min(max(lingered[i], np.uint8(1)), np.uint8(255 - elapsed)) + elapsed)
        lingered[i] = longer if foreground else np.uint8(0)
        returned[i] = np.uint8(max(returned[i], elapsed) - elapsed)
