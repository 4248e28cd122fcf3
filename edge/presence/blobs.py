"""Connected foreground cells, and the evidence for what each blob is."""

from dataclasses import dataclass
from operator import add
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from edge.frame import Bytes
from edge.kernels.jit import kernel, row_kernel
from edge.light.edges import CELL, LOST_EDGE, NEW_EDGE
from edge.presence.boxes import Rect
from edge.presence.cells import (
    FOREGROUND,
    JOINED,
    LINGERED,
    QUIET,
    RESTLESS,
    RETURNED,
    TICKS_PER_S,
    UNREST,
    Cells,
)

MAX_BLOBS = 48
"""Only the largest are followed, which bounds the cost of a frame of pure noise."""
_JUST_MOVED_TICKS = 4
# A cell that has been foreground for this long is covered by something, however much it stirs.
_COVERED_TICKS = 4 * TICKS_PER_S
# The least number of changed edges for each cell of outline. Below it, the change fades out like light.
_EDGED = 0.3
_GHOSTLY = 1.5


class Evidence(NamedTuple):
    """Counts of cells. They add up, so a track in several pieces is judged as one."""

    cells: int = 0
    joined: int = 0
    fill: int = 0
    """255 for each full cell."""
    outline: int = 0
    new_outline: int = 0
    lost_outline: int = 0
    changed_edges: int = 0
    moved: int = 0
    restless: int = 0
    returned: int = 0
    sum_x: int = 0
    sum_y: int = 0

    def plus(self, other: "Evidence") -> "Evidence":
        return Evidence(*map(add, self, other))

    @property
    def pixels(self) -> float:
        return self.fill * CELL**2 / 255

    @property
    def thickness(self) -> float:
        """1 for a sliver that is all outline."""
        return (self.cells - self.joined) / max(self.outline, 1)

    @property
    def only_light(self) -> bool:
        """Edges alone cannot keep a blob alive: the model must see some of it too."""
        return self.joined == self.cells or self.changed_edges < _EDGED * self.outline

    @property
    def ghostly(self) -> bool:
        """The outline is in the reference and not in the picture: something has gone from here."""
        return self.lost_outline > _GHOSTLY * self.new_outline

    @property
    def surely_ghost(self) -> bool:
        """Enough to cut it out of a larger blob: someone who matches what is behind them loses a little."""
        return self.lost_outline > 2.5 * self.new_outline + 4 and self.lost_outline > 0.4 * self.outline

    @property
    def bodily(self) -> bool:
        """Thick, and mostly outlined by edges of its own. Leaves, ripples and slivers are neither."""
        outlined = self.new_outline > max(0.4 * self.outline, 1.5 * self.lost_outline)
        return outlined and self.thickness > 1.3

    @property
    def striding(self) -> bool:
        """Moving as a whole, not just a hand or a head."""
        return self.moved > 0.25 * (self.outline + self.joined / 2)

    @property
    def plainly_moving(self) -> bool:
        """By more than noise in a dark picture can."""
        return self.moved >= 3 + 0.08 * self.outline

    def moving(self, stir: float) -> bool:
        """`stir` is the share of the background's cells that seem to move, through rain or shake."""
        return self.moved >= 1.5 + 0.03 * self.outline + min(3 * stir, 0.2) * self.cells


_COUNTS = Evidence._fields
_CELLS, _JOINED, _FILL, _OUTLINE, _NEW, _LOST, _CHANGED, _MOVED, _RESTLESS, _RETURNED, _SUM_X, _SUM_Y = range(
    len(_COUNTS)
)
_LEFT, _TOP, _RIGHT, _BOTTOM = range(len(_COUNTS), len(_COUNTS) + 4)


@dataclass(slots=True, eq=False)
class Blob:
    label: int
    box: Rect
    """In the window's pixels."""
    evidence: Evidence


@dataclass(frozen=True)
class Labelled:
    labels: NDArray[np.int32]
    """For each cell, its blob's label or 0."""
    count: int
    blobs: list[Blob]
    stir: float


def find(cells: Cells, least_cells: int, quiet_ticks: int = 0) -> Labelled:
    """With `quiet_ticks`, only cells that have not moved for that long are joined."""
    labels = np.zeros(cells.fill.shape, np.int32)
    table, stirring, calm = _label(cells.fill, cells.valid, cells.edges, cells.history, quiet_ticks, labels)
    chosen = np.flatnonzero(table[:, _CELLS] >= least_cells)
    if len(chosen) > MAX_BLOBS:
        chosen = chosen[np.argsort(-table[chosen, _CELLS], kind="stable")[:MAX_BLOBS]]
    blobs = [
        Blob(index + 1, Rect(*(CELL * side for side in row[_LEFT:])), Evidence(*row[:_LEFT]))
        for index, row in zip(chosen.tolist(), table[chosen].tolist(), strict=True)
    ]
    return Labelled(labels, len(table), blobs, stirring / max(stirring + calm, 1))


@kernel
def _label(
    fill: Bytes, valid: Bytes, edges: Bytes, history: Bytes, quiet_ticks: int, labels: NDArray[np.int32]
) -> tuple[NDArray[np.int32], int, int]:
    """Returns a row of counts for each blob, and how many background cells did and did not just move."""
    rows, columns = fill.shape
    table = np.empty(((rows + 1) // 2 * ((columns + 1) // 2), _BOTTOM + 1), np.int32)
    waiting = np.empty(fill.size, np.int32)
    count = stirring = calm = 0
    for y in range(rows):
        for x in range(columns):
            if fill[y, x] < JOINED:
                moved = history[QUIET, y, x] < _JUST_MOVED_TICKS
                stirring += moved & (edges[y, x] == 0)
                calm += (not moved) & (valid[y, x] == 255)
            elif labels[y, x] == 0 and history[QUIET, y, x] >= quiet_ticks:
                count += 1
                _flood(
                    y, x, count, fill, valid, edges, history, quiet_ticks, labels, waiting, table[count - 1]
                )
    return table[:count], stirring, calm


@row_kernel
def _flood(
    y: int,
    x: int,
    label: int,
    fill: Bytes,
    valid: Bytes,
    edges: Bytes,
    history: Bytes,
    quiet_ticks: int,
    labels: NDArray[np.int32],
    waiting: NDArray[np.int32],
    row: NDArray[np.int32],
) -> None:
    rows, columns = fill.shape
    row[:] = 0
    row[_LEFT], row[_TOP] = x, y
    labels[y, x], waiting[0], count = label, y << 16 | x, 1
    while count:
        count -= 1
        y, x = waiting[count] >> 16, waiting[count] & 0xFFFF
        outline = False
        for j in range(y - 1, y + 2):
            for i in range(x - 1, x + 2):
                if not (0 <= j < rows and 0 <= i < columns) or valid[j, i] != 255:
                    continue
                outline |= fill[j, i] < FOREGROUND <= fill[y, x] and (j == y or i == x)
                if fill[j, i] >= JOINED and labels[j, i] == 0 and history[QUIET, j, i] >= quiet_ticks:
                    labels[j, i], waiting[count] = label, j << 16 | i
                    count += 1
        row[_CELLS] += 1
        row[_JOINED] += fill[y, x] == JOINED
        row[_FILL] += fill[y, x]
        row[_OUTLINE] += outline
        row[_NEW] += outline and edges[y, x] == NEW_EDGE
        row[_LOST] += outline and edges[y, x] == LOST_EDGE
        row[_CHANGED] += edges[y, x] != 0
        row[_MOVED] += history[QUIET, y, x] < _JUST_MOVED_TICKS
        row[_RESTLESS] += history[UNREST, y, x] >= RESTLESS and history[LINGERED, y, x] < _COVERED_TICKS
        row[_RETURNED] += history[RETURNED, y, x] != 0
        row[_SUM_X] += x
        row[_SUM_Y] += y
        row[_LEFT], row[_TOP] = min(row[_LEFT], x), min(row[_TOP], y)
        row[_RIGHT], row[_BOTTOM] = max(row[_RIGHT], x + 1), max(row[_BOTTOM], y + 1)
