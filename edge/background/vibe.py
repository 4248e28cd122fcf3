"""ViBe (Barnich and Van Droogenbroeck 2011) on grey levels, written from the published description.

A pixel is background if at least `matches` of its samples are less than `radius` away. A background
value replaces a random sample of its own pixel with odds 1 in `subsampling`, and with the same odds one
of a random neighbour's. Samples are stored as planes, and the sample and the neighbour are drawn once
for each row, so that every loop is a vector loop. Each pixel still has the paper's odds.
"""

from typing import Annotated

import numpy as np
from pydantic import Field

from edge.background.chance import OFFSETS, Chance, Seed, renewals
from edge.background.model import MAX_STEPS
from edge.errors import InputError
from edge.frame import Bytes
from edge.jit import inline, row_kernel
from edge.lanes import at_least, below, both, choose, distance, either, minus, scramble, unless
from edge.planes import Plane, Planes

Count = Annotated[int, Field(ge=1, le=64)]
Radius = Annotated[int, Field(ge=1, le=255)]
Subsampling = Annotated[int, Field(ge=1, le=1024)]


class Vibe:
    channels = 1

    def __init__(
        self,
        samples: Count = 20,
        radius: Radius = 20,
        matches: Count = 2,
        subsampling: Subsampling = 16,
        seed: Seed = 0,
    ) -> None:
        if matches > samples:
            raise InputError(f"vibe option matches = {matches} is above samples = {samples}")
        self.planes = (Plane("samples", depth=samples),)
        self._radius, self._matches = radius, matches
        self._renewals = [renewals(samples, subsampling, steps) for steps in range(MAX_STEPS + 1)]
        self._chance = Chance(seed)

    def seed(self, state: Planes, picture: Bytes, where: Bytes) -> None:
        seed(state[0], picture[0], where, self._matches, self._chance.key())

    def step(self, state: Planes, picture: Bytes, hold: Bytes, steps: int, mask: Bytes) -> None:
        lots, key = self._chance.lots(mask.shape[1]), self._chance.key()
        step(state[0], picture[0], hold, mask, self._radius, self._matches, lots, key, *self._renewals[steps])

    def background(self, state: Planes) -> Bytes:
        middle = len(state[0]) // 2
        return np.sort(state[0], axis=0)[middle : middle + 1].copy()


def reduced(radius: Radius = 20, subsampling: Subsampling = 16, seed: Seed = 0) -> Vibe:
    """The paper's smallest form: one byte and one comparison a pixel."""
    return Vibe(1, radius, 1, subsampling, seed)


@inline
def _neighbour(bits: int, y: int, rows: int) -> tuple[int, int]:
    """The row, and the step along it, of one of the eight neighbours. The border repeats its row."""
    place = (bits & 7) + ((bits & 7) >> 2)
    return min(max(y + place // 3 - 1, 0), rows - 1), place % 3 - 1


@row_kernel
def seed(samples: Bytes, luma: Bytes, where: Bytes, matches: int, key: int) -> None:
    """Fill `samples` in `where` from random neighbours.

    The first `matches` are the pixel itself. Otherwise a thin line would be foreground in the very
    picture that it was seeded from.
    """
    depth, rows, columns = samples.shape
    for y in range(rows):
        chosen, wanted = where[y], np.uint8(0)
        for x in range(columns):
            wanted = either(wanted, chosen[x])
        for k in range(depth if wanted else 0):
            row, shift = (y, 0) if k < matches else _neighbour(scramble(key, y * depth + k), y, rows)
            kept, start = samples[k, y], max(-shift, 0)
            for end in (0, columns - 1):
                kept[end] = choose(chosen[end], luma[row, end], kept[end])
            into, inside, values = kept[start:], chosen[start:], luma[row, start + shift :]
            for x in range(columns - abs(shift)):
                into[x] = choose(inside[x], values[x], into[x])


@inline
def _classify(samples: Bytes, y: int, luma: Bytes, out: Bytes, radius: int, matches: int) -> None:
    """Label one row. Until the end, `out` counts the matches that each pixel still lacks."""
    first = samples[0, y]
    if len(samples) == 1:
        for x in range(out.size):
            out[x] = at_least(distance(first[x], luma[x]), radius)
        return
    for x in range(out.size):
        out[x] = minus(matches, both(1, below(distance(first[x], luma[x]), radius)))
    for k in range(1, len(samples)):
        sample, lacking = samples[k, y], np.uint8(0)
        for x in range(out.size):
            left = minus(out[x], both(1, below(distance(sample[x], luma[x]), radius)))
            out[x] = left
            lacking = either(lacking, left)
        if not lacking:
            return
    for x in range(out.size):
        out[x] = below(0, out[x])


@inline
def _renew(into: Bytes, held: Bytes, values: Bytes, moving: Bytes, lots: Bytes, level: int) -> None:
    for x in range(min(into.size, values.size)):
        into[x] = choose(unless(below(lots[x], level), either(held[x], moving[x])), values[x], into[x])


@row_kernel
def step(
    samples: Bytes,
    luma: Bytes,
    hold: Bytes,
    mask: Bytes,
    radius: int,
    matches: int,
    lots: Bytes,
    key: int,
    rounds: int,
    odds: int,
) -> None:
    """Write `mask`, and renew `samples`.

    Each row takes values from its neighbours, where the paper has it give them: the odds are the same,
    and the writes stay in one row. Learning runs a row behind, when those neighbours have their labels.
    """
    depth, rows, _ = samples.shape
    for y in range(-1, rows):
        if y + 1 < rows:
            _classify(samples, y + 1, luma[y + 1], mask[y + 1], radius, matches)
        for turn in range(2 * rounds if y >= 0 else 0):
            bits = scramble(key, y * 2 * rounds + turn)
            row, shift = _neighbour(bits, y, rows) if turn & 1 else (y, 0)
            level = (odds + (bits >> 3 & 255)) >> 8
            k = (bits >> 32) * depth >> 30
            here, there = max(-shift, 0), max(shift, 0)
            drawn = lots[(bits >> 11) % OFFSETS :]
            _renew(samples[k, y, here:], hold[y, here:], luma[row, there:], mask[row, there:], drawn, level)
