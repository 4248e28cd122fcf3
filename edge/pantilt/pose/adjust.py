"""Bundle adjustment: the lens and the keyframes' poses that best explain the patches they share.

A turning lens stretches the picture towards its sides, by an amount that tells its angle. A full turn,
which must end where it began, tells it exactly.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from edge.pantilt.pose.geometry import Floats, Lens, Points, Pose, project, spin, unproject

PAIRS = 48
"""Patches kept for each link."""
NARROWEST_DEG, WIDEST_DEG = 8, 130
MOST_BEND = -0.45
NUDGE = 1e-6
ITERATIONS = 12
PATCH_ERROR_PX = 0.25
SAME_ZOOM = 1e8
"""The weight that keeps two views at one zoom, where tracking saw none between them."""


def pack(there: Points, here: Points, grips: Floats) -> Floats:
    """A link's (PAIRS, 7) table: the two positions and the grip, which is zero in unused rows."""
    rows = np.column_stack([there, here, grips])
    if len(rows) > PAIRS:
        rows = rows[np.linspace(0, len(rows) - 1, PAIRS).astype(int)]
    return np.pad(rows, ((0, PAIRS - len(rows)), (0, 0)))


@dataclass(frozen=True)
class Solution:
    lens: Lens
    poses: tuple[Pose, ...]
    focal_error: float = math.inf
    """The standard error, as a share of the focal length."""
    bend_error: float = math.inf


@dataclass(frozen=True)
class Bundle:
    ends: NDArray[np.int64]
    """(links, 2): which poses each table joins."""
    tables: Floats

    def misfits(self, lens: Lens, poses: Sequence[Pose]) -> Floats:
        """For each link, the pixels by which two thirds of its patches miss at most."""
        misses = np.sqrt(self._squared(self._residuals(lens, poses)[0]))
        used = self.tables[..., 4] + self.tables[..., 6] > 0
        ranks = used.sum(axis=1) * 2 // 3
        return np.take_along_axis(np.sort(np.where(used, misses, np.inf), axis=1), ranks[:, None], 1)[:, 0]

    def solve(self, lens: Lens, poses: Sequence[Pose], *, bend: bool) -> Solution:
        """Gauss-Newton, ever less tolerant of stray patches. The first pose stays as it is."""
        tied = np.array([poses[a].zoom == poses[b].zoom for a, b in self.ends])
        longer = max(lens.rows, lens.columns) / 2
        shortest, longest = (longer / math.tan(math.radians(d / 2)) for d in (WIDEST_DEG, NARROWEST_DEG))
        free = np.arange(4, 4 * len(poses) + 1 + bend)
        for iteration in range(ITERATIONS):
            tolerance = max(2 * PATCH_ERROR_PX, 2 / 2**iteration)
            matrix, slope = self._normal_equations(lens, poses, tied, tolerance)
            matrix = matrix[np.ix_(free, free)] + np.eye(len(free))
            step = np.zeros(len(slope))
            step[free] = -np.linalg.solve(matrix, slope[free])
            step /= max(1, abs(step[-2]) / 0.3)
            focal = min(max(lens.focal * math.exp(step[-2]), shortest), longest)
            if focal in (shortest, longest) and focal == lens.focal:
                break
            lens = replace(lens, focal=focal, bend=min(max(lens.bend + step[-1], MOST_BEND), 0.0))
            poses = [poses[0], *(pose.moved(step[4 * i : 4 * i + 4]) for i, pose in enumerate(poses) if i)]
            if iteration >= 2 and np.abs(step).max() < 1e-3:
                break
        errors = PATCH_ERROR_PX * np.sqrt(np.diag(np.linalg.inv(matrix))[-1 - bend :])
        return Solution(lens, _with_equal_zooms(poses), *errors.tolist())

    def _normal_equations(
        self, lens: Lens, poses: Sequence[Pose], tied: NDArray[np.bool_], tolerance: float
    ) -> tuple[Floats, Floats]:
        residuals, turns, zooms = self._residuals(lens, poses)
        spins = [spin(*axis) for axis in np.eye(3) * NUDGE]
        nudged = [self._miss(lens, turns @ each, zooms) for each in spins]
        nudged.append(self._miss(lens, turns, zooms * (1 + NUDGE, 1)))
        nudged += [self._miss(lens, each.T @ turns, zooms) for each in spins]
        nudged.append(self._miss(lens, turns, zooms * (1, 1 + NUDGE)))
        nudged.append(self._miss(lens, turns, zooms * (1 + NUDGE)))
        nudged.append(self._miss(replace(lens, bend=lens.bend - NUDGE), turns, zooms))
        jacobians = (np.stack(nudged, axis=-1) - residuals[..., None]) / NUDGE
        jacobians[..., -1] *= -1
        weights = 1 / (1 + self._squared(residuals) / tolerance**2) ** 2
        grips = (self.tables[..., [4, 5, 5, 6]] * weights[..., None]).reshape(len(turns), PAIRS, 2, 2)
        weighted = (grips @ jacobians).reshape(len(turns), -1, 10).transpose(0, 2, 1)
        blocks = weighted @ jacobians.reshape(len(turns), -1, 10)
        slopes = (weighted @ residuals.reshape(len(turns), -1, 1))[..., 0]
        tie = np.array([0, 0, 0, 1, 0, 0, 0, -1, 0, 0])
        blocks[tied] += SAME_ZOOM * np.outer(tie, tie)
        slopes[tied] += SAME_ZOOM * np.outer(np.log(zooms[tied, 0] / zooms[tied, 1]), tie)
        size = 4 * len(poses) + 2
        own = (4 * self.ends[..., None] + np.arange(4)).reshape(-1, 8)
        places = np.column_stack([own, np.tile([size - 2, size - 1], (len(own), 1))])
        matrix, slope = np.zeros((size, size)), np.zeros(size)
        np.add.at(matrix, (places[:, :, None], places[:, None, :]), blocks)
        np.add.at(slope, places, slopes)
        return matrix, slope

    def _residuals(self, lens: Lens, poses: Sequence[Pose]) -> tuple[Floats, Floats, Floats]:
        rotations = np.array([pose.rotation for pose in poses])[self.ends]
        turns = rotations[:, 1].transpose(0, 2, 1) @ rotations[:, 0]
        zooms = np.array([pose.zoom for pose in poses])[self.ends]
        return self._miss(lens, turns, zooms), turns, zooms

    def _miss(self, lens: Lens, turns: Floats, zooms: Floats) -> Floats:
        focals, centre = lens.focal * zooms[..., None, None], lens.size / 2
        rays = unproject((self.tables[..., :2] - centre) / focals[:, 0], lens.bend) @ turns.transpose(0, 2, 1)
        miss: Floats = project(rays, lens.bend) * focals[:, 1] + centre - self.tables[..., 2:4]
        return miss

    def _squared(self, residuals: Floats) -> Floats:
        x, y, (xx, xy, yy) = residuals[..., 0], residuals[..., 1], np.moveaxis(self.tables[..., 4:], -1, 0)
        squared: Floats = np.abs(xx * x * x + 2 * xy * x * y + yy * y * y)
        return squared


def _with_equal_zooms(poses: Sequence[Pose]) -> tuple[Pose, ...]:
    """Make zooms that hardly differ the same, so that they stay tied."""
    settled = [poses[0]]
    for pose in poses[1:]:
        same = (other.zoom for other in settled if abs(other.zoom / pose.zoom - 1) < 0.003)
        settled.append(Pose(pose.rotation, next(same, pose.zoom)))
    return tuple(settled)
