"""The light stage: shows the models a scene whose light never changes.

It keeps a reference of the empty scene, and relights each picture to match. When the light has gone
too far for that, or has changed in kind (infrared, another lamp), it rebases: the reference is taken
anew, except behind occupants, where the old one is carried into the new light.
"""

import math
from dataclasses import dataclass
from typing import cast

import cv2
import numpy as np

from edge.frame import Bytes, Timing
from edge.kernels.reduce import NEUTRAL, cell_means, halve, mask_of
from edge.light import edges, reference
from edge.light.daylight import Daylight
from edge.light.exposure import Exposure
from edge.light.fitting import Pyramid, fit, relit
from edge.light.monitor import ReferenceMonitor
from edge.light.planes import Known

_CREEP_S = 0.19
_REFRESH_S = 30.0


@dataclass(frozen=True)
class Window:
    """One frame in the window, and what the other stages know of it."""

    picture: Bytes
    seen: Bytes
    seen_cells: Bytes
    held: Bytes
    """The pixels that tracks covered in the last frame."""
    warped: bool
    """It has been resampled, so it lies a fraction of a pixel off."""
    sharp: bool
    still: bool
    """Nothing was moving in the last frame."""


@dataclass(frozen=True)
class Lit:
    picture: Bytes
    """The window's picture in the reference's light."""
    unlit: Bytes
    """The brightness of each cell as the camera gave it."""
    edges: Bytes
    """For each cell, whether an edge came or went."""
    reseed: Bytes | None
    """Pixels whose reference was replaced, so that the model must follow."""
    switched: bool
    """The light has just jumped, so a change from the last frame is no sign of movement."""
    rebased: bool
    boost: float
    """How much a dim picture, and its noise, has been amplified."""
    flared: bool = False
    """As `switched`, but in part of a still picture, as when a lamp comes on."""


class Light:
    def __init__(self) -> None:
        self.era = reference.FIRST_ERA
        self.boost = 1.0
        """How much a dim picture, and its noise, is amplified."""
        self._daylight, self._monitor = Daylight(), ReferenceMonitor()
        self._crept_at = self._refreshed_at = -math.inf
        self.grey: bool | None = None

    def relight(self, known: Known, scene: Window, exposure: Exposure, timing: Timing) -> Lit | None:
        """Returns None where many edges change at once, out of stillness. Most such frames are damaged."""
        now, monitor, t = Pyramid.of(scene.picture), self._monitor, timing.t
        was_grey, self.grey = self.grey, now.grey
        if era := self._daylight.swap(known, exposure.mean, grey=self.grey):
            self.era, monitor.restored_at, monitor.switched_at = era, t, t
        reseed, fresh = self._welcome(known, scene)
        reseed = scene.seen if era else reseed
        valid = scene.seen_cells if fresh is None else cell_means(scene.seen & ~fresh)
        if starting := fresh is not None and not (valid == 255).any():
            known.field[0], known.field[1:] = math.log(exposure.boost), 0
        changed, upset, jumped, flared = fit(now, known, valid, scene.held, warped=scene.warped)
        if (jumped or was_grey != self.grey) and not starting:
            monitor.switched_at = t
        if reseed is None and scene.still and monitor.glitch(upset, timing):
            return None
        monitor.believe(upset)
        picture = self._compensate(known, scene.picture, fresh, exposure)
        switched, flared = monitor.switched_at == t, flared and monitor.flare(t) and scene.still
        lit = Lit(picture, now.cells, changed, reseed, switched, bool(era), self.boost, flared)
        return self._reconsider(known, scene, lit, valid, exposure, t) if scene.sharp else lit

    def learn(self, known: Known, lit: Lit, held: Bytes, unseen: Bytes, t: float) -> None:
        """Mend the reference where its edges are wrong.

        Elsewhere it learns very slowly. The gain is fitted there, so the two would chase each other's
        rounding errors, and drift away from the held pixels.
        """
        if t - self._crept_at < _CREEP_S:
            return
        self._crept_at, cells = t, lit.edges
        if t - self._refreshed_at >= _REFRESH_S:
            self._refreshed_at, cells = t, np.ones_like(cells)
        reference.creep(lit.picture, cells, held, unseen, np.empty_like(held[0]), known.reference)

    def absorb(self, known: Known, picture: Bytes, where: Bytes) -> None:
        reference.take(picture, where, known.reference)

    def forget(self, known: Known, where: Bytes) -> None:
        """Have these pixels taken from the next picture."""
        known.eras[:] &= ~where

    def background(self, known: Known) -> Bytes:
        """The empty scene in the present light."""
        scene = known.reference.copy()
        scene[1:, known.eras == 0] = NEUTRAL
        return relit(scene, -known.field)

    def _welcome(self, known: Known, scene: Window) -> tuple[Bytes | None, Bytes | None]:
        """Ready the ground that has come into view. Returns what must be reseeded, and what is wholly new."""
        eras, smeared, seen = known.eras, known.smeared, scene.seen
        if scene.warped and scene.sharp and cv2.countNonZero(smeared):
            # Ground first seen during a fast turn is taken again at the first good look.
            self.forget(known, smeared & seen & ~scene.held)
            smeared &= ~seen
        if not reference.any_behind(eras, seen, self.era):
            return None, None
        fresh = mask_of(eras == 0) & seen
        reseed = fresh.copy()
        if not scene.sharp:
            smeared |= fresh
        if reference.any_behind(eras, seen & ~fresh, self.era):
            gains = 256 * np.exp((self.era - np.arange(256)) / reference.ERAS_PER_UNIT)
            reference.catch_up(known.reference, eras, seen, self.era, gains.astype(np.int32), reseed)
        return reseed, fresh

    def _compensate(self, known: Known, picture: Bytes, fresh: Bytes | None, exposure: Exposure) -> Bytes:
        """Relight the picture, and take from it the reference of any `fresh` ground."""
        picture = relit(picture, known.field, known.reference)
        if fresh is not None:
            reference.take(picture, fresh, known.reference)
            known.eras[:] |= fresh & np.uint8(self.era)
        self.boost = exposure.bearable(math.exp(cv2.mean(known.field[0])[0]))
        return picture

    def _reconsider(
        self, known: Known, scene: Window, lit: Lit, valid: Bytes, exposure: Exposure, t: float
    ) -> Lit:
        """Rebase, if relighting has failed or gone too far."""
        if self._monitor.misfit(t):
            picture = self._rebase(known, scene, scene.held, exposure.boost)
        elif self._monitor.strained(known.field, self.boost, t, still=scene.still):
            # The old reference still fits, so a changed edge is someone arriving, who must not be learned.
            picture = self._rebase(
                known, scene, scene.held | _around(lit.edges, scene.held.shape), self.boost
            )
        else:
            return lit
        self._monitor.settle(t)
        changed = edges.compare(halve(picture[0]), halve(known.reference[0]), 1, valid, warped=scene.warped)
        return Lit(picture, lit.unlit, changed, scene.seen, switched=True, rebased=True, boost=self.boost)

    def _rebase(self, known: Known, scene: Window, kept: Bytes, boost: float) -> Bytes:
        seen, backwards = scene.seen, -known.field
        backwards[0] += math.log(boost)
        reference.take(relit(known.reference, backwards), seen & kept, known.reference)
        self.era = min(max(self.era + round(reference.ERAS_PER_UNIT * float(backwards[0].mean())), 1), 255)
        known.field[0], known.field[1:] = math.log(boost), 0
        picture = relit(scene.picture, known.field)
        reference.take(picture, seen & ~kept, known.reference)
        if self.grey:
            np.copyto(known.reference[1:], picture[1:], where=seen != 0)
        known.eras[seen != 0] = self.era
        return picture


def _around(cells: Bytes, shape: tuple[int, ...]) -> Bytes:
    grown = cv2.dilate(mask_of(cells != 0), np.ones((3, 3), np.uint8))
    return cast(Bytes, cv2.resize(grown, shape[::-1], interpolation=cv2.INTER_NEAREST))
