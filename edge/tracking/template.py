"""What a track looks like, cell by cell. It tells apart tracks that share a blob, and what has left."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from edge.frame import Bytes
from edge.kernels.jit import inline, row_kernel
from edge.light.edges import CELL
from edge.tracking.blobs import Blob, Labels
from edge.tracking.boxes import Rect
from edge.tracking.cells import Cells

Shape = NDArray[np.bool_]
_ALIKE = 24
"""The distance within which two colours are the same."""


class Fit(NamedTuple):
    covered: int
    """Cells of a template that some blobs cover."""
    alike: int
    """Those of them that have its colours."""
    total: int

    @property
    def kept(self) -> float:
        return self.alike / max(self.total, 1)


class Comparison(NamedTuple):
    """A template's cells in view, counted by their labels."""

    covered: list[int]
    alike: list[int]

    @property
    def bare(self) -> float:
        return self.covered[0] / max(sum(self.covered), 1)

    def of(self, parts: Sequence[Blob]) -> Fit:
        covered, alike = (sum(counts[part.label] for part in parts) for counts in self)
        return Fit(covered, alike, sum(self.covered))


class Template(NamedTuple):
    row: int
    column: int
    """Of its first cell, in the window."""
    shape: Shape
    colours: Bytes

    @classmethod
    def of(cls, parts: Sequence[Blob], box: Rect, labels: Labels, cells: Cells) -> "Template":
        rows, columns = box.cells(CELL)
        under = labels[rows, columns]
        shape = under == parts[0].label
        for part in parts[1:]:
            shape |= under == part.label
        return cls(rows.start, columns.start, shape, cells.colours[:, rows, columns].copy())

    @classmethod
    def filling(cls, box: Rect) -> "Template":
        """For something of which only the box is known."""
        shape = np.ones((max(round(box.height / CELL), 1), max(round(box.width / CELL), 1)), np.bool_)
        return cls(
            round(box.top / CELL), round(box.left / CELL), shape, np.zeros((3, *shape.shape), np.uint8)
        )

    @property
    def box(self) -> Rect:
        rows, columns = self.shape.shape
        return Rect(*(CELL * n for n in (self.column, self.row, self.column + columns, self.row + rows)))

    def shifted(self, step: complex) -> "Template":
        return self._replace(
            row=self.row + round(step.imag / CELL), column=self.column + round(step.real / CELL)
        )

    def within(self, rows: int, columns: int) -> tuple[tuple[slice, slice], Shape]:
        """Where it lies in a grid of this size, and as much of its shape as does."""
        shape = self.shape[: max(rows - self.row, 0), : max(columns - self.column, 0)]
        shape = shape[max(-self.row, 0) :, max(-self.column, 0) :]
        top, left = max(self.row, 0), max(self.column, 0)
        return (slice(top, top + shape.shape[0]), slice(left, left + shape.shape[1])), shape

    def compare(self, labels: Labels, count: int, cells: Cells) -> Comparison:
        counts = np.zeros((2, count), np.int32)
        _compare(*self, labels, cells.valid, cells.colours, counts)
        return Comparison(*counts.tolist())

    def recolour(self, parts: Sequence[Blob], labels: Labels, count: int, cells: Cells) -> None:
        """Follow the light and small movements, in the cells of these blobs."""
        own = np.zeros(count, np.bool_)
        own[[part.label for part in parts]] = True
        _recolour(*self, labels, own, cells.colours)


class Claim(NamedTuple):
    """Where a member of a group is expected, and how it should look there."""

    template: Template
    box: Rect
    moving: bool


def divide(blob: Blob, claims: Sequence[Claim], labels: Labels, first_label: int, cells: Cells) -> None:
    """Give each cell of a blob to the claim that explains it best. The claims are labelled in order."""
    rows, columns = blob.box.cells(CELL)
    costs = np.where(labels[rows, columns] == blob.label, np.int32(1 << 30), np.int32(-1))
    for label, (template, box, moving) in enumerate(claims, first_label):
        sides = tuple(round(side / CELL) for side in box)
        _bid(*template, sides, moving, cells.colours, rows.start, columns.start, costs, label, labels)


@inline
def _distance(a: Bytes, y: int, x: int, b: Bytes, j: int, i: int) -> int:
    hue = abs(np.int64(a[1, y, x]) - b[1, j, i]) + abs(np.int64(a[2, y, x]) - b[2, j, i])
    return int(abs(np.int64(a[0, y, x]) - b[0, j, i]) + 2 * hue)


@row_kernel
def _compare(
    row: int,
    column: int,
    shape: Shape,
    own: Bytes,
    labels: Labels,
    valid: Bytes,
    colours: Bytes,
    counts: Labels,
) -> None:
    for y in range(max(row, 0), min(row + shape.shape[0], labels.shape[0])):
        for x in range(max(column, 0), min(column + shape.shape[1], labels.shape[1])):
            if shape[y - row, x - column] and valid[y, x] == 255:
                counts[0, labels[y, x]] += 1
                counts[1, labels[y, x]] += _distance(colours, y, x, own, y - row, x - column) < _ALIKE


@row_kernel
def _recolour(
    row: int, column: int, shape: Shape, own: Bytes, labels: Labels, chosen: Shape, colours: Bytes
) -> None:
    for y in range(max(row, 0), min(row + shape.shape[0], labels.shape[0])):
        for x in range(max(column, 0), min(column + shape.shape[1], labels.shape[1])):
            if chosen[labels[y, x]]:
                for channel in range(3):
                    own[channel, y - row, x - column] = colours[channel, y, x]


@row_kernel
def _bid(
    row: int,
    column: int,
    shape: Shape,
    own: Bytes,
    sides: tuple[int, ...],
    moving: bool,
    colours: Bytes,
    top: int,
    left: int,
    costs: Labels,
    label: int,
    labels: Labels,
) -> None:
    """A cell costs its distance from the claim's box, and from the nearest colour that belongs there.

    A mover's cells may lie a little off, and whatever nobody explains is more likely a mover's.
    """
    reach = 2 if moving else 0
    for y in range(top, top + costs.shape[0]):
        for x in range(left, left + costs.shape[1]):
            if costs[y - top, x - left] < 0:
                continue
            cost = _ALIKE if moving else 2 * _ALIKE
            for j in range(max(y - row - reach, 0), min(y - row + reach + 1, shape.shape[0])):
                for i in range(max(x - column - reach, 0), min(x - column + reach + 1, shape.shape[1])):
                    if shape[j, i]:
                        cost = min(cost, _distance(colours, y, x, own, j, i))
            outside = max(sides[0] - x, x + 1 - sides[2], sides[1] - y, y + 1 - sides[3], 0)
            cost += _ALIKE // 4 * (outside + reach)
            if cost < costs[y - top, x - left]:
                costs[y - top, x - left], labels[y, x] = cost, label


def warm_up() -> None:
    """Compile, or load, the kernels that only someone at rest or in a group needs."""
    labels, colours = np.zeros((2, 2), np.int32), np.zeros((3, 2, 2), np.uint8)
    template = Template(0, 0, labels == 0, colours)
    _compare(*template, labels, colours[0], colours, labels.copy())
    _recolour(*template, labels, np.zeros(1, np.bool_), colours)
    _bid(*template, (0, 0, 1, 1), False, colours, 0, 0, labels.copy(), 0, labels)
