import json
import shutil
from statistics import fmean

import cv2
import numpy as np
import pytest

from edge import create_detector
from edge.capture.simulated import DOOR, SOFA, WINDOW, Person, Pet, Scene
from edge.errors import InputError
from tests.support.command import invoke
from tests.support.videos import write_picture, write_sequence


@pytest.fixture(scope="module")
def tree(tmp_path_factory):
    root = tmp_path_factory.mktemp("data set")
    for name, actor in (
        ("people/sofa", Person(0.3, DOOR).walk(SOFA)),
        ("people/window", Person(0.3, WINDOW).walk(DOOR)),
        ("pets/cat", Pet(0.3, DOOR).walk(SOFA)),
    ):
        write_sequence(root / name, Scene(actor, seconds=1.6, width=160, height=120, fps=25), 101, 121)
    (root / "README.txt").write_text("A stray file")
    return root


@pytest.fixture
def sequence(tree, tmp_path):
    return shutil.copytree(tree / "people" / "sofa", tmp_path / "people" / "sofa")


def evaluate(*arguments):
    return json.loads(invoke("evaluate", "--json", *arguments))["methods"]


def pixels(folder):
    return evaluate(folder, "--raw", "--method", "sigma-delta")[0]["sequences"][0]["pixels"]


def grey(path):
    return cv2.imread(str(path), cv2.IMREAD_GRAYSCALE)


def f_measure(folder, masks):
    truth = np.array([grey(folder / "groundtruth" / f"gt{number:06d}.png") for number in range(121, 141)]) > 0
    found = np.array(masks[20:]) > 0
    return 2 * (truth & found).sum() / (truth.sum() + found.sum())


def test_it_scores_the_masks_that_analyze_writes(sequence, tmp_path):
    invoke("analyze", sequence / "input", "--masks", tmp_path / "masks")
    expected = f_measure(sequence, [grey(file) for file in sorted((tmp_path / "masks").iterdir())])
    assert evaluate(sequence)[0]["overall"]["f_measure"] == pytest.approx(expected)
    assert expected > 0.3


def test_raw_scores_the_bare_model_with_a_median(sequence):
    detector = create_detector("vibe", radius=12)
    frames = (cv2.imread(str(file)) for file in sorted((sequence / "input").iterdir()))
    expected = f_measure(sequence, [cv2.medianBlur(detector.apply(frame), 5) for frame in frames])
    (result,) = evaluate(sequence, "--raw", "--method", "vibe", "--set", "detector.options.radius=12")
    assert result["overall"]["f_measure"] == pytest.approx(expected, abs=0.01)


def test_sequences_are_averaged_by_category_first(tree):
    (result,) = evaluate(tree, "--raw")
    sofa, window, cat = (sequence["recall"] for sequence in result["sequences"])
    assert result["categories"]["people"]["recall"] == pytest.approx(fmean([sofa, window]))
    assert result["overall"]["recall"] == pytest.approx(fmean([fmean([sofa, window]), cat]))
    assert evaluate(tree / "people", "--raw")[0]["overall"] == result["categories"]["people"]


def test_only_labelled_frames_within_both_regions_count(sequence):
    def scored():
        counts = pixels(sequence)
        return counts["tp"] + counts["fp"] + counts["fn"] + counts["tn"]

    assert scored() == 20 * 160 * 120
    (sequence / "groundtruth" / "gt000130.png").unlink()
    write_picture(sequence / "ROI.bmp", np.pad(np.full((120, 100), 255, np.uint8), ((0, 0), (0, 60))))
    assert scored() == 19 * 100 * 120
    (sequence / "temporalROI.txt").unlink()
    assert scored() == 39 * 100 * 120


@pytest.mark.parametrize("text", ["\ufeff121 140\r\n", "121\t140\n\n", " 121, 140", "121\n999"])
def test_a_temporal_region_as_people_save_it(sequence, text):
    clean = pixels(sequence)
    (sequence / "temporalROI.txt").write_bytes(text.encode())
    assert pixels(sequence) == clean


def test_several_methods_are_ranked_and_plotted(tree, tmp_path):
    methods = "--method", "sigma-delta", "--method", "vibe", "--raw"
    output = invoke("evaluate", tree, *methods, "--plot", tmp_path / "chart.svg")
    results = evaluate(tree, *methods)
    assert results[0]["average_rank"] <= 1.5 <= results[1]["average_rank"]
    heading, *rows = output.split("\n\n")[-1].splitlines()
    assert heading.split()[:4] == ["Ranking", "Average", "rank", "Recall"]
    for row, result in zip(rows, results, strict=True):
        assert row.split()[:3] == [
            result["method"],
            f"{result['average_rank']:.2f}",
            f"{result['overall']['recall']:.4f}",
        ]
        assert result["ms_per_frame"] > 0
        assert result["method"] in (tmp_path / "chart.svg").read_text()


@pytest.mark.parametrize(
    ("file", "content", "cause"),
    [
        ("temporalROI.txt", b"140 121", "temporalROI.txt: must be"),
        ("temporalROI.txt", b"", "temporalROI.txt: must be"),
        ("temporalROI.txt", b"500 600", "no labels for frames 500 to 600"),
        ("groundtruth/gt000125.png", b"", "gt000125.png: is damaged"),
        ("groundtruth/gt000125.png", np.zeros((20, 30), np.uint8), "gt000125.png: is 30x20"),
        ("groundtruth/gt125.png", np.zeros((120, 160), np.uint8), "same frame number"),
        ("input/in000125.jpg", np.zeros((20, 30), np.uint8), "in000125.jpg: is 30x20"),
        ("input/in000105.jpg", b"", "in000105.jpg is damaged"),
        ("input/in000125.jpg", None, "gt000125.png: has no frame"),
    ],
)
def test_a_faulty_sequence_is_refused_by_file(sequence, file, content, cause):
    (sequence / file).unlink(missing_ok=True)
    if isinstance(content, bytes):
        (sequence / file).write_bytes(content)
    elif content is not None:
        write_picture(sequence / file, content)
    with pytest.raises(InputError, match=cause):
        pixels(sequence)


def test_a_wrong_folder_method_or_chart_is_refused(tree, tmp_path):
    for arguments, cause in (
        ([tmp_path / "missing"], "missing: No such file"),
        ([tmp_path], "holds no sequence"),
        ([tree, "--method", "vibes"], "vibe-reduced"),
        ([tree, "--plot", tree / "pets/cat/groundtruth/gt000101.png"], "among the input's frames"),
    ):
        with pytest.raises(InputError, match=cause):
            invoke("evaluate", *arguments)
