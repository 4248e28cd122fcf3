"""ViBe (Barnich and Van Droogenbroeck 2011) on grey levels, written from the published description.

A pixel is background if at least `matches` of its samples are less than `radius` away. A background
value replaces a random sample of its own pixel with odds 1 in `subsampling`, and with the same odds one
of a random neighbour's. Samples are stored as planes, and the sample and the neighbour are drawn once
for each row, so that every loop is a vector loop. Each pixel still has the paper's odds.
"""

from typing import Annotated

import numpy as np
from pydantic import Field

from edge.background.chance import EVERY_ROW, OFFSETS, Chance, Odds, Seed, renewals
from edge.background.model import MAX_STEPS
from edge.background.stacks import middle, stack
from edge.errors import InputError
from edge.frame import Bytes
from edge.kernels.jit import inline, row_kernel
from edge.kernels.lanes import Byte, at_least, below, both, choose, distance, either, minus, scramble, unless
from edge.kernels.planes import Band, Plane, Planes
from edge.kernels.vectors import Span, anywhere, filled, load, store, sweep

Count = Annotated[int, Field(ge=1, le=64)]
Radius = Annotated[int, Field(ge=1, le=255)]
Subsampling = Annotated[int, Field(ge=1, le=1024)]
Rows = tuple[Bytes, ...]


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
        classify(stack(state[0]), picture[0].ravel(), mask.ravel(), self._radius, self._matches)
        renew(state[0], picture[:1], hold, mask, lots, key, self._renewals[steps], (0, len(mask)))

    def background(self, state: Planes) -> Bytes:
        return middle(state[0])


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
def _match(sample: Byte, value: Byte, radius: int) -> Byte:
    return both(1, below(distance(sample, value), radius))


@sweep
def _classify(at: Span, samples: Bytes, luma: Bytes, mask: Bytes, radius: int, matches: int) -> None:
    values, lacking = load(luma, at), filled(matches)
    for k in range(len(samples)):
        lacking = minus(lacking, _match(load(samples[k], at), values, radius))
        if k + 1 >= matches and not anywhere(lacking):
            break
    store(mask, at, below(0, lacking))


@sweep
def _compare(at: Span, sample: Bytes, luma: Bytes, mask: Bytes, radius: int) -> None:
    store(mask, at, at_least(distance(load(sample, at), load(luma, at)), radius))


@row_kernel
def classify(samples: Bytes, luma: Bytes, mask: Bytes, radius: int, matches: int) -> None:
    """Write `mask`. All are flat. A run of pixels reads no more samples once each has its matches."""
    if len(samples) == 1:
        _compare(mask.size, samples[0], luma, mask, radius)
    else:
        _classify(mask.size, samples, luma, mask, radius, matches)


@sweep
def _replace(
    at: Span, into: Rows, values: Rows, held: Bytes, moving: Bytes, drawn: Bytes, level: int
) -> None:
    picked = unless(below(load(drawn, at), level), either(load(held, at), load(moving, at)))
    for channel in range(len(into)):
        store(into[channel], at, choose(picked, load(values[channel], at), load(into[channel], at)))


@row_kernel
def renew(
    samples: Bytes, picture: Bytes, hold: Bytes, mask: Bytes, lots: Bytes, key: int, odds: Odds, band: Band
) -> None:
    """Write background values into random samples. A sample is one plane for each channel of `picture`.

    A row takes values from its neighbours, where the paper has it give them. The odds are the same.
    """
    channels, rows, columns = picture.shape
    turns = 2 * odds.rounds
    for y in range(band[0], band[1]):
        for turn in range(turns):
            bits = scramble(key, y * turns + turn)
            if (bits >> 3) % EVERY_ROW >= odds.rows:
                continue
            row, shift = _neighbour(bits, y, rows) if turn & 1 else (y, 0)
            here, there = max(-shift, 0), max(shift, 0)
            held, moving, drawn = hold[y, here:], mask[row, there:], lots[(bits >> 19) % OFFSETS :]
            k = (bits >> 32) * (len(samples) // channels) >> 30
            into, values = samples[k * channels :], picture[0, row, there:]
            count, chance = columns - abs(shift), (held, moving, drawn, odds.level)
            if channels == 1:
                _replace(count, (into[0, y, here:],), (values,), *chance)
            else:
                colours = values, picture[1, row, there:], picture[2, row, there:]
                _replace(count, (into[0, y, here:], into[1, y, here:], into[2, y, here:]), colours, *chance)
