"""Drives a model and its plain reference side by side."""

import numpy as np

from edge.background.model import MAX_STEPS
from edge.kernels.planes import allocate

SHAPES = [(1, 1), (1, 37), (23, 1), (2, 2), (3, 131), (7, 33), (9, 18), (5, 259)]


def footage(random, shape, frames):
    """Three channels that drift, flicker, darken, saturate, and have things put in front of them."""
    scene = random.integers(0, 256, (3, 1, 1)) + random.integers(-20, 20, (3, *shape))
    for _ in range(frames):
        noise = random.choice([1, 4, 25])
        picture = scene + random.integers(-noise, noise + 1, scene.shape)
        for _ in range(random.integers(3)):
            top, left = random.integers(shape)
            patch = picture[:, top // 2 : top + 4, left // 2 : left + 4]
            kinds = 0, 255, patch * [[[0.65]], [[1]], [[1]]], random.integers(0, 256, patch.shape)
            patch[:] = kinds[random.integers(len(kinds))]
        if random.random() < 0.1:
            scene = picture
        yield picture.clip(0, 255).astype(np.uint8)


def random_mask(random, shape, share):
    return np.uint8(255) * (random.random(shape) < share)


def assert_twins(model, reference, seed, shapes=SHAPES, frames=10):
    """One model goes through windows of several sizes. Masks and state must be equal after every call."""
    random = np.random.default_rng(seed)
    labels = set()
    for shape in shapes:
        state, plain = allocate(model.planes, *shape), allocate(model.planes, *shape)
        for number, picture in enumerate(footage(random, shape, frames)):
            if number in (0, frames - 3):
                where = random_mask(random, shape, 0.4 if number else 1)
                model.seed(state, picture[: model.channels], where)
                reference.seed(plain, picture, where)
            hold = random_mask(random, shape, random.choice([0, 0.3]))
            steps = int(random.choice([0, 1, 1, 2, 3, MAX_STEPS]))
            mask, expected = np.full(shape, 7, np.uint8), np.empty(shape, np.uint8)
            model.step(state, picture[: model.channels], hold, steps, mask)
            reference.step(plain, picture, hold, steps, expected)
            assert np.array_equal(mask, expected), (shape, number)
            for plane, own, other in zip(model.planes, state, plain, strict=True):
                assert np.array_equal(own, other), (plane.name, shape, number)
            labels.update(mask.ravel().tolist())
    assert labels == {0, 255}
