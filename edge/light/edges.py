"""Evidence of change that light cannot explain.

Light multiplies a patch of the picture, which adds a constant to its logarithm and leaves the
gradients of that logarithm as they were. Only a change of the scene adds or removes an edge.
"""

import cv2
import numpy as np
from numpy.typing import NDArray

from edge.frame import Bytes
from edge.kernels.jit import inline, kernel
from edge.kernels.lanes import at_least, both, unless

CELL = 4
"""Pixels along one side of a cell."""
SAME, NEW_EDGE, LOST_EDGE = 0, 1, 2
UNITS = 80
"""Steps of the 8-bit logarithm in one natural-log unit."""
# Added before the logarithm, so that noise in near-black pixels is not taken for contrast.
_FLOOR = 12
_LEAST_STEP = 0.17
_NOISE_MARGIN = 4
_AROUND = np.ones((3, 3), np.uint8)
_LEVELS = np.arange(256, dtype=np.float32)
LOG = np.round(UNITS * np.log(1 + _LEVELS / _FLOOR)).astype(np.uint8)


def compare(half: Bytes, half_reference: Bytes, gain: float, valid: Bytes, *, warped: bool = False) -> Bytes:
    """Label each cell SAME, NEW_EDGE or LOST_EDGE, from two half-size luma planes.

    `gain` roughly matches the first to the second. Only cells in `valid` count towards the noise level.
    """
    strength, kind = np.empty_like(valid), np.empty_like(valid)
    logs = np.empty((2, half.shape[0] + 2, half.shape[1] + 2), np.uint8)
    # What the camera clips now is clipped in the reference too, so that glare removes no edges.
    _take_logs(half, round(gain * 256), 255, LOG, logs[0])
    _take_logs(half_reference, 256, min(255, round(gain * 255)), LOG, logs[1])
    if warped:
        # An edge that has only shifted or softened is no change: let the reference meet the picture
        # as far as its own neighbourhood reaches.
        lowest, highest = cv2.erode(logs[1], _AROUND), cv2.dilate(logs[1], _AROUND)
        logs[1] = np.minimum(np.maximum(logs[0], lowest), highest)
    _strongest_changes(logs[0], logs[1], strength, kind)
    _keep_above_noise(strength, valid, round(_LEAST_STEP * UNITS), kind)
    return kind


@kernel
def _take_logs(plane: Bytes, gain: int, ceiling: int, log: Bytes, padded: Bytes) -> None:
    table = np.empty(256, np.uint8)
    for level in range(256):
        table[level] = log[min((level * gain + 128) >> 8, ceiling)]
    rows, columns = plane.shape
    for y in range(rows + 2):
        source, target = plane[min(max(y - 1, 0), rows - 1)], padded[y]
        for x in range(columns):
            target[x + 1] = table[source[x]]
        target[0], target[columns + 1] = target[1], target[columns]


@inline
def _size(dx: np.int16, dy: np.int16) -> np.int16:
    return max(max(dx, np.int16(-dx)), max(dy, np.int16(-dy)))


@kernel
def _strongest_changes(now: Bytes, then: Bytes, strength: Bytes, kind: Bytes) -> None:
    """For each cell, the largest change of gradient, and which picture has the stronger edge there."""
    columns = now.shape[1] - 2
    # The change, doubled, plus one where the edge was lost: one maximum then finds both.
    ranked = np.empty((2, columns), np.int16)
    for row in range(strength.shape[0]):
        for line in range(2):
            y, target = 2 * row + line, ranked[line]
            a0, a1, a2, b0, b1, b2 = now[y], now[y + 1], now[y + 2], then[y], then[y + 1], then[y + 2]
            for x in range(columns):
                ax, ay = np.int16(np.int16(a1[x + 2]) - a1[x]), np.int16(np.int16(a2[x + 1]) - a0[x + 1])
                bx, by = np.int16(np.int16(b1[x + 2]) - b1[x]), np.int16(np.int16(b2[x + 1]) - b0[x + 1])
                change = _size(np.int16(ax - bx), np.int16(ay - by))
                target[x] = np.int16(2 * change + (_size(bx, by) > _size(ax, ay)))
        upper, lower, strengths, kinds = ranked[0], ranked[1], strength[row], kind[row]
        for x in range(columns // 2):
            best = max(max(upper[2 * x], upper[2 * x + 1]), max(lower[2 * x], lower[2 * x + 1]))
            strengths[x] = np.uint8(min(np.int16(best >> 1), np.int16(255)))
            kinds[x] = np.uint8(NEW_EDGE + (best & 1))


@kernel
def _keep_above_noise(strength: Bytes, valid: Bytes, least: int, kind: Bytes) -> None:
    """The quietest quarter of the cells shows the noise, even when someone fills the rest."""
    strengths, valids, kinds = strength.reshape(-1), valid.reshape(-1), kind.reshape(-1)
    histogram: NDArray[np.int32] = np.zeros(256, np.int32)
    for i in range(0, strengths.size, 7):
        histogram[strengths[i]] += valids[i] == 255
    remaining, quiet = histogram.sum() // 4, 0
    while remaining > histogram[quiet]:
        remaining -= histogram[quiet]
        quiet += 1
    threshold = np.uint8(min(max(least, _NOISE_MARGIN * quiet), 3 * least))
    for i in range(strengths.size):
        kinds[i] = unless(both(kinds[i], at_least(valids[i], 255)), at_least(threshold, strengths[i]))
