"""The real daemon, with Mosquitto and an ONVIF camera, and the settings that it takes."""

import json

import pytest

from edge.errors import InputError
from edge.head.commands import view_of
from edge.outputs.mqtt.discovery import describe
from edge.service.steering import FILE, Stored, _wiring
from edge.settings.catalog import public
from edge.settings.load import load_settings, read_layers
from edge.settings.remote import Stack
from tests.support.broker import Broker
from tests.support.daemon import ROOT, run_daemon
from tests.support.ptz import ptz_camera
from tests.support.steering import calibration_of, miss_deg, random_head
from tests.support.waiting import until

ONVIF = ["head.driver=onvif", "head.url=http://admin:s3cret-pw@127.0.0.1:2020"]


def test_a_stored_head_looks_at_once_and_a_silent_one_is_reported(tmp_path):
    head, state = random_head(2), tmp_path / "state"
    state.mkdir()
    stored = Stored(wiring=_wiring(load_settings(None, ONVIF)), calibration=calibration_of(head))
    (state / FILE).write_text(stored.model_dump_json())
    with ptz_camera(head) as ptz, Broker(tmp_path) as broker:
        mqtt = broker.listen(ROOT)
        with run_daemon(tmp_path, ptz.stream.url, broker.url, ONVIF[0], f"head.url={ptz.url}") as daemon:
            mqtt.wait("head", "ok")
            assert mqtt.ask("config/set", {"presets": {"door": {"view": [-20, 4]}}})["ok"]
            assert "head.pan_range_deg" in mqtt.ask("command/look", {"yaw_deg": 150})["error"]
            assert not any(any(efforts) for _, efforts, _ in ptz.orders)
            answer = mqtt.ask("command/look", {"preset": "door", "request_id": 7})
            assert answer == {"request_id": 7, "ok": True} and miss_deg(ptz.scene, ptz.now(), (-20, 4)) < 1
            ptz.awake.clear()
            assert not mqtt.ask("command/look", {"preset": "home"})["ok"]
            until(lambda: mqtt.events(type="head", state="silent"))
            assert mqtt.last("camera") == "ok" and daemon.stop() == 0
        assert "s3cret" not in daemon.log + json.dumps(broker.retained())


def test_the_password_is_hidden_however_it_is_typed():
    settings = load_settings(None, [ONVIF[0], "head.url=http://admin:a b/c@d#hunter2@cam:80"])
    assert "hunter2" not in json.dumps(public(settings))


@pytest.mark.parametrize(
    "patch",
    [{"max_speed_deg_s": 100}, {"pan_range_deg": [-170, 170]}, {"driver": "pwm"}, {"url": "http://cam"}],
)
def test_limits_and_wiring_are_only_set_on_the_device(patch):
    with pytest.raises(InputError, match="only be set on the device"):
        Stack.local(read_layers(None, ONVIF)).patched({"head": patch})


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        (["head.mode=follow"], "needs head.driver"),
        (["head.driver=onvif"], "head.url"),
        (["head.driver=simulated"], "source.url"),
        (["head.driver=pwm", "pantilt.enabled=false"], "pantilt.enabled"),
        (["head.pan_range_deg=[10, 50]"], "home"),
        (["head.channels=[1, 1]"], "different"),
    ],
)
def test_a_setting_that_cannot_work_is_refused(given, cause):
    with pytest.raises(InputError, match=cause):
        load_settings(None, given)


@pytest.mark.parametrize(
    "arguments",
    [{}, {"yaw": 3}, {"yaw_deg": "3"}, {"yaw_deg": True}, {"pitch_deg": float("nan")}, {"preset": ["a"]}],
)
def test_a_bad_look_is_refused(arguments):
    with pytest.raises(InputError, match="_deg"):
        view_of(arguments, load_settings(None, []), (0, 0))


def test_home_assistant_gets_the_heads_controls_only_if_there_is_one():
    plain, driven = (
        describe(load_settings(None, [*given, "presets.door.view=[9, 0]"]))["components"]
        for given in ([], ONVIF)
    )
    assert driven.keys() - plain.keys() == {
        "head",
        "head_mode",
        "head_sweep",
        "head_stop",
        "look_home",
        "look_door",
    }
    assert driven["head_mode"]["options"] == ["still", "patrol", "follow"]
    assert json.loads(driven["look_door"]["payload_press"]) == {"preset": "door"}
