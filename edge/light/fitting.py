"""Fits the field of gain to a picture, wherever the scene is as it was, and applies it."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from edge.frame import Bytes
from edge.kernels.jit import kernel, row_kernel
from edge.kernels.lanes import at_least, below, both, unless
from edge.kernels.reduce import halve
from edge.light import edges, gain
from edge.light.planes import Known

# A change of log gain between two frames that only a switch can make.
_SWITCH = 0.18
_GREY = 1.0


class Pyramid(NamedTuple):
    half: Bytes
    """The luma at half size."""
    cells: Bytes
    """The luma of each cell."""
    means: Bytes
    """The mean of each patch, in every channel."""

    @classmethod
    def of(cls, picture: Bytes) -> "Pyramid":
        _, rows, columns = picture.shape
        half = halve(picture.reshape(3 * rows, columns))
        cells = halve(half)
        return cls(
            half[: rows // 2], cells[: rows // edges.CELL], halve(cells).reshape(3, rows // gain.PATCH, -1)
        )

    @property
    def grey(self) -> bool:
        """By the spread of U and V. Infrared pictures have none, though they may have a cast."""
        return _colourfulness(self.means) < _GREY


class Fit(NamedTuple):
    edges: Bytes
    """For each cell, whether an edge came or went."""
    upset: float
    """The share of the free cells in which one did."""
    jumped: bool
    """The gain has changed as only a switch can change it."""
    flared: bool
    """It has jumped in a good part of the picture."""


def fit(now: Pyramid, known: Known, valid: Bytes, held: Bytes, *, warped: bool) -> Fit:
    """Update the field from the free cells: those that are valid, and have no held pixel.

    Edges can be compared only once the gain is roughly known, and the gain measured only where they match.
    """
    then, field, free = Pyramid.of(known.reference), known.field, _free_cells(valid, held.view(np.uint32))
    luma, known_luma, before = now.means[0], then.means[0], field[0].copy()
    _, rough = gain.overall_change(luma, known_luma, _whole_patches(free), field)
    changed = edges.compare(now.half, then.half, min(math.exp(rough), gain.MOST_GAIN), valid, warped=warped)
    upset = _drop_changed(changed, free)
    usable = _whole_patches(free)
    change, _ = gain.overall_change(luma, known_luma, usable, field)
    gain.refit(now.means, then.means, usable, change, field)
    return Fit(changed, upset, abs(change) > _SWITCH, _count_jumps(before, field[0]) > before.size // 16)


def relit(picture: Bytes, field: gain.Field, reference: Bytes | None = None) -> Bytes:
    """The picture under this gain. Clipped pixels are taken to be as bright as any `reference` has them."""
    result = np.empty_like(picture)
    brightest = np.zeros_like(picture) if reference is None else reference
    gain.compensate(picture, brightest, gain.to_fixed_point(field), result)
    return result


@row_kernel
def _colourfulness(means: Bytes) -> float:
    """The deviation of U, and that of V, added up."""
    deviations = 0.0
    for channel in range(1, 3):
        values, total, squares = means[channel].reshape(-1), np.int64(0), np.int64(0)
        for i in range(values.size):
            total, squares = total + np.int64(values[i]), squares + np.int64(values[i]) * values[i]
        deviations += math.sqrt(max(squares / values.size - (total / values.size) ** 2, 0))
    return deviations


@kernel
def _free_cells(valid: Bytes, held: NDArray[np.uint32]) -> Bytes:
    """`held` has a cell's four pixels of one row in each value."""
    free = np.empty_like(valid)
    for y in range(valid.shape[0]):
        top = edges.CELL * y
        for x in range(valid.shape[1]):
            covered = np.uint32(held[top, x] | held[top + 1, x] | held[top + 2, x] | held[top + 3, x])
            free[y, x] = both(at_least(valid[y, x], 255), 255 * (covered == 0))
    return free


@row_kernel
def _drop_changed(changed: Bytes, free: Bytes) -> float:
    """Take the cells whose edges have changed out of `free`, and return their share of it."""
    kinds, cells, before, after = changed.reshape(-1), free.reshape(-1), np.uint32(0), np.uint32(0)
    for i in range(cells.size):
        left = unless(cells[i], below(edges.SAME, kinds[i]))
        before, after = np.uint32(before + both(cells[i], 1)), np.uint32(after + both(left, 1))
        cells[i] = left
    return (int(before) - int(after)) / max(int(before), 1)


@kernel
def _whole_patches(cells: Bytes) -> Bytes:
    patches = np.empty((cells.shape[0] // 2, cells.shape[1] // 2), np.uint8)
    for y in range(patches.shape[0]):
        upper, lower, whole = cells[2 * y], cells[2 * y + 1], patches[y]
        for x in range(whole.size):
            whole[x] = both(both(upper[2 * x], upper[2 * x + 1]), both(lower[2 * x], lower[2 * x + 1]))
    return patches


@row_kernel
def _count_jumps(before: gain.Field, after: gain.Field) -> int:
    old, new, count = before.reshape(-1), after.reshape(-1), np.uint32(0)
    for i in range(old.size):
        count = np.uint32(count + (abs(new[i] - old[i]) > np.float32(_SWITCH / 2)))
    return int(count)
