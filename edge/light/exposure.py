"""What one picture says about itself: how bright, noisy, sharp and whole it is."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edge.frame import Bytes
from edge.kernels.jit import inline, kernel, row_kernel
from edge.kernels.lanes import distance, least

_ROW_STEP = 6
_BEND_BINS = 256
# For Gaussian noise, a third of all bends (below) are under this many times the pixels' deviation.
_BEND_PER_SIGMA = 2.1
_GRAIN = 6
_WELL_LIT = 80
_MOST_BOOST = 6
_MOST_BOOSTED_NOISE = 3.5


@dataclass(frozen=True)
class Exposure:
    mean: float
    bright: int
    """The level that a tenth of the picture exceeds."""
    spread: int
    """The range of levels, leaving out the darkest and the brightest tenth."""
    noise: float
    """The deviation of one pixel, in levels."""
    detail: float
    """The share of the picture that has sharp edges, whatever its brightness."""
    flat_rows: float
    """The share of the rows that only repeat the row above."""

    @property
    def grainy(self) -> bool:
        """Noise hides the detail, but broad shapes still stand out from it."""
        return self.noise > _GRAIN and self.spread > 2 * self.noise

    @property
    def boost(self) -> float:
        """The gain that would bring a dim picture up to a normal level without drowning it in noise."""
        return max(1, min(_WELL_LIT / max(self.mean, 1), self._most_gain))

    def bearable(self, gain: float) -> float:
        """The nearest gain to this one that neither dims the picture nor drowns it in noise."""
        return max(min(gain, self._most_gain), self.boost)

    @property
    def _most_gain(self) -> float:
        return min(_MOST_BOOST, _MOST_BOOSTED_NOISE / max(self.noise, 0.1))


def measure(luma: Bytes) -> Exposure:
    samples, total, dim, bright, bend, sharp = _survey(luma)
    samples = max(samples, 1)
    flat_rows = _flat_rows(luma) / len(luma)
    return Exposure(total / samples, bright, bright - dim, bend / _BEND_PER_SIGMA, sharp / samples, flat_rows)


@kernel
def _survey(luma: Bytes) -> tuple[int, int, int, int, int, int]:
    """Sample 2x2 squares along some rows. A bend is a square's second difference: blur removes it."""
    rows, columns = luma.shape
    width = columns // 2
    squares = np.empty((rows // _ROW_STEP, width), np.int16)
    levels, bends = np.zeros(256, np.int32), np.zeros(_BEND_BINS, np.int32)
    for j in range(len(squares)):
        top = j * _ROW_STEP
        for x in range(width):
            upper = luma[top, 2 * x] + luma[top, 2 * x + 1]
            squares[j, x] = upper + luma[top + 1, 2 * x] + luma[top + 1, 2 * x + 1]
        for x in range(width // 3):
            levels[np.uint8(squares[j, 3 * x + 1] >> 2)] += 1
            bends[np.uint8(min(_bend(squares, j, 3 * x), _BEND_BINS - 1))] += 1
    samples, total = len(squares) * (width // 3), 0
    for level in range(256):
        total += level * levels[level]
    bend = _rank(bends, samples // 3)
    sharp, noisy = 0, np.int16(8 * bend)
    for j in range(len(squares)):
        count = np.int16(0)
        for x in range(width - 2):
            count = np.int16(
                count + (_bend(squares, j, x) > max(noisy, np.int16(8 + (squares[j, x + 1] >> 3))))
            )
        sharp += int(count)
    return samples, total, _rank(levels, samples // 10), _rank(levels, samples * 9 // 10), bend, sharp // 3


@inline
def _bend(squares: NDArray[np.int16], j: int, x: int) -> Any:
    """Of the three squares from x on."""
    bend = np.int16(2 * squares[j, x + 1] - squares[j, x] - squares[j, x + 2])
    return max(bend, np.int16(-bend))


@kernel
def _rank(histogram: NDArray[np.int32], count: int) -> int:
    for value in range(len(histogram)):
        count -= histogram[value]
        if count < 0:
            return value
    return 0


@row_kernel
def _flat_rows(luma: Bytes) -> int:
    """A decoder fills what it lost with grey, or with the last good row. A sensor never repeats a row."""
    rows, columns = luma.shape
    flat = 0
    for y in range(0, rows - 1, 2):
        upper, lower, difference = luma[y], luma[y + 1], np.uint16(0)
        for x in range(columns):
            difference = np.uint16(difference + least(distance(upper[x], lower[x]), 63))
        flat += 2 * (4 * difference <= columns)
    return flat
