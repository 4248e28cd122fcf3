import cv2
import numpy as np
import pytest

from edge.background.cleanup import clean
from edge.kernels.majority import HALF, MARGIN, vote


def mask_of(*boxes):
    mask = np.zeros((120, 160), np.uint8)
    for box in boxes:
        mask[box] = 255
    return mask


@pytest.mark.parametrize("shape", [(1, 1), (2, 70), (45, 3), (31, 133)])
def test_a_vote_on_a_mask_is_its_median(shape):
    mask, voted = np.uint8(255) * (np.random.default_rng(0).random(shape) < 0.5), np.empty(shape, np.uint8)
    vote(mask, HALF, np.empty(shape[1] + MARGIN, np.uint8), voted, (0, shape[0]))
    assert np.array_equal(voted, cv2.medianBlur(mask, 5))


@pytest.mark.parametrize("columns", [31, 32, 64, 75, 160])
def test_a_vote_misses_no_lone_patch_of_points(columns):
    chance = np.random.default_rng(columns)
    for left in range(columns):
        points, top = np.zeros((40, columns), np.uint8), chance.integers(40)
        points[top : top + 2, left : left + chance.integers(1, 4)] = 1
        voted = np.full_like(points, 7)
        vote(points, 1, np.empty(columns + MARGIN, np.uint8), voted, (0, 40))
        assert np.array_equal(voted, 255 * cv2.dilate(points, np.ones((5, 5), np.uint8)))


def test_specks_and_streaks_go_and_the_input_is_left_alone():
    mask = mask_of(np.s_[10:15, 10:15], np.s_[20:100, 50:52], np.s_[60, 70:150])
    before = mask.copy()
    assert not clean(mask).any()
    assert np.array_equal(mask, before)


def test_what_lies_far_away_does_not_change_how_a_shape_is_cleaned():
    """Only the surroundings of the foreground are mended, and two far corners make that the whole mask."""
    chance, corners = np.random.default_rng(0), mask_of(np.s_[:9, :9], np.s_[-9:, -9:])
    for _ in range(50):
        mask, blots = mask_of(), np.uint8(255) * (chance.random((10, 10)) < 0.5)
        mask[40:80, 60:100] = blots.repeat(4, 0).repeat(4, 1)
        assert np.array_equal(clean(mask) | clean(corners), clean(mask | corners))


def test_a_distant_figure_stays():
    assert clean(mask_of(np.s_[10:24, 10:15]))[12:22, 10:15].all()


def test_a_figure_cut_across_is_joined_but_two_side_by_side_are_not():
    cleaned = clean(mask_of(np.s_[20:60, 20:40], np.s_[68:100, 20:40], np.s_[20:100, 48:68]))
    assert cv2.connectedComponents(cleaned)[0] - 1 == 2
    assert cleaned[60:68, 24:36].all()


def test_a_small_hole_is_filled_and_a_large_one_is_not():
    mask = mask_of(np.s_[10:110, 10:150]) & ~mask_of(np.s_[30:48, 30:48], np.s_[30:90, 70:130])
    cleaned = clean(mask)
    assert cleaned[30:48, 30:48].all()
    assert not cleaned[35:85, 75:125].any()
