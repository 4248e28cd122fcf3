import json
import subprocess
import sys

import cv2
import numpy as np
import pytest

from edge.background import CORE_METHODS
from edge.errors import InputError
from tests.support.command import invoke

QUICK = ("--size", "64x48", "--frames", 4)


def folder_of(path, frames):
    for number in range(frames):
        cv2.imwrite(str(path / f"{number}.png"), np.full((48, 64, 3), number, np.uint8))
    return path


def test_every_core_method_is_set_beside_mog2_on_the_same_input():
    report = json.loads(invoke("bench", "--json", "--size", "33x17", *QUICK))
    assert report["source"] == "simulated"
    timings = {(t["method"], t["colour"], t["width"]): t for t in report["timings"]}
    assert len(timings) == 2 * (len(CORE_METHODS) + 2)
    for (method, colour, width), timing in timings.items():
        peer = timings["OpenCV MOG2", colour, width]
        assert timing["times_mog2"] == pytest.approx(peer["microseconds"] / timing["microseconds"])
        assert method == "OpenCV MOG2" or colour == (method == "hybrid")


def test_the_table_names_the_footage_and_follows_the_settings(tmp_path):
    settings = f"source.url={folder_of(tmp_path, 5)}", "detector.method=vibe", "detector.options.samples=7"
    lines = invoke("bench", "--method", "vibe", *QUICK, *(f"--set={s}" for s in settings)).splitlines()
    assert lines[0].startswith(str(tmp_path))
    assert lines[-3].endswith("64x48")
    assert lines[-1].split()[:3] == ["vibe,", "grey", "7"]


def test_narrow_compiles_for_128_bits():
    command = [sys.executable, "-m", "edge", "bench", "--json", "--narrow", "--method", "sigma-delta", *QUICK]
    assert json.loads(subprocess.check_output(list(map(str, command))))["vector_bits"] == 128


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--size", "640"], "--size '640'"),
        (["--size", "9000x9000"], "16 to 4096"),
        (["--method", "vibes"], "Did you mean 'vibe'"),
        (["missing.mp4"], "missing.mp4"),
    ],
)
def test_a_mistake_is_named(arguments, message):
    with pytest.raises(InputError, match=message):
        invoke("bench", *arguments)


def test_too_little_footage_is_refused(tmp_path):
    with pytest.raises(InputError, match="has 2 frames"):
        invoke("bench", folder_of(tmp_path, 2), *QUICK)
