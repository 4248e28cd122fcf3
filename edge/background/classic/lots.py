"""LOTS (Boult, Micheals, Gao, Lewis, Power, Yin and Erkan 1999), on grey levels.

The primary background follows I at the rate alpha, or alpha / 4 under foreground. The secondary follows
at alpha where I is near it, and jumps to I elsewhere. The old one is a frame from one to two `old_after`
ago. Pixels above a low threshold form regions, and a region is kept if it has a pixel above the high
threshold, is not small, and is no mere scaling of the primary (light) or the secondary (it has stopped).
When the share of pixels above the threshold jumps, the threshold is raised for a while.

Chosen here: a pixel's difference is to the nearer of the primary and the old background. Its low
threshold is `threshold` plus its average difference while background, and the high one is twice that.
The constants below are choices too.
"""

from collections.abc import Sequence
from typing import Annotated

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import Field

from edge.background.classic.averages import average_of, exceeds, follow, gap, levels_of
from edge.background.classic.common import Classic, Frames, Integers, Turns, Words, flat, share
from edge.frame import Bytes
from edge.kernels.jit import inline, kernel
from edge.kernels.planes import Plane, Planes

_JUMP = 0.3
"""A rise in the share of pixels above the threshold that is taken for a change of light."""
_WARY_FRAMES = 25
"""How long the threshold is then doubled."""
_MISFITS = 64
"""A scaled background explains a region if it misses fewer than one pixel in this many."""
_DIMMEST, _BRIGHTEST = 192, 341
"""The scalings that count as light, in 256ths. Without limits, any plain object on a plain wall would."""


class Lots(Classic):
    planes = (
        Plane("primary", np.uint16),
        Plane("secondary", np.uint16),
        Plane("noise", np.uint16),
        Plane("old", depth=2),
    )

    def __init__(
        self,
        alpha: Annotated[float, Field(ge=0.004, le=0.25)] = 1 / 128,
        threshold: Annotated[int, Field(ge=1, le=63)] = 14,
        min_area: Annotated[int, Field(ge=1, le=2**26)] = 8,
        old_after: Frames = 9000,
    ) -> None:
        self._alpha, self._threshold, self._min_area = alpha, threshold, min_area
        self._ages = Turns(old_after)
        self._share, self._wary = 0.0, 0

    def start(self, values: Bytes) -> Sequence[ArrayLike]:
        return average_of(values), average_of(values), 0, values

    def step(self, state: Planes, picture: Bytes, hold: Bytes, steps: int, mask: Bytes) -> None:
        (primary,), (secondary,), (noise,), (old, newer) = state
        luma = picture[0]
        gaps = np.minimum(gap(primary, luma), np.maximum(old, luma) - np.minimum(old, luma))
        low = self._low_threshold(gaps, noise, ~hold, steps)
        exceeds(gaps, low, mask)
        count, labels = cv2.connectedComponents(mask)
        regions, pixels = np.asarray(labels, np.int32), np.flatnonzero(mask != 0)
        _sift(*flat(regions, gaps, low, luma, primary, secondary, mask), pixels, count, self._min_area)
        if not steps:
            return
        follow(primary, luma, hold | mask, self._alpha, steps)
        follow(primary, luma, hold | ~mask, self._alpha / 4, steps)
        follow(noise, gaps, hold | mask, self._alpha, steps)
        far = np.empty_like(mask)
        exceeds(gap(secondary, luma), low, far)
        follow(secondary, luma, hold | far, self._alpha, steps)
        follow(secondary, luma, hold | ~far, 1, steps)
        if self._ages.due(steps):
            cv2.copyTo(newer, ~hold, old)
            cv2.copyTo(luma, ~hold, newer)

    def background(self, state: Planes) -> Bytes:
        return levels_of(state[0])

    def _low_threshold(self, gaps: Bytes, noise: Words, free: Bytes, steps: int) -> Bytes:
        # At most 127, so that a doubled threshold still fits a byte.
        low: Bytes = np.minimum(levels_of(noise), 127 - self._threshold) + np.uint8(self._threshold)
        before, self._share = self._share, share(gaps > low, free)
        self._wary = _WARY_FRAMES if self._share - before > _JUMP else max(self._wary - steps, 0)
        return low + np.uint8(self._threshold) if self._wary else low


@inline
def _misfit(seen: int, known: int, scale: int, low: int) -> bool:
    return abs(seen * 65536 - known * scale) > low * 65536


@inline
def _scales(seen: NDArray[np.int64], known: NDArray[np.int64]) -> None:
    """Turn each region's sum of a background into the factor, in 256ths, that matches it to the frame."""
    for region in range(len(known)):
        known[region] = min(max(seen[region] * 65536 // max(known[region], 1), _DIMMEST), _BRIGHTEST)


@kernel
def _sift(
    regions: Integers,
    gaps: Bytes,
    low: Bytes,
    luma: Bytes,
    primary: Words,
    secondary: Words,
    mask: Bytes,
    pixels: NDArray[np.intp],
    count: int,
    min_area: int,
) -> None:
    """Clear the regions of `mask` that are faint, small, only light, or at rest."""
    area, strong, seen, first, second, unlit, moved = np.zeros((7, count), np.int64)
    for x in pixels:
        r = regions[x]
        area[r] += 1
        strong[r] += gaps[x] > 2 * low[x]
        seen[r] += luma[x]
        first[r] += primary[x]
        second[r] += secondary[x]
    _scales(seen, first)
    _scales(seen, second)
    for x in pixels:
        r = regions[x]
        unlit[r] += _misfit(luma[x], primary[x], first[r], low[x])
        moved[r] += _misfit(luma[x], secondary[x], second[r], low[x])
    for x in pixels:
        r = regions[x]
        if not (strong[r] and min_area <= area[r] <= _MISFITS * min(unlit[r], moved[r])):
            mask[x] = 0
