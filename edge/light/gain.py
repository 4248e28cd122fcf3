"""The smooth field of gain and tint that takes a picture to the reference's light.

Light varies gently across a scene; an object begins with a step. So the field is measured on the
patches that can be reached, by gentle changes alone, from patches that are as they were, and is
continued smoothly over the rest.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from edge.frame import Bytes
from edge.kernels.jit import inline, kernel, row_kernel
from edge.kernels.lanes import at_least, both, most
from edge.kernels.vectors import WIDTH, Span, load, store, stretching, sweep
from edge.kernels.words import clipped, widened

PATCH = 8
"""Pixels along one side of a patch."""
Field = NDArray[np.float32]
"""(3, rows, columns) of patches: the log of the gain, and the tints of U and V for each level of Y."""

MOST_GAIN = 15.0
_AS_BEFORE = 0.1
_GENTLE_STEP = 0.2
_GENTLE_TINT = 0.06
# How much of a patch's influence reaches its neighbour.
_REACH = 0.25
_CLIPPED = 245
_MOST_TINT = np.float32(0.9)
# Dim patches measure poorly, and clipped ones not at all.
_WEIGHTS = np.minimum((np.arange(256) + 0.5) / 48, 1) ** 2
_LOG = np.log(np.arange(256, dtype=np.float32) + 0.5)
# For each pixel of a run, the 16ths of its value that come from the patch to its left, and to its right.
_FROM_LEFT = np.resize(np.maximum(PATCH - 1 - 2 * np.arange(PATCH, dtype=np.int16), 0), WIDTH)
_FROM_RIGHT = _FROM_LEFT[::-1].copy()

Sums = NDArray[np.float64]
Four = tuple[float, float, float, float]
Words = NDArray[np.int16]


@kernel
def overall_change(luma: Bytes, reference: Bytes, usable: Bytes, field: Field) -> tuple[float, float]:
    """How far the log gain has moved from `field` in most usable patches, and its typical value now."""
    changes = np.empty(luma.size, np.float32)
    count, before = 0, 0.0
    for y in range(luma.shape[0]):
        for x in range(y % 3, luma.shape[1], 3):
            if usable[y, x] and max(luma[y, x], reference[y, x]) < _CLIPPED:
                changes[count] = _LOG[reference[y, x]] - _LOG[luma[y, x]] - field[0, y, x]
                before += field[0, y, x]
                count += 1
    if count < 4:
        return 0.0, float(field[0].mean())
    change = float(np.partition(changes[:count], count // 2)[count // 2])
    return change, before / count + change


@kernel
def refit(means: Bytes, reference: Bytes, usable: Bytes, change: float, field: Field) -> None:
    """Update `field` from the patch means of a picture and of the reference."""
    rows, columns = usable.shape
    measured = np.empty((4, rows * columns), np.float64)
    _measure(means.reshape(3, -1), reference.reshape(3, -1), measured)
    values = field.reshape(3, -1)
    lit, weights = _reachable(measured, usable, values[0], np.float32(change)), measured[3]
    for i in range(weights.size):
        weights[i] = weights[i] if lit[i] else 0.0
    for channel in range(3):
        sums = measured[channel]
        for i in range(sums.size):
            sums[i] *= weights[i]
    for channel in range(4):
        _spread_down(measured[channel].reshape(rows, columns))
    _spread_across(measured, columns)
    for channel in range(3):
        sums, kept, shift = measured[channel], values[channel], 0.0 if channel else change
        for i in range(sums.size):
            kept[i] = sums[i] / weights[i] if weights[i] > 0 else kept[i] + shift


@inline
def _measure(means: Bytes, reference: Bytes, measured: Sums) -> None:
    """For each patch: its log gain, its two tints, and how well it shows them."""
    for i in range(measured.shape[1]):
        measured[0, i] = _LOG[reference[0, i]] - _LOG[means[0, i]]
    for channel in range(1, 3):
        for i in range(measured.shape[1]):
            now, then = means[0, i] + 0.5, reference[0, i] + 0.5
            scaled = (means[channel, i] - 128.0) * then / now
            measured[channel, i] = (reference[channel, i] - 128.0 - scaled) / (then + 16)
    for i in range(measured.shape[1]):
        luma, known = means[0, i], reference[0, i]
        measured[3, i] = 0.0 if max(luma, known) >= _CLIPPED else _WEIGHTS[min(luma, known)]


@kernel
def _reachable(measured: Sums, usable: Bytes, before: Field, change: np.float32) -> Bytes:
    """Flat, like `measured`. Few patches are not as before, so the flood starts from their side."""
    columns, allowed = usable.shape[1], usable.reshape(-1)
    reached, waiting = np.empty_like(allowed), np.empty(allowed.size, np.int64)
    for i in range(allowed.size):
        reached[i] = both(allowed[i], 255 * (abs(measured[0, i] - (before[i] + change)) < _AS_BEFORE))
    for start in range(allowed.size):
        if reached[start] == allowed[start]:
            continue
        count = 0
        for other in _neighbours(start, columns, allowed.size):
            if reached[other] and _gentle(measured, start, other):
                waiting[0], count = start, 1
        reached[start] = allowed[start] * count
        while count:
            count -= 1
            here = waiting[count]
            for other in _neighbours(here, columns, allowed.size):
                if reached[other] != allowed[other] and _gentle(measured, here, other):
                    reached[other], waiting[count] = allowed[other], other
                    count += 1
    return reached


@inline
def _neighbours(i: int, columns: int, size: int) -> tuple[int, int, int, int]:
    """At the border, the patch itself stands in."""
    x = i % columns
    return (
        i - (x > 0),
        i + (x < columns - 1),
        i - columns * (i >= columns),
        i + columns * (i + columns < size),
    )


@inline
def _gentle(measured: Sums, i: int, j: int) -> bool:
    tint = abs(measured[1, i] - measured[1, j]) + abs(measured[2, i] - measured[2, j])
    return bool(abs(measured[0, i] - measured[0, j]) < _GENTLE_STEP and tint < _GENTLE_TINT)


@inline
def _spread_down(values: Sums) -> None:
    """Blur with tails that never end, so that the nearest patches fill any gap."""
    rows = len(values)
    for y in range(1, rows):
        _add_reach(values[y], values[y - 1])
    for x in range(values.shape[1]):
        values[rows - 1, x] /= 1 - _REACH**2
    for y in range(rows - 2, -1, -1):
        _add_reach(values[y], values[y + 1])


@inline
def _add_reach(row: Sums, neighbour: Sums) -> None:
    for x in range(row.size):
        row[x] += _REACH * neighbour[x]


@inline
def _spread_across(values: Sums, columns: int) -> None:
    """The same blur along each row. Every step waits for the last, so the four planes go side by side."""
    for start in range(0, values.shape[1], columns):
        rows, sums = values[:, start:], (0.0, 0.0, 0.0, 0.0)
        for x in range(columns):
            sums = _carry(rows, x, sums)
        for channel in range(4):
            rows[channel, columns - 1] /= 1 - _REACH**2
        sums = 0.0, 0.0, 0.0, 0.0
        for x in range(columns):
            sums = _carry(rows, np.uint64(columns - 1 - x), sums)


@inline
def _carry(rows: Sums, x: Any, last: Four) -> Four:
    a, b = rows[0, x] + _REACH * last[0], rows[1, x] + _REACH * last[1]
    c, d = rows[2, x] + _REACH * last[2], rows[3, x] + _REACH * last[3]
    rows[0, x], rows[1, x], rows[2, x], rows[3, x] = a, b, c, d
    return a, b, c, d


_load_patches = stretching(PATCH)


@sweep
def _interpolate(at: Span, line: Words, wide: Words) -> None:
    left, middle, right = _load_patches(line, at), _load_patches(line[1:], at), _load_patches(line[2:], at)
    pull = (left - middle) * load(_FROM_LEFT, (0, WIDTH)) + (right - middle) * load(_FROM_RIGHT, (0, WIDTH))
    store(wide, at, middle + ((pull + 8) >> 4))


@kernel
def to_fixed_point(field: Field) -> Words:
    """Gain in 256ths and tints in 128ths, widened to one value for each column of pixels."""
    _, rows, columns = field.shape
    wide, line = np.empty((3, rows, columns * PATCH), np.int16), np.empty(columns + 2, np.int16)
    for channel in range(3):
        for y in range(rows):
            if channel:
                for x in range(columns):
                    tint = np.float32(128) * min(max(field[channel, y, x], -_MOST_TINT), _MOST_TINT)
                    line[x + 1] = np.int32(np.rint(tint))
            else:
                for x in range(columns):
                    line[x + 1] = np.int32(np.rint(256 * min(np.exp(field[0, y, x]), MOST_GAIN)))
            line[0], line[columns + 1] = line[1], line[columns]
            _interpolate(columns * PATCH, line, wide[channel, y])
    return wide


@sweep
def _relight(
    at: Span, y: int, picture: Bytes, reference: Bytes, upper: Words, lower: Words, wide: Words, relit: Bytes
) -> None:
    gain, luma = load(upper, at), load(picture[0, y], at)
    gain = gain + ((load(lower, at) - gain) * ((y + PATCH // 2) % PATCH) >> 3)
    # The whole and the fraction apart, so that each product fits 16 bits.
    scaled = widened(luma) * (gain >> 8) + ((widened(luma) * (gain & 255) + 128) >> 8 & 255)
    # A clipped pixel may be any brighter value, so it is given the benefit of the doubt.
    level = most(clipped(scaled), both(load(reference[0, y], at), at_least(luma, _CLIPPED)))
    store(relit[0, y], at, level)
    for channel in range(1, 3):
        colour = (widened(load(picture[channel, y], at)) - 128) * ((gain + 8) >> 4) >> 2
        cast = load(wide[channel, y // PATCH], at) * (widened(level) + 16) >> 5
        store(relit[channel, y], at, clipped((colour + cast + 515) >> 2))


@row_kernel
def compensate(picture: Bytes, reference: Bytes, wide: Words, relit: Bytes) -> None:
    """Write the picture as it would look in the reference's light."""
    _, rows, columns = picture.shape
    for y in range(rows):
        upper = wide[0, max((y - PATCH // 2) // PATCH, 0)]
        lower = wide[0, min((y + PATCH // 2) // PATCH, wide.shape[1] - 1)]
        _relight(columns, y, picture, reference, upper, lower, wide, relit)
