"""Seeded chance that costs a vector loop one load and one comparison.

A random number for each pixel would cost more than the rest of a kernel. So lots are shuffled once,
and each row reads them from a random offset. A pixel is picked if its lot is below the row's level.
Nothing here uses floats or numpy's generators, so a seed gives the same masks everywhere.
"""

import hashlib
from typing import Annotated, NamedTuple

import numpy as np
from pydantic import Field

from edge.frame import Bytes

Seed = Annotated[int, Field(ge=0, lt=2**63)]

OFFSETS = 4096
"""How many places a row may start reading at. Every value is equally common among that many lots."""
LOTS = 128
"""Lots are below this, so that the level that picks every pixel still fits a byte."""
EVERY_ROW = 1 << 16


class Odds(NamedTuple):
    """In each round, `rows` in EVERY_ROW rows are visited, and `level` in LOTS of their pixels picked."""

    rounds: int
    rows: int
    level: int


class Chance:
    def __init__(self, seed: int) -> None:
        stream = np.frombuffer(hashlib.shake_128(str(seed).encode()).digest(4 * OFFSETS + 4), "<u4")
        self._lots: Bytes = (np.argsort(stream[1:], kind="stable") % LOTS).astype(np.uint8)
        self._key = int(stream[0]) << 30

    def lots(self, columns: int) -> Bytes:
        """Enough lots for a row of this width at any offset."""
        if len(self._lots) < OFFSETS + columns:
            self._lots = np.resize(self._lots[:OFFSETS], OFFSETS + columns)
        return self._lots

    def key(self) -> int:
        """A new key for `edge.kernels.lanes.scramble`."""
        self._key = (self._key + 1) % 2**62
        return self._key


def renewals(samples: int, subsampling: int, steps: int) -> Odds:
    """The odds that replace, in one call, as many of a pixel's samples as `steps` frames would."""
    lifetime, certain = samples * subsampling, EVERY_ROW * LOTS
    expected: int = certain * samples * (lifetime**steps - (lifetime - 1) ** steps) // lifetime**steps
    rounds = -(-expected // certain)
    each = expected // max(rounds, 1)
    # A row costs the same however few of its pixels are picked, so long odds skip rows instead.
    level = max(-(-each // EVERY_ROW), LOTS // 4)
    return Odds(rounds, each // level, level)
