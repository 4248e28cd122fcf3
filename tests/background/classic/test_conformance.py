"""What every method promises, the core ones included."""

import subprocess
import sys

import cv2
import numpy as np
import pytest

import edge
from edge.background import CORE_METHODS, UNTRAINED_METHODS, create_model
from edge.background.model import MAX_STEPS
from edge.capture.simulated import SOFA, WINDOW, Person, Scene, Turn
from edge.errors import InputError
from edge.kernels.planes import allocate
from edge.pipeline.pipeline import Pipeline
from edge.settings.load import load_settings

OPENCV = ("mog2", "knn")
"""These keep their own model, which cannot be held, moved or seeded in part."""
OURS = [method for method in UNTRAINED_METHODS if method not in OPENCV]
SHAPE = 48, 64
BOX = np.s_[..., 16:32, 24:40]
INSIDE = np.s_[..., 20:28, 28:36]

every_method = pytest.mark.parametrize("method", UNTRAINED_METHODS)
our_methods = pytest.mark.parametrize("method", OURS)


def scenery(rows=SHAPE[0], columns=SHAPE[1], seed=0):
    """Smooth hills of Y, U and V."""
    coarse = np.random.default_rng(seed).integers((70, 115, 115), (130, 140, 140), (4, 5, 3)).astype(np.uint8)
    return np.ascontiguousarray(cv2.resize(coarse, (columns, rows)).transpose(2, 0, 1))


def with_box(picture):
    picture = picture.copy()
    picture[0][BOX] = 235
    return picture


def noisy(picture, rng):
    return (picture + rng.integers(-2, 3, picture.shape)).astype(np.uint8)


def as_bgr(picture):
    return cv2.cvtColor(np.dstack(tuple(picture[[0, 2, 1]])), cv2.COLOR_YCrCb2BGR)


def region(where=..., shape=SHAPE):
    mask = np.zeros(shape, np.uint8)
    mask[where] = 255
    return mask


class Bench:
    """A model with its planes, seeded from a picture."""

    def __init__(self, method, picture):
        self.model = create_model(method)
        self.state = allocate(self.model.planes, *picture.shape[1:])
        self.seed(picture, region(shape=picture.shape[1:]))

    def seed(self, picture, where):
        self.model.seed(self.state, picture[: self.model.channels], where)

    def step(self, picture, steps=1, hold=None):
        mask = np.full(picture.shape[1:], 77, np.uint8)
        hold = np.zeros_like(mask) if hold is None else hold
        self.model.step(self.state, picture[: self.model.channels], hold, steps, mask)
        assert np.isin(mask, (0, 255)).all()
        return mask

    def luma_error(self, picture):
        return abs(self.model.background(self.state)[0].astype(int) - picture[0])


@every_method
@pytest.mark.parametrize("colour", [False, True])
def test_finds_an_object_in_a_quiet_scene_and_shows_the_scene(method, colour):
    def image(picture):
        return as_bgr(picture) if colour else picture[0]

    detector, rng = edge.create_detector(method), np.random.default_rng(0)
    for _ in range(60):
        assert np.mean(detector.apply(image(noisy(scenery(), rng))) > 0) < 0.01
    background = detector.background()
    assert (background.shape, background.dtype) == (image(scenery()).shape, np.uint8)
    luma = cv2.cvtColor(background, cv2.COLOR_BGR2GRAY) if colour else background
    assert abs(luma.astype(int) - scenery()[0]).mean() < 2.5

    mask = detector.apply(image(with_box(noisy(scenery(), rng))))
    assert (mask.shape, mask.dtype) == (SHAPE, np.uint8)
    assert mask[INSIDE].all()
    assert np.mean(mask[region(np.s_[13:35, 21:43]) == 0] > 0) < 0.01


@every_method
@pytest.mark.parametrize("shape", [(1, 1), (1, 4), (4, 1), (3, 3, 3), (1, 2051), (47, 61, 3)])
def test_takes_any_size_and_extreme_values_and_repeats_itself(method, shape):
    rng = np.random.default_rng(0)
    frames = [rng.choice(np.array([0, 255, 128], np.uint8), shape) for _ in range(8)]
    frames += [np.full(shape, level, np.uint8) for level in (0, 255, 0)]
    first, second = edge.create_detector(method), edge.create_detector(method)
    for frame in frames:
        untouched = frame.copy()
        mask = first.apply(frame)
        assert mask.shape == shape[:2]
        assert np.isin(mask, (0, 255)).all()
        assert np.array_equal(frame, untouched)
        assert np.array_equal(mask, second.apply(np.repeat(frame, 2, axis=1)[:, ::2]))
    assert first.background().shape == shape


@every_method
def test_names_an_unknown_option(method):
    with pytest.raises(InputError, match=f"unknown {method} option 'colour'"):
        edge.create_detector(method, colour=1)


@every_method
def test_seeding_everything_forgets_the_old_scene(method):
    bench, other = Bench(method, scenery()), scenery(seed=1) + np.uint8([[[90]], [[0]], [[0]]])
    for _ in range(5):
        bench.step(scenery(), MAX_STEPS)
    bench.seed(other, region())
    assert not bench.step(other).any()
    assert bench.luma_error(other).max() <= 5


@every_method
def test_learns_nothing_in_no_steps(method):
    bench = Bench(method, scenery())
    for _ in range(30):
        assert bench.step(with_box(scenery()), steps=0)[INSIDE].all()
    assert not bench.step(scenery()).any()


@our_methods
def test_held_pixels_stay_foreground_and_leave_no_ghost(method):
    bench = Bench(method, scenery())
    for _ in range(100):
        assert bench.step(with_box(scenery()), MAX_STEPS, hold=region(np.s_[13:35, 21:43]))[INSIDE].all()
    assert bench.luma_error(scenery()).max() <= 6
    assert not bench.step(scenery()).any()


@our_methods
def test_seeding_a_part_absorbs_it_and_leaves_the_rest(method):
    bench, picture = Bench(method, scenery()), with_box(scenery())
    before = [plane.copy() for plane in bench.state]
    bench.seed(picture, region(np.s_[:, :32]))
    for plane, old in zip(bench.state, before, strict=True):
        half = plane.shape[2] // 2
        assert np.array_equal(plane[..., half:], old[..., half:])
    mask = bench.step(picture)
    assert not mask[:, :29].any()
    assert mask[20:28, 34:37].all()


@every_method
def test_follows_a_window_that_moves_and_changes_size_over_a_mosaic(method):
    world = scenery(64, 160)
    bench = Bench(method, scenery())
    mosaic, known = allocate(bench.model.planes, 64, 160), np.zeros((64, 160), np.uint8)
    windows = [
        (0, 0, 48, 64),
        (0, 16, 48, 80),
        (8, 24, 64, 104),
        (0, 96, 48, 160),
        (0, 16, 48, 80),
        (0, 0, 48, 64),
    ]
    for top, left, bottom, right in windows:
        parts = [
            plane[:, top // p.cell : bottom // p.cell, left // p.cell : right // p.cell]
            for plane, p in zip(mosaic, bench.model.planes, strict=True)
        ]
        bench.state, picture = tuple(part.copy() for part in parts), world[:, top:bottom, left:right].copy()
        if (fresh := ~known[top:bottom, left:right]).any():
            bench.seed(picture, fresh)
        known[top:bottom, left:right] = 255
        assert not bench.step(picture, 3).any()
        assert bench.step(with_box(picture), 0)[INSIDE].all()
        for part, plane in zip(parts, bench.state, strict=True):
            part[:] = plane


@every_method
def test_the_pipeline_reports_a_visitor_but_not_a_pan(method):
    visitor = Person(at=5).walk(SOFA).walk(WINDOW)
    scene = Scene(Turn(1, yaw_deg=15), visitor, seconds=9, width=160, height=120)
    pipeline = Pipeline(load_settings(None, [f"detector.method={method}"]))
    events = [event for frame in scene for event in pipeline.process(frame).events]
    alerts = [event.t for event in events if (event.type, event.state) == ("occupancy", "on")]
    assert len(alerts) == 1
    assert alerts[0] > 5


def test_the_core_methods_import_none_of_the_others():
    program = (
        "import sys, edge.cli.main, edge.pipeline.pipeline, edge.service.serve\n"
        f"for method in {CORE_METHODS}: edge.create_detector(method)\n"
        "others = tuple(f'edge.background.{name}' for name in ('classic', 'learned', 'mrf'))\n"
        "print([name for name in sys.modules if name.startswith(others)])"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "[]"
