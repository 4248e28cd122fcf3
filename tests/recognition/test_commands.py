"""`run` and `analyze`, with the tiny network and with none."""

import json

import numpy as np
import pytest

from edge.capture.simulated import Scene
from edge.errors import InputError
from edge.outputs.pictures.convert import to_bgr
from edge.settings.model import NAME
from tests.support.broker import Broker
from tests.support.cameras import MjpegCamera
from tests.support.command import invoke
from tests.support.daemon import ROOT, Running, run_daemon
from tests.support.network import COLOURS, network_bytes, write_network
from tests.support.videos import write_video
from tests.support.waiting import until

ROOM = np.repeat(to_bgr(Scene().frame(0))[..., 1:2], 3, axis=2)
"""Grey, so that the network finds nothing in it."""
IMPORTS = {"PYTHONPROFILEIMPORTTIME": "1"}


def picture(step):
    """An animal and a vehicle come in from either side, and stop."""
    shown, x = ROOM.copy(), 8 * min(max(step - 10, 0), 24)
    shown[170:215, max(x - 70, 0) : x] = COLOURS["animal"]
    shown[40:95, 320 - x : 410 - x] = COLOURS["vehicle"]
    return shown


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return write_network(tmp_path_factory.mktemp("model") / "patches.onnx")


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    return write_video(tmp_path_factory.mktemp("clip") / "yard.mkv", map(picture, range(45)))


def test_analyze_names_what_it_sees_and_says_the_same_each_time(clip, model):
    first, second = (invoke("analyze", clip, "--json", "--set", f"recognition.model={model}") for _ in "12")
    assert first == second
    events = [json.loads(line) for line in first.splitlines()]
    told = {event["type"]: event["tracks"][0]["label"] for event in events if event.get("state") == "on"}
    assert told == {"animal": "animal", "vehicle": "vehicle"}


def test_the_daemon_publishes_animals_and_vehicles_and_refuses_a_bad_model_at_reload(tmp_path, model):
    config, cut = tmp_path / "edgewatch.toml", tmp_path / "cut.onnx"
    config.write_text(f"recognition.model = '{model}'")
    cut.write_bytes(network_bytes()[:1000])
    with Broker(tmp_path) as broker, MjpegCamera(fps=10) as camera:
        camera.picture, listener = lambda _: ROOM, broker.listen(ROOT)
        with run_daemon(tmp_path, camera.url, broker.url, config=config) as daemon:
            listener.wait("zone/all/animal", "OFF")
            config.write_text(f"recognition.model = '{cut}'")
            daemon.reload()
            daemon.wait_for_log(f"old settings stay in force: recognition.model: {cut} is cut short")
            steps = iter(range(10**6))
            camera.picture = lambda _: picture(next(steps))
            for kind in "animal", "vehicle":
                listener.wait(f"zone/all/{kind}", "ON")
                assert listener.history(f"zone/all/{kind}") == ["OFF", "ON"]
                (event,) = until(lambda kind=kind: listener.events(type=kind))
                assert event["tracks"][0]["label"] == kind
            assert daemon.stop() == 0
            assert "No recognition model" not in daemon.log


def test_a_missing_model_that_was_named_is_an_error(tmp_path, clip):
    setting = f"recognition.model={tmp_path / 'gone.onnx'}"
    with run_daemon(tmp_path, clip, None, setting) as daemon:
        assert daemon.wait() == 2
    assert "gone.onnx: No such file" in daemon.log and "Traceback" not in daemon.log
    with pytest.raises(InputError, match=r"gone\.onnx: No such file"):
        invoke("analyze", clip, "--set", setting)


def test_without_a_model_run_says_so_once_and_nothing_of_recognition_is_imported(tmp_path):
    clip = write_video(tmp_path / "empty.mkv", [ROOM] * 3)
    with run_daemon(tmp_path, clip, None, env=IMPORTS) as run:
        assert run.wait() == 0
    with Running(tmp_path, "analyze", clip, env=IMPORTS) as analyze:
        assert analyze.wait() == 0
    assert run.log.count("`edgewatch model fetch`") == 1
    for log in run.log, analyze.log:
        assert "edge.tracking" in log and "edge.recognition" not in log


def test_a_damaged_download_does_not_stop_the_daemon(tmp_path):
    (tmp_path / "state").mkdir()
    (tmp_path / "state" / NAME).write_bytes(network_bytes()[:1000])
    with run_daemon(tmp_path, write_video(tmp_path / "empty.mkv", [ROOM] * 3), None) as daemon:
        assert daemon.wait() == 0
    assert "cut short" in daemon.log and "`edgewatch model fetch` mends it" in daemon.log
