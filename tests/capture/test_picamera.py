import ast
import gc
import inspect
import os
import sys
from importlib.machinery import PathFinder
from itertools import islice, product
from pathlib import Path

import numpy as np
import pytest

from edge.capture import SourceError, csi, open_source
from edge.capture.gate import FrameGate
from edge.capture.picamera import BUFFERS, full_view_mode
from edge.capture.source import flip, turn
from edge.frame import Frame
from edge.outputs.pictures import make_picture
from edge.pipeline.pipeline import Pipeline
from edge.settings.load import load_settings
from edge.settings.source import Source
from tests.support import picamera
from tests.support.waiting import until


@pytest.fixture
def rig(monkeypatch):
    modules = {}
    rig = picamera.install(modules)
    for name, module in modules.items():
        monkeypatch.setitem(sys.modules, name, module)
    yield rig
    until(lambda: not any(camera.is_open for camera in rig.cameras), "the camera to be closed", 30)


def capture(count=1, url="picamera", **settings):
    with open_source(Source(url=url, **{"width": 320, "snapshot_width": 640} | settings)) as source:
        return list(islice(source, count))


def same(frame, planes):
    return np.array_equal(frame.y, planes[0]) and np.array_equal(frame.v, planes[2])


@pytest.mark.parametrize("alignment", [2, 64, 128])
def test_frames_are_the_cameras_own_memory_without_its_padding(rig, alignment):
    rig.alignment = alignment
    (frame,) = capture(width=330)
    assert same(frame, picamera.scene((330, 186))) and frame.full_range
    assert same(frame.enlarge(), picamera.scene((640, 360)))
    assert frame.u.min() == frame.u.max() != picamera.PADDING
    buffers = [np.frombuffer(each["lores"], np.uint8) for each in rig.cameras[0].buffers]
    assert any(all(np.shares_memory(b, plane) for plane in (frame.y, frame.u, frame.v)) for b in buffers)


def test_frames_that_are_kept_neither_change_nor_starve_the_camera(rig):
    with open_source(Source(url="picamera", width=64, snapshot_width=128)) as source:
        # A slice alone must be enough to keep a buffer from the camera.
        kept = [(frame.u[1:], int(frame.u[0, 0])) for frame in islice(source, 3 * BUFFERS)]
    assert len({number for _, number in kept}) == len(kept)
    assert all((plane == number).all() for plane, number in kept)


def test_buffers_go_back_without_the_garbage_collector(rig):
    gc.disable()
    try:
        with open_source(Source(url="picamera", width=64, snapshot_width=128)) as source:
            frames = iter(source)
            frame = next(islice(frames, 3 * BUFFERS, None))
    finally:
        gc.enable()
    assert any(np.shares_memory(frame.y, np.frombuffer(b["lores"], np.uint8)) for b in rig.cameras[0].buffers)


def test_frames_that_are_passed_over_need_no_copies(rig):
    rest_until, frames = [0], []
    with open_source(Source(url="picamera", width=64, snapshot_width=128, fps=30)) as source:
        for frame in islice(source.frames(FrameGate(wanted=lambda t: t >= rest_until[0])), 5):
            rest_until[0] = frame.t + 4.5 / 30
            buffers = [np.frombuffer(each["lores"], np.uint8) for each in rig.cameras[0].buffers]
            frames += [any(np.shares_memory(f.y, b) for b in buffers) for f in (*frame.look_back(), frame)]
            del frame
    assert len(frames) > 5
    assert all(frames)


def test_time_is_the_sensors(rig):
    frames = capture(5, fps=4)
    assert [f.t for f in frames] == pytest.approx([(int(f.u[0, 0]) - frames[0].u[0, 0]) / 4 for f in frames])


@pytest.mark.parametrize(
    ("modes", "fps", "size", "depth"),
    [
        (picamera.IMX708, 10, (2304, 1296), 10),
        (picamera.IMX708, 100, (2304, 1296), 10),
        (picamera.IMX219, 10, (1640, 1232), 10),
        (picamera.IMX477, 15, (2028, 1520), 12),
    ],
)
def test_the_sensor_mode_sees_everything(rig, modes, fps, size, depth):
    rig.modes = modes
    (frame,) = capture(fps=fps)
    assert rig.cameras[0].config["sensor"] == {"output_size": size, "bit_depth": depth}
    assert frame.y.shape[1] / frame.y.shape[0] == pytest.approx(size[0] / size[1], rel=0.01)


def test_a_slow_mode_gives_way_to_a_quick_one():
    slow, quick = (
        {**picamera.IMX708[1], "size": (side, side), "fps": fps} for side, fps in [(8, 5), (16, 30)]
    )
    assert full_view_mode([slow, quick], 10) is quick


@pytest.mark.parametrize("can_flip", [True, False])
def test_every_orientation_is_that_of_any_other_source(rig, can_flip):
    rig.can_flip = can_flip
    for quarters, horizontal, vertical in product(range(4), (False, True), (False, True)):
        until(lambda: not any(camera.is_open for camera in rig.cameras))
        (frame,) = capture(rotate=90 * quarters, flip_horizontal=horizontal, flip_vertical=vertical)
        for got, size in (frame, (320, 180)), (frame.enlarge(), (640, 360)):
            wanted = flip(turn(Frame(*picamera.scene(size), 0), quarters), horizontal, vertical)
            assert same(got, (wanted.y, wanted.u, wanted.v)), (quarters, horizontal, vertical)


def test_pictures_come_from_the_large_stream_with_privacy_areas_black(rig):
    (frame,) = capture()
    settings = load_settings(None, ["privacy.door.polygon=[[0.5, 0.5], [1, 0.5], [1, 1], [0.5, 1]]"])
    picture = make_picture(frame, Pipeline(settings).process(frame), settings, max_width=1280, layers=())
    assert picture.shape == (360, 640, 3)
    assert not picture[180:, 320:].any() and picture[200:, :300].any(axis=2).all()


def test_one_stream_is_enough(rig):
    (frame,) = capture(snapshot_width=0)
    assert frame.enlarge is None and same(frame, picamera.scene((320, 180)))


def test_focus_and_exposure(rig):
    capture(fps=1000, focus_m=4, autofocus=True, exposure_ev=-1, exposure_ms=10, gain=2)
    assert rig.cameras[0].controls == {
        "FrameDurationLimits": (17849, 17849),
        "AfMode": 0,
        "LensPosition": 0.25,
        "ExposureValue": -1.0,
        "ExposureTime": 10000,
        "AnalogueGain": 2.0,
    }


def test_a_fixed_lens_ignores_focus(rig, caplog):
    rig.offered = picamera.CONTROLS
    assert capture(autofocus=True)
    assert "source.autofocus is ignored" in caplog.text


def test_a_stall_ends_in_an_error_and_frees_the_camera(rig):
    rig.stall_after = 2
    with pytest.raises(SourceError, match="picamera: no picture for"):
        capture(10, timeout_s=0.5)
    until(lambda: not rig.cameras[0].is_open)
    assert capture()


def test_a_busy_camera_is_named_and_leaks_nothing(rig):
    rig.busy = True
    gc.collect()
    before = len(list(Path("/proc/self/fd").iterdir()))
    for _ in range(20):
        with pytest.raises(SourceError, match="another program is using the camera"):
            capture()
    assert len(list(Path("/proc/self/fd").iterdir())) < before + 20


def test_a_barred_memory_heap_is_named(rig):
    rig.heap_barred = True
    with pytest.raises(SourceError, match="add this user to the group `video`"):
        capture()


def test_a_missing_camera_is_named(rig):
    with pytest.raises(SourceError, match="picamera:1: found only 1 camera"):
        capture(url="picamera:1")
    rig.ids = ("/base/scb/pcie@7d500000/pci@0,0/usb@0,0-1.1:1.0-046d:0825",)
    with pytest.raises(SourceError, match="found no camera; check the cable"):
        capture()


def test_a_missing_library_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "libcamera", None)
    with pytest.raises(SourceError, match=r"apt install .* python3-picamera2"):
        capture()


@pytest.mark.parametrize(
    ("names", "source"),
    [
        (["bcm2835-codec-decode", "unicam-image"], "picamera"),
        (["pispbe-input", "rp1-cfe-csi2_ch0"], "picamera"),
        (["vi-output, imx219 9-0010"], "jetson"),
        (["bcm2835-isp-capture0", "HD Pro Webcam C920"], "auto"),
    ],
)
def test_the_default_source_finds_the_attached_camera(tmp_path, monkeypatch, names, source):
    monkeypatch.setattr(csi, "NODES", tmp_path)
    for number, name in enumerate(names):
        (tmp_path / f"video{number}").mkdir()
        (tmp_path / f"video{number}/name").write_text(name + "\n")
    assert open_source(Source()).name == source


@pytest.mark.parametrize("name", ["Picamera2", "CompletedRequest", "MappedArray"])
def test_the_stand_in_has_the_real_signatures(name):
    """By its source, since picamera2 cannot be imported without libcamera."""
    found = PathFinder.find_spec("picamera2", [os.environ.get("PICAMERA2_FOLDER", ""), *sys.path])
    if not found:
        pytest.skip("picamera2 is not installed; scripts/prove-picamera2 fetches it")
    files = [Path(found.origin).with_name(file).read_text() for file in ("picamera2.py", "request.py")]
    (real,) = [node for text in files for node in ast.parse(text).body if getattr(node, "name", "") == name]
    methods = {node.name: node for node in real.body if isinstance(node, ast.FunctionDef)}
    for member, ours in vars(getattr(picamera, name)).items():
        function = getattr(ours, "fget", None) or getattr(ours, "__func__", ours)
        private = member.startswith("_") and not member.endswith("__")
        if not inspect.isfunction(function) or private or (name, member) == ("CompletedRequest", "__init__"):
            continue
        theirs = [argument.arg for argument in methods[member].args.args]
        mine = list(inspect.signature(function).parameters)
        assert mine == [argument for argument in theirs if argument in mine], member
        assert set(theirs[: len(theirs) - len(methods[member].args.defaults)]) <= set(mine), member
        decorators = [ast.unparse(decorator) for decorator in methods[member].decorator_list]
        assert decorators == [kind.__name__ for kind in (property, staticmethod) if isinstance(ours, kind)]
    for word in ("self.notifyme_w", "self.is_open", "crop_limits", "bit_depth", "output_size", "stride"):
        assert word in files[0]
