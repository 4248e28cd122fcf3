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
from numpy.typing import NDArray

from edge.frame import Bytes, Timing
from edge.light import edges, gain, reference
from edge.light.exposure import Exposure
from edge.planes import Plane, Planes
from edge.reduce import NEUTRAL, halve

PLANES = (
    Plane("reference", depth=3, carried=True, smooth=True),
    Plane("era", carried=True),
    Plane("field", np.float32, depth=3, cell=gain.PATCH, carried=True),
    Plane("smeared", carried=True),
    Plane("daylight", depth=4, carried=True),
)
# A change of log gain, or of colourfulness, between two frames that only a switch can make.
_SWITCH = 0.18
_SETTLE_S = 1.0
# After a switch, the share of the free cells with changed edges that shows relighting to have failed.
_MISFIT = 0.08
_GLITCH = 0.05
_GLITCH_S = 0.25
_STRAIN = 0.45
_STRAIN_S = 3.0
_CREEP_S = 0.19
_REFRESH_S = 30.0
_GREY = 1.0
_NIGHT_LEVEL, _DAWN_LEVEL = 35, 70
# A reference that was right in this light before is trusted further: what differs is likely a visitor.
_RESTORED_MISFIT = 0.3


@dataclass(frozen=True)
class Scene:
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


class Light:
    def __init__(self) -> None:
        self.era = reference.FIRST_ERA
        self._switched_at = -math.inf
        self._relaxed_at: float | None = None
        self._crept_at = self._refreshed_at = -math.inf
        self._upset = 0.0
        self._upset_at: float | None = None
        self.boost = 1.0
        """How much a dim picture, and its noise, is amplified."""
        self._restored_at = -math.inf
        self._night: bool | None = None
        self._grey: bool | None = None

    def relight(self, state: Planes, scene: Scene, exposure: Exposure, timing: Timing) -> Lit | None:
        """Returns None for a picture in which many edges change at once, out of stillness.

        Most such are damaged, and a real change is taken a moment later.
        """
        known, eras, field, t = state[0], state[1][0], state[2], timing.t
        half, means = _pyramid(scene.picture)
        was_grey, self._grey = self._grey, _colourfulness(means) < _GREY
        flipped = was_grey != self._grey
        restored = self._swap_daylight(state, exposure)
        if restored:
            self._restored_at = self._switched_at = t
        reseed, fresh = self._welcome(state, scene)
        reseed = scene.seen if restored else reseed
        valid = scene.seen_cells if fresh is None else halve(halve(scene.seen & ~fresh))
        starting = fresh is not None and not (valid == 255).any()
        if starting:
            field[0], field[1:] = math.log(exposure.boost), 0
        free = _mask((valid == 255) & (halve(halve(scene.held)) == 0))
        changed, jump = self._fit(half, means, known, valid, free, field, scene.warped)
        if (jump or flipped) and not starting:
            self._switched_at = t
        upset = _share(changed, free)
        if reseed is None and scene.still and self._glitch(upset, timing):
            return None
        self._upset, self._upset_at = upset, None
        relit = _relit(scene.picture, known, field)
        if fresh is not None:
            reference.take(relit, fresh, known)
            eras |= fresh & np.uint8(self.era)
        self.boost = exposure.bearable(math.exp(cv2.mean(field[0])[0]))
        bearable = _RESTORED_MISFIT if t - self._restored_at < 2 * _SETTLE_S else _MISFIT
        misfit = t - self._switched_at < _SETTLE_S and upset > bearable
        if not (scene.sharp and (misfit or self._strained(field, t))):
            return Lit(relit, halve(half), changed, reseed, self._switched_at == t, restored, self.boost)
        # When the old reference still fits, a changed edge is someone arriving, who must not be learned.
        kept = scene.held if misfit else scene.held | _around(changed, scene.held.shape)
        relit = self._rebase(state, scene.picture, scene.seen, kept, exposure.boost if misfit else self.boost)
        self._relaxed_at, self._upset = t, 0
        changed = edges.compare(halve(relit[0]), halve(known[0]), 1, valid, warped=scene.warped)
        return Lit(relit, halve(half), changed, scene.seen, True, True, self.boost)

    def learn(self, state: Planes, lit: Lit, held: Bytes, unseen: Bytes, t: float) -> None:
        """Mend the reference where its edges are wrong.

        Elsewhere it learns very slowly. The gain is fitted there, so the two would chase each other's
        rounding errors, and drift away from the held pixels.
        """
        if t - self._crept_at < _CREEP_S:
            return
        self._crept_at, cells = t, lit.edges
        if t - self._refreshed_at >= _REFRESH_S:
            self._refreshed_at, cells = t, np.ones_like(cells)
        reference.creep(lit.picture, cells, held | unseen, np.empty_like(held[0]), state[0])

    def absorb(self, state: Planes, relit: Bytes, where: Bytes) -> None:
        reference.take(relit, where, state[0])

    def forget(self, state: Planes, where: Bytes) -> None:
        """Have these pixels taken from the next picture."""
        state[1][0] &= ~where

    def background(self, state: Planes) -> Bytes:
        """The empty scene in the present light."""
        scene = state[0].copy()
        scene[1:, state[1][0] == 0] = NEUTRAL
        return _relit(scene, np.zeros_like(scene), -state[2])

    def _swap_daylight(self, state: Planes, exposure: Exposure) -> bool:
        """Put the well-lit reference aside while the picture is grey or dim. Returns if it just came back.

        What lies behind a sleeper, or whoever switches on the light, cannot be worked out at night.
        """
        was_night = self._night
        self._night = bool(self._grey) or exposure.mean < (_DAWN_LEVEL if was_night else _NIGHT_LEVEL)
        if was_night == self._night:
            return False
        known, eras, daylight = state[0], state[1], state[4]
        if was_night is False:
            daylight[:3], daylight[3:] = known, eras
        if self._night or not daylight[3].any():
            return False
        kept = daylight[3] != 0
        np.copyto(known, daylight[:3], where=kept)
        np.copyto(eras, daylight[3:], where=kept)
        self.era = int(daylight[3].max())
        daylight.fill(0)
        state[2].fill(0)
        return True

    def _welcome(self, state: Planes, scene: Scene) -> tuple[Bytes | None, Bytes | None]:
        """Ready the ground that has come into view. Returns what must be reseeded, and what is wholly new."""
        eras, smeared, seen = state[1][0], state[3][0], scene.seen
        if scene.warped and scene.sharp and cv2.countNonZero(smeared):
            # Ground first seen during a fast turn is taken again at the first good look.
            self.forget(state, smeared & seen & ~scene.held)
            smeared &= ~seen
        if not reference.count_behind(eras, seen, self.era):
            return None, None
        fresh = _mask(eras == 0) & seen
        reseed = fresh.copy()
        if not scene.sharp:
            smeared |= fresh
        if reference.count_behind(eras, seen & ~fresh, self.era):
            gains = 256 * np.exp((self.era - np.arange(256)) / reference.ERAS_PER_UNIT)
            reference.catch_up(state[0], eras, seen, self.era, gains.astype(np.int32), reseed)
        return reseed, fresh

    def _fit(
        self,
        half: Bytes,
        means: Bytes,
        known: Bytes,
        valid: Bytes,
        free: Bytes,
        field: gain.Field,
        warped: bool,
    ) -> tuple[Bytes, bool]:
        """Update the field. Returns the cells' edge labels, and whether the light jumped."""
        known_half, known_means = _pyramid(known)
        _, typical = gain.overall_change(means[0], known_means[0], _whole_patches(free), field)
        changed = edges.compare(
            half, known_half, min(math.exp(typical), gain.MOST_GAIN), valid, warped=warped
        )
        usable = _whole_patches(free & _mask(changed == edges.SAME))
        change, _ = gain.overall_change(means[0], known_means[0], usable, field)
        gain.refit(means, known_means, usable, change, field)
        return changed, abs(change) > _SWITCH

    def _glitch(self, upset: float, timing: Timing) -> bool:
        if upset - self._upset <= _GLITCH:
            return False
        self._upset_at = timing.t if self._upset_at is None else self._upset_at
        return timing.t + timing.interval - self._upset_at < _GLITCH_S

    def _strained(self, field: gain.Field, t: float) -> bool:
        """Whether the gain has long been far from what this picture needs, amplifying noise or clipping."""
        strain = cv2.norm(field[0] - math.log(self.boost), cv2.NORM_L1) + cv2.norm(
            field[1:].ravel(), cv2.NORM_L1
        )
        if self._relaxed_at is None or strain < _STRAIN * field[0].size:
            self._relaxed_at = t
        return t - self._relaxed_at > _STRAIN_S

    def _rebase(self, state: Planes, picture: Bytes, seen: Bytes, held: Bytes, boost: float) -> Bytes:
        known, eras, field = state[0], state[1][0], state[2]
        backwards = -field
        backwards[0] += math.log(boost)
        reference.take(_relit(known, np.zeros_like(known), backwards), seen & held, known)
        self.era = min(max(self.era + round(reference.ERAS_PER_UNIT * float(backwards[0].mean())), 1), 255)
        field[0], field[1:] = math.log(boost), 0
        relit = _relit(picture, np.zeros_like(known), field)
        reference.take(relit, seen & ~held, known)
        if self._grey:
            np.copyto(known[1:], relit[1:], where=seen != 0)
        eras[seen != 0] = self.era
        return relit


def _relit(picture: Bytes, known: Bytes, field: gain.Field) -> Bytes:
    relit = np.empty_like(picture)
    gain.compensate(picture, known, gain.to_fixed_point(field), relit)
    return relit


def _pyramid(picture: Bytes) -> tuple[Bytes, Bytes]:
    """The luma at half size, and the mean of each patch in every channel."""
    _, rows, columns = picture.shape
    half = halve(picture.reshape(3 * rows, columns))
    return half[: rows // 2], halve(halve(half)).reshape(3, rows // gain.PATCH, -1)


def _whole_patches(cells: Bytes) -> Bytes:
    return _mask(halve(cells) == 255)


def _mask(condition: NDArray[np.bool_]) -> Bytes:
    return cast(Bytes, np.negative(condition.view(np.uint8)))


def _around(cells: Bytes, shape: tuple[int, ...]) -> Bytes:
    grown = cv2.dilate(_mask(cells != 0), np.ones((3, 3), np.uint8))
    return cast(Bytes, cv2.resize(grown, shape[::-1], interpolation=cv2.INTER_NEAREST))


def _share(cells: Bytes, among: Bytes) -> float:
    return cv2.countNonZero(cells & among) / max(cv2.countNonZero(among), 1)


def _colourfulness(means: Bytes) -> float:
    """The spread of U and V. Infrared pictures have none, though they may have a cast."""
    return float(cv2.meanStdDev(means[1])[1][0, 0] + cv2.meanStdDev(means[2])[1][0, 0])
