"""Decides, frame by frame, whether the camera is at rest, moving or lost, and where it points.

At rest, one quick check is all that runs. When it fails, or every few seconds, the frame is compared with
the keyframes, and the camera counts as moving only if a new pose explains far more of the picture than the
old one. Darkness and blankness explain nothing, so they leave the pose as it was, but unverified.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from edge.frame import Bytes
from edge.pantilt.pose.align import GOOD, STRONG, Keyframe, Match
from edge.pantilt.pose.commanded import Commanded
from edge.pantilt.pose.evidence import Stillness, locate, reframed
from edge.pantilt.pose.geometry import HOME, Correction, Lens, Pose
from edge.pantilt.pose.keyframes import SAME_PLACE, KeyframeMap
from edge.pantilt.pose.pyramid import ImagePyramid
from edge.pantilt.pose.rest import Anchor

KEY_SPACING = 0.2
CHECK_EVERY_S = 30.0
CROWDED_S, RECHECK_S = 5.0, 0.5
"""How long a crowded scene is distrusted, and how often it is searched for a movement meanwhile."""
SEARCH_EVERY_S = 0.25
NEW_LOOK_EVERY_S = 2.0
SETTLED_PX, SETTLED_S = 0.3, 0.45
SHORTCUTS = ((1.5, (0,)), (3.5, (1, 0)), (9.0, (2, 0)))
"""By how many pixels a guess may be out, and the levels that are enough to mend it."""
FORESEEN_PX = 3.0
BRISK_PX = 2.0
"""A camera that has just moved this far in one frame cannot be assumed to have stayed."""
UNFOLLOWED_PX = 1.0
"""How far a camera that is not followed may move. Privacy areas have this margin even at rest."""
LOST_AFTER_S = 2.0
"""Longer than damaged frames last, or someone takes to pass the lens."""
AFRESH_AFTER_S = 10.0
BLANK, DETAILED = 0.08, 0.3
"""The `detail` under which nothing can be matched, and from which a failure to match means a move."""
VANISHED = 3
"""By this factor, no turn takes the detail out of the picture from one frame to the next."""

Avoid = Callable[[Pose], Bytes | None]
"""Gives a mask of what is not scenery in a picture taken at this pose."""


@dataclass
class Doubt:
    since: float
    lit_since: float
    """Since when there has been enough light to find the place again."""


class PoseTracker:
    def __init__(self, lens: Lens, capacity: int, avoid: Avoid) -> None:
        self.keyframes = KeyframeMap(lens, capacity)
        self.former: KeyframeMap | None = None
        """The map that was given up for the present one. It is still looked for."""
        self.pose = HOME
        self.speed = 0.0
        """Pixels that the view moved in the last update."""
        self.verified = True
        """Whether the last picture bore the pose out."""
        self.doubt: Doubt | None = None
        """Set while the picture cannot be placed."""
        self.resting = True
        self.follows = True
        """If not, a camera that has moved is in doubt until it comes back."""
        self.guarded = False
        """Whether a wrong pose would uncover a privacy area, which is worth some further checks."""
        self.paused = False
        """Whether pictures are paused."""
        self.commanded: Commanded | None = None
        """What the head was told, if edgewatch drives it."""
        self.coasting = False
        """Whether the last update moved the pose by that alone."""
        self.reckoned = False
        """Whether the pose has coasted since a picture last tied it to the home view."""
        self._former_pose = HOME
        self.correction: Correction | None = None
        self.afresh = False
        """Whether the last update changed to another map."""
        self.restarting = False
        """Whether the next picture starts a new map."""
        self.changes = 0
        """Goes up whenever there is something new to store."""
        self._avoid = avoid
        self._may_have_stayed = True
        self._anchor: Anchor | None = None
        self._earlier = np.zeros((lens.rows, lens.columns), np.uint8)
        self._last: Keyframe | None = None
        self._velocity = np.zeros(4)
        self._steady = HOME, 0.0
        self._t = self._check_at = self._added_at = self._sought_at = -math.inf
        self._crowded_at = self._brisk_at = -math.inf
        self._patience = 0.0
        self._surprise = math.inf

    @property
    def lost(self) -> bool:
        return self.doubt is not None and self._t - self.doubt.since >= LOST_AFTER_S

    @property
    def groping(self) -> bool:
        """The pose was borne out, but by so faint a picture that the quick check would miss a turn."""
        return self.verified and self._anchor is not None and self._anchor.weak

    @property
    def rough(self) -> bool:
        """Whether a driven head is turning, and the pose is too rough for the picture to be compared."""
        turning = self.commanded is not None and self._t < self.commanded.still_from and self.pose is not HOME
        return self.coasting or (turning and self.keyframes.focal_error == math.inf)

    def resume(self, keyframes: KeyframeMap, pose: Pose) -> None:
        """Take over a stored map. A head that is known to turn may have turned since."""
        self.keyframes, self.pose, self.verified = keyframes, pose, False
        self._may_have_stayed = bool(keyframes.distances(pose).max() < KEY_SPACING)
        self._anchor = self._last = None
        self.reckoned = any(key.reckoned for key in keyframes.keys)

    def reset(self) -> None:
        """Take the next picture as home, and look for no other."""
        self.former, self.restarting = None, True

    def forget_former(self) -> None:
        self.former = None
        self.changes += 1

    def update(self, picture: Bytes | None, t: float, *, closely: bool = False) -> None:
        """Without a picture, the camera is taken to be fixed. `closely` skips the quick check.

        The picture is kept until the next update, so it must not be written to.
        """
        elapsed, self._t = t - self._t, t
        self.correction, self.afresh, self.speed, self.coasting = None, False, 0.0, False
        if self.restarting:
            self._restart()
        if picture is None:
            self._anchor = None
            self._stay(verified=True)
            return
        due = closely or t >= self._check_at or self._expected(elapsed) is not self.pose
        if due or not (self.doubt or (self._anchor and self._anchor.holds(picture[0]))):
            self._examine(picture, elapsed)
        self._earlier = picture[0]

    def at_rest(self, luma: Bytes) -> bool:
        anchor = self._anchor
        return self.verified and anchor is not None and not anchor.weak and anchor.holds(luma)

    def _expected(self, elapsed: float) -> Pose:
        if not self.commanded or self.doubt:
            return self.pose
        return self.commanded.expected(self.pose, self._t - elapsed, self._t)

    def _examine(self, picture: Bytes, elapsed: float) -> None:
        frame = Keyframe(ImagePyramid.of(picture[0]), self.pose, picture[1:], used=self._t)
        if not self.keyframes.keys:
            self._earlier = picture[0]
            self._add(frame)
        elif (expected := self._expected(elapsed)) is not self.pose and not frame.pyramid.dark:
            self._steer(frame, expected, elapsed)
        elif self.resting:
            held = self._anchor.witness(picture[0]) if self._anchor and self.verified else 0
            self._check(frame, elapsed, held)
        else:
            self._follow(frame, elapsed)
        if self.former and (self.doubt or self._t - self._sought_at >= 1):
            self._seek_former(self.former, frame, elapsed)
        self.keyframes.shelve(self._t)
        self._plan_next_check(picture[0])

    def _plan_next_check(self, luma: Bytes) -> None:
        """A moving camera gets no anchor, so that every frame is examined."""
        self._anchor = None
        if self.doubt:
            self._check_at = self._t + min((self._t - self.doubt.since) / 5, SEARCH_EVERY_S)
        elif self.resting:
            self._anchor = Anchor(luma, self._earlier, self._avoid(self.pose))
            # Soon after a change of light there will be more to hold on to; in the dark there will not.
            unsteady = self._anchor.weak or not self.verified
            self._patience = min(2 * self._patience + 0.05, 2) if unsteady else 0
            self._check_at = self._t + (self._patience or (2 if self.former else CHECK_EVERY_S))

    def _check(self, frame: Keyframe, elapsed: float, held: float = 0) -> None:
        """The camera was at rest, or is in doubt. `held` is the support for rest from the latest frames."""
        pyramid = frame.pyramid
        stillness = Stillness(
            self.keyframes,
            pyramid,
            self.pose,
            held,
            self._may_have_stayed,
            self._t - self._crowded_at < CROWDED_S,
            self._told_still,
        )
        support, key = stillness.witness
        if key:
            self.keyframes.use(key, self._t)
            self.reckoned = key.reckoned if support >= GOOD else self.reckoned
        if support >= STRONG:
            return self._stay(verified=True)
        if max(support, held) < GOOD and self._reframed(self.keyframes, pyramid, self.pose):
            return self._miss(frame)
        if stillness.crowded and self._t - self._crowded_at < RECHECK_S and stillness.upheld(None):
            return self._stay(verified=True)
        match = self._locate(pyramid, self.pose) if pyramid.detail >= BLANK else None
        if match and (match.widespread or (self.doubt and match.ample)) and stillness.refuted_by(match):
            return self._move(frame, match, elapsed)
        if not stillness.upheld(match):
            return self._explain(frame, stillness.keys, elapsed)
        if support < GOOD and pyramid.detail >= BLANK:
            if self._t - self._added_at > NEW_LOOK_EVERY_S:
                self._add(frame)
            else:
                # Even a fresh look did not help.
                self._crowded_at = self._t
        return self._stay(verified=True)

    @property
    def _told_still(self) -> bool:
        """Whether the head has no reason to have left a pose that the last picture bore out."""
        return self.commanded is not None and self._t >= self.commanded.still_from and self.verified

    def _reframed(self, keyframes: KeyframeMap, pyramid: ImagePyramid, pose: Pose) -> bool:
        return self.guarded and pyramid.detail >= BLANK and reframed(keyframes, pyramid, pose)

    def _explain(self, frame: Keyframe, keys: list[Keyframe], elapsed: float) -> None:
        """Nothing here matches. That is a movement only if both pictures had something to match."""
        detail, known = frame.pyramid.detail, max((key.pyramid.detail for key in keys), default=0)
        if detail >= BLANK and (match := self.keyframes.search(frame.pyramid)) and match.widespread:
            self._move(frame, match, elapsed)
        elif not self._may_have_stayed:
            self._miss(frame)
        elif known < BLANK or (known < detail and all(key.pyramid.dark for key in keys)):
            # There was nothing to go by, so this is the first good look at the place.
            self._stay(verified=True)
            if detail > known + BLANK:
                self._add(frame)
        elif detail >= DETAILED and not frame.pyramid.dark:
            self._miss(frame)
        else:
            # Under a cloth or in the dark, the head may turn unseen.
            self._stay(verified=False)

    def _follow(self, frame: Keyframe, elapsed: float) -> None:
        guess = self.pose.moved(self._velocity * min(elapsed, 1))
        match = self._foresee(frame.pyramid, guess) or self._locate(frame.pyramid, guess)
        surprise = self.keyframes.lens.gap(guess, match.pose) if match else math.inf
        self._note_surprise(surprise)
        if match and (match.support >= STRONG or not self._may_have_stayed or surprise < FORESEEN_PX):
            self._move(frame, match, elapsed)
        else:
            self.resting, self.verified = True, False
            self._check(frame, elapsed)

    def _steer(self, frame: Keyframe, expected: Pose, elapsed: float) -> None:
        """The head should be turning. Where the picture cannot tell, it is taken to do as it was told."""
        guess = self.pose.moved(self._velocity * min(elapsed, 1)) if self._velocity.any() else expected
        match = None
        if frame.pyramid.detail >= BLANK:
            match = self._foresee(frame.pyramid, guess) or self._locate(frame.pyramid, guess)
        if match and (match.ample or self.keyframes.lens.gap(guess, match.pose) < FORESEEN_PX):
            self._note_surprise(self.keyframes.lens.gap(guess, match.pose))
            return self._move(frame, match, elapsed)
        if self._last and self._last.pyramid.detail > max(DETAILED, VANISHED * frame.pyramid.detail):
            # A bare wall comes into view bit by bit. This is a hand, a cloth or the light.
            self.resting, self._may_have_stayed = True, False
            return self._miss(frame)
        self.speed = frame.blur = self.keyframes.lens.gap(self.pose, expected)
        self.pose = frame.pose = expected
        self.coasting = self.reckoned = frame.reckoned = self._may_have_stayed = True
        self.resting = self.verified = False
        self._last, self._velocity, self._surprise = frame, np.zeros(4), math.inf
        return None

    def _note_surprise(self, pixels: float) -> None:
        self._surprise = max(pixels, min(self._surprise, SHORTCUTS[-1][0]) * 0.7)

    def _foresee(self, pyramid: ImagePyramid, guess: Pose) -> Match | None:
        """While the head goes about where it is expected, two levels of the nearest key are enough."""
        for reach, levels in SHORTCUTS:
            if self._surprise < 0.75 * reach and (levels[0] == 0 or levels[0] < len(pyramid.levels)):
                matches = (
                    self.keyframes.aligner.align(key, pyramid, guess, levels)
                    for key in self.keyframes.near(guess, 1)
                )
                match = next(matches, None)
                sound = match is not None and match.support >= STRONG and match.coarseness == 1
                return (
                    match if match and sound and self.keyframes.lens.gap(guess, match.pose) < reach else None
                )
        return None

    def _locate(self, pyramid: ImagePyramid, guess: Pose) -> Match | None:
        return locate(self.keyframes, pyramid, guess, self._last_frame, zooms=self._t - self._brisk_at < 1)

    def _last_frame(self) -> Keyframe | None:
        if self._last and self._last.pyramid.avoided is None:
            self._last.pyramid.avoid(self._avoid(self._last.pose))
        return self._last

    def _stay(self, *, verified: bool) -> None:
        self.verified, self.doubt = verified, None
        if verified:
            self._may_have_stayed, self._last = True, None

    def _move(self, frame: Keyframe, match: Match, elapsed: float) -> None:
        lens = self.keyframes.lens
        if not self.follows:
            if lens.gap(self.pose, match.pose) <= UNFOLLOWED_PX:
                self._stay(verified=True)
            else:
                self._miss(frame)
            return
        self.speed = frame.blur = min(lens.gap(self.pose, match.pose), lens.columns)
        if self.resting:
            self._surprise = math.inf
        followed = self.verified and not self.doubt and elapsed > 0
        self._velocity = self.pose.step_to(match.pose) / elapsed if followed else np.zeros(4)
        self.pose = frame.pose = match.pose
        self.reckoned = frame.reckoned = match.key.reckoned
        if self.speed >= BRISK_PX:
            self._brisk_at = self._t
        self.verified, self.doubt = True, None
        self._may_have_stayed = self._t - self._brisk_at >= SETTLED_S
        by_key = match.key is not self._last
        self._last = frame
        if by_key:
            self.keyframes.use(match.key, self._t)
        if self.resting or lens.gap(self._steady[0], self.pose) > SETTLED_PX:
            self._steady = self.pose, self._t
        self.resting = self._t - self._steady[1] >= SETTLED_S
        if self.resting and lens.gap(HOME, self.pose) < SETTLED_PX:
            self.pose = frame.pose = HOME
        if self._wanted(faded=not by_key or match.support < GOOD):
            self._add(frame)

    def _wanted(self, *, faded: bool) -> bool:
        """Whether the frame should become a key. `faded` says that the keys nearby no longer match well."""
        # Keys are closer where the head stops, and while each one may still tell the lens.
        spacing = KEY_SPACING / (1 if self.keyframes.lens_known else 3) / (3 if self.resting else 1)
        # Ground that was seen only during a pause is still missing from the panorama.
        counting = [self.paused or not key.withheld for key in self.keyframes.keys]
        distance = self.keyframes.remoteness(self.pose, 2 * self.speed).min(where=counting, initial=math.inf)
        overdue = self._t - self._added_at > NEW_LOOK_EVERY_S
        return bool(distance > spacing or (faded and (overdue or distance > 2 * SAME_PLACE)))

    def _miss(self, frame: Keyframe) -> None:
        self.verified = False
        if self.doubt is None:
            self.doubt = Doubt(self._t, self._t)
        if frame.pyramid.dark and frame.pyramid.detail < DETAILED:
            self.doubt.lit_since = self._t
        if self.lost:
            self._last = None
        if self.follows and self._t - self.doubt.lit_since >= AFRESH_AFTER_S:
            if not self.former:
                self.former, self._former_pose = self.keyframes, self.pose
            self.former.shelve()
            self._restart()
            frame.pose = HOME
            self._add(frame)

    def _restart(self) -> None:
        """A new map, which keeps what is known of the lens."""
        given_up, self.keyframes = self.keyframes, KeyframeMap(self.keyframes.lens, self.keyframes.capacity)
        self.keyframes.focal_error = given_up.focal_error
        self.pose, self.resting, self.afresh, self.restarting, self._anchor = HOME, True, True, False, None
        self.changes, self.reckoned = self.changes + 1, False
        self._stay(verified=True)

    def _seek_former(self, former: KeyframeMap, frame: Keyframe, elapsed: float) -> None:
        self._sought_at = self._t
        match = former.search(frame.pyramid) if frame.pyramid.detail >= BLANK else None
        if match is None or not match.widespread or self._reframed(former, frame.pyramid, self._former_pose):
            former.shelve()
            return
        self.keyframes, self.former, self.verified, self.resting = former, None, False, True
        self.afresh = True
        self._move(Keyframe(frame.pyramid, match.pose, frame.colour), match, elapsed)
        self.changes += 1

    def _add(self, frame: Keyframe) -> None:
        rows, columns = (max(1, side // 4) for side in frame.pyramid.smooth.shape)
        colour = np.array(
            [cv2.resize(plane, (columns, rows), interpolation=cv2.INTER_AREA) for plane in frame.colour]
        )
        # In a key, 0 is kept for blanked pixels.
        smooth = np.maximum(frame.pyramid.smooth, 1)
        key = Keyframe(ImagePyramid(smooth, self._avoid(frame.pose)), frame.pose, colour, frame.blur, self._t)
        key.reckoned, key.withheld = self.reckoned, self.paused
        self.correction = self.keyframes.add(key)
        self.reckoned = frame.reckoned = key.reckoned
        if key.pose is not self.pose:
            self.speed = max(self.speed, self.keyframes.lens.gap(self.pose, key.pose))
            self.pose = frame.pose = key.pose
            self._steady = self.pose, self._steady[1]
        if self.correction:
            self._velocity[:2] *= self.correction.old_lens.focal / self.correction.new_lens.focal
        self.keyframes.use(key, self._t)
        self._added_at = self._t
        self.changes += 1
