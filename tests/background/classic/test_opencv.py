import cv2
import numpy as np
import pytest

import edge
from edge.background import create_model
from edge.kernels.planes import allocate

SHAPE = 48, 64
WALL = np.array([np.full(SHAPE, level, np.uint8) for level in (120, 110, 150)])
NOTHING = np.zeros(SHAPE, np.uint8)

both = pytest.mark.parametrize("method", ["mog2", "knn"])


def film(shape):
    rng = np.random.default_rng(0)
    scene = rng.integers(90, 160, shape)
    for t in range(60):
        frame = scene + rng.integers(-3, 4, shape)
        if t > 20:
            frame[10:20, t - 20 : t - 10] = 250
            frame[30:40, t - 20 : t - 10] = frame[30:40, t - 20 : t - 10] * 0.7
        yield frame.astype(np.uint8)


@pytest.mark.parametrize(
    ("method", "create", "showings"),
    [("mog2", cv2.createBackgroundSubtractorMOG2, 1), ("knn", cv2.createBackgroundSubtractorKNN, 4)],
)
@pytest.mark.parametrize(("shape", "wrong"), [(SHAPE, 0), ((*SHAPE, 3), 0.002)])
def test_equals_opencv_less_its_shadows(method, create, showings, shape, wrong):
    """In colour, the trip through Y, U and V moves a value by a level at most."""
    detector, peer, frames = edge.create_detector(method), create(), list(film(shape))
    masks = np.array([detector.apply(frame) for frame in frames])
    labels = []
    for number, frame in enumerate([frames[0]] * showings + frames, 1):
        cv2.setRNGSeed(number)
        labels.append(peer.apply(frame))
    labels = np.array(labels[showings:])
    assert np.mean(labels == 127) > 0.005 < np.mean(labels == 255)
    assert np.mean((masks == 255) != (labels == 255)) <= wrong


class Watch:
    """A model that has learnt a poster, which is not in the picture that it was seeded from."""

    def __init__(self, method):
        self.model, self.picture = create_model(method), WALL.copy()
        self.state = allocate(self.model.planes, *SHAPE)
        self.model.seed(self.state, WALL, ~NOTHING)
        self.picture[0, 30:, 40:] = 230
        for _ in range(40):
            self.restarted()
        assert not self.restarted()

    def restarted(self):
        mask = np.empty_like(NOTHING)
        self.model.step(self.state, self.picture, NOTHING, 2, mask)
        return mask.any()


@both
def test_a_small_absorb_does_not_restart(method):
    watch, corner = Watch(method), NOTHING.copy()
    corner[:16, :16] = 255
    watch.model.seed(watch.state, WALL, corner)
    assert not watch.restarted()


@both
def test_a_move_back_over_known_ground_restarts(method):
    watch = Watch(method)
    watch.state = tuple(
        np.roll(array, 8 // plane.cell, axis=2)
        for array, plane in zip(watch.state, watch.model.planes, strict=True)
    )
    assert watch.restarted()


@both
def test_colour_is_noticed_after_a_grey_start(method):
    detector, frame = edge.create_detector(method), np.full((*SHAPE, 3), 100, np.uint8)
    for _ in range(30):
        detector.apply(frame)
    frame[:10] = 40, 85, 152  # As bright as the rest.
    mask = detector.apply(frame)
    assert mask[:10].all()
    assert not mask[10:].any()
