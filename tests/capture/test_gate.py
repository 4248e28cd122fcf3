import numpy as np
import pytest

from edge.capture import SourceError, open_source
from edge.capture.gate import FrameGate
from edge.frame import MOST_PASSED
from edge.settings.source import Source
from tests.support.videos import write_picture, write_video, zero_packets


@pytest.mark.parametrize(("fps", "taken"), [(5, 50), (10, 100), (15, 100), (25, 100), (30, 100)])
def test_at_most_so_many_frames_a_second_are_let_through(fps, taken):
    gate, times = (
        FrameGate(10),
        np.arange(10 * fps) / fps + np.random.default_rng(0).uniform(0, 0.004, 10 * fps),
    )
    assert sum(bool(gate.admit(t, print)) for t in times) == pytest.approx(taken, abs=2)


@pytest.fixture(params=["libx264", "mjpeg", "rawvideo"])
def ramp(request, tmp_path):
    """Twelve frames at 10 fps, each brighter than the last."""
    pictures = [np.full((48, 64, 3), 20 * number, np.uint8) for number in range(12)]
    pixels = "yuvj420p" if request.param == "mjpeg" else "yuv420p"
    clip = write_video(tmp_path / "ramp.avi", pictures, codec=request.param, pixels=pixels)
    return Source(url=str(clip), rotate=90)


def test_frames_that_were_passed_over_can_be_had_even_after_the_file_is_closed(ramp):
    frames = list(open_source(ramp).frames(FrameGate(wanted=lambda t: round(10 * t) % 4 == 0)))
    assert [frame.t for frame in frames] == pytest.approx([0, 0.4, 0.8, 1.1])
    whole = [each for frame in frames for each in (*frame.look_back(), frame)]
    for found, expected in zip(whole, open_source(ramp), strict=True):
        assert found.t == pytest.approx(expected.t)
        assert np.array_equal(found.y, expected.y)


def test_only_the_last_few_that_were_passed_over_are_kept(ramp):
    (last,) = open_source(ramp).frames(FrameGate(wanted=lambda t: t > 1.05))
    assert [frame.t for frame in last.look_back()] == pytest.approx(1.1 - np.arange(MOST_PASSED, 0, -1) / 10)


def every_fifth(path):
    return list(
        open_source(Source(url=str(path), fps=10)).frames(FrameGate(wanted=lambda t: round(10 * t) % 5 == 0))
    )


def test_a_file_that_breaks_off_among_frames_that_were_passed_over_says_so(tmp_path):
    pictures = [np.full((48, 64, 3), 100, np.uint8)] * 14
    path = write_video(tmp_path / "a.mov", pictures, codec="mjpeg", pixels="yuvj420p")
    zero_packets(path, [11, 12, 13])
    with pytest.raises(SourceError, match=r"breaks off at 1\.0 s"):
        every_fifth(path)


def test_a_damaged_picture_in_a_folder_is_named_though_it_was_passed_over(tmp_path):
    files = [write_picture(tmp_path / f"f{n}.jpg", np.full((48, 64), 100, np.uint8)) for n in range(6)]
    files[2].write_bytes(b"junk")
    with pytest.raises(SourceError, match=r"f2\.jpg is damaged"):
        every_fifth(tmp_path)
