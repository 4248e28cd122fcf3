import os

import cv2
import numpy as np
import pytest

from edge.errors import InputError
from edge.recognition.network import COLUMNS, PADDING, ROWS, Network
from tests.support.network import COLOURS, SCORE, network_bytes, write_network


@pytest.fixture(scope="module")
def network(tmp_path_factory):
    return Network(write_network(tmp_path_factory.mktemp("network") / "patches.onnx"))


@pytest.mark.parametrize(
    "patches",
    [
        [],
        [("person", (0, 0, COLUMNS, ROWS))],
        [("person", (30, 20, 90, 200)), ("person", (200, 0, 320, 50))],
        [("animal", (90, 180, 170, 230)), ("person", (30, 20, 90, 200)), ("vehicle", (0, 100, 10, 256))],
    ],
)
def test_each_thing_is_found_once_with_its_label_and_box(network, patches):
    picture = np.full((ROWS, COLUMNS, 3), PADDING, np.uint8)
    for label, (left, top, right, bottom) in patches:
        picture[top:bottom, left:right] = COLOURS[label]
    found = network.detect(picture)
    assert sorted((each.label, tuple(map(round, each.box))) for each in found) == patches
    assert [each.score for each in found] == pytest.approx([SCORE] * len(patches))


@pytest.mark.parametrize(("stride", "before"), [(8, 0), (16, 1280), (32, 1600)])
def test_cells_of_every_stride_are_placed(network, monkeypatch, stride, before):
    rows = np.zeros((1, 1680, 85), np.float32)
    rows[0, before + 2 * COLUMNS // stride + 3, :6] = 0.5, 0.25, np.log(2), np.log(3), 0.5, 0.5
    monkeypatch.setattr(network, "_forward", lambda _: rows)
    (found,) = network.detect(None)
    assert found.score == 0.25 and found.box == pytest.approx(np.array([2.5, 0.75, 4.5, 3.75]) * stride)


def huge(path):
    path.touch()
    os.truncate(path, 1 << 33)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda path: None, "No such file"),
        (lambda path: path.touch(), "cut short"),
        (lambda path: path.write_text("<html>Not found</html>"), "not a YOLOX network"),
        (
            lambda path: path.write_bytes(cv2.imencode(".png", np.eye(9, dtype="u1"))[1]),
            "not a YOLOX network",
        ),
        (lambda path: path.write_bytes(network_bytes().replace(b"CumSum", b"Novel_")), "not a YOLOX network"),
        (lambda path: write_network(path, columns=6), "outputs are not YOLOX's"),
        (huge, "at most 64 MB"),
        (os.mkdir, "not a file"),
        (os.mkfifo, "not a file"),
    ],
)
def test_a_wrong_file_is_named_and_opencv_says_nothing(tmp_path, capfd, make, cause):
    make(path := tmp_path / "model.onnx")
    with pytest.raises(InputError, match=cause) as error:
        Network(path)
    assert str(path) in str(error.value) and capfd.readouterr() == ("", "")


def test_a_file_cut_anywhere_is_refused(tmp_path, capfd):
    whole, path = network_bytes(), tmp_path / "model.onnx"
    for length in [*range(8), *range(8, len(whole), 20011), *range(len(whole) - 8, len(whole))]:
        path.write_bytes(whole[:length])
        with pytest.raises(InputError, match="cut short"):
            Network(path)
    assert capfd.readouterr() == ("", "")
