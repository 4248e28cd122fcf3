"""The light stage's kernels against plain arithmetic."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edge.frame import Frame
from edge.kernels.reduce import Reducer, halve, working_shape
from edge.light import edges, gain, reference
from edge.light.exposure import measure
from edge.light.rain import RainFilter

seeded = settings(derandomize=True, deadline=None, max_examples=25, database=None)
SEEDS = st.integers(0, 2**32)
EVERYWHERE = np.full((16, 16), 255, np.uint8)


def blocks(seed=0, low=40, high=160, side=64):
    return (
        np.random.default_rng(seed).integers(low, high, (side // 8,) * 2, np.uint8).repeat(8, 0).repeat(8, 1)
    )


@seeded
@given(SEEDS, st.floats(0.2, 12), st.floats(-0.3, 0.3))
def test_compensation_is_gain_and_tint(seed, factor, tint):
    picture = np.random.default_rng(seed).integers(0, 256, (3, 16, 24), np.uint8)
    field = np.broadcast_to(np.float32([np.log(factor), tint, -tint])[:, None, None], (3, 2, 3)).copy()
    relit = np.empty_like(picture)
    gain.compensate(picture, np.zeros_like(picture), gain.to_fixed_point(field), relit)
    luma = np.minimum(picture[0] * factor, 255)
    chroma = 128 + (picture[1:] - 128.0) * factor + field[1:, :1, :1] * (luma + 16)
    assert np.abs(relit[0] - luma).max() <= 1.1
    assert np.abs(relit[1:] - chroma.clip(0, 255)).max() <= 6


@pytest.mark.parametrize("patches", [1, 4, 9])
def test_the_gain_runs_straight_from_the_middle_of_one_patch_to_the_next(patches):
    field = np.random.default_rng(0).uniform(-0.9, 0.9, (3, 1, patches)).astype(np.float32)
    middles, pixels = np.arange(patches) * 8 + 3.5, np.arange(8 * patches)
    values = 256 * np.exp(field[0, 0]), *(128 * field[1:, 0])
    expected = [np.interp(pixels, middles, row) for row in values]
    assert np.abs(gain.to_fixed_point(field)[:, 0] - expected).max() <= 1


@seeded
@given(SEEDS, st.sampled_from([20, 32, 76]))
def test_creep_moves_one_level_in_chosen_cells_that_are_not_held(seed, width):
    chance = np.random.default_rng(seed)
    picture, known = chance.choice(np.uint8([0, 1, 128, 254, 255]), (2, 3, 12, width))
    cells = chance.integers(0, 3, (3, width // 4), np.uint8)
    hold, unseen = chance.choice(np.uint8([0, 0, 255]), (2, 12, width))
    free = (cells.repeat(4, 0).repeat(4, 1) != 0) & (hold == 0) & (unseen == 0)
    expected = known + np.sign(picture - known.astype(int)) * free
    reference.creep(picture, cells, hold, unseen, np.empty(width, np.uint8), known)
    assert np.array_equal(known, expected)


def test_returning_ground_is_brought_to_the_present_light():
    known, eras = np.full((3, 1, 3), 100, np.uint8), np.uint8([[0, 7, 9]])
    changed, gains = np.zeros((1, 3), np.uint8), np.full(256, 384, np.int32)
    reference.catch_up(known, eras, np.full((1, 3), 255, np.uint8), 9, gains, changed)
    assert known[:, 0].tolist() == [[100, 150, 100], [100, 86, 100], [100, 86, 100]]
    assert (eras.tolist(), changed.tolist()) == ([[0, 9, 9]], [[0, 255, 0]])


def test_light_changes_no_edge_but_an_object_adds_one_and_its_ghost_loses_one():
    scene = blocks()
    shaded = (scene * np.linspace(0.6, 1.4, 64)).astype(np.uint8)
    assert not edges.compare(halve(shaded), halve(scene), 1, EVERYWHERE).any()
    visited = scene.copy()
    visited[20:44, 20:44] = 2
    outline = np.s_[5, 5:11]
    assert (edges.compare(halve(visited), halve(scene), 1, EVERYWHERE)[outline] == edges.NEW_EDGE).all()
    assert (edges.compare(halve(scene), halve(visited), 1, EVERYWHERE)[outline] == edges.LOST_EDGE).all()


def test_a_shift_of_a_pixel_is_forgiven_only_in_a_warped_picture():
    now, then = halve(np.roll(blocks(), 1, axis=1)), halve(blocks())
    assert edges.compare(now, then, 1, EVERYWHERE)[:, 1:].any()
    assert not edges.compare(now, then, 1, EVERYWHERE, warped=True)[:, 1:].any()


def test_the_gain_follows_a_gradient_and_is_not_bent_by_an_object():
    known = np.stack([np.full((12, 16), level, np.uint8) for level in (120, 128, 128)])
    light = np.linspace(0.5, 1.2, 16)
    means = known.copy()
    means[0] = 120 * light
    means[0, 4:8, 6:10] = 20
    field = np.zeros((3, 12, 16), np.float32)
    gain.refit(means, known, np.ones((12, 16), np.uint8), 0.0, field)
    assert np.abs(field[0] + np.log(light)).max() < 0.08


@pytest.mark.parametrize("deviation", [2, 6])
def test_noise_is_measured_and_is_not_detail(deviation):
    noise = np.random.default_rng(0).normal(100, deviation, (240, 320)).astype(np.uint8)
    exposure = measure(noise)
    assert exposure.noise == pytest.approx(deviation, rel=0.3)
    assert exposure.detail < 0.005 < measure(blocks(side=240)).detail
    assert exposure.flat_rows == 0


@pytest.mark.parametrize(("drop", "removed"), [(250, True), (0, False)])
def test_only_bright_drops_are_rain(drop, removed):
    rain, chance = RainFilter(), np.random.default_rng(0)
    for number in range(4):
        luma = np.where(chance.random((120, 160)) < 0.02, drop, 100).astype(np.uint8)
        wet = rain.apply(luma, number / 10, 0.1, turning=False)
    assert wet == removed
    assert (np.mean(luma != 100) < 0.002) == removed


def test_limited_range_is_expanded():
    luma, chroma = np.uint8([[0, 16, 126, 235, 255]]), np.uint8([[0, 16, 128, 240, 255]])
    picture = Reducer(1, 5)(Frame(luma, chroma, chroma, 0, full_range=False))
    assert picture[:, 0].tolist() == [[0, 0, 128, 255, 255]] * 3


@pytest.mark.parametrize(
    ("shape", "working"), [((120, 160), (120, 160)), ((480, 640), (240, 320)), ((3840, 2160), (240, 135))]
)
def test_the_working_size_is_a_halving(shape, working):
    assert working_shape(*shape) == working
