"""Finds a picture's pose from a keyframe, whose pose is known."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from edge.frame import Bytes
from edge.pantilt.pose.geometry import Floats, Lens, Points, Pose, spin
from edge.pantilt.pose.lucas_kanade import ALIKE, OUTSIDE, Singles, agree, least_share, track
from edge.pantilt.pose.pyramid import ImagePyramid, Patches, widespread

STRONG = 0.5
"""The support at which no other pose need be tried."""
GOOD = 0.375
FAIR = 0.25
FEWEST = 7
RESEMBLING = 0.35
SLACK_PX = 0.6
ZOOM_PX = 0.5
"""A zoom that moves the picture's sides by less is noise, which would add up from key to key."""
ZOOM_GAIN = 0.06
"""Nor is one believed that hardly improves the fit."""
ZOOM_FREE = np.array([0.02, 0.02, 0.01, 0.01])
ZOOM_HELD = np.array([0.02, 0.02, 0.01, 1e9])


@dataclass(eq=False)
class Keyframe:
    """A picture of known pose."""

    pyramid: ImagePyramid
    pose: Pose
    colour: Bytes
    """U and V at a quarter of the size, for the panorama."""
    blur: float = 0.0
    """Pixels that the camera moved since the frame before."""
    used: float = 0.0
    reckoned: bool = False
    """Whether its pose goes back to what a head was told, and not through pictures to the home view."""
    withheld: bool = False
    """Whether it serves only to find the pose and is never shown, as when taken while pictures are paused."""


@dataclass(frozen=True, eq=False)
class Match:
    key: Keyframe
    pose: Pose
    support: float
    """The share of the key's patches in view that agree with the pose; 0 if they are too few to tell."""
    coarseness: int
    """The pixels of the picture in one of the level that was matched."""
    there: Points
    """The patches that were found, in the key and in the picture."""
    here: Points
    grips: Floats
    agreeing: NDArray[np.bool_]

    @property
    def ample(self) -> bool:
        """A sliver of overlap has so few patches that a skirting board may be most of them, by chance."""
        return int(self.agreeing.sum()) >= 2 * FEWEST

    @property
    def widespread(self) -> bool:
        return widespread(self.here[self.agreeing], self.key.pyramid.smooth.shape)


@dataclass(frozen=True)
class Aligner:
    lens: Lens
    doubt: float
    """The share of its way by which a patch may miss, for want of knowing the lens."""

    def align(self, key: Keyframe, pyramid: ImagePyramid, guess: Pose, levels: Sequence[int] = ()) -> Match:
        """Refine a guess through these levels, or all. The smallest mends a tenth of the picture's width."""
        pose, matches = guess, []
        for level in levels or range(len(pyramid.levels))[::-1]:
            matches.append(self._refine(key, pyramid, pose, level))
            if matches[-1].support >= FAIR / 2:
                pose = matches[-1].pose
        # Blur and noise spoil the finest level first.
        for match, needed in zip(reversed(matches), (FAIR, FAIR, STRONG), strict=False):
            if match.support >= needed:
                return match
        return matches[-1]

    def support(self, key: Keyframe, pyramid: ImagePyramid, pose: Pose, level: int) -> float:
        """The support for exactly this pose."""
        level = min(level, len(pyramid.levels) - 1)
        patches, expected, found = self._track(key, pyramid, pose, level)
        x, y = found[:, 0], found[:, 1]
        misses = (patches.grips * np.column_stack([x * x, 2 * x * y, y * y])).sum(axis=1)
        near = misses < self._slack(patches, expected, level) ** 2
        return least_share(patches.grips, near & (found[:, 2] > ALIKE), found[:, 2] > OUTSIDE)

    def resembles(self, key: Keyframe, pyramid: ImagePyramid) -> bool:
        """Whether the outlines are roughly where the key has them, which outlasts glare and infrared."""
        # Across and down apart, since horizontal lines look the same after any pan.
        pairs = [
            (np.diff(key.pyramid.sketch, axis=axis), np.diff(pyramid.sketch, axis=axis)) for axis in (0, 1)
        ]
        if all(_correlation(one, other) > RESEMBLING for one, other in pairs):
            return True
        # Under other light, the darker side of an edge may be the brighter.
        return all(_correlation(np.abs(one), np.abs(other)) > RESEMBLING for one, other in pairs)

    def guesses(self, key: Keyframe, pyramid: ImagePyramid, zoom: float = 1.0) -> list[tuple[float, Pose]]:
        """Slide the picture's sketch over the key's, and return the two best poses with their scores."""
        fixed, moving = key.pyramid.sketch, pyramid.sketch
        if zoom != 1:
            moving = np.asarray(cv2.resize(moving, None, fx=1 / zoom, fy=1 / zoom), np.float32)
        top, left = (int(0.65 * side) for side in moving.shape)
        padded = cv2.copyMakeBorder(fixed, top, top, left, left, cv2.BORDER_CONSTANT, value=0)
        if padded.shape[0] < moving.shape[0] or padded.shape[1] < moving.shape[1]:
            return []
        scores = cv2.matchTemplate(padded, moving, cv2.TM_CCORR)
        ys, xs = np.arange(scores.shape[0]) - top, np.arange(scores.shape[1]) - left
        y0, y1 = np.maximum(ys, 0), np.minimum(ys + moving.shape[0], fixed.shape[0])
        x0, x1 = np.maximum(xs, 0), np.minimum(xs + moving.shape[1], fixed.shape[1])
        scores = scores / np.sqrt(np.outer(y1 - y0, x1 - x0))
        step, guesses = 2 ** (len(pyramid.levels) - 1), []
        for _ in range(2):
            row, column = divmod(int(scores.argmax()), scores.shape[1])
            middle = np.array([x0[column] + x1[column], y0[row] + y1[row]]) * step / 2
            here = (middle - np.array([xs[column], ys[row]]) * step) * zoom
            guesses.append((float(scores[row, column]), self._pose_showing(key, middle, here, zoom)))
            scores[max(0, row - 2) : row + 3, max(0, column - 2) : column + 3] = -np.inf
        return guesses

    def _pose_showing(self, key: Keyframe, there: Floats, here: Floats, zoom: float) -> Pose:
        """The pose, panned and tilted from the key's, that shows its position `there` at `here`."""
        focal, centre = self.lens.focal * key.pose.zoom, self.lens.size / 2
        pan, tilt = np.arctan((there - centre) / focal) - np.arctan((here - centre) / (focal * zoom))
        return key.pose.moved(np.array([-tilt, pan, 0, np.log(zoom)]))

    def _track(
        self, key: Keyframe, pyramid: ImagePyramid, pose: Pose, level: int
    ) -> tuple[Patches, Points, Floats]:
        patches = key.pyramid.patches(level)
        expected = self.lens.positions(self.lens.rays(patches.spokes, key.pose), pose)
        return patches, expected[0], track(patches.filters, pyramid.level(level), (expected - 0.5) / 2**level)

    def _slack(self, patches: Patches, expected: Points, level: int) -> Floats:
        way = expected - patches.spokes[0]
        slack: Floats = SLACK_PX + np.minimum(self.doubt * np.hypot(way[:, 0], way[:, 1]), 3) / 2**level
        return slack

    def _refine(self, key: Keyframe, pyramid: ImagePyramid, pose: Pose, level: int) -> Match:
        patches, expected, found = self._track(key, pyramid, pose, level)
        focal, scale = self.lens.focal * pose.zoom, 2**level
        offsets, slack = (expected - self.lens.centre) / focal, self._slack(patches, expected, level)
        here = expected + found[:, :2] * scale
        step, misses = agree(offsets, found, patches.grips, slack, ZOOM_FREE)
        zoom = pose.zoom * math.exp(step[3] * scale / focal)
        if level < 2:
            to_key = math.log(key.pose.zoom / pose.zoom) * focal / scale
            found[:, :2] -= offsets * to_key
            held, held_misses = agree(offsets, found, patches.grips, slack, ZOOM_HELD)
            gain = (np.minimum(held_misses, 1) - np.minimum(misses, 1)).sum() / max(1, len(misses))
            if gain < ZOOM_GAIN or abs(step[3] - to_key) * self.lens.columns / 2 / focal < ZOOM_PX:
                step, misses, zoom = held, held_misses, key.pose.zoom
        agreeing, alike = misses < 1, found[:, 2] > ALIKE
        support = least_share(patches.grips, agreeing, found[:, 2] > OUTSIDE)
        return Match(
            key,
            Pose(pose.rotation @ spin(*step[:3] * scale / focal), zoom),
            support if np.count_nonzero(agreeing) >= FEWEST else 0.0,
            scale,
            patches.spokes[0][alike],
            here[alike],
            patches.grips[alike],
            agreeing[alike],
        )


def _correlation(one: Singles, other: Singles) -> float:
    if not one.size:
        return 0.0
    one, other = one - one.mean(), other - other.mean()
    return float(np.vdot(one, other)) / (math.sqrt(np.vdot(one, one) * np.vdot(other, other)) + 1e-6)
