"""Sigma-delta and a few ViBe samples, working together on colour and texture.

Sigma-delta keeps each pixel's usual colour, and two measures of how far it strays: `unrest`, the usual
change from one frame to the next, and `grain`, the usual difference in texture. The samples keep the
other colours that it shows. A pixel scores 0 to 3 by how far it is from all of these, against a radius
of its own, and the 5x5 pixels around it vote.

Unrest needs no labels, so water and leaves are learned even if they start out as foreground, while
someone who stands still adds nothing to it.

A background that has been seen only briefly may be an object that was in the first frame. So `trust`
counts how long it was seen, and a steady foreground that outlasts it takes its place. Full trust, after
five seconds, is never lost; the ghosts of such backgrounds are known by their outlines.
"""

from functools import lru_cache
from itertools import pairwise

import numpy as np

from edge.background import hybrid_ghosts as ghosts
from edge.background import hybrid_kernels as kernels
from edge.background.chance import Chance, Seed, renewals
from edge.background.model import MAX_STEPS
from edge.background.stacks import stack
from edge.background.vibe import Count, Radius, Subsampling, renew
from edge.frame import Bytes
from edge.kernels import majority
from edge.kernels.planes import Band, Plane, Planes, allocate

_NEEDED_POINTS = 42
"""Of 75. More than half, because texture spills a pixel beyond an object."""
# In learning steps.
_COLOUR_PERIOD = 4
_SLOW_PERIOD = 8
_GHOST_PERIOD = 16
_SCRATCH = Plane("texture"), Plane("spare"), Plane("sums")
_BAND_PIXELS = 320_000
"""Pixels that go through every pass together, while they are in the cache."""
_LAGS = 0, majority.REACH, majority.REACH + 1
"""The rows by which scoring, voting and learning stop short. Each reads its neighbours in the one before."""


class Hybrid:
    channels = 3

    def __init__(
        self, samples: Count = 4, radius: Radius = 14, subsampling: Subsampling = 16, seed: Seed = 0
    ) -> None:
        self.planes = (
            Plane("usual", depth=3),
            Plane("samples", depth=3 * samples),
            Plane("last", depth=2),
            Plane("unrest"),
            Plane("grain"),
            Plane("trust"),
        )
        self._radius = radius
        self._renewals = [renewals(samples, subsampling, steps) for steps in range(MAX_STEPS + 1)]
        self._chance = Chance(seed)
        self._clock = 0
        self._scratch: Planes = ()

    def seed(self, state: Planes, picture: Bytes, where: Bytes) -> None:
        """Unrest and grain are not forgotten: water that is absorbed goes on rippling."""
        usual, samples, last, unrest, _, trust = map(stack, state)
        kernels.seed((usual, samples, last, unrest[0], trust[0]), stack(picture), where.ravel())

    def step(self, state: Planes, picture: Bytes, hold: Bytes, steps: int, mask: Bytes) -> None:
        """A held pixel's unrest is still measured, so that a tree taken for a visitor is let go."""
        usual, samples, last, unrest, grain, trust = map(stack, state)
        colours, (texture, spare, sums) = stack(picture), self._scratch_for(mask.size)
        textures, points = texture.reshape(mask.shape), spare.reshape(mask.shape)
        luma, usual_luma, moving, held = picture[0], state[0][0], mask.ravel(), hold.ravel()
        unrest, grain, trust, (rows, columns) = unrest[0], grain[0], trust[0], mask.shape
        colour, slow, ghosts_due = self._advance(steps)
        chance = self._chance.lots(columns), self._chance.key() if steps else 0, self._renewals[steps]
        # A ghost is known only from the whole mask.
        for scored, voted, learning in _bands(rows, rows if ghosts_due else _BAND_PIXELS // columns):
            kernels.compare_texture(luma, usual_luma, textures, scored)
            pixels = scored[0] * columns, scored[1] * columns
            kernels.score(usual, samples, unrest, grain, trust, colours, texture, self._radius, spare, pixels)
            majority.vote(points, _NEEDED_POINTS, sums, mask, voted)
            if not steps:
                continue
            pixels = learning[0] * columns, learning[1] * columns
            kernels.follow(usual, grain, trust, colours, texture, held, moving, colour, slow, pixels)
            if ghosts_due and ghosts.find(mask, hold, luma, state[2][0], usual_luma, points):
                self.seed(state, picture, spare)
            kernels.age((usual, samples, last, unrest, trust), colours, held, moving, steps, slow, pixels)
            renew(state[1], picture, hold, mask, *chance, learning)

    def background(self, state: Planes) -> Bytes:
        return state[0].copy()

    def _advance(self, steps: int) -> list[int]:
        """How many times each period ends within these steps."""
        before, self._clock = self._clock, self._clock + steps
        periods = _COLOUR_PERIOD, _SLOW_PERIOD, _GHOST_PERIOD
        return [self._clock // period - before // period for period in periods]

    def _scratch_for(self, size: int) -> Planes:
        if not self._scratch or self._scratch[0].size < size + majority.MARGIN:
            self._scratch = tuple(map(np.ravel, allocate(_SCRATCH, 1, size + majority.MARGIN)))
            ghosts.warm_up()
        texture, spare, sums = self._scratch
        return texture[:size], spare[:size], sums


@lru_cache(maxsize=4)
def _bands(rows: int, height: int) -> list[tuple[Band, ...]]:
    """For each round, the rows to score, to vote on and to learn from."""
    ends = [[0, *(max(end - lag, 0) for end in range(height, rows, height)), rows] for lag in _LAGS]
    return list(zip(*map(pairwise, ends), strict=True))
