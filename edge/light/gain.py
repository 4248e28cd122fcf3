"""The smooth field of gain and tint that takes a picture to the reference's light.

Light varies gently across a scene; an object begins with a step. So the field is measured on the
patches that can be reached, by gentle changes alone, from patches that are as they were, and is
continued smoothly over the rest.
"""

import numpy as np
from numpy.typing import NDArray

from edge.frame import Bytes
from edge.kernels.jit import inline, kernel
from edge.kernels.lanes import at_least, both, most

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
_LOG = np.log(np.arange(256, dtype=np.float32) + 0.5)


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
    change = float(np.sort(changes[:count])[count // 2])
    return change, before / count + change


@kernel
def refit(means: Bytes, reference: Bytes, usable: Bytes, change: float, field: Field) -> None:
    """Update `field` from the patch means of a picture and of the reference."""
    rows, columns = usable.shape
    measured = np.empty((rows, columns, 4), np.float64)
    for y in range(rows):
        for x in range(columns):
            now, then = means[0, y, x] + 0.5, reference[0, y, x] + 0.5
            measured[y, x, 0] = _LOG[reference[0, y, x]] - _LOG[means[0, y, x]]
            for channel in (1, 2):
                scaled = (means[channel, y, x] - 128.0) * then / now
                measured[y, x, channel] = (reference[channel, y, x] - 128.0 - scaled) / (then + 16)
            # Dim patches measure poorly, and clipped ones not at all.
            clipped = max(now, then) > _CLIPPED
            measured[y, x, 3] = 0.0 if clipped else min(min(now, then) / 48, 1.0) ** 2
    lit = _reachable(measured, usable, field[0] + np.float32(change))
    for y in range(rows):
        for x in range(columns):
            weight = measured[y, x, 3] * lit[y, x]
            for channel in range(3):
                measured[y, x, channel] *= weight
            measured[y, x, 3] = weight
    _spread(measured)
    _spread(measured.transpose(1, 0, 2))
    for y in range(rows):
        for x in range(columns):
            if measured[y, x, 3] > 0:
                for channel in range(3):
                    field[channel, y, x] = measured[y, x, channel] / measured[y, x, 3]
            else:
                field[0, y, x] += change


@kernel
def _reachable(measured: NDArray[np.float64], usable: Bytes, expected: Field) -> Bytes:
    rows, columns = usable.shape
    reached = np.zeros((rows, columns), np.uint8)
    waiting = np.empty((rows * columns, 2), np.int64)
    count = 0
    for y in range(rows):
        for x in range(columns):
            if usable[y, x] and abs(measured[y, x, 0] - expected[y, x]) < _AS_BEFORE:
                reached[y, x] = 1
                waiting[count, 0], waiting[count, 1] = y, x
                count += 1
    while count:
        count -= 1
        y, x = waiting[count, 0], waiting[count, 1]
        for j, i in ((y - 1, x), (y + 1, x), (y, x - 1), (y, x + 1)):
            if not (0 <= j < rows and 0 <= i < columns) or reached[j, i] or not usable[j, i]:
                continue
            tint = abs(measured[j, i, 1] - measured[y, x, 1]) + abs(measured[j, i, 2] - measured[y, x, 2])
            if abs(measured[j, i, 0] - measured[y, x, 0]) < _GENTLE_STEP and tint < _GENTLE_TINT:
                reached[j, i] = 1
                waiting[count, 0], waiting[count, 1] = j, i
                count += 1
    return reached


@inline
def _spread(values: NDArray[np.float64]) -> None:
    """Blur down the first axis with tails that never end, so that the nearest patches fill any gap."""
    rows, columns, _ = values.shape
    for y in range(1, rows):
        for x in range(columns):
            for channel in range(4):
                values[y, x, channel] += _REACH * values[y - 1, x, channel]
    for x in range(columns):
        for channel in range(4):
            values[rows - 1, x, channel] /= 1 - _REACH**2
    for y in range(rows - 2, -1, -1):
        for x in range(columns):
            for channel in range(4):
                values[y, x, channel] += _REACH * values[y + 1, x, channel]


@kernel
def to_fixed_point(field: Field) -> NDArray[np.int16]:
    """Gain in 256ths and tints in 128ths, widened to one value for each column of pixels."""
    _, rows, columns = field.shape
    wide = np.empty((3, rows, columns * PATCH), np.int16)
    line = np.empty(columns + 2, np.int32)
    for channel in range(3):
        for y in range(rows):
            for x in range(columns):
                value = field[channel, y, x]
                fixed = (
                    256 * min(np.exp(value), MOST_GAIN) if channel == 0 else 128 * min(max(value, -0.9), 0.9)
                )
                line[x + 1] = round(fixed)
            line[0], line[columns + 1] = line[1], line[columns]
            target = wide[channel, y]
            for x in range(columns):
                left, middle, right = line[x], line[x + 1], line[x + 2]
                for i in range(PATCH // 2):
                    target[PATCH * x + 3 - i] = middle + (((left - middle) * (2 * i + 1) + 8) >> 4)
                    target[PATCH * x + 4 + i] = middle + (((right - middle) * (2 * i + 1) + 8) >> 4)
    return wide


@kernel
def compensate(picture: Bytes, reference: Bytes, wide: NDArray[np.int16], relit: Bytes) -> None:
    """Write the picture as it would look in the reference's light."""
    _, rows, columns = picture.shape
    gain = np.empty(columns, np.int16)
    for y in range(rows):
        above = max((y - PATCH // 2) // PATCH, 0)
        below = min((y + PATCH // 2) // PATCH, wide.shape[1] - 1)
        share = np.int16((y + PATCH // 2) % PATCH)
        upper, lower = wide[0, above], wide[0, below]
        for x in range(columns):
            gain[x] = upper[x] + np.int16(np.int16(np.int16(lower[x] - upper[x]) * share) >> 3)
        luma, known, new_luma = picture[0, y], reference[0, y], relit[0, y]
        for x in range(columns):
            scaled = np.int32(np.int32(np.int32(luma[x]) * np.int32(gain[x]) + 128) >> 8)
            level = np.uint8(min(scaled, np.int32(255)))
            # A clipped pixel may be any brighter value, so it is given the benefit of the doubt.
            new_luma[x] = most(level, both(known[x], at_least(luma[x], _CLIPPED)))
        for channel in range(1, 3):
            chroma, tint, target = picture[channel, y], wide[channel, y // PATCH], relit[channel, y]
            for x in range(columns):
                colour = np.int16(
                    np.int16(np.int16(chroma[x] - 128) * np.int16(np.int16(gain[x] + 8) >> 4)) >> 2
                )
                cast = np.int16(np.int16(tint[x] * np.int16(new_luma[x] + 16)) >> 5)
                value = np.int16(np.int16(colour + cast + 515) >> 2)
                target[x] = np.uint8(min(max(value, np.int16(0)), np.int16(255)))
