"""Seeded chance that costs a vector loop one load and one comparison.

A random number for each pixel would cost more than the rest of a kernel. So lots are shuffled once,
and each row reads them from a random offset. A pixel is picked if its lot is below the row's level.
Nothing here uses floats or numpy's generators, so a seed gives the same masks everywhere.
"""

import hashlib
from typing import Annotated

import numpy as np
from pydantic import Field

from edge.frame import Bytes

Seed = Annotated[int, Field(ge=0, lt=2**63)]

OFFSETS = 4096
"""How many places a row may start reading at. Every value is equally common among that many lots."""
LOTS = 128
"""Lots are below this, so that the level that picks every pixel still fits a byte."""
CERTAIN = LOTS * 256
"""Odds of one. A row's level is (odds + a random byte) // 256, which is exact on average."""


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
        """A new key for `edge.lanes.scramble`."""
        self._key = (self._key + 1) % 2**62
        return self._key


def renewals(samples: int, subsampling: int, steps: int) -> tuple[int, int]:
    """How to replace in one call as many samples as `steps` frames would: rounds, and the odds of each."""
    lifetime = samples * subsampling
    whole: int = lifetime**steps
    spared: int = (lifetime - 1) ** steps
    odds = CERTAIN * samples * (whole - spared) // whole
    rounds = -(-odds // CERTAIN)
    return rounds, odds // max(rounds, 1)
