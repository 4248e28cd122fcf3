"""What comes before the training itself, which needs PyTorch: `scripts/learned_figures.py` runs that."""

import shutil

import cv2
import numpy as np
import pytest

from edge.capture.simulated import DOOR, SOFA, Person, Scene
from edge.errors import InputError
from edge.settings.load import load_settings
from edge.training import examples
from tests.support.command import invoke
from tests.support.videos import write_sequence


@pytest.fixture
def sequence(tmp_path):
    visit = Scene(Person(0.3, DOOR).walk(SOFA), seconds=1.6, width=160, height=120, fps=25)
    write_sequence(tmp_path / "visit", visit, 101, 121)
    return tmp_path / "visit"


def gather(path, method="convnet", seed=0):
    return examples.gather(path, method, load_settings(None, []), seed)


def test_examples_are_a_seeded_draw_of_the_labelled_frames(sequence, monkeypatch):
    (every,) = gather(sequence)
    assert len(every) == 20
    frame, empty = every[-1].planes.astype(int)
    assert abs(frame - empty)[every[-1].truth == 255].mean() > 4 * abs(frame - empty).mean()
    monkeypatch.setattr(examples, "MOST_FRAMES", 10)
    first, again, other = ([e.planes.tobytes() for e in gather(sequence, seed=n)[0]] for n in (1, 1, 2))
    assert first == again != other
    assert len(set(first)) == 10


def test_a_plain_recording_is_labelled_by_the_pipeline(sequence, monkeypatch):
    with pytest.raises(InputError, match=r"has 0 frames to learn from.*first 150"):
        gather(sequence / "input")
    monkeypatch.setattr(examples, "SETTLING_FRAMES", 20)
    own, true = (gather(path)[0][-1].truth == 255 for path in (sequence / "input", sequence))
    assert (own & true).sum() > 0.5 * (own | true).sum()


def test_unfit_lessons_are_named(sequence):
    shutil.copytree(sequence, sequence.with_name("other"))
    for path, method, cause in (
        (sequence / "absent", "convnet", "no such file"),
        (sequence / "input", "fgsegnet", "needs labels"),
        (sequence, "fgsegnet", "has 20 frames to learn from, and fgsegnet needs 50"),
        (sequence, "bsuv-net", "needs several"),
        (sequence.parent, "convnet", "holds 2 sequences"),
    ):
        with pytest.raises(InputError, match=cause):
            gather(path, method)


@pytest.mark.parametrize(
    ("shape", "level", "cause"),
    [
        ((120, 160), 1, "nothing is foreground"),
        ((120, 160), 255, "nothing is background"),
        ((9, 9), 0, "9x9"),
    ],
)
def test_unfit_labels_are_named(sequence, shape, level, cause):
    for file in (sequence / "groundtruth").iterdir():
        cv2.imwrite(str(file), np.full(shape, level, np.uint8))
    with pytest.raises(InputError, match=cause):
        gather(sequence)


def test_the_output_and_the_extra_are_checked_first(tmp_path, monkeypatch):
    monkeypatch.setattr("edge.cli.train.find_spec", lambda name: name != "torch")
    for out, cause in (("net.txt", "must end in"), ("net.onnx", "needs torch: install edgewatch's `train`")):
        with pytest.raises(InputError, match=cause):
            invoke("train", tmp_path / "visit", "--method", "convnet", "--out", tmp_path / out)
