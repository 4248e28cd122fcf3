"""Each of our kernels against its equations, with noise, flicker, objects, holds and uneven steps."""

import numpy as np
import pytest

from edge import create_detector
from edge.background import create_model
from edge.kernels.planes import allocate
from tests.support import classic_references

SHAPE = 17, 23
FRAMES = 90

MIXTURE = dict(  # noqa: C408
    components=3, alpha=0.02, rate="weight", background_share=0.7, deviations=2.5, new_deviation=10,
    min_deviation=3, new_weight=0.05,
)  # fmt: skip
KDE = {"short_samples": 7, "short_interval": 2, "long_samples": 10, "long_interval": 9}

EXACT = [
    ("frame-difference", {"threshold": 20}),
    ("frame-difference", {"threshold": 0}),
    ("sacon", {"samples": 9, "interval": 3, "radius": 15, "consensus": 0.5, "patience": 20}),
    ("sacon", {"samples": 255, "interval": 1, "radius": 8, "consensus": 0.1, "patience": 60000}),
    ("w4", {"period": 15, "margin": 12, "patience": 20}),
    ("kde", {"threshold": 0.004, "min_deviation": 3, **KDE}),
]
ROUNDED = [
    ("running-average", {"alpha": 0.05, "threshold": 20}),
    ("running-average", {"alpha": 1, "threshold": 10}),
    ("running-average", {"alpha": 0.01, "threshold": 20, "window": 12, "absorb_after": 7}),
    ("running-average", {"alpha": 0.01, "threshold": 20, "window": 32, "max_flips": 4}),
    ("single-gaussian", {"alpha": 0.05, "deviations": 3, "min_deviation": 4, "patience": 20}),
    ("kalman", {"gain": 0.03, "foreground_gain": 0.004, "threshold": 20}),
    ("kalman", {"gain": 0.45, "foreground_gain": 0.45, "threshold": 10}),
    ("gaussian-mixture", MIXTURE),
    ("gaussian-mixture", {**MIXTURE, "rate": "density", "alpha": 0.1}),
    ("gaussian-mixture", {**MIXTURE, "components": 5, "new_deviation": 20}),
    ("lots", {"alpha": 0.02, "threshold": 12, "min_area": 4, "old_after": 40}),
    ("halevy", {"alpha": 0.3, "threshold": 8, "reach": 2}),
    ("temporal-median", {"samples": 9, "interval": 2, "noise": 4, "factor": 10}),
    ("temporal-median", {"samples": 51, "interval": 1, "noise": 4, "factor": 10}),
    ("wallflower", {"order": 6, "history": 15, "min_deviation": 3, "refit_interval": 4, "patience": 40}),
]


def film():
    rng = np.random.default_rng(1)
    scene = rng.integers(60, 190, (3, *SHAPE)).astype(float)
    scene[:, 0, :6], scene[:, 0, 6:12] = -20, 275
    frames = []
    for t in range(FRAMES):
        picture = scene + rng.normal(0, 3, scene.shape)
        picture[0] += t / 5
        picture[0, 14:, :8] += 35 * np.sin(t * 1.3 + np.arange(8))
        picture[0, 12:, 14:] *= 0.76 if t > 50 else 1
        picture[:, 3:9, t % 30 : t % 30 + 5] = (0, 255, 30)[t // 30]
        picture[:, 10:14, 9:13] = 250 if 20 < t < 60 else picture[:, 10:14, 9:13]
        steps = int(rng.choice([0, 1, 1, 1, 1, 2, 3, 16], p=[0.1, *[0.17] * 4, 0.1, 0.1, 0.02]))
        frames.append((picture.round().clip(0, 255), rng.random(SHAPE) < 0.1, steps))
    return scene.clip(0, 255), frames


def run(method, options, first, frames):
    model = create_model(method, **options)
    state, mask = allocate(model.planes, *SHAPE), np.empty(SHAPE, np.uint8)
    model.seed(state, first[: model.channels].astype(np.uint8), np.full(SHAPE, 255, np.uint8))
    for picture, held, steps in frames:
        model.step(state, picture[: model.channels].astype(np.uint8), held * np.uint8(255), steps, mask)
        yield mask == 255, model.background(state).squeeze()


def compare(method, options):
    """The share of labels that differ, and how far each level of the backgrounds does."""
    first, frames = film()
    reference = getattr(classic_references, method.replace("-", "_"))
    masks, backgrounds = map(np.array, zip(*run(method, options, first, frames), strict=True))
    true_masks, true_backgrounds = map(np.array, zip(*reference(first, frames, **options), strict=True))
    assert 0.02 < true_masks.mean() < 0.98
    return np.mean(masks != true_masks), abs(backgrounds - true_backgrounds)


@pytest.mark.parametrize(("method", "options"), EXACT)
def test_a_method_of_whole_numbers_equals_its_equations(method, options):
    wrong, errors = compare(method, options)
    assert wrong == 0
    assert not errors.any()


@pytest.mark.parametrize(("method", "options"), ROUNDED)
def test_a_fixed_point_method_differs_from_its_equations_only_by_rounding(method, options):
    # A value right on a threshold may fall either way, and that pixel then learns differently for a while.
    wrong, errors = compare(method, options)
    assert wrong < 0.0005
    assert np.mean(errors > 0.7) < 0.003


@pytest.mark.parametrize(
    ("method", "options"),
    [
        ("gaussian-mixture", MIXTURE),
        ("sacon", {}),
        ("temporal-median", {"samples": 5, "interval": 1}),
        ("wallflower", {"order": 6, "history": 15, "refit_interval": 1}),
    ],
)
def test_a_kernel_that_works_in_runs_treats_every_run_alike(method, options):
    small, large = create_detector(method, **options), create_detector(method, **options)
    for picture, _, _ in film()[1]:
        frame = picture[0].astype(np.uint8)
        assert np.array_equal(large.apply(np.tile(frame, (3, 4))), np.tile(small.apply(frame), (3, 4)))
    assert np.array_equal(large.background(), np.tile(small.background(), (3, 4)))
