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
from typing import Annotated, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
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
)
from edge.background.stacks import stack
from edge.frame import Bytes
from edge.kernels.jit import inline, kernel, row_kernel
from edge.kernels.lanes import below, either
from edge.kernels.planes import Plane, Planes

_LEVEL = 2**16
"""One grey level in a mean, and one squared in a variance."""
_WHOLE = 2**24
"""One in a weight or a rate."""
_WIDEST = 64**2 * _LEVEL
_NONE = 255
_RUN = 1024
# The density's two factors: exp(-z / 2) by 32nds of z = d^2 / sigma^2, and the peak by quarters of sigma^2.
_BELL = np.round(np.exp(-(np.arange(32 * 101) + 0.5) / 64) * 2**16).astype(np.int32)
_PEAK = np.round(2**16 / np.sqrt(2 * np.pi * (np.arange(4 * 64**2 + 1) + 0.5) / 4)).astype(np.int32)


class _Rule(NamedTuple):
    reach: int
    """deviations^2, in 16ths."""
    share: int
    """In 2^15ths, as the weight ahead of a match is."""
    by_density: bool
    floor: int
    new_weight: int
    new_variance: int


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
        self._alpha = alpha
        self._rule = _Rule(
            reach=round(deviations**2 * 16),
            share=int(background_share * 2**15),
            by_density=rate == "density",
            floor=round(min_deviation**2 * _LEVEL),
            new_weight=round(new_weight * _WHOLE),
            new_variance=round(max(new_deviation, min_deviation) ** 2 * _LEVEL),
        )

    def start(self, values: Bytes) -> Sequence[ArrayLike]:
        first = np.eye(self.planes[0].depth, 1, dtype=np.int32)
        return first * _WHOLE, values.astype(np.int32) * _LEVEL, self._rule.new_variance

    def step(self, state: Planes, picture: Bytes, hold: Bytes, steps: int, mask: Bytes) -> None:
        w, mean, variance = map(stack, state)
        alpha = round(compound(self._alpha, steps) * _WHOLE)
        _step(w, mean, variance, *flat(picture, hold, mask), alpha, self._rule)

    def background(self, state: Planes) -> Bytes:
        heaviest = np.take_along_axis(state[1], state[0].argmax(axis=0)[None], axis=0)
        return np.asarray((heaviest + _LEVEL // 2) // _LEVEL, np.uint8)


@kernel
def _step(
    w: Integers,
    mean: Integers,
    variance: Integers,
    luma: Bytes,
    hold: Bytes,
    mask: Bytes,
    alpha: int,
    rule: _Rule,
) -> None:
    """A run of pixels takes each stage in turn, while it is in the cache. Most stages are vector loops."""
    match, ahead, count = np.empty(_RUN, np.uint8), np.empty(_RUN, np.uint16), len(w)
    for start in range(0, mask.size, _RUN):
        run = slice(start, start + _RUN)
        seen, held, out = luma[run], hold[run], mask[run]
        for x in range(out.size):
            match[x], ahead[x] = _NONE, 0
        for k in range(count):
            if _offer(w[k, run], mean[k, run], variance[k, run], seen, k, rule.reach, match, ahead):
                break
        for x in range(out.size):
            out[x] = below(0, (match[x] == _NONE) | (ahead[x] > np.uint16(rule.share)))
        if alpha == 0:
            continue
        for k in range(count):
            _weigh(w[k, run], match, held, k, alpha)
        _learn(w, mean, variance, start, seen, match, held, alpha, rule)
        # Only one component of a pixel has changed. Sweep down, and back up if anything moved.
        moved = False
        for turn in range(2 * count - 3):
            k = min(turn, 2 * count - 4 - turn)
            if turn == k or moved:
                moved |= _order(
                    w[k, run],
                    w[k + 1, run],
                    mean[k, run],
                    mean[k + 1, run],
                    variance[k, run],
                    variance[k + 1, run],
                )


@row_kernel
def _offer(
    w: Integers,
    mean: Integers,
    variance: Integers,
    luma: Bytes,
    k: int,
    reach: int,
    match: Bytes,
    ahead: Words,
) -> bool:
    """Offer component k to the pixels with no `match` yet. Returns whether all now have one."""
    lacking = np.uint8(0)
    for x in range(luma.size):
        weight, found = w[x], match[x]
        error = np.int32((np.int32(luma[x]) << 6) - (mean[x] + 512 >> 10))
        near = np.int32(error * error) <= np.int32((variance[x] >> 8) * np.int32(reach))
        found = np.uint8(k if near & (weight > 0) & (found == _NONE) else found)
        match[x], lacking = found, either(lacking, found)
        ahead[x] += weight >> 9 if found == _NONE else 0
    return bool(lacking != _NONE)


@row_kernel
def _weigh(w: Integers, match: Bytes, hold: Bytes, k: int, alpha: int) -> None:
    for x in range(w.size):
        rate = np.uint32(0 if hold[x] else alpha)
        gain = rate if match[x] == np.uint8(k) else np.uint32(0)
        w[x] = (np.uint32(w[x]) * np.uint32(_WHOLE - rate) >> np.uint32(24)) + gain


@inline
def _divide(a: int, b: int) -> int:
    """For positive numbers, without the steps that Python's rounding of negative ones needs."""
    return int(np.int64(np.uint64(a) // np.uint64(b)))


@inline
def _replace(w: Integers, mean: Integers, variance: Integers, x: np.uint64, seen: int, rule: _Rule) -> None:
    w[-1, x], mean[-1, x], variance[-1, x] = rule.new_weight, seen, rule.new_variance
    total = 0
    for k in range(len(w)):
        total += w[k, x]
    scale = _divide(_WHOLE * _WHOLE, total)
    for k in range(len(w)):
        w[k, x] = w[k, x] * scale >> 24


@row_kernel
def _learn(
    w: Integers,
    mean: Integers,
    variance: Integers,
    start: int,
    luma: Bytes,
    match: Bytes,
    hold: Bytes,
    alpha: int,
    rule: _Rule,
) -> None:
    """Move each pixel's matched component, or replace its last."""
    for n in range(luma.size):
        if hold[n]:
            continue
        k, x, seen = match[n], np.uint64(start + n), luma[n] * _LEVEL
        if k == _NONE:
            _replace(w, mean, variance, x, seen, rule)
            continue
        error, spread = seen - mean[k, x], variance[k, x]
        if rule.by_density:
            rho = alpha * _BELL[_divide(error * error >> 11, spread)] * _PEAK[spread >> 14] >> 32
        else:
            rho = _divide(alpha * _WHOLE, w[k, x])
        moved = error * rho + _WHOLE // 2 >> 24
        squared = (error - moved) * (error - moved) >> 16
        mean[k, x] += moved
        variance[k, x] = min(max(spread + ((squared - spread) * rho >> 24), rule.floor), _WIDEST)


@inline
def _outranks(w: int, variance: int, other_w: int, other_variance: int) -> np.bool_:
    """Whether w / sigma is the greater. Its square needs no root and no division."""
    own, other = np.uint32((w >> 9) * (w >> 9)), np.uint32((other_w >> 9) * (other_w >> 9))
    return own * np.uint32(other_variance) > other * np.uint32(variance)


@inline
def _swap(a: Integers, b: Integers, x: int, wanted: np.bool_) -> None:
    # With an `if`, this compiles to masked stores, which are five times slower.
    change = np.int32((a[x] ^ b[x]) & -np.int32(wanted))
    a[x] ^= change
    b[x] ^= change


@row_kernel
def _order(
    w: Integers, w2: Integers, mean: Integers, mean2: Integers, variance: Integers, variance2: Integers
) -> bool:
    """Swap two components where the second outranks the first. Returns whether any did, which is rare."""
    found = np.uint8(0)
    for x in range(w.size):
        found = either(found, _outranks(w2[x], variance2[x], w[x], variance[x]))
    for x in range(w.size if found else 0):
        wanted = _outranks(w2[x], variance2[x], w[x], variance[x])
        _swap(w, w2, x, wanted)
        _swap(mean, mean2, x, wanted)
        _swap(variance, variance2, x, wanted)
    return bool(found)
