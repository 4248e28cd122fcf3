"""A mixture of Gaussians a pixel, on grey levels (Stauffer and Grimson 1999).

Components are ranked by w / sigma. I matches the first that is within `deviations` sigma, and is
background if those ahead of that one weigh no more than `background_share`. Then w <- (1 - alpha) w, plus
alpha for the match, whose mean and variance move at a rate rho towards I and (I - mean)^2. With no match,
the last component gives way to a wide, light one at I, and the weights are scaled to sum to one.

`rate` "density" is the paper's rho = alpha N(I; mean, sigma). "weight" is rho = alpha / w, as in later
work, and is the default because the paper's means hardly move. Chosen here: a pixel is labelled before
it is learnt, sigma stays between `min_deviation` and 64, and a component of no weight matches nothing.
"""

from collections.abc import Sequence
from typing import Annotated, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import Field

from edge.background.classic.common import (
    Classic,
    Deviation,
    Deviations,
    Integers,
    Rate,
    Share,
    Words,
    compound,
    flat,
    stack,
)
from edge.frame import Bytes
from edge.jit import inline, row_kernel
from edge.planes import Plane, Planes

_LEVEL = 2**16
"""One grey level in a mean, and one squared in a variance."""
_WHOLE = 2**24
"""One in a weight or a rate."""
_WIDEST = 64**2 * _LEVEL
_NONE = 255
# The density's two factors: exp(-z / 2) by 32nds of z = d^2 / sigma^2, and the peak by quarters of sigma^2.
_BELL = np.round(np.exp(-(np.arange(32 * 101) + 0.5) / 64) * 2**16).astype(np.int32)
_PEAK = np.round(2**16 / np.sqrt(2 * np.pi * (np.arange(4 * 64**2 + 1) + 0.5) / 4)).astype(np.int32)


class GaussianMixture(Classic):
    def __init__(
        self,
        components: Annotated[int, Field(ge=2, le=8)] = 3,
        alpha: Rate = 0.005,
        rate: Literal["weight", "density"] = "weight",
        background_share: Share = 0.7,
        deviations: Deviations = 2.5,
        new_deviation: Deviation = 10,
        min_deviation: Deviation = 6,
        new_weight: Rate = 0.05,
    ) -> None:
        self.planes = tuple(Plane(name, np.int32, components) for name in ("weight", "mean", "variance"))
        self._alpha, self._by_density = alpha, rate == "density"
        self._reach, self._share = round(deviations**2 * 16), int(background_share * 2**15)
        self._floor = round(min_deviation**2 * _LEVEL)
        self._new = round(new_weight * _WHOLE), max(round(new_deviation**2 * _LEVEL), self._floor)

    def start(self, values: Bytes) -> Sequence[ArrayLike]:
        return np.eye(self.planes[0].depth, 1) * _WHOLE, values.astype(np.int32) * _LEVEL, self._new[1]

    def step(self, state: Planes, picture: Bytes, hold: Bytes, steps: int, mask: Bytes) -> None:
        w, mean, variance = map(stack, state)
        luma, held, out = flat(picture, hold, mask)
        match, ahead = np.full_like(out, _NONE), np.zeros(out.size, np.uint16)
        for k in range(len(w)):
            _match(w[k], mean[k], variance[k], luma, k, self._reach, match, ahead)
        unmatched = match == _NONE
        np.negative((unmatched | (ahead > self._share)).view(np.uint8), out=out)
        if not steps:
            return
        alpha = round(compound(self._alpha, steps) * _WHOLE)
        for k in range(len(w)):
            _weigh(w[k], match, held, k, alpha)
        _move(w, mean, variance, luma, match, held, alpha, self._by_density, self._floor)
        _replace(w, mean, variance, luma, np.flatnonzero(unmatched & (held == 0)), *self._new)
        # Only one component of a pixel has changed, so a sweep each way puts it in its place.
        for k in (*range(len(w) - 1), *range(len(w) - 3, -1, -1)):
            _order(w[k], w[k + 1], mean[k], mean[k + 1], variance[k], variance[k + 1])

    def background(self, state: Planes) -> Bytes:
        heaviest = np.take_along_axis(state[1], state[0].argmax(axis=0)[None], axis=0)
        return np.asarray((heaviest + _LEVEL // 2) // _LEVEL, np.uint8)


@inline
def _divide(a: int, b: int) -> int:
    """For positive numbers, without the steps that Python's rounding of negative ones needs."""
    return int(np.int64(np.uint64(a) // np.uint64(b)))


@row_kernel
def _match(
    w: Integers,
    mean: Integers,
    variance: Integers,
    luma: Bytes,
    k: int,
    reach: int,
    match: Bytes,
    ahead: Words,
) -> None:
    """Offer component k to the pixels with no `match` yet, and add its weight to `ahead` where it fails.

    `reach` is deviations^2 in 16ths, and 2^15 is one in `ahead`.
    """
    for x in range(luma.size):
        weight, found = w[x], match[x]
        error = np.int32((np.int32(luma[x]) << 6) - (mean[x] + 512 >> 10))
        near = np.int32(error * error) <= np.int32((variance[x] >> 8) * np.int32(reach))
        found = np.uint8(k if near & (weight > 0) & (found == _NONE) else found)
        match[x] = found
        ahead[x] += weight >> 9 if found == _NONE else 0


@row_kernel
def _weigh(w: Integers, match: Bytes, hold: Bytes, k: int, alpha: int) -> None:
    for x in range(w.size):
        rate = np.uint32(0 if hold[x] else alpha)
        gain = rate if match[x] == np.uint8(k) else np.uint32(0)
        w[x] = (np.uint32(w[x]) * np.uint32(_WHOLE - rate) >> np.uint32(24)) + gain


@row_kernel
def _move(
    w: Integers,
    mean: Integers,
    variance: Integers,
    luma: Bytes,
    match: Bytes,
    hold: Bytes,
    alpha: int,
    by_density: bool,
    floor: int,
) -> None:
    for x in range(luma.size):
        k = match[x]
        if k == _NONE or hold[x]:
            continue
        error, spread = np.int64(luma[x]) * _LEVEL - mean[k, x], variance[k, x]
        if by_density:
            rho = alpha * _BELL[_divide(error * error >> 11, spread)] * _PEAK[spread >> 14] >> 32
        else:
            rho = _divide(alpha * _WHOLE, w[k, x])
        moved = error * rho + _WHOLE // 2 >> 24
        squared = (error - moved) * (error - moved) >> 16
        mean[k, x] += moved
        variance[k, x] = min(max(spread + ((squared - spread) * rho >> 24), floor), _WIDEST)


@row_kernel
def _replace(
    w: Integers,
    mean: Integers,
    variance: Integers,
    luma: Bytes,
    pixels: NDArray[np.intp],
    weight: int,
    spread: int,
) -> None:
    for x in pixels:
        w[-1, x], mean[-1, x], variance[-1, x] = weight, luma[x] * _LEVEL, spread
        total = 0
        for k in range(len(w)):
            total += w[k, x]
        scale = _divide(_WHOLE * _WHOLE, total)
        for k in range(len(w)):
            w[k, x] = w[k, x] * scale >> 24


@inline
def _swap(a: Integers, b: Integers, x: int, wanted: np.bool_) -> None:
    # With an `if`, this compiles to masked stores, which are five times slower.
    change = np.int32((a[x] ^ b[x]) & -np.int32(wanted))
    a[x] ^= change
    b[x] ^= change


@row_kernel
def _order(
    w: Integers, w2: Integers, mean: Integers, mean2: Integers, variance: Integers, variance2: Integers
) -> None:
    """Swap two components where the second has the greater w / sigma. Its square needs no root."""
    for x in range(w.size):
        first, second = np.uint32((w[x] >> 9) * (w[x] >> 9)), np.uint32((w2[x] >> 9) * (w2[x] >> 9))
        wanted = second * np.uint32(variance[x]) > first * np.uint32(variance2[x])
        _swap(w, w2, x, wanted)
        _swap(mean, mean2, x, wanted)
        _swap(variance, variance2, x, wanted)
