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

from edge.background import hybrid_ghosts as ghosts
from edge.background import hybrid_kernels as kernels
from edge.background.chance import Chance, Seed, renewals
from edge.background.model import MAX_STEPS
from edge.background.stacks import stack
from edge.background.vibe import Count, Radius, Subsampling, renew
from edge.frame import Bytes
from edge.kernels import majority
from edge.kernels.planes import Plane, Planes, aligned

_NEEDED_POINTS = 42
"""Of 75. More than half, because texture spills a pixel beyond an object."""
# In learning steps.
_COLOUR_PERIOD = 4
_SLOW_PERIOD = 8
_GHOST_PERIOD = 16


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
        self._scratch: Planes = (aligned((0,)),)

    def seed(self, state: Planes, picture: Bytes, where: Bytes) -> None:
        """Unrest and grain are not forgotten: water that is absorbed goes on rippling."""
        usual, samples, last, unrest, _, trust = map(stack, state)
        kernels.seed((usual, samples, last, unrest[0], trust[0]), stack(picture), where.ravel())

    def step(self, state: Planes, picture: Bytes, hold: Bytes, steps: int, mask: Bytes) -> None:
        """A held pixel's unrest is still measured, so that a tree taken for a visitor is let go."""
        usual, samples, last, unrest, grain, trust = map(stack, state)
        colours, (texture, spare, sums) = stack(picture), self._scratch_for(mask.size)
        kernels.compare_texture(picture[0], state[0][0], texture.reshape(mask.shape))
        kernels.score(usual, samples, unrest[0], grain[0], trust[0], colours, texture, self._radius, spare)
        majority.vote(spare.reshape(mask.shape), _NEEDED_POINTS, sums, mask)
        if not steps:
            return
        before, self._clock = self._clock, self._clock + steps
        colour_stride, slow_stride, ghosts_due = (
            self._clock // period - before // period
            for period in (_COLOUR_PERIOD, _SLOW_PERIOD, _GHOST_PERIOD)
        )
        moving, held = mask.ravel(), hold.ravel()
        kernels.follow(usual, grain[0], trust[0], colours, texture, held, moving, colour_stride, slow_stride)
        if ghosts_due and ghosts.find(
            mask, hold, picture[0], state[2][0], state[0][0], spare.reshape(mask.shape)
        ):
            self.seed(state, picture, spare)
        kernels.age((usual, samples, last, unrest[0], trust[0]), colours, held, moving, steps, slow_stride)
        lots, key = self._chance.lots(mask.shape[1]), self._chance.key()
        renew(state[1], picture, hold, mask, lots, key, self._renewals[steps])

    def background(self, state: Planes) -> Bytes:
        return state[0].copy()

    def _scratch_for(self, size: int) -> Planes:
        if self._scratch[0].size < size + majority.MARGIN:
            self._scratch = tuple(aligned((size + majority.MARGIN,)) for _ in range(3))
            ghosts.warm_up()
        texture, spare, sums = self._scratch
        return texture[:size], spare[:size], sums
