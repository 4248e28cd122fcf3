"""The keyframes: pictures of known pose, against which every frame is placed so that error cannot grow."""

import math
import secrets
from collections.abc import Iterable
from copy import copy
from dataclasses import replace
from itertools import compress

import numpy as np

from edge.pantilt.pose.adjust import Bundle, Solution, pack
from edge.pantilt.pose.align import FAIR, GOOD, STRONG, Aligner, Keyframe, Match
from edge.pantilt.pose.geometry import Correction, Floats, Lens, Pose, lattice
from edge.pantilt.pose.pyramid import ImagePyramid

SAME_PLACE = 0.04
"""Distances between poses are in pictures: at 1, two views just cease to overlap."""
OVERLAPPING = 0.7
LOOKS = 4
"""Keys kept of one place: by day, by lamplight, in infrared."""
MOST_KEYS = 200
"""However much memory is allowed. Adjusting them takes time by the cube of their number."""
LINKS = 3
READY = 4
"""Keys that keep their patches described."""
SEARCHED = 16
"""Keys tried in one frame by a search of the whole map. The next frame goes on from there."""
SEARCH_ZOOMS = tuple(1.18**power for n in range(1, 6) for power in (0, n, -n))
KNOWN_LENS = 0.02
"""The focal length's standard error from which the lens counts as measured."""
MISFIT_PX = 0.6
SHARP_PX = 5
"""A key taken while the view moved less than this in a frame is not blurred."""
BAR_LEVEL = 12
RIM_PX = 3
WIDEST_ASSUMED = 1.3
"""How many times wider than the usual lens an unmeasured one may seem, before it is revised."""


class KeyframeMap:
    def __init__(self, lens: Lens, capacity: int) -> None:
        self.name = secrets.randbits(63)
        """Tells this map, and so its home view, from every other."""
        self.lens = lens
        self.focal_error = math.inf
        self.capacity = capacity
        self.keys: list[Keyframe] = []
        """Oldest first. The first is the home view."""
        self.links: dict[tuple[Keyframe, Keyframe], Floats] = {}
        """The patches that an older key and a newer one share."""
        self.favourite: Keyframe | None = None
        """The key that served last."""
        self._searches = 0
        self._solved_with = 0
        self._usual_misfit = 0.0

    @property
    def lens_known(self) -> bool:
        return self.focal_error < KNOWN_LENS

    @property
    def bytes_per_key(self) -> int:
        """Its pyramid, its colour and the mask of what in it is not scenery, and its links."""
        return int(self.lens.rows * self.lens.columns * (4 / 3 + 1 / 8 + 1 / 16)) + 20_000

    @property
    def nbytes(self) -> int:
        return len(self.keys) * self.bytes_per_key

    def allow(self, nbytes: float) -> None:
        """Set the capacity to the keys that fit in this much memory."""
        self.capacity = min(max(8, int(nbytes / self.bytes_per_key)), MOST_KEYS)

    @property
    def aligner(self) -> Aligner:
        return Aligner(self.lens, 0.005 if self.lens_known else 0.05)

    def border(self) -> tuple[int, int, int, int]:
        """The pixels at the left, top, right and bottom that show no scenery wherever the camera points.

        Those are the black bars of a letterbox, and the rim that many cameras leave half dark.
        """
        lit = [key.pyramid.smooth for key in self.keys[:LOOKS] if not key.pyramid.dark]
        black = np.max(lit, axis=0) < BAR_LEVEL if lit else np.zeros((1, 1), np.bool_)
        columns, rows = (np.ravel(black.all(axis=axis)) for axis in (0, 1))
        left, top, right, bottom = (
            RIM_PX + int(lines.argmin()) for lines in (columns, rows, columns[::-1], rows[::-1])
        )
        return left, top, right, bottom

    def distances(self, pose: Pose) -> Floats:
        rotations = pose.rotation.T @ np.array([key.pose.rotation for key in self.keys])
        zooms = np.array([key.pose.zoom for key in self.keys])
        angles = np.arctan2(rotations[:, :2, 2], rotations[:, 2:, 2])
        across, down = (angles * self.lens.focal / self.lens.size).T * np.minimum(zooms, pose.zoom)
        roll = np.arctan2(rotations[:, 1, 0], rotations[:, 0, 0])
        distances: Floats = np.sqrt(across**2 + down**2 + (roll / 3) ** 2 + np.log(zooms / pose.zoom) ** 2)
        return distances

    def remoteness(self, pose: Pose, blur: float = 0) -> Floats:
        """Distances, with a key counting as further away for being more blurred than this."""
        blurs = np.array([key.blur - blur for key in self.keys]) / self.lens.columns
        remoteness: Floats = self.distances(pose) + np.clip(3 * blurs, 0, 0.2)
        return remoteness

    def near(self, pose: Pose, count: int) -> list[Keyframe]:
        """The nearest keys. The favourite gets a head start, so that two do not take turns."""
        distances = self.remoteness(pose) - [SAME_PLACE * (key is self.favourite) for key in self.keys]
        order = np.argsort(distances, kind="stable")[:count]
        return [self.keys[index] for index in order if distances[index] < OVERLAPPING]

    def around(self, poses: Iterable[Pose]) -> "KeyframeMap":
        """A map of only the home view and, near each pose, the key with the most detail."""
        chosen = {self.keys[0]}
        for pose in poses:
            distances = self.distances(pose)
            nearest = compress(self.keys, distances < distances.min() + SAME_PLACE)
            chosen.add(max(nearest, key=lambda key: key.pyramid.detail))
        part = copy(self)
        part.keys = [key for key in self.keys if key in chosen]
        part.links = {pair: table for pair, table in self.links.items() if chosen.issuperset(pair)}
        return part

    def use(self, key: Keyframe, t: float) -> None:
        self.favourite, key.used = key, t

    def search(self, pyramid: ImagePyramid) -> Match | None:
        """Look for a picture that may point anywhere."""
        batches = math.ceil(len(self.keys) / SEARCHED)
        sweep, batch = divmod(self._searches, batches)
        self._searches += 1
        match = self.slide(self.keys[batch::batches], pyramid, SEARCH_ZOOMS[sweep % len(SEARCH_ZOOMS)])
        if match is None or match.support < GOOD or not match.ample:
            return None
        self._searches = 0
        return match

    def slide(self, keys: Iterable[Keyframe], pyramid: ImagePyramid, zoom: float = 1.0) -> Match | None:
        """The best match with any of these keys, wherever it overlaps them."""
        aligner = self.aligner
        guesses = [(score, key, pose) for key in keys for score, pose in aligner.guesses(key, pyramid, zoom)]
        guesses.sort(key=lambda guess: -guess[0])
        return best(aligner.align(key, pyramid, pose) for _, key, pose in guesses[:3])

    def add(self, key: Keyframe) -> Correction | None:
        """Take a new key. If it shows the geometry to be wrong, mend that and return the change."""
        known = len(self.links)
        if self.keys:
            self._link(key)
        fresh = list(self.links)[known:]
        self.keys.append(key)
        self._connect()
        correction = self._adjust(fresh) or self._narrow(key.pose)
        self._thin(key)
        return correction

    def shelve(self, t: float = math.inf) -> None:
        """Keep ready only the few keys that were of use lately."""
        for rank, key in enumerate(sorted(self.keys, key=lambda key: -key.used)):
            if rank >= READY or t - key.used > 60:
                key.pyramid.shelve()

    def _link(self, key: Keyframe) -> None:
        """Tie a key to its nearest, and to the oldest that it overlaps, which is what closes a full turn."""
        near = self.near(key.pose, len(self.keys))
        others = dict.fromkeys(near[:LINKS] + sorted(near, key=self.keys.index)[:1])
        matches = [match for other in others if (match := self._overlap(other, key))]
        for match in matches:
            keep = match.agreeing | (not self.lens_known)
            self.links[match.key, key] = pack(match.there[keep], match.here[keep], match.grips[keep])
        # The way here may have led through blurred keys. A sharp one that overlaps knows better.
        sharp = [m for m in matches if m.key.blur < SHARP_PX and m.coarseness == 1]
        if sharp and self.remoteness(key.pose).min() > SAME_PLACE:
            pose = max(sharp, key=lambda match: np.count_nonzero(match.agreeing)).pose
            if self.lens.gap(pose, key.pose) < 3 * MISFIT_PX:
                key.pose = pose
        # Keys that agree with one that is tied to the home view are tied to it too.
        agreeing = [key, *(m.key for m in matches if self.lens.gap(m.pose, key.pose) < 3 * MISFIT_PX)]
        if not all(each.reckoned for each in agreeing):
            for each in agreeing:
                each.reckoned = False

    def _overlap(self, other: Keyframe, key: Keyframe) -> Match | None:
        match = best([self.aligner.align(other, key.pyramid, key.pose)])
        if match is None:
            # After a way round through other keys, the pose may be out by more than alignment can mend.
            match = self.slide([other], key.pyramid)
            if match and (
                match.support < STRONG or self.lens.gap(match.pose, key.pose) > self.lens.columns / 3
            ):
                return None
        return match if match and match.coarseness <= 2 else None

    def _connect(self) -> None:
        """Give a key that shares no patches with an older one a weak link that says what is assumed."""
        linked = {newer for _, newer in self.links}
        for index, key in enumerate(self.keys[1:], 1):
            if key not in linked:
                other = self.keys[int(self.distances(key.pose)[:index].argmin())]
                here = lattice(*[np.linspace(0.2, 0.8, 3)] * 2).reshape(-1, 2) * self.lens.size
                there = self.lens.positions(self.lens.rays(here, key.pose), other.pose)
                self.links[other, key] = pack(there, here, np.tile([0.01, 0, 0.01], (len(here), 1)))

    def _bundle(self, pairs: Iterable[tuple[Keyframe, Keyframe]]) -> Bundle:
        index, pairs = {key: i for i, key in enumerate(self.keys)}, list(pairs)
        ends = np.array([(index[older], index[newer]) for older, newer in pairs])
        return Bundle(ends, np.array([self.links[pair] for pair in pairs]))

    def _adjust(self, fresh: list[tuple[Keyframe, Keyframe]]) -> Correction | None:
        """Changing the geometry costs the background model its learning, so it takes a clear gain."""
        poses = [key.pose for key in self.keys]
        if not fresh or self.distances(poses[0]).max() < SAME_PLACE / 2:
            return None
        surprising = self._bundle(fresh).misfits(self.lens, poses).max() > MISFIT_PX + 2 * self._usual_misfit
        learning = self.focal_error > KNOWN_LENS / 8 and len(self.links) >= 1.5 * self._solved_with
        if not (surprising or learning):
            return None
        bundle, self._solved_with = self._bundle(self.links), len(self.links)
        solution = self._solve(bundle, poses)
        before, after = bundle.misfits(self.lens, poses), bundle.misfits(solution.lens, solution.poses)
        self._usual_misfit = float(np.percentile(after, 90))
        if solution.focal_error > 5 * KNOWN_LENS:
            return None
        self.focal_error = solution.focal_error
        change = abs(math.log(solution.lens.focal / self.lens.focal))
        if (
            change > max(KNOWN_LENS, 3 * solution.focal_error)
            or (before - after).max() > MISFIT_PX + self._usual_misfit
        ):
            return self._adopt(solution.lens, solution.poses)
        return None

    def _narrow(self, pose: Pose) -> Correction | None:
        """A camera that zooms far out before it has turned was zoomed in: take its widest view as usual."""
        factor = Lens.usual(self.lens.rows, self.lens.columns).focal / (self.lens.focal * pose.zoom)
        if self.focal_error < math.inf or factor < WIDEST_ASSUMED:
            return None
        home = self.keys[0].pose
        steps = (home.step_to(key.pose) / (factor, factor, 1, math.inf) for key in self.keys[1:])
        poses = (
            Pose(home.moved(step).rotation, key.pose.zoom)
            for step, key in zip(steps, self.keys[1:], strict=True)
        )
        return self._adopt(replace(self.lens, focal=self.lens.focal * factor), (home, *poses))

    def _solve(self, bundle: Bundle, poses: list[Pose]) -> Solution:
        """Distortion and angle mimic each other, so distortion is believed only where it clearly helps."""
        plain = bundle.solve(self.lens, poses, bend=False)
        bent = bundle.solve(plain.lens, plain.poses, bend=True)
        clear = abs(bent.lens.bend - self.lens.bend) > max(0.02, 4 * bent.bend_error)
        return bent if clear else plain

    def _adopt(self, lens: Lens, poses: tuple[Pose, ...]) -> Correction:
        old = tuple(key.pose for key in self.keys)
        # A new look at a known place may be the first frame of a turn. The ground stays with the older keys.
        count = len(old) - bool(len(old) > 1 and self.distances(old[-1])[:-1].min() < SAME_PLACE)
        correction = Correction(self.lens, old[:count], lens, poses[:count])
        self.lens = lens
        for key, pose in zip(self.keys, poses, strict=True):
            key.pose = pose
        return correction

    def _thin(self, newest: Keyframe) -> None:
        """Drop a surplus look of the same place or, when full, the key that its neighbours best replace."""
        same = [
            key for key, far in zip(self.keys, self.distances(newest.pose), strict=True) if far < SAME_PLACE
        ]
        if len(same) > LOOKS:
            self._drop(min(same[1:-1], key=lambda key: key.used))
        if len(self.keys) <= self.capacity:
            return
        gaps = np.array([self.distances(key.pose) for key in self.keys])
        while len(self.keys) > self.capacity:
            nearest = np.partition(gaps, 1)[:, 1].round(1)
            index = min(range(1, len(gaps) - 1), key=lambda i: (nearest[i], self.keys[i].used))
            self._drop(self.keys[index])
            gaps = np.delete(np.delete(gaps, index, axis=0), index, axis=1)

    def _drop(self, key: Keyframe) -> None:
        self.keys.remove(key)
        self.links = {pair: table for pair, table in self.links.items() if key not in pair}
        self._connect()


def best(matches: Iterable[Match | None]) -> Match | None:
    """The first strong match, without trying the rest, or else the best that is fair. Ample ones go first."""
    found, rank = None, (False, FAIR)
    for match in matches:
        if match and match.support >= FAIR and (match.ample, match.support) >= rank:
            found, rank = match, (match.ample, match.support)
            if rank >= (True, STRONG):
                break
    return found
