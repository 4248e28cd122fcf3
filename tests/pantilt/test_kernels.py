"""The kernels, against OpenCV and against known movements."""

import cv2
import numpy as np
import pytest

from edge.capture.simulated import Turn
from edge.pantilt.mosaic.sampling import pack, sample
from edge.pantilt.mosaic.warp import grid_of, knots, warped
from edge.pantilt.pose.align import ZOOM_FREE
from edge.pantilt.pose.geometry import HOME, Lens, lattice
from edge.pantilt.pose.lucas_kanade import OUTSIDE, agree, describe, least_share, stayed, track
from edge.pantilt.registration import warm_up
from tests.support.following import room, watched


def texture(rows, columns, seed=0):
    noise = np.random.default_rng(seed).random((rows, columns), np.float32)
    return cv2.normalize(cv2.GaussianBlur(noise, (0, 0), 2), None, 0, 255, cv2.NORM_MINMAX, cv2.CV_8U)


def test_the_warp_is_bilinear_and_marks_what_it_saw():
    picture = np.array([texture(45, 61, seed) for seed in range(3)])

    def source(at):
        return at @ np.array([[1.05, 0.1], [-0.08, 0.97]]) - (3.3, 4.6)

    target, seen = warped(picture, grid_of(source(lattice(*knots(56, 72)))))
    exact = source(lattice(np.arange(72) + 0.5, np.arange(56) + 0.5))
    for plane, result in zip(picture, target, strict=True):
        expected = cv2.remap(
            plane, np.float32(exact - 0.5), None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE
        )
        assert cv2.absdiff(result, expected).max() <= 2
    assert np.count_nonzero((seen > 0) != Lens(45, 61, 1).contains(exact)) <= 2


def test_patches_are_found_under_other_light():
    image = texture(80, 80)
    moved = cv2.warpAffine(image, np.float32([[1, 0, 1.3], [0, 1, -0.8]]), (80, 80), flags=cv2.INTER_CUBIC)
    corners = np.int32(lattice(np.arange(10, 61, 10), np.arange(10, 61, 10)).reshape(-1, 2))
    expected = corners + 4.5 + np.array([[[0, 0]], [[1, 0]], [[0, 1]]])
    expected[:, 0] -= 50
    found = track(describe(image, corners, 10)[0], moved // 2 + 60, expected)
    assert found[0, 2] == OUTSIDE
    assert np.median(found[1:], axis=0) == pytest.approx((1.3, -0.8, 1), abs=0.06)


def test_an_edge_has_no_grip_along_itself():
    image = np.zeros((20, 20), np.uint8)
    image[10:] = 200
    assert describe(image, np.int32([[5, 5]]), 10)[1][0] == pytest.approx((0, 0, 1), abs=1e-6)


def test_the_majority_decides_the_movement():
    lens, step = Lens.usual(240, 320), np.array([0.004, -0.006, 0.003, 0.005])
    points = lattice(np.linspace(10, 310, 10), np.linspace(10, 230, 8)).reshape(-1, 2)
    shifts = lens.positions(lens.rays(points), HOME.moved(step)) - points
    walker = points[:, 0] < 120
    shifts[walker] = -2.5, 1
    found, grips = np.column_stack([shifts, np.ones(80)]), np.tile([1.0, 0, 1], (80, 1))
    estimate, misses = agree((points - lens.centre) / lens.focal, found, grips, np.full(80, 0.6), ZOOM_FREE)
    assert estimate / lens.focal == pytest.approx(step, abs=2e-4)
    assert np.array_equal(misses > 1, walker)


def test_warming_up_leaves_nothing_to_compile():
    warm_up()
    kernels = describe, track, agree, stayed, least_share, pack, sample
    assert [len(kernel.signatures) for kernel in kernels] == [1] * len(kernels)
    watched(
        room(Turn(0.3, 40, zoom=2, seconds=1), Turn(2, 120, seconds=0), seconds=3)
    ).registration.panorama().picture()
    assert [len(kernel.signatures) for kernel in kernels] == [1] * len(kernels)
