"""The Jetson's reader on the real gst-launch-1.0, with the test source in place of Argus."""

import os
import signal
from itertools import islice
from pathlib import Path

import pytest

from edge.capture import SourceError, open_source
from edge.outputs.pictures.convert import to_bgr
from edge.settings.source import Source
from tests.support import argus
from tests.support.waiting import until


@pytest.fixture
def attach(tmp_path, monkeypatch):
    return lambda **habits: monkeypatch.setenv("PATH", argus.install(tmp_path, **habits))


def capture(count, url="jetson", **settings):
    with open_source(Source(url=url, **{"timeout_s": 30, "fps": 20} | settings)) as source:
        return list(islice(source, count))


def all_gone(folder):
    return not any(Path(f"/proc/{launch['pid']}").exists() for launch in argus.launches(folder))


@pytest.mark.parametrize(("width", "shape"), [(320, (180, 320)), (330, (184, 328)), (4000, (720, 1280))])
def test_frames_have_the_sensors_shape_and_stay_in_step(attach, tmp_path, width, shape):
    attach()
    frames = capture(4, width=width)
    assert [frame.y.shape for frame in frames] == [shape] * 4
    assert frames[0].t == 0 < frames[1].t
    blue, green, red = to_bgr(frames[-1])[2:-2, 2:-2].reshape(-1, 3).T
    assert red.min() > 220 and max(blue.max(), green.max()) < 35
    until(lambda: all_gone(tmp_path), "GStreamer to end")


def test_settings_reach_argus(attach, tmp_path):
    attach()
    (frame,) = capture(1, "jetson:1", fps=60, rotate=90, exposure_ev=-1, exposure_ms=10, gain=2)
    assert frame.y.shape == (640, 360)
    assert set(argus.launches(tmp_path)[-1]["arguments"]) >= {
        "sensor-id=1",
        "sensor-mode=0",
        "exposurecompensation=-1.0",
        "exposuretimerange=10000000 10000000",
        "gainrange=2 2",
        "video/x-raw(memory:NVMM),format=NV12,width=1280,height=720,framerate=21/1",
    }


def test_a_stalled_child_is_noticed_and_ended(attach, tmp_path):
    attach()
    with (
        open_source(Source(url="jetson", timeout_s=3)) as source,
        pytest.raises(SourceError, match="for 3 s"),
    ):
        for _ in source:
            os.kill(argus.launches(tmp_path)[-1]["pid"], signal.SIGSTOP)
    until(lambda: all_gone(tmp_path), "GStreamer to end")


def test_the_signal_that_stops_a_service_leaves_the_child_to_be_ended_in_order(attach, tmp_path):
    attach()
    with open_source(Source(url="jetson", timeout_s=30, fps=20)) as source:
        frames = iter(source)
        next(frames)
        os.kill(argus.launches(tmp_path)[-1]["pid"], signal.SIGTERM)
        assert len(list(islice(frames, 10))) == 10
    until(lambda: all_gone(tmp_path), "GStreamer to end")


def test_a_child_that_ends_is_noticed(attach):
    attach(source="num-buffers=2")
    with pytest.raises(SourceError, match="jetson: GStreamer ended"):
        capture(10)


@pytest.mark.parametrize(
    ("complaint", "cause"),
    [
        ("No cameras available", "found no camera"),
        ("Failed to create CaptureSession", "another program is using the camera"),
        ("Something new", "execute:751 Something new"),
    ],
)
def test_what_argus_says_becomes_a_cause(attach, complaint, cause):
    attach(complaint=complaint)
    with pytest.raises(SourceError, match=cause):
        capture(1)


def test_missing_software_is_named(tmp_path, monkeypatch):
    if not Path("/etc/nv_tegra_release").exists():
        with pytest.raises(SourceError, match="nvidia-l4t-gstreamer"):
            capture(1)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(SourceError, match=r"gstreamer1\.0-tools"):
        capture(1)
