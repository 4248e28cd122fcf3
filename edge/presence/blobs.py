"""Connected foreground cells, and the evidence for what each blob is."""

from dataclasses import dataclass, fields

import numpy as np
from numpy.typing import NDArray

from edge.frame import Bytes
from edge.jit import kernel
from edge.light.edges import CELL, LOST_EDGE, NEW_EDGE
from edge.presence.boxes import Rect
from edge.presence.cells import FOREGROUND, QUIET, RESTLESS, RETURNED

MAX_BLOBS = 48
"""Only the largest are followed, which bounds the cost of a frame of pure noise."""
_JUST_MOVED_TICKS = 4
_RESTLESS_LEVEL = 96
# The least number of changed edges for each cell of outline. Below it, the change fades out like light.
_EDGED = 0.3
_GHOSTLY = 1.5


@dataclass(slots=True)
class Evidence:
    """Counts of cells. They add up, so a track in several pieces is judged as one."""

    cells: int
    outline: int
    new_outline: int
    lost_outline: int
    changed_edges: int
    moved: int
    restless: int
    returned: int
    cut: int
    """Outline cells at the edge of what can be seen."""
    sum_x: int
    sum_y: int

    def __add__(self, other: "Evidence") -> "Evidence":
        return Evidence(*(getattr(self, name) + getattr(other, name) for name in _COUNTS))

    @property
    def only_light(self) -> bool:
        return self.changed_edges < _EDGED * self.outline

    @property
    def ghostly(self) -> bool:
        """The outline is in the reference and not in the picture: something has gone from here."""
        return self.lost_outline > _GHOSTLY * self.new_outline

    def moving(self, stir: float) -> bool:
        """`stir` is the share of the background's cells that seem to move, through rain or shake."""
        return self.moved >= 1.5 + 0.03 * self.outline + 3 * stir * self.cells


_COUNTS = tuple(field.name for field in fields(Evidence))
_CELLS, _OUTLINE, _NEW, _LOST, _CHANGED, _MOVED, _RESTLESS, _RETURNED, _CUT, _SUM_X, _SUM_Y = range(
    len(_COUNTS)
)
_LEFT, _TOP, _RIGHT, _BOTTOM = range(len(_COUNTS), len(_COUNTS) + 4)


@dataclass(slots=True)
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


def find(fill: Bytes, valid: Bytes, edges: Bytes, history: Bytes, least_cells: int) -> Labelled:
    labels = np.zeros(fill.shape, np.int32)
    table, stirring, calm = _label(fill, valid, edges, history, labels)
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
    fill: Bytes, valid: Bytes, edges: Bytes, history: Bytes, labels: NDArray[np.int32]
) -> tuple[NDArray[np.int32], int, int]:
    """Returns a row of counts for each blob, and how many background cells did and did not just move."""
    rows, columns = fill.shape
    table = np.empty(((rows + 1) // 2 * ((columns + 1) // 2), _BOTTOM + 1), np.int32)
    waiting = np.empty(fill.size, np.int32)
    count = stirring = calm = 0
    for y in range(rows):
        for x in range(columns):
            if fill[y, x] < FOREGROUND:
                moved = history[QUIET, y, x] < _JUST_MOVED_TICKS
                stirring += moved & (edges[y, x] == 0)
                calm += (not moved) & (valid[y, x] == 255)
            elif labels[y, x] == 0:
                count += 1
                _flood(y, x, count, fill, valid, edges, history, labels, waiting, table[count - 1])
    return table[:count], stirring, calm


@kernel
def _flood(
    y: int,
    x: int,
    label: int,
    fill: Bytes,
    valid: Bytes,
    edges: Bytes,
    history: Bytes,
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
        outline = cut = False
        for j in range(y - 1, y + 2):
            for i in range(x - 1, x + 2):
                if not (0 <= j < rows and 0 <= i < columns) or valid[j, i] != 255:
                    cut = True
                elif fill[j, i] < FOREGROUND:
                    outline |= j == y or i == x
                elif labels[j, i] == 0:
                    labels[j, i], waiting[count] = label, j << 16 | i
                    count += 1
        row[_CELLS] += 1
        row[_OUTLINE] += outline
        row[_NEW] += outline and edges[y, x] == NEW_EDGE
        row[_LOST] += outline and edges[y, x] == LOST_EDGE
        row[_CHANGED] += edges[y, x] != 0
        row[_MOVED] += history[QUIET, y, x] < _JUST_MOVED_TICKS
        row[_RESTLESS] += history[RESTLESS, y, x] >= _RESTLESS_LEVEL
        row[_RETURNED] += history[RETURNED, y, x] != 0
        row[_CUT] += cut
        row[_SUM_X] += x
        row[_SUM_Y] += y
        row[_LEFT], row[_TOP] = min(row[_LEFT], x), min(row[_TOP], y)
        row[_RIGHT], row[_BOTTOM] = max(row[_RIGHT], x + 1), max(row[_BOTTOM], y + 1)
