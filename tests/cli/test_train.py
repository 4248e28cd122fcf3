"""What comes before the training itself, which needs PyTorch: `scripts/learned_figures.py` runs that."""

import os
import resource
import shutil
import sys
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from edge.capture.simulated import DOOR, SOFA, Person, Scene
from edge.errors import InputError
from edge.settings.load import load_settings
from edge.training import examples
from edge.training.pretrained import weights_file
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


def test_a_long_recording_is_read_only_so_far_and_the_user_is_told(sequence, monkeypatch, capsys):
    monkeypatch.setattr(examples, "SETTLING_FRAMES", 20)
    for frames, told in (35, True), (1000, False):
        (scene,) = examples.gather(sequence / "input", "convnet", load_settings(None, []), 0, frames)
        assert (len(scene) == 15) == ("first 35 frames" in capsys.readouterr().err) == told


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


@pytest.mark.parametrize("kind", ["privacy", "ignore"])
def test_what_is_not_watched_is_not_taught_as_background(sequence, monkeypatch, kind):
    monkeypatch.setattr(examples, "SETTLING_FRAMES", 20)
    settings = load_settings(None, [f"{kind}.top.polygon=[[0, 0], [1, 0], [1, 0.5], [0, 0.5]]"])
    (scene,) = examples.gather(sequence / "input", "convnet", settings, 0)
    labelled = np.isin([example.truth for example in scene], (0, 255))
    assert not labelled[:, :60].any() and labelled[:, 70:].all()


def test_a_failed_write_keeps_the_former_network(tmp_path, monkeypatch):
    monkeypatch.setattr("edge.cli.train.find_spec", bool)
    monkeypatch.setattr(examples, "gather", lambda *_: [])
    monkeypatch.setattr("edge.training.loop", SimpleNamespace(train=lambda *_: bytes(1 << 23)), raising=False)
    (out := tmp_path / "net.onnx").write_text("former")
    out.chmod(0o640)
    command = "train", tmp_path / "visit", "--method", "convnet", "--out", out
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 22, limits[1]))
    try:
        with pytest.raises(InputError, match="cannot be written"):
            invoke(*command)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert out.read_bytes() == b"former"
    invoke(*command)
    assert (out.stat().st_size, out.stat().st_mode & 0o777) == (1 << 23, 0o640)


def test_the_encoder_is_asked_for_only_once_and_without_telemetry(monkeypatch):
    asked = []
    hub = SimpleNamespace(
        hf_hub_download=lambda _, file: asked.append(os.environ["HF_HUB_DISABLE_TELEMETRY"]) or file,
        try_to_load_from_cache=lambda _, file: file if asked else None,
    )
    monkeypatch.setitem(sys.modules, "huggingface_hub", hub)
    monkeypatch.setattr(os, "environ", {})
    assert weights_file("encoder") == weights_file("encoder")
    assert asked == ["1"]
