"""What each release stored opens whole. Never write these files anew: migrate them as they are read.

Its daemon wrote `state` while watching the simulated room at 160x120. A zone, an ignored area and a privacy
area were drawn, the camera turned 20° to the right, and someone came in and stood (0.1.0) or sat still.
The three pictures beside that folder are frames of the same scene.
"""

import json
import shutil
import time
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np
import pytest

from edge.cli.show import stored_stack
from edge.frame import Frame
from edge.occupancy.events import STILL_THERE
from edge.outputs.recording.library import Library
from edge.outputs.recording.privacy import may_show
from edge.outputs.web.history import History
from edge.outputs.web.journal import Journal
from edge.service import memory_format
from edge.service.custodian import Custodian
from edge.service.handover import Handover
from tests.support.command import invoke


class Release(NamedTuple):
    version: str
    stopped_at: int
    clip: str
    clip_at: int
    clip_s: float
    clip_frames: int

    @property
    def folder(self):
        return Path(__file__).with_name(self.version)


RELEASES = [
    Release("0.1.0", 1798913227, "20270102-180654-b2d6bb", 1798913215, 6.016, 60),
    Release("0.2.0", 1799088052, "20270104-184033-2bef8f", 1799088034, 6.088, 60),
]
ZONE = "coin salé"
WINDOW = ((0.8, 0.1), (0.95, 0.1), (0.95, 0.4), (0.8, 0.4))


@pytest.fixture(params=RELEASES, ids=lambda release: release.version)
def release(request):
    return request.param


@pytest.fixture
def state(release, tmp_path, monkeypatch):
    """A minute later and after a reboot, so that neither the occupant nor the clip has expired."""
    monkeypatch.setattr(time, "time", lambda: release.stopped_at + 60)
    monkeypatch.setattr(memory_format, "boot_id", lambda: "another")
    return shutil.copytree(release.folder / "state", tmp_path / "state")


def settings_of(state):
    return stored_stack(None, [f"state.directory={state}"]).settings


def recalled(state):
    return Custodian(state, state / "memory.npz", True, Handover()).pipeline(settings_of(state))


def watch(pipeline, file):
    with np.load(file) as planes:
        return [pipeline.process(Frame(planes["y"], planes["u"], planes["v"], n / 10)) for n in range(40)]


def test_remote_changes(state):
    settings = settings_of(state)
    assert settings.occupancy.clear_after_s == 30
    assert settings.zones[ZONE].polygon == ((0.3, 0.2), (1, 0.2), (1, 1), (0.3, 1))
    assert settings.zones[ZONE].sensitivity == 60
    assert settings.ignore["clock"].anchor == "picture"
    assert settings.privacy["window"].polygon == WINDOW


@pytest.mark.parametrize("lost", ["remote.json", "privacy.json"])
def test_either_copy_of_the_privacy_areas(state, lost):
    (state / lost).unlink()
    assert settings_of(state).privacy["window"].polygon == WINDOW


def test_no_array_of_the_memory_is_passed_over(state):
    """A plane that was renamed would otherwise start empty, without a word."""
    kept = recalled(state).remember()
    with np.load(state / "memory.npz") as stored:
        arrays = {name.removeprefix("memory/"): stored[name] for name in stored if "/" in name}
    del arrays["occupants"]  # They count only once a frame has shown them, as in the next test.
    assert kept["tick"] >= arrays.pop("tick")  # It moves on with the stop.
    assert len(arrays) == 22
    for name, array in arrays.items():
        np.testing.assert_array_equal(kept[name], array, name)


def test_the_occupant_is_still_there(release, state):
    reports = watch(recalled(state), release.folder / "occupied.npz")
    events = [event for report in reports for event in report.events if event.type == "occupancy"]
    assert [(event.zone, event.state, event.reason) for event in events] == [
        ("all", "on", STILL_THERE),
        (ZONE, "on", STILL_THERE),
    ]


@pytest.mark.parametrize(("picture", "yaw_deg"), [("home", 0), ("turned", 20)])
def test_the_camera_is_placed_and_the_empty_room_is_known(release, state, picture, yaw_deg):
    reports = watch(recalled(state), release.folder / f"{picture}.npz")
    assert (reports[0].view.sure, reports[0].tracking) == (True, "ok")
    assert reports[0].view.yaw_deg == pytest.approx(yaw_deg, abs=1)
    assert not any(report.zones["all"].motion for report in reports)
    assert picture == "home" or not reports[-1].tracks


def test_the_clip_is_listed_shown_and_replayed(release, state):
    settings = settings_of(state)
    library = Library(state / "clips", settings.recording)
    library.load()
    clip, video = library.clips[release.clip], library.path(release.clip, ".mp4")
    assert (clip.title, clip.seconds, round(clip.time)) == ("Occupancy", release.clip_s, release.clip_at)
    assert may_show(clip.covered, settings)
    assert library.path(release.clip, ".jpg").exists()
    with av.open(video) as container:
        assert len(list(container.decode(video=0))) == release.clip_frames
    lines = invoke("analyze", video, "--config", library.path(release.clip, ".toml"), "--json").splitlines()
    assert {one["zone"] for one in map(json.loads, lines) if one["type"] == "occupancy"} == {"all", ZONE}


def test_the_timeline(state):
    history, stored = History(), json.loads((state / "timeline.json").read_bytes())
    history.restore(Journal(state).read())
    record = history.record().model_dump(mode="json")
    assert record["events"] == stored["events"]
    assert {zone: changes[:-1] for zone, changes in record["timeline"].items()} == stored["timeline"]
