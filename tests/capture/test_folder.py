import cv2
import numpy as np
import pytest

from edge.capture import SourceError, open_source
from edge.errors import InputError
from edge.settings.source import Source
from tests.support.videos import chart, quarters, write_picture


def play(folder, **settings):
    return open_source(Source(url=str(folder), **settings))


def flat(level):
    return np.full((20, 30), level, np.uint8)


def test_frames_come_in_natural_order_without_stray_files(tmp_path):
    folder = tmp_path / "mes vidéos 100%"
    for number, name in ((1, "frame1.png"), (2, "Frame2.PNG"), (10, "frame10.png"), (11, "frame011.bmp")):
        write_picture(folder / name, flat(number))
    for stray in ("Thumbs.db", "._frame1.png", ".DS_Store", "notes.txt"):
        (folder / stray).write_bytes(b"\0\5\26\7")
    assert [(frame.t, frame.y[0, 0]) for frame in play(folder)] == [(0, 1), (0.04, 2), (0.08, 10), (0.12, 11)]
    assert [frame.t for frame in play(folder, fps=2)] == [0, 0.5, 1, 1.5]


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".bmp", ".tif", ".webp", ".ppm"])
def test_each_kind_of_picture_is_read_at_any_size(tmp_path, suffix):
    sizes = (65, 47), (65, 47), (32, 90)
    for number, size in enumerate(sizes):
        write_picture(tmp_path / f"{number}{suffix}", chart(*size))
    for frame, size in zip(list(play(tmp_path)), sizes, strict=True):
        assert frame.y.shape == size[::-1]
        assert abs(quarters(frame) - quarters(chart())).max() <= 6


def test_deep_transparent_and_misnamed_pictures(tmp_path):
    write_picture(tmp_path / "1.png", chart().astype(np.uint16) * 257)
    write_picture(tmp_path / "2.png", cv2.cvtColor(chart(), cv2.COLOR_BGR2BGRA))
    write_picture(tmp_path / "3.png", chart()).rename(tmp_path / "3.jpg")
    assert [abs(quarters(frame) - quarters(chart())).max() <= 6 for frame in play(tmp_path)] == [True] * 3


def test_a_frame_is_not_changed_by_later_ones(tmp_path):
    for level in range(0, 200, 40):
        write_picture(tmp_path / f"{level}.jpg", flat(level))
    assert [frame.y[0, 0] for frame in list(play(tmp_path))] == list(range(0, 200, 40))


@pytest.mark.parametrize("suffix", [".jpg", ".png"])
@pytest.mark.parametrize("kept", [0, 0.6])
def test_a_damaged_picture_costs_only_itself_and_is_named(tmp_path, suffix, kept):
    noise = np.random.default_rng(0).integers(0, 256, (48, 64), np.uint8)
    files = [write_picture(tmp_path / f"f{number}{suffix}", noise) for number in range(4)]
    files[1].write_bytes(files[1].read_bytes()[: int(files[1].stat().st_size * kept)])
    frames = []
    with pytest.raises(SourceError, match=f"f1{suffix} is damaged"):
        frames.extend(play(tmp_path, fps=1))
    assert [frame.t for frame in frames] == [0, 2, 3]


def test_a_folder_without_pictures_is_refused_with_a_hint(tmp_path):
    with pytest.raises(InputError, match="holds no pictures"):
        play(tmp_path)
    write_picture(tmp_path / "input" / "in1.png", flat(0))
    with pytest.raises(InputError, match=r"did you mean .*input"):
        play(tmp_path)
