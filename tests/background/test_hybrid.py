import cv2
import numpy as np
import pytest

import edge
from edge.background import create_model, hybrid, hybrid_ghosts
from edge.kernels.planes import allocate
from tests.support import references
from tests.support.twins import assert_twins

SHAPE = (60, 80)
BOX = np.s_[20:44, 30:50]
ALL = np.full(SHAPE, 255, np.uint8)


@pytest.fixture
def _no_ghosts(monkeypatch):
    monkeypatch.setattr(hybrid_ghosts, "find", lambda *_: False)


@pytest.mark.usefixtures("_no_ghosts")
@pytest.mark.parametrize(
    "options", [{}, {"samples": 1, "radius": 3, "subsampling": 1}, {"samples": 6, "radius": 70, "seed": 9}]
)
def test_equals_the_reference(options):
    assert_twins(create_model("hybrid", **options), references.Hybrid(**options), len(options))


@pytest.mark.usefixtures("_no_ghosts")
def test_equals_the_reference_as_trust_fills_up():
    assert_twins(create_model("hybrid"), references.Hybrid(), 1, shapes=[(6, 35)], frames=90)


@pytest.mark.usefixtures("_no_ghosts")
@pytest.mark.parametrize("height", [1, 2, 5])
def test_equals_the_reference_in_bands_of_any_height(height, monkeypatch):
    monkeypatch.setattr(hybrid, "_BAND_PIXELS", 37 * height)
    assert_twins(
        create_model("hybrid", subsampling=1), references.Hybrid(subsampling=1), 2, shapes=[(17, 37)]
    )


def scene():
    """A softly patterned, brownish BGR picture."""
    pattern = cv2.GaussianBlur(np.random.default_rng(0).normal(0, 60, SHAPE), (0, 0), 2)
    return pattern[..., None] + (120, 140, 160)


def with_box(colour):
    picture = scene()
    picture[BOX] = colour
    return picture


def watch(*spells, noise=2):
    """The last mask, as booleans, after spells of (picture, frames). A picture may be a function."""
    detector, random = edge.create_detector("hybrid"), np.random.default_rng(1)
    for picture, frames in spells:
        for _ in range(frames):
            clean = picture() if callable(picture) else picture
            mask = detector.apply(
                (clean + random.normal(0, noise, clean.shape)).clip(0, 255).astype(np.uint8)
            )
    return mask != 0


def assert_only_the_box(mask):
    assert mask[22:42, 32:48].mean() > 0.95
    assert mask.sum() < 1.2 * mask[BOX].size


def test_an_object_that_keeps_still_stays_foreground():
    assert_only_the_box(watch((scene(), 150), (with_box((40, 40, 40)), 600)))


def test_colour_alone_is_enough():
    tinted = scene()
    tinted[BOX] += 60, 0, -23
    assert_only_the_box(watch((scene(), 50), (tinted, 1)))


def test_texture_alone_is_enough():
    striped = scene()
    striped[BOX] += np.where(np.indices(SHAPE).sum(axis=0) // 2 % 2, 11, -11)[BOX][..., None]
    assert_only_the_box(watch((scene(), 50), (striped, 1)))


def test_a_shadow_is_background_but_as_much_brightening_is_not():
    shaded, bright = scene(), scene()
    shaded[BOX] *= 0.7
    bright[BOX] *= 1.3
    assert not watch((scene(), 50), (shaded, 1)).any()
    assert_only_the_box(watch((scene(), 50), (bright, 1)))


@pytest.mark.usefixtures("_no_ghosts")
def test_an_object_in_the_first_frame_is_outlasted_within_a_second():
    assert not watch((with_box((250, 30, 30)), 2), (scene(), 25)).any()


def test_the_ghost_of_an_old_object_is_gone_within_a_second():
    parked = with_box((250, 30, 30))
    assert_only_the_box(watch((parked, 200), (scene(), 1)))
    assert not watch((parked, 200), (scene(), 25)).any()


def test_ripples_are_learned_and_an_object_among_them_is_still_found():
    random = np.random.default_rng(2)

    def water():
        return scene() + cv2.GaussianBlur(random.normal(0, 130, SHAPE), (0, 0), 1)[..., None]

    def boat():
        picture = water()
        picture[BOX] = 30, 30, 200
        return picture

    assert watch((water, 2)).mean() > 0.3
    assert not watch((water, 150)).any()
    assert_only_the_box(watch((water, 150), (boat, 1)))


def test_heavy_noise_in_colour_is_learned():
    assert watch((scene(), 25), noise=12).mean() < 0.01


def planes_of(picture):
    return np.ascontiguousarray(picture.transpose(2, 0, 1), np.uint8)


def test_a_held_ghost_is_never_absorbed():
    model, hold, mask = create_model("hybrid"), ~ALL, ~ALL
    state, parked = allocate(model.planes, *SHAPE), planes_of(with_box(250))
    model.seed(state, parked, ALL)
    hold[BOX] = 255
    for _ in range(50):
        model.step(state, planes_of(scene()), hold, 16, mask)
    assert_only_the_box(mask != 0)
    assert (model.background(state)[:, hold != 0] == 250).all()


def test_ground_that_was_never_seeded_casts_no_vote():
    model, seen, mask = create_model("hybrid"), ~ALL, ALL.copy()
    state, picture = allocate(model.planes, *SHAPE), planes_of(scene())
    seen[BOX] = 255
    model.seed(state, picture, seen)
    model.step(state, picture, ~seen, 1, mask)
    assert not mask.any()
