import hashlib
import subprocess
import sys
import tracemalloc

import numpy as np
import pytest

import edge
from edge.background import CORE_METHODS

GREY = np.full((30, 41), 90, np.uint8)


def clip(frames=12, noise=32):
    """A square that crosses a noisy BGR scene. It uses no generator, so it is the same everywhere."""
    for number in range(frames):
        chance = np.frombuffer(hashlib.shake_128(bytes([number])).digest(37 * 83 * 3), np.uint8)
        picture = 60 + chance.reshape(37, 83, 3) // (256 // noise)
        if number:
            picture[10:25, 5 * number : 5 * number + 15] = 30, 220, 250
        yield picture


def masks(method, frames, **options):
    detector = edge.create_detector(method, **options)
    return np.array([detector.apply(frame) for frame in frames])


def test_importing_the_package_loads_no_library():
    code = "import sys, edge; edge.METHODS; print({'numpy', 'numba', 'cv2', 'pydantic'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


@pytest.mark.parametrize("method", CORE_METHODS)
@pytest.mark.parametrize("colour", [False, True])
def test_a_moving_square_is_found_and_earlier_masks_are_left_alone(method, colour):
    frames = [frame if colour else frame[..., 1] for frame in clip(noise=16)]
    found = masks(method, frames)
    assert found.dtype == np.uint8
    assert set(np.unique(found)) == {0, 255}
    assert not found[0].any()
    for number, mask in enumerate(found[1:], 1):
        assert mask[12:23, 5 * number + 12].all()
        assert not mask[28:].any()


@pytest.mark.parametrize("method", CORE_METHODS)
def test_the_layout_of_a_frame_in_memory_does_not_matter(method):
    def read_only(frame):
        return np.frombuffer(frame.tobytes(), np.uint8).reshape(frame.shape)

    def every_other(frame):
        return frame.repeat(2, axis=1)[:, ::2]

    def backwards(frame):
        return np.flip(np.flip(frame).copy())

    def from_rgb(frame):
        return frame[..., ::-1].copy()[..., ::-1]

    for frames in (list(clip()), [frame[..., 1].copy() for frame in clip()]):
        expected = masks(method, frames)
        for layout in (read_only, every_other, backwards, from_rgb, np.asfortranarray):
            assert np.array_equal(masks(method, map(layout, frames)), expected), layout.__name__


@pytest.mark.parametrize("method", CORE_METHODS)
@pytest.mark.parametrize("shape", [(30, 41), (30, 41, 1), (30, 41, 3), (1, 1), (1, 1, 3)])
def test_the_background_is_the_empty_scene_in_the_shape_of_the_frames(method, shape):
    detector, empty = edge.create_detector(method), np.full(shape, 90, np.uint8)
    detector.apply(empty)
    detector.background()[:] = 0
    assert np.array_equal(detector.background(), empty)


def test_a_colour_model_gives_its_background_in_bgr():
    detector, scene = edge.create_detector("hybrid"), np.full((8, 8, 3), (200, 120, 30), np.uint8)
    detector.apply(scene)
    assert abs(detector.background().astype(int) - scene).max() <= 2


@pytest.mark.parametrize(
    ("method", "digest"),
    [("sigma-delta", "4ebdc8924e24d489"), ("vibe-reduced", "882f2a791383cf57"), ("vibe", "a96ab3dd674f88bd")],
)
def test_masks_are_the_same_on_every_machine(method, digest):
    found = masks(method, [frame[..., 1] for frame in clip(40)])
    assert hashlib.sha256(found).hexdigest()[:16] == digest


def test_another_seed_gives_other_masks():
    assert not np.array_equal(
        masks("vibe-reduced", clip(), radius=8), masks("vibe-reduced", clip(), radius=8, seed=1)
    )


@pytest.mark.parametrize(
    ("method", "size"), [("sigma-delta", 2), ("vibe-reduced", 1), ("vibe", 20), ("hybrid", 20)]
)
@pytest.mark.parametrize("shape", [(480, 640), (480, 640, 3)])
def test_the_size_of_a_model_and_that_a_frame_allocates_only_its_mask(method, size, shape):
    detector, frame = edge.create_detector(method), np.zeros(shape, np.uint8)
    assert detector.bytes_per_pixel == size
    detector.apply(frame)
    tracemalloc.start()
    mask = detector.apply(frame)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert mask.nbytes <= peak < 1.1 * mask.nbytes


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (None, "numpy array, not NoneType"),
        (GREY.astype(np.float32), "uint8, not float32"),
        (GREY[0], r"not \(41,\)"),
        (np.zeros((4, 4, 4), np.uint8), r"not \(4, 4, 4\)"),
        (GREY[:0], "not 41x0"),
        (np.broadcast_to(np.uint8(0), (10**5, 10**5)), "1 to 8192 pixels"),
    ],
)
def test_a_bad_first_frame_is_refused_and_does_no_harm(frame, message):
    detector = edge.create_detector("vibe")
    with pytest.raises(ValueError, match=message):
        detector.apply(frame)
    with pytest.raises(ValueError, match="before the first frame"):
        detector.background()
    assert not detector.apply(GREY).any()


def test_a_frame_of_another_shape_is_refused_and_the_model_is_kept():
    detector = edge.create_detector("vibe")
    detector.apply(GREY)
    with pytest.raises(ValueError, match=r"\(41, 30\), but the first had \(30, 41\)"):
        detector.apply(GREY.T)
    assert detector.apply(GREY + 100).all()


@pytest.mark.parametrize(
    ("method", "options", "message"),
    [
        ("sigma_delta", {}, "Did you mean 'sigma-delta'"),
        ("ViBe", {}, "Did you mean 'vibe'"),
        (None, {}, "unknown method None"),
        ("vibe", {"raduis": 3}, "Did you mean 'radius'"),
        ("vibe-reduced", {"samples": 3}, "choices are: radius, subsampling, seed"),
        ("vibe", {"radius": 256}, "radius = 256: .* 255"),
        ("vibe", {"radius": 2.5}, "radius = 2.5"),
        ("vibe", {"samples": 1}, "matches = 2 is above samples = 1"),
        ("hybrid", {"seed": -1}, "seed = -1"),
        ("sigma-delta", {"variant": "zipf"}, "'zipfian'"),
        ("sigma-delta", {"max_spread": 3}, "min_spread = 15 is above max_spread = 3"),
    ],
)
def test_a_bad_method_or_option_is_named(method, options, message):
    with pytest.raises(ValueError, match=message):
        edge.create_detector(method, **options)
