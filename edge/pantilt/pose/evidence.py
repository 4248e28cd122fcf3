"""What one picture says about where the camera points, when held against the keyframes and the last frame."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from edge.pantilt.pose.align import FAIR, GOOD, STRONG, Keyframe, Match
from edge.pantilt.pose.geometry import Pose
from edge.pantilt.pose.keyframes import LOOKS, KeyframeMap, best
from edge.pantilt.pose.pyramid import ImagePyramid
from edge.pantilt.pose.rest import STILL_PX

TRACE = 0.12
"""Support that a different scene does not reach by chance."""
CREEP_PX = 2.5
SUDDEN_ZOOMS = (1.15, 1 / 1.15, 1.32, 1 / 1.32)
REFRAMINGS = ((-1, 1), (1, -1), (-1, -1), (1, 3 / 4), (1, 4 / 3), (3 / 4, 1), (4 / 3, 1))
"""Factors across and down: the mirrors, and the changes between 4:3 and 16:9 that a scaler can hide."""


def locate(
    keyframes: KeyframeMap,
    pyramid: ImagePyramid,
    guess: Pose,
    last_frame: Callable[[], Keyframe | None],
    *,
    zooms: bool,
) -> Match | None:
    """Try the nearest keys. Failing that, find a better guess from the last frame, or by sliding."""
    aligner, keys = keyframes.aligner, keyframes.near(guess, 2)
    match = best(aligner.align(key, pyramid, guess) for key in keys)
    if match and match.support >= STRONG:
        return match
    last = last_frame()
    hint = best([aligner.align(last, pyramid, guess)]) if last else None
    if last and not (hint and hint.support >= STRONG):
        hint = best([hint, keyframes.slide([last], pyramid)])
    hint = hint or keyframes.slide(keys, pyramid)
    if last and zooms and not hint:
        hint = best(keyframes.slide([last], pyramid, zoom) for zoom in SUDDEN_ZOOMS)
    if hint is None:
        return match
    closer = best(aligner.align(key, pyramid, hint.pose) for key in keyframes.near(hint.pose, LOOKS))
    return best([match, closer]) or hint


def reframed(keyframes: KeyframeMap, pyramid: ImagePyramid, pose: Pose) -> bool:
    """Whether this is the view from that pose, mirrored or stretched.

    It would pass for a turn, since furniture is symmetric, or for the same outlines in another light.
    """
    size = pyramid.smooth.shape[::-1]
    middle = (np.array(size) - 1) / 2
    for factors in REFRAMINGS:
        matrix = np.column_stack([np.diag(factors), middle * (1 - np.array(factors))])
        undone = ImagePyramid(np.asarray(cv2.warpAffine(pyramid.smooth, matrix, size), np.uint8))
        if Stillness(keyframes, undone, pose, 0, True, False).witness[0] >= GOOD:
            return True
    return False


@dataclass
class Stillness:
    """The case for a camera still having this pose."""

    keyframes: KeyframeMap
    pyramid: ImagePyramid
    pose: Pose
    held: float
    """The support from the latest frames, which know nothing of a slow creep, since they shared it."""
    likely: bool
    """False for a head that was last seen moving. A rough likeness will not do then."""
    crowded: bool
    """Whether so much has lately moved in view that the keys could hardly tell. Some of it moves in step."""
    ordered: bool = False
    """Whether the head was told to be still. Only a strong match in fine detail refutes that."""

    @cached_property
    def keys(self) -> list[Keyframe]:
        return self.keyframes.near(self.pose, LOOKS)

    @cached_property
    def witness(self) -> tuple[float, Keyframe | None]:
        """The best support for the pose, and the key that gives it."""
        found: tuple[float, Keyframe | None] = 0.0, None
        for key in self.keys:
            if (support := self.keyframes.aligner.support(key, self.pyramid, self.pose, 0)) > found[0]:
                found = support, key
            if support >= STRONG:
                break
        return found

    def refuted_by(self, match: Match) -> bool:
        """Whether a match shows that the camera moved, and not that a crowd or a lane of traffic did."""
        if self._agrees(match) or match.support <= 2 * self.witness[0]:
            return False
        if match.support >= STRONG and not ((self.crowded or self.ordered) and match.coarseness > 1):
            return match.support > 2 * self.held or self.keyframes.lens.gap(self.pose, match.pose) < CREEP_PX
        if self.crowded or self.ordered or (self.likely and match.support < GOOD):
            return False
        return self.held < TRACE and not self._familiar

    def upheld(self, match: Match | None) -> bool:
        if max(self.witness[0], self.held) >= self._enough or (match and self._agrees(match)):
            return True
        return self._familiar

    @property
    def _enough(self) -> float:
        return TRACE if self.likely else FAIR

    def _agrees(self, match: Match) -> bool:
        return self.keyframes.lens.gap(self.pose, match.pose) <= STILL_PX * match.coarseness

    @cached_property
    def _familiar(self) -> bool:
        """Whether the picture, though too changed to match in detail, is in outline where it was."""
        aligner = self.keyframes.aligner
        if self.likely and any(aligner.resembles(key, self.pyramid) for key in self.keys):
            return True
        supports = (
            aligner.support(key, self.pyramid, self.pose, level) for level in (1, 2) for key in self.keys
        )
        return any(support >= 1.5 * self._enough for support in supports)
