"""Kernels that keep the reference: the empty scene, in one fixed light.

`era` records, for each pixel, the light that its reference was taken in; 0 is ground never seen.
"""

import numpy as np
from numpy.typing import NDArray

from edge.frame import Bytes
from edge.kernels.jit import kernel, row_kernel
from edge.kernels.lanes import choose, distance, either, least, towards, unless
from edge.kernels.vectors import Span, load, store, stretching, sweep
from edge.light.edges import CELL

ERAS_PER_UNIT = 24
"""Eras in one natural-log unit of brightness."""
FIRST_ERA = 128


@row_kernel
def any_behind(eras: Bytes, seen: Bytes, era: int) -> bool:
    """Whether a pixel in view is unknown, or known in another light."""
    pixels, shown, behind = eras.reshape(-1), seen.reshape(-1), np.uint8(0)
    for i in range(pixels.size):
        behind = either(behind, least(distance(pixels[i], era), shown[i]))
    return bool(behind)


@kernel
def catch_up(
    reference: Bytes, eras: Bytes, seen: Bytes, era: int, gains: NDArray[np.int32], changed: Bytes
) -> None:
    """Bring ground that is back in view to the present light. `gains[e]` is in 256ths, from era e."""
    for y in range(eras.shape[0]):
        for x in range(eras.shape[1]):
            if seen[y, x] and eras[y, x] and eras[y, x] != era:
                gain = np.int64(gains[eras[y, x]])
                reference[0, y, x] = min((reference[0, y, x] * gain + 128) >> 8, 255)
                for channel in (1, 2):
                    colour = ((reference[channel, y, x] - 128) * gain + 128) >> 8
                    reference[channel, y, x] = min(max(128 + colour, 0), 255)
                eras[y, x], changed[y, x] = era, 255


@kernel
def take(picture: Bytes, where: Bytes, reference: Bytes) -> None:
    chosen = where.reshape(-1)
    for channel in range(3):
        source, target = picture[channel].reshape(-1), reference[channel].reshape(-1)
        for i in range(chosen.size):
            target[i] = choose(chosen[i], source[i], target[i])


_load_cells = stretching(CELL)


@sweep
def _strides(at: Span, cells: Bytes, held: Bytes, unseen: Bytes, strides: Bytes) -> None:
    store(strides, at, unless(least(_load_cells(cells, at), 1), either(load(held, at), load(unseen, at))))


@row_kernel
def creep(picture: Bytes, cells: Bytes, hold: Bytes, unseen: Bytes, strides: Bytes, reference: Bytes) -> None:
    """In the given cells, move each pixel that is neither held nor unseen one level towards the picture.

    `strides` is one row of scratch.
    """
    for row in range(cells.shape[0]):
        chosen, any_chosen = cells[row], np.uint8(0)
        for column in range(chosen.size):
            any_chosen = either(any_chosen, chosen[column])
        if not any_chosen:
            continue
        for y in range(CELL * row, CELL * row + CELL):
            _strides(strides.size, chosen, hold[y], unseen[y], strides)
            for channel in range(3):
                source, target = picture[channel, y], reference[channel, y]
                for x in range(strides.size):
                    target[x] = towards(target[x], source[x], strides[x])


def warm_up() -> None:
    """Compile, or load, the kernel that runs only when the camera returns to ground seen in another light."""
    planes = np.zeros((6, 1, 1), np.uint8)
    catch_up(planes[:3], planes[3], planes[4], FIRST_ERA, np.zeros(256, np.int32), planes[5])
