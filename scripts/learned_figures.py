"""Trains the learned methods as a user would, and scores each only on frames that it was not trained on.

    python scripts/learned_figures.py DATASET WORK [convnet] [fgsegnet] [bsuv-net]

DATASET holds the sequences named below, in CDnet's layout. WORK is a new folder, for the splits and the
networks. It needs the `train` extra.
"""

import random
import subprocess
import sys
import time
from pathlib import Path

from edge.capture.folder import frame_number, list_pictures
from edge.evaluation.dataset import LabelledSequence

SCENES = ("baseline/highway", "baseline/office")
FOLDS = (
    ("baseline/highway", "indoor/CAVIAR2", "dynamicBackground/canoe"),
    ("baseline/office", "indoor/Board", "shadow/HighwayI"),
)
ONLY_TRAINED_ON = ("bootstrap/CaVignal", "cameraJitter/traffic")
EDGEWATCH = (sys.executable, "-m", "edge")


def linked(folder, files):
    folder.mkdir(parents=True)
    for file in files:
        (folder / file.name).symlink_to(file)
    return folder


def with_labels(folder, sequence, labels):
    """The sequence again, with only these of its labels."""
    linked(folder, [sequence / "input", *sequence.glob("ROI.bmp")])
    linked(folder / "groundtruth", labels)
    return folder


def tree(folder, dataset, names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).symlink_to(dataset / name)
    return folder


def score(folder, method):
    command = [*EDGEWATCH, "evaluate", folder, "--raw", "--method", method]
    subprocess.run(command, check=True)


def prove(title, method, lessons, test):
    model, start = lessons.with_suffix(".onnx"), time.monotonic()
    subprocess.run([*EDGEWATCH, "train", lessons, "--method", method, "--out", model], check=True)
    print(f"== {title}, trained in {time.monotonic() - start:.0f} s", flush=True)
    score(test, f"{method}={model}")


def convnet(dataset, work):
    for name in SCENES:
        sequence = dataset / name
        labels = list(LabelledSequence(sequence).labels.values())
        first, second = labels[: len(labels) // 2], labels[len(labels) // 2 :]
        test = with_labels(work / "test" / name, sequence, second)
        prove("from labels", "convnet", with_labels(work / "labels" / name, sequence, first), test)
        frames = [f for f in list_pictures(sequence / "input") if frame_number(f) < frame_number(second[0])]
        prove("from edgewatch's own masks", "convnet", linked(work / "plain" / name, frames), test)
        score(test, "hybrid")


def fgsegnet(dataset, work):
    for name in SCENES:
        sequence = dataset / name
        labels = list(LabelledSequence(sequence).labels.values())
        random.Random(0).shuffle(labels)
        lessons = with_labels(work / "labels" / name, sequence, labels[:200])
        prove(
            "from 200 frames", "fgsegnet", lessons, with_labels(work / "test" / name, sequence, labels[200:])
        )


def bsuv_net(dataset, work):
    for number, (unseen, seen) in enumerate((FOLDS, FOLDS[::-1])):
        test = tree(work / f"test{number}", dataset, unseen)
        lessons = tree(work / f"labels{number}", dataset, seen + ONLY_TRAINED_ON)
        prove("on scenes that it never saw", "bsuv-net", lessons, test)
        score(test, "vibe")


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    proofs = {"convnet": convnet, "fgsegnet": fgsegnet, "bsuv-net": bsuv_net}
    for method in sys.argv[3:] or proofs:
        proofs[method](Path(sys.argv[1]).absolute(), Path(sys.argv[2]).absolute() / method)
