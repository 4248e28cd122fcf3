from fractions import Fraction

import pytest

from edge.capture import open_source
from edge.settings.source import Source
from tests.support.cameras import RtspCamera
from tests.support.videos import chart, write_video

WIDE = Fraction(16, 11)


def shape(url, **settings):
    with open_source(Source(url=str(url), timeout_s=30, **settings)) as source:
        return next(iter(source)).shape


def test_a_stream_tells_its_pixels_shape_which_turns_with_it():
    with RtspCamera() as camera:
        camera.picture, camera.pixel_aspect = chart(352, 288), WIDE
        assert shape(camera.url) == (288, 512)
        assert shape(camera.url, rotate=90) == (512, 288)
        assert shape(camera.url, rotate=180) == (288, 512)


@pytest.mark.parametrize(
    ("name", "codec", "aspect", "expected"),
    [
        ("a.mp4", "libx264", WIDE, (288, 512)),
        ("a.ts", "libx264", Fraction(1, 2), (576, 352)),
        ("only-the-container-tells.mov", "rawvideo", WIDE, (288, 512)),
        ("absurd.mp4", "libx264", Fraction(96), (288, 352)),
    ],
)
def test_a_file_tells_its_pixels_shape(tmp_path, name, codec, aspect, expected):
    pixels = "uyvy422" if codec == "rawvideo" else "yuv420p"
    assert (
        shape(write_video(tmp_path / name, [chart(352, 288)] * 3, codec=codec, pixels=pixels, aspect=aspect))
        == expected
    )
