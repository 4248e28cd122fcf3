"""The real command, a real Mosquitto and a camera on loopback."""

import json
import resource
from datetime import datetime

import pytest

from edge.outputs.pictures.convert import to_bgr
from tests.support.broker import Broker
from tests.support.cameras import MjpegCamera, RtspCamera
from tests.support.daemon import ROOT, Running, run_daemon
from tests.support.stage import FPS, Stage, visit
from tests.support.videos import write_video
from tests.support.waiting import until


@pytest.fixture
def broker(tmp_path):
    with Broker(tmp_path) as running:
        yield running


def filming(stage, kind=MjpegCamera):
    camera = kind(fps=FPS)
    camera.picture = lambda _: to_bgr(stage.frame())
    return camera


def test_a_file_plays_once_in_real_time_and_is_published(broker, tmp_path):
    scene = visit()
    clip = write_video(tmp_path / "a visit é.mp4", [scene.frame(n / FPS) for n in range(4 * FPS)])
    listener = broker.listen(ROOT)
    with run_daemon(tmp_path, clip, broker.url) as daemon:
        assert daemon.wait() == 0
    listener.wait("availability", "offline")
    expected = {
        "availability": ["online", "offline"],
        "zone/all/occupancy": ["OFF", "ON"],
        "zone/all/visible": ["ON"],
        "camera": ["ok"],
        "tracking": ["ok"],
        "tamper": ["OFF"],
        "dark": ["OFF"],
        "snapshot": [],
    }
    assert {topic: listener.history(topic) for topic in expected} == expected
    assert listener.history("zone/all/motion")[:2] == ["OFF", "ON"]
    (event,) = listener.events(type="occupancy", zone="all", state="on")
    assert all(event[field] for field in ("t", "id", "time", "reason", "boxes"))
    assert listener.last_json("status")["fps"] > 0
    assert listener.last_json("config")["device"]["id"] == "den"
    online, offline = (message.at for message in listener.messages if message.topic == "availability")
    assert offline - online > 2, "played faster than real time"
    assert "event" not in broker.retained(ROOT)


def test_the_demo_prints_events_stores_nothing_and_stops_cleanly(tmp_path):
    with Running(tmp_path, "demo") as demo:
        until(lambda: '"occupancy"' in demo.out or demo.process.poll() is not None)
        assert demo.stop() == 0
    first = next(json.loads(line) for line in demo.out.splitlines() if '"occupancy"' in line)
    assert (first["zone"], first["state"]) == ("all", "on")
    assert not (tmp_path / "home").exists()


@pytest.mark.parametrize("content", [None, b"not a video"])
def test_a_bad_source_exits_2_and_is_named(tmp_path, content):
    if content:
        (tmp_path / "clip.mp4").write_bytes(content)
    with run_daemon(tmp_path, tmp_path / "clip.mp4", None) as daemon:
        assert daemon.wait() == 2
    assert "clip.mp4" in daemon.log
    assert "Traceback" not in daemon.log


def test_a_camera_that_is_gone_hung_or_frozen_is_lost_and_reopened(broker, tmp_path):
    listener = broker.listen(ROOT)
    with RtspCamera() as camera:
        camera.drop()
        with run_daemon(tmp_path, camera.url, broker.url, "source.timeout_s=1") as daemon:
            listener.wait("camera", "lost")
            listener.wait("availability", "online")
            assert listener.ask("config/set/occupancy.sensitivity", "60")["ok"]
            camera.start()
            for fault in (camera.stall, camera.freeze):
                listener.wait("camera", "ok")
                fault()
                listener.wait("camera", "lost")
                assert listener.last("zone/all/available") == "OFF"
                camera.resume()
            listener.wait("camera", "ok")
            camera.stall()
            assert daemon.stop() == 0
    assert camera.password not in daemon.log + daemon.out + "".join(
        message.text for message in listener.messages
    )


def test_occupancy_is_true_after_kill_9(broker, tmp_path):
    stage, listener, memory = Stage(), broker.listen(ROOT), tmp_path / "state/memory.npz"

    def after_restart():
        listener.wait("availability", "offline")
        with run_daemon(tmp_path, camera.url, broker.url):
            listener.wait("availability", "online")
            listener.wait("zone/all/available", "ON")
            return broker.retained(ROOT)["zone/all/occupancy"]

    with filming(stage) as camera:
        with run_daemon(tmp_path, camera.url, broker.url, "occupancy.motion_clear_after_s=1"):
            listener.wait("availability", "online")
            stage.enter()
            (rest,) = until(lambda: listener.events(event_type="motion_off"))
            rested = datetime.fromisoformat(rest["time"]).timestamp()
            until(lambda: memory.exists() and memory.stat().st_mtime > rested)
        assert after_restart() == "ON"
        assert listener.history("zone/all/occupancy") == ["OFF", "ON", "ON"]
        assert len(listener.events(event_type="occupancy_on")) == 1
        stage.vanish()
        assert after_restart() == "OFF"


def test_damaged_state_and_then_a_full_disk_do_not_stop_detection(broker, tmp_path):
    stage, listener, state = Stage(), broker.listen(ROOT), tmp_path / "state"
    state.mkdir()
    for name in ("remote.json", "remote.json.part", "memory.npz"):
        (state / name).write_bytes(b"\0" * 100)
    with filming(stage) as camera, run_daemon(tmp_path, camera.url, broker.url) as daemon:
        listener.wait("availability", "online")
        assert daemon.log.count("set aside") == 2
        assert listener.ask("config/set/occupancy.clear_after_s", "7") == {"request_id": None, "ok": True}
        # From here on the kernel fails each write after its first bytes, as on a full disk.
        resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (10, 10))
        assert "not stored" in listener.ask("config/set/occupancy.clear_after_s", "8")["warning"]
        stage.enter()
        listener.wait("zone/all/occupancy", "ON")
    assert json.loads((state / "remote.json").read_text())["changes"][0]["value"] == 7


def test_remote_changes_and_the_file_take_turns_through_reloads(broker, tmp_path):
    file, listener = tmp_path / "home.toml", broker.listen(ROOT)
    file.write_text(original := "[occupancy]\nsensitivity = 20\n")

    def rules():
        in_force = listener.last_json("config")["occupancy"]
        return in_force["sensitivity"], in_force["clear_after_s"]

    with filming(Stage()) as camera, run_daemon(tmp_path, camera.url, broker.url, config=file) as daemon:
        listener.wait("availability", "online")
        assert listener.ask("config/set", {"occupancy": {"sensitivity": 70, "clear_after_s": 70}})["ok"]
        assert file.read_text() == original
        with Running(
            tmp_path, "config", "--config", file, "--set", f"state.directory={tmp_path}/state"
        ) as shown:
            assert shown.wait() == 0
            assert "sensitivity = 70 # remote" in " ".join(shown.out.split())
        file.write_text("[occupancy]\nsensitivty = 21\n")
        daemon.reload()
        daemon.wait_for_log("did you mean occupancy.sensitivity")
        file.write_text("[occupancy]\nsensitivity = 21\n")
        daemon.reload()
        until(lambda: rules() == (21, 70))
        assert listener.history("availability") == ["online"]
        file.write_text(original + "[mqtt]\nsnapshots = true\n")
        daemon.reload()
        until(lambda: listener.history("availability") == ["online", "offline", "online"])
        assert listener.ask("command/snapshot")["ok"]
        assert rules() == (20, 70)


def test_a_reload_takes_a_corrected_password_file(tmp_path):
    (file := tmp_path / "password").write_text("wrong\n")
    with Broker(tmp_path, logins={"den": "right"}) as broker:
        login = "mqtt.username=den", f"mqtt.password_file={file}"
        with run_daemon(tmp_path, "simulated", broker.url, *login) as daemon:
            daemon.wait_for_log("refused the login")
            file.write_text("right\n")
            daemon.reload()
            broker.listen(ROOT, login=("den", "right")).wait("availability", "online")
