"""What one picture says about where the camera points, when held against the key views and the last frame."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from edge.pantilt.align import FAIR, GOOD, STRONG, Key, Match
from edge.pantilt.atlas import LOOKS, Atlas, best
from edge.pantilt.geometry import Pose
from edge.pantilt.rest import STILL_PX
from edge.pantilt.shot import Shot

TRACE = 0.12
"""Support that a different scene does not reach by chance."""
CREEP_PX = 2.5
SUDDEN_ZOOMS = (1.15, 1 / 1.15, 1.32, 1 / 1.32)


def locate(
    atlas: Atlas, shot: Shot, guess: Pose, last_frame: Callable[[], Key | None], *, zooms: bool
) -> Match | None:
    """Try the nearest keys. Failing that, find a better guess from the last frame, or by sliding."""
    aligner, keys = atlas.aligner, atlas.near(guess, 2)
    match = best(aligner.align(key, shot, guess) for key in keys)
    if match and match.support >= STRONG:
        return match
    last = last_frame()
    hint = best([aligner.align(last, shot, guess)]) if last else None
    if last and not (hint and hint.support >= STRONG):
        hint = best([hint, atlas.slide([last], shot)])
    hint = hint or atlas.slide(keys, shot)
    if last and zooms and not hint:
        hint = best(atlas.slide([last], shot, zoom) for zoom in SUDDEN_ZOOMS)
    if hint is None:
        return match
    closer = best(aligner.align(key, shot, hint.pose) for key in atlas.near(hint.pose, LOOKS))
    return best([match, closer]) or hint


@dataclass
class Stillness:
    """The case for a camera still having this pose."""

    atlas: Atlas
    shot: Shot
    pose: Pose
    held: float
    """The support from the latest frames, which know nothing of a slow creep, since they shared it."""
    likely: bool
    """False for a head that was last seen moving. A rough likeness will not do then."""
    crowded: bool
    """Whether so much has lately moved in view that the keys could hardly tell. Some of it moves in step."""

    @cached_property
    def keys(self) -> list[Key]:
        return self.atlas.near(self.pose, LOOKS)

    @cached_property
    def witness(self) -> tuple[float, Key | None]:
        """The best support for the pose, and the key that gives it."""
        found: tuple[float, Key | None] = 0.0, None
        for key in self.keys:
            if (support := self.atlas.aligner.support(key, self.shot, self.pose, 0)) > found[0]:
                found = support, key
            if support >= STRONG:
                break
        return found

    def refuted_by(self, match: Match) -> bool:
        """Whether a match shows that the camera moved, and not that a crowd or a lane of traffic did."""
        if self._agrees(match) or match.support <= 2 * self.witness[0]:
            return False
        if match.support >= STRONG and not (self.crowded and match.coarseness > 1):
            return match.support > 2 * self.held or self.atlas.lens.gap(self.pose, match.pose) < CREEP_PX
        if self.crowded or (self.likely and match.support < GOOD):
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
        return self.atlas.lens.gap(self.pose, match.pose) <= STILL_PX * match.coarseness

    @cached_property
    def _familiar(self) -> bool:
        """Whether the picture, though too changed to match in detail, is in outline where it was."""
        aligner = self.atlas.aligner
        if self.likely and any(aligner.resembles(key, self.shot) for key in self.keys):
            return True
        supports = (
            aligner.support(key, self.shot, self.pose, level) for level in (1, 2) for key in self.keys
        )
        return any(support >= 1.5 * self._enough for support in supports)
