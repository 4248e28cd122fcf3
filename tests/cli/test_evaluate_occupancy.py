import json
import shutil

import pytest

from edge.capture.simulated import SOFA, Person, Scene
from edge.errors import InputError
from tests.support.command import invoke
from tests.support.videos import write_video

SETTINGS = """
occupancy.clear_after_s = 1
zones.sofa.polygon = [[0.4, 0.3], [0.8, 0.3], [0.8, 0.9], [0.4, 0.9]]
"""


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    """Someone is in view from about 3 s to 17 s, and on the sofa from 7 s to 13 s."""
    scene = Scene(Person(at=3).walk(SOFA).sit(3).leave(), seconds=26)
    return write_video(tmp_path_factory.mktemp("video") / "hall.mp4", scene)


@pytest.fixture
def clips(video, tmp_path):
    shutil.copy(video, tmp_path)
    (tmp_path / "hall.toml").write_text(SETTINGS)
    (tmp_path / "hall.txt").write_text("0-3 nobody\n0:03-0:16 1 person\n7-12 people in sofa\n18-end nobody\n")
    return tmp_path


def evaluate(*arguments):
    return json.loads(invoke("evaluate", *arguments, "--json"))["methods"]


def test_a_folder_is_scored_by_recording_and_in_total(clips, video):
    for name in ("unlabelled.mp4", "wrong.MP4"):
        shutil.copy(video, clips / name)
    (clips / "wrong.txt").write_text("0-10 nobody")
    (result,) = evaluate(clips)
    hall, wrong = result["recordings"]
    assert (hall["config"], wrong["config"]) == (str(clips / "hall.toml"), None)
    assert list(hall["zones"]) == ["all", "sofa"]
    for zone in hall["zones"].values():
        assert (zone["visits"], zone["found"], zone["faults"]) == (1, 1, [])
        assert zone["longest_delay_s"] < 2 and zone["time_right"] > 0.85
    assert [fault["kind"] for fault in wrong["zones"]["all"]["faults"]] == ["false alert"]
    assert (result["total"]["visits"], result["total"]["false_alerts"]) == (1, 1)
    assert (result["total_of_zones"]["visits"], result["total_of_zones"]["false_alerts"]) == (1, 0)


def test_the_command_line_overrides_a_video_s_settings_and_the_table_lists_faults(clips):
    options = "--set", "occupancy.confirm_after_s=600", "--method", "sigma-delta"
    heading, hall, _, total, _, *faults = invoke("evaluate", clips / "hall.mp4", *options).splitlines()
    assert heading.split()[:3] == ["sigma-delta", "Visits", "Found"]
    assert hall.split()[:4] == ["hall.mp4", "1", "0", "-"] and total.split()[1:] == hall.split()[1:]
    assert faults == ["hall.mp4: missed at 3.0 s", "hall.mp4, sofa: missed at 7.0 s"]


def test_mistakes_are_named(clips, video):
    (clips / "hall.txt").write_text("0-1:00 nobody")
    for arguments, cause in (
        ([video], "hall.txt: the labels cannot be read"),
        ([video.parent], "no video with its labels"),
        ([clips / "hall.txt"], "give the video"),
        ([clips, "--raw"], "--raw is for sequences"),
        ([clips], "line 1: .* lasts 26.0 s"),
    ):
        with pytest.raises(InputError, match=cause):
            invoke("evaluate", *arguments)
