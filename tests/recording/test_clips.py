"""From frames to clips on disk, with no threads in between."""

import json
import shutil
import struct
import time
from concurrent.futures import Future
from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from edge.capture import open_source
from edge.capture.simulated import DOOR, MIDDLE, Person, Scene
from edge.errors import InputError
from edge.frame import Frame
from edge.occupancy.events import ANOTHER, Event
from edge.outputs.contract import Moment
from edge.outputs.recording import library, preroll, segmenter
from edge.outputs.recording.library import Clip, new_name
from edge.outputs.recording.mp4 import FRAGMENT_S
from edge.outputs.recording.replay import replay_settings
from edge.pantilt.mosaic.areas import AreaGeometry
from edge.pantilt.pose.geometry import Lens, Pose
from edge.pantilt.view import View
from edge.pipeline.pipeline import Pipeline
from edge.settings.load import load_settings
from tests.support.command import invoke
from tests.support.studio import Studio

HALL = "zones.hall.polygon=[[0, 0], [0.7, 0], [0.7, 1], [0, 1]]"
SETTINGS = load_settings(None, [HALL, "recording.before_s=3", "recording.after_s=1", "mqtt.password=sesame"])
ARRIVES_S = 9
ALERT = Event("tamper", "on", 0)


@cache
def visit():
    pipeline, scene = Pipeline(SETTINGS), Scene(Person(at=ARRIVES_S, place=DOOR).walk(MIDDLE), seconds=20)
    return [Moment(frame, pipeline.process(frame), SETTINGS) for frame in scene]


def at(t, settings=SETTINGS):
    """The empty room."""
    first = visit()[0]
    return Moment(replace(first.frame, t=t), first.report, settings)


def test_a_second_arrival_gives_a_clip_and_a_departure_none(tmp_path):
    studio = Studio(tmp_path)
    counts = {8: (2, ANOTHER), 15: (1, "someone left")}
    for t in np.arange(0, 20, 0.5).tolist():
        moment = at(t)
        if t in counts:
            event = Event("count", "changed", t, "hall", counts[t][1], count=counts[t][0])
            moment = moment._replace(report=replace(moment.report, events=(event,)))
        studio.film([moment])
    assert [clip.title for clip in studio.library.clips.values()] == ["Another arrival: hall"]


def test_an_alert_gives_one_clip_that_replays_to_the_same_alert(tmp_path):
    studio = Studio(tmp_path)
    studio.film(visit())
    ((name, clip),) = studio.library.clips.items()
    times = studio.times(name)
    assert times[0] == 0 and np.allclose(np.diff(times), 0.1, atol=0.002)
    assert clip.seconds == pytest.approx(times[-1] + 0.1, abs=0.01)
    assert clip.seconds < 15
    header = studio.library.path(name, ".mp4").read_bytes().partition(b"mdhd")[2]
    assert struct.unpack_from(">12xII", header) == (1000, round(1000 * clip.seconds))

    video, settings = (studio.library.path(name, suffix) for suffix in (".mp4", ".toml"))
    events = map(json.loads, invoke("analyze", video, "--config", settings, "--json").splitlines())
    alerts = {event["zone"]: event["t"] for event in events if event["type"] == "occupancy"}
    assert set(alerts) == {"all", "hall"}
    assert 3 < alerts["all"] < 3 + FRAGMENT_S + 4, "the clip starts before its cause"
    assert "sesame" not in settings.read_text()
    assert {path.stat().st_mode & 0o077 for path in tmp_path.iterdir()} == {0}


def test_a_quiet_room_writes_nothing_until_the_last_minute_is_saved(tmp_path):
    studio, months = Studio(tmp_path), 1e7
    with pytest.raises(InputError, match="no video"):
        studio.save()
    studio.film(at(months + second) for second in range(200))
    assert not list(tmp_path.iterdir())
    studio.segmenter.save(outcome := Future())
    assert 59 <= studio.times(outcome.result(0))[-1] <= 62


def test_the_encoder_is_replaced_before_its_count_of_frames_overflows(tmp_path, monkeypatch):
    monkeypatch.setattr(preroll, "MAX_FRAMES", 10)
    studio = Studio(tmp_path)
    studio.film(map(at, range(14)))
    assert studio.segmenter._preroll._encoder.frames == 4
    assert studio.times(studio.save()) == list(range(14))


def test_the_video_from_before_a_short_drop_of_the_camera_is_kept(tmp_path):
    studio, times = Studio(tmp_path), [*np.arange(0, 5, 0.5), *np.arange(5.7, 8, 0.5)]
    studio.film(map(at, times[:10]))
    studio.segmenter.pause()
    studio.segmenter.alert(ALERT)
    studio.film(map(at, times[10:]))
    saved = studio.save()
    assert studio.times(saved) == pytest.approx(times)
    (alert,) = (clip for name, clip in studio.library.clips.items() if name != saved)
    assert alert.seconds > SETTINGS.recording.before_s


def test_no_clip_reaches_back_to_before_a_long_outage(tmp_path):
    studio, back_s = Studio(tmp_path), 10 * 86400
    studio.film(map(at, np.arange(0, 5, 0.5)))
    studio.segmenter.pause()
    studio.segmenter.alert(ALERT)
    studio.film(map(at, back_s + np.arange(0, 5, 0.5)))
    studio.save()
    assert [clip.seconds for clip in studio.library.clips.values()] == pytest.approx([2, 5], abs=0.6)


@pytest.mark.parametrize("size", [(8192, 16), (16, 8192), (8191, 17), (17, 17), (2001, 33), (641, 479)])
@pytest.mark.parametrize("withheld", [False, True])
def test_a_picture_of_any_shape_is_recorded_and_can_be_replayed(tmp_path, size, withheld):
    settings = load_settings(None, ["privacy.bed.polygon=[[0, 0], [1, 0], [1, 1]]"] if withheld else [])
    report = replace(visit()[0].report, view=View(sure=False))
    studio, luma = Studio(tmp_path), np.full(size[::-1], 128, np.uint8)
    studio.segmenter.use(settings)
    studio.film(Moment(Frame(luma, None, None, t), report, settings) for t in range(3))
    video = studio.library.path(studio.save(), ".mp4")
    with open_source(load_settings(None, [f"source.url={video}"]).source, replay=True) as source:
        shapes = [frame.y.shape for frame in source]
    assert len(shapes) == 3
    assert shapes[0][1] / shapes[0][0] == pytest.approx(size[0] / size[1], rel=0.1)


def test_endless_movement_does_not_make_an_endless_clip(tmp_path):
    walking = next(one.report for one in visit() if any(k.confirmed for k in one.report.tracks))
    studio = Studio(tmp_path)
    studio.segmenter.alert(ALERT)
    studio.film(at(second)._replace(report=replace(walking, events=())) for second in range(150))
    assert [clip.seconds for clip in studio.library.clips.values()] == [
        pytest.approx(segmenter.LONGEST_S, abs=3)
    ]


def test_video_from_before_a_privacy_area_never_reaches_the_disk(tmp_path):
    studio = Studio(tmp_path)
    studio.film(map(at, range(5)))
    studio.segmenter.use(load_settings(None, ["privacy.bed.polygon=[[0, 0], [1, 0], [1, 1]]"]))
    studio.film(map(at, range(5, 8)))
    with pytest.raises(InputError, match="no video"):
        studio.save()


@pytest.mark.parametrize("tail", [b"", bytes(5000)], ids=["cut short", "padded with zeros"])
def test_a_clip_plays_after_a_power_cut(tmp_path, tail):
    studio = Studio(tmp_path)
    studio.film(visit()[:125])
    ((name, clip),) = studio.library.clips.items()
    assert clip.seconds is None
    video, before = studio.library.path(name, ".mp4"), studio.times(name)
    video.write_bytes(video.read_bytes() + tail if tail else video.read_bytes()[:-100])

    after = Studio(tmp_path)
    assert after.times(name)[-1] >= before[-1] - FRAGMENT_S - 0.01
    assert after.library.clips[name].seconds == pytest.approx(after.times(name)[-1] + 0.1, abs=0.01)


def put(shelf, age_days, size):
    name = new_name(start := time.time() - age_days * 86400)
    shelf.begin(name, Clip(time=start, seconds=1), "", b"", bytes(size))
    return name


def test_the_oldest_clips_give_way_to_the_caps_and_other_files_stay(tmp_path):
    (tmp_path / "holiday.mp4").write_text("mine")
    shelf = Studio(tmp_path, max_mb=1).library
    names = [put(shelf, age, 300_000) for age in (30, 20, 8, 2, 1)]
    assert list(shelf.clips) == names[2:]
    assert sum(path.stat().st_size for path in tmp_path.iterdir()) <= 1e6
    assert list(Studio(tmp_path).library.clips) == names[3:]
    assert {path.stem for path in tmp_path.iterdir()} == {*names[3:], "holiday"}


@pytest.mark.parametrize("running", [True, False])
def test_setting_the_clock_does_not_age_a_clip_but_time_does(tmp_path, monkeypatch, running):
    studio, date = Studio(tmp_path), time.time
    studio.film(map(at, range(3)))
    name = studio.save()
    monkeypatch.setattr(time, "time", lambda: date() + 8 * 86400)
    shelf = studio.library if running else Studio(tmp_path).library
    shelf.prune()
    assert shelf.clips[name].time == pytest.approx(time.time(), abs=600)

    monkeypatch.setattr(library, "boot_id", lambda: "the next boot")
    assert name in Studio(tmp_path).library.clips
    monkeypatch.setattr(time, "time", lambda: date() + 16 * 86400)
    assert not Studio(tmp_path).library.clips


def test_a_nearly_full_disk_is_left_alone_and_so_are_the_clips(tmp_path, monkeypatch):
    studio = Studio(tmp_path)
    kept = put(studio.library, 1, 1000)
    monkeypatch.setattr(library, "RESERVE_MB", shutil.disk_usage(tmp_path).total // 10**6)
    studio.film(map(at, range(5)))
    with pytest.raises(InputError, match="free"):
        studio.save()
    assert {path.stem for path in tmp_path.iterdir()} == {kept}
    monkeypatch.undo()
    assert studio.times(studio.save())
    assert not studio.library.problem


def test_a_clip_that_starts_turned_has_its_zones_where_they_were_seen(tmp_path):
    start = View.at(AreaGeometry(Lens(240, 320, 200)), Pose.facing(12, 4))
    (tmp_path / "clip.toml").write_text(replay_settings("clip", SETTINGS, start))
    replayed = load_settings(tmp_path / "clip.toml", []).zones["hall"]
    assert np.allclose(View().corners(replayed), start.corners(SETTINGS.zones["hall"]), atol=0.005)
