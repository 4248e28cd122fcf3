"""Connected foreground cells, and what can be measured on each such blob."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import reduce
from operator import add
from typing import NamedTuple, cast

import cv2
import numpy as np
from numpy.typing import NDArray

from edge.frame import Bytes
from edge.kernels.jit import inline, row_kernel
from edge.kernels.lanes import at_least, both, either, unless
from edge.kernels.reduce import mask_of
from edge.light.edges import CELL, LOST_EDGE, NEW_EDGE
from edge.tracking.boxes import Rect
from edge.tracking.cells import (
    COVERED,
    FOREGROUND,
    JOINED,
    NEW,
    QUIET,
    RESTLESS,
    RETURNED,
    TICKS_PER_S,
    UNREST,
    Cells,
)

Labels = NDArray[np.int32]
"""For each cell, its blob's label or 0."""
MAX_BLOBS = 48
"""Only the largest are followed, which bounds the cost of a frame of pure noise."""
_JUST_MOVED_TICKS = 4
_PLAIN_EDGE = 20
_EDGED = 0.3
"""The least number of changed edges for each cell of outline. Below it, the change fades out like light."""


class Measures(NamedTuple):
    """Sums over cells. They add up, so a track in several pieces is judged as one."""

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
    new: int = 0
    returned: int = 0
    step: int = 0
    """Along the outline, the sharpest step of the difference from the empty scene."""
    depth: int = 0
    """The difference from the empty scene."""
    texture: int = 0
    """The slopes of the empty scene."""
    kept: int = 0
    """Those that run the same way in the picture, less those that run the other way."""
    sum_x: int = 0
    sum_y: int = 0

    def plus(self, other: "Measures") -> "Measures":
        return Measures(*map(add, self, other))

    @property
    def pixels(self) -> float:
        return self.fill * CELL**2 / 255

    @property
    def centroid(self) -> complex:
        return CELL * (complex(self.sum_x, self.sum_y) / self.cells + 0.5 + 0.5j)

    @property
    def thickness(self) -> float:
        """1 for a sliver that is all outline."""
        return (self.cells - self.joined) / max(self.outline, 1)

    @property
    def sharpness(self) -> float:
        """Near 1 if the blob begins with a step, as a thing does. A beam or a blur fades in."""
        return self.step / max(self.outline, 1) * self.cells / max(self.depth, 1)

    @property
    def transparency(self) -> float:
        """Near 1 if the empty scene shows through, as it does in light and shade."""
        return self.kept / (self.texture + 4 * _PLAIN_EDGE)

    @property
    def only_light(self) -> bool:
        """Edges alone cannot keep a blob alive: the model must see some of it too."""
        return self.joined == self.cells or self.changed_edges < _EDGED * self.outline

    @property
    def ghost(self) -> float:
        """From -1 to 1. Above 0, more of the outline is in the empty scene than in the picture."""
        return (self.lost_outline - self.new_outline) / (self.lost_outline + self.new_outline + 4)

    @property
    def ghostly(self) -> bool:
        return self.ghost >= 0.15

    @property
    def striding(self) -> bool:
        """Moving as a whole, not just a hand or a head."""
        return self.moved > 0.25 * (self.outline + self.joined / 2)

    def moving(self, stir: float) -> bool:
        """`stir` is the share of the background's cells that seem to move, through rain or shake."""
        return self.moved >= 1.5 + 0.03 * self.outline + min(3 * stir, 0.2) * self.cells


_SUMS = len(Measures._fields)
_CELLS, _JOINED, _FILL, _OUTLINE, _GAINED, _LOST, _CHANGED, _MOVED, _RESTLESS, _NEW, _RETURNED = range(11)
_STEP, _DEPTH, _TEXTURE, _KEPT, _SUM_X, _SUM_Y, _LEFT, _TOP, _RIGHT, _BOTTOM = range(11, _SUMS + 4)


@dataclass(slots=True, eq=False)
class Blob:
    label: int
    box: Rect
    """In the window's pixels."""
    measures: Measures


def box_of(parts: Iterable[Blob]) -> Rect:
    return reduce(Rect.joined, (part.box for part in parts))


def size_of(parts: Iterable[Blob]) -> float:
    return sum(part.measures.pixels for part in parts)


def label(cells: Bytes) -> tuple[int, Labels]:
    """The number of labels, 0 included, and the connected components of the cells that are not 0."""
    return cast(tuple[int, Labels], cv2.connectedComponents(cells, connectivity=8))


def measure(cells: Cells, labels: Labels, count: int, least_cells: int) -> list[Blob]:
    if count == 1:
        return []
    table, lit = np.zeros((count, _SUMS + 4), np.int32), cells.lit
    _sum_up(labels, cells.fill, cells.valid, lit.edges, cells.history, lit.picture[0], cells.reference, table)
    chosen = np.flatnonzero(table[:, _CELLS] >= least_cells)
    if len(chosen) > MAX_BLOBS:
        chosen = chosen[np.argsort(-table[chosen, _CELLS], kind="stable")[:MAX_BLOBS]]
    return [
        Blob(index, Rect(*row[_SUMS:]), Measures(*row[:_SUMS]))
        for index, row in zip(chosen.tolist(), table[chosen].tolist(), strict=True)
    ]


def faint(cells: Cells) -> list[Blob]:
    """Patches of calm ground that have just moved, although the model sees nothing there."""
    quiet, unrest, covered = (cells.history[layer] for layer in (QUIET, UNREST, COVERED))
    moved = (quiet < TICKS_PER_S) & (cells.valid == 255)
    if not moved.any():
        return []
    count, labels = label(mask_of(moved & (unrest < 2 * RESTLESS) & (covered == 0)))
    return measure(cells, labels, count, 4)


def stir(cells: Cells) -> float:
    """The share of the plain background that has just moved."""
    return _stirred_share(cells.fill, cells.lit.edges, cells.valid, cells.history[QUIET])


@row_kernel
def _stirred_share(fill: Bytes, edges: Bytes, valid: Bytes, quiet: Bytes) -> float:
    fills, kinds, shown, ticks = fill.reshape(-1), edges.reshape(-1), valid.reshape(-1), quiet.reshape(-1)
    plain = moved = np.uint32(0)
    for i in range(fills.size):
        counts = unless(both(at_least(shown[i], 255), 1), at_least(either(fills[i], kinds[i]), 1))
        plain = np.uint32(plain + counts)
        moved = np.uint32(moved + unless(counts, at_least(ticks[i], _JUST_MOVED_TICKS)))
    return int(moved) / max(int(plain), 1)


@inline
def _difference(luma: Bytes, reference: Bytes, y: int, x: int) -> int:
    return int(np.int64(luma[y, x]) - np.int64(reference[y, x]))


@inline
def _sharpest_step(luma: Bytes, reference: Bytes, top: int, left: int) -> int:
    """Over two pixels, along the middle row and the middle column of a cell and a little beyond."""
    rows, columns = luma.shape
    step = 0
    for k in range(-2, CELL):
        x0, x1 = max(left + k, 0), min(left + k + 2, columns - 1)
        y0, y1 = max(top + k, 0), min(top + k + 2, rows - 1)
        across = _difference(luma, reference, top + 2, x0) - _difference(luma, reference, top + 2, x1)
        down = _difference(luma, reference, y0, left + 2) - _difference(luma, reference, y1, left + 2)
        step = max(step, abs(across), abs(down))
    return step


@inline
def _add_slopes(luma: Bytes, reference: Bytes, top: int, left: int, row: Labels) -> None:
    """Along both diagonals of a cell. No slope counts for more than a plain edge."""
    last = CELL - 1
    for x0, x1 in ((left, left + last), (left + last, left)):
        then = np.int64(reference[top, x0]) - np.int64(reference[top + last, x1])
        now = np.int64(luma[top, x0]) - np.int64(luma[top + last, x1])
        row[_TEXTURE] += min(abs(then), _PLAIN_EDGE)
        row[_KEPT] += min(abs(then), _PLAIN_EDGE) * np.sign(then * now)


@row_kernel
def _sum_up(
    labels: Labels,
    fill: Bytes,
    valid: Bytes,
    edges: Bytes,
    history: Bytes,
    luma: Bytes,
    reference: Bytes,
    table: Labels,
) -> None:
    rows, columns = fill.shape
    for y in range(rows):
        for x in range(columns):
            if not labels[y, x]:
                continue
            row, outline, unrest = table[labels[y, x]], False, history[UNREST, y, x]
            for j, i in ((y - 1, x), (y + 1, x), (y, x - 1), (y, x + 1)):
                if 0 <= j < rows and 0 <= i < columns and valid[j, i] == 255:
                    outline |= fill[j, i] < FOREGROUND <= fill[y, x]
                    unrest = max(unrest, history[UNREST, j, i])
            if not row[_CELLS]:
                row[_LEFT], row[_TOP] = CELL * x, CELL * y
            row[_CELLS] += 1
            row[_JOINED] += fill[y, x] == JOINED
            row[_FILL] += fill[y, x]
            row[_CHANGED] += edges[y, x] != 0
            row[_MOVED] += history[QUIET, y, x] < _JUST_MOVED_TICKS
            row[_RESTLESS] += unrest >= RESTLESS
            row[_NEW] += history[NEW, y, x] != 0
            row[_RETURNED] += history[RETURNED, y, x] != 0
            row[_DEPTH] += abs(_difference(luma, reference, CELL * y + 2, CELL * x + 2))
            if fill[y, x] >= 2 * FOREGROUND:
                _add_slopes(luma, reference, CELL * y, CELL * x, row)
            if outline:
                row[_OUTLINE] += 1
                row[_GAINED] += edges[y, x] == NEW_EDGE
                row[_LOST] += edges[y, x] == LOST_EDGE
                row[_STEP] += _sharpest_step(luma, reference, CELL * y, CELL * x)
            row[_SUM_X] += x
            row[_SUM_Y] += y
            row[_LEFT], row[_RIGHT] = min(row[_LEFT], CELL * x), max(row[_RIGHT], CELL * x + CELL)
            row[_BOTTOM] = CELL * y + CELL
