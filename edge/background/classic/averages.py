"""Running averages of grey levels, B <- (1 - rate) B + rate I, kept in 256ths of a level.

Rounding stops an average 1 / (512 rate) levels short of a steady value: two at the slowest rate allowed.
"""

import numpy as np

from edge.background.classic.common import Words, compound, flat
from edge.frame import Bytes
from edge.kernels.jit import row_kernel


def average_of(levels: Bytes) -> Words:
    return np.left_shift(levels, 8, dtype=np.uint16)


def levels_of(average: Words) -> Bytes:
    return ((average + 128) >> 8).astype(np.uint8)


def gap(average: Words, luma: Bytes) -> Bytes:
    """|I - B|, rounded up, so that comparing it with a whole threshold is exact."""
    out = np.empty_like(luma)
    _gap(*flat(average, luma, out))
    return out


def exceeds(gaps: Bytes, threshold: int | Bytes, mask: Bytes) -> None:
    np.greater(gaps, threshold, out=mask.view(np.bool_))
    np.negative(mask, out=mask)


def follow(average: Words, luma: Bytes, skip: Bytes, rate: float, steps: int) -> None:
    """Move the average towards `luma` as in `steps` frames, except in the mask `skip`."""
    _follow(*flat(average, luma, skip), round(compound(rate, steps) * 2**15))


@row_kernel
def _gap(average: Words, luma: Bytes, out: Bytes) -> None:
    for x in range(out.size):
        seen, known = np.uint16(luma[x] << 8), average[x]
        out[x] = np.uint16(max(seen, known) - min(seen, known) + 255) >> 8


@row_kernel
def _follow(average: Words, luma: Bytes, skip: Bytes, rate: int) -> None:
    for x in range(luma.size):
        known = np.int32(average[x])
        error, own_rate = (np.int32(luma[x]) << 8) - known, np.int32(0 if skip[x] else rate)
        average[x] = known + (np.int32(error * own_rate + 2**14) >> 15)
