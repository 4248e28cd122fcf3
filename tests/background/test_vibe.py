import numpy as np
import pytest

import edge
from edge.background import create_model
from edge.kernels.planes import allocate
from tests.support import references
from tests.support.twins import assert_twins

SHAPE = (400, 300)
NOTHING = np.zeros(SHAPE, np.uint8)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"samples": 2, "subsampling": 1, "seed": 5},
        {"samples": 7, "matches": 3, "radius": 9, "subsampling": 3, "seed": 2**63 - 1},
        {"samples": 3, "matches": 1, "radius": 200, "subsampling": 2},
    ],
)
def test_equals_the_reference(options):
    assert_twins(create_model("vibe", **options), references.Vibe(**options), len(options))


@pytest.mark.parametrize("seed", range(3))
def test_the_reduced_form_equals_the_reference(seed):
    assert_twins(create_model("vibe-reduced", seed=seed), references.Vibe(1, matches=1, seed=seed), seed)


def learn(method, picture, calls, steps=1, hold=NOTHING):
    """The samples, all 0 at first, after seeing a picture whose values are close enough to be background."""
    model = create_model(method)
    state, mask = allocate(model.planes, *SHAPE), np.empty_like(NOTHING)
    for _ in range(calls):
        model.step(state, picture[None], hold, steps, mask)
    return state[0]


@pytest.mark.parametrize(("method", "samples"), [("vibe", 20), ("vibe-reduced", 1)])
@pytest.mark.parametrize("steps", [1, 4])
def test_samples_live_as_long_as_in_the_paper(method, samples, steps):
    """Two chances in 16 a frame, each for one of the samples: survival decays exponentially."""
    for frames in (4 * samples, 8 * samples, 16 * samples):
        survivors = learn(method, NOTHING + 1, frames // steps, steps) == 0
        expected = (1 - 1 / (16 * samples)) ** (2 * frames)
        assert survivors.mean() == pytest.approx(expected, abs=0.02)
        # No sample, and no part of the picture, is favoured.
        assert survivors.mean(axis=(1, 2)) == pytest.approx(expected, abs=0.05)
        assert survivors.mean(axis=(0, 1))[1:-1] == pytest.approx(expected, abs=0.1)


def test_a_pixel_learns_once_in_16_frames_from_itself_and_once_from_its_eight_neighbours():
    rows, columns = np.indices(SHAPE)
    picture = (1 + rows % 3 * 3 + columns % 3).astype(np.uint8)
    model, mask, counts = create_model("vibe"), np.empty_like(NOTHING), np.zeros(10)
    for _ in range(400):
        state = allocate(model.planes, *SHAPE)
        model.step(state, picture[None], NOTHING, 1, mask)
        counts += np.bincount(state[0][:, 1::3, 1::3].ravel(), minlength=10)
    rates = counts[1:] / (400 * picture[1::3, 1::3].size)
    assert rates[4] == pytest.approx(1 / 16, rel=0.03)
    assert np.delete(rates, 4) == pytest.approx(1 / 16 / 8, rel=0.1)


@pytest.mark.parametrize("method", ["vibe", "vibe-reduced"])
def test_a_held_pixel_takes_nothing_from_itself_or_a_neighbour(method):
    hold = NOTHING.copy()
    hold[::2, ::2] = 255
    samples = learn(method, NOTHING + 1, 60, 16, hold)
    assert not samples[:, hold != 0].any()
    assert samples[:, hold == 0].mean() > 0.95


def test_a_ghost_is_eroded_but_an_object_stays():
    empty = np.full((40, 60), 100, np.uint8)
    first, later = empty.copy(), empty.copy()
    first[10:20, 10:20] = later[10:20, 40:50] = 200
    detector = edge.create_detector("vibe")
    detector.apply(first)
    for _ in range(1000):
        mask = detector.apply(later)
    assert np.array_equal(mask, 255 * (later == 200))
