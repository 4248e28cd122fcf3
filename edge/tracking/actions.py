"""Turns the action chosen for each blob into masks of pixels."""

import numpy as np
from numpy.typing import NDArray

from edge.frame import Bytes
from edge.kernels.jit import kernel
from edge.light.edges import CELL
from edge.tracking.cells import COVERED, LINGERED, QUIET, TICKS_PER_S

SHOW, HOLD, HIDE, ABSORB = 1, 2, 4, 8
"""Bits. Where blobs lie side by side, showing wins over hiding, and holding over absorbing."""
# Foreground that nothing holds, and that has not moved for this long, becomes background.
_STALE_TICKS = 2 * TICKS_PER_S


def paint(
    labels: NDArray[np.int32], actions: Bytes, history: Bytes, mask: Bytes
) -> tuple[Bytes, Bytes | None]:
    """`actions` has an entry for label 0, one for each blob, and a spare one.

    Erases hidden and absorbed blobs from `mask`. Returns the pixels to hold, and any to absorb.
    """
    hold = np.zeros_like(mask)
    if len(actions) <= 2:
        return hold, None
    marks = np.zeros((labels.shape[0] + 2, labels.shape[1] + 2), np.uint8)
    absorb = np.zeros_like(mask)
    _mark(labels, actions, history, marks)
    return hold, (absorb if _fill_in(marks, mask, hold, absorb) else None)


@kernel
def _mark(labels: NDArray[np.int32], actions: Bytes, history: Bytes, marks: Bytes) -> None:
    """Spread each action one cell outwards, to take in the faint rim that a blob leaves out."""
    for y in range(labels.shape[0]):
        for x in range(labels.shape[1]):
            if labels[y, x]:
                action = actions[labels[y, x]]
                if not action & HOLD and min(history[LINGERED, y, x], history[QUIET, y, x]) > _STALE_TICKS:
                    action = np.uint8(ABSORB)
                if action & ABSORB:
                    history[COVERED, y, x] = 0
                for j in range(y, y + 3):
                    for i in range(x, x + 3):
                        marks[j, i] |= action


@kernel
def _fill_in(marks: Bytes, mask: Bytes, hold: Bytes, absorb: Bytes) -> bool:
    absorbing = False
    for row in range(marks.shape[0] - 2):
        for column in range(marks.shape[1] - 2):
            mark = marks[row + 1, column + 1]
            if mark == 0:
                continue
            held, absorbed = 255 * (mark & HOLD != 0), 255 * (mark & (HOLD | ABSORB) == ABSORB)
            shown = 255 * (mark & SHOW != 0 and not absorbed)
            absorbing |= absorbed != 0
            for y in range(CELL * row, CELL * row + CELL):
                for x in range(CELL * column, CELL * column + CELL):
                    hold[y, x], absorb[y, x] = held, absorbed
                    mask[y, x] &= shown
    return absorbing
