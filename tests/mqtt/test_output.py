"""Discovery, requests and pictures, against a real Mosquitto."""

import json
import threading

import cv2
import numpy as np
import pytest
from paho.mqtt.enums import MQTTProtocolVersion

from edge.errors import InputError
from edge.outputs import pictures
from edge.outputs.mqtt import connector
from edge.outputs.mqtt.forget import forget_device
from edge.settings.service import Mqtt
from tests.support.daemon import DEVICE, ROOT
from tests.support.stage import Stage, watching
from tests.support.waiting import PATIENCE_S, until

DISCOVERY = f"homeassistant/device/{DEVICE}/config"
WHOLE = {"polygon": [[0, 0], [1, 0], [1, 1], [0, 1]]}


def online(broker):
    listener = broker.listen(ROOT)
    listener.wait("availability", "online")
    return listener


def removals(listener):
    announcements = [json.loads(text)["components"] for text in listener.history(DISCOVERY)]
    return {name for parts in announcements for name, part in parts.items() if list(part) == ["platform"]}


def test_a_patch_is_applied_whole_or_not_at_all_and_keeps_the_occupant(broker, tmp_path):
    stage = Stage()
    with watching(stage, tmp_path, broker=broker) as witness:
        listener = online(broker)
        stage.enter()
        listener.wait("zone/all/occupancy", "ON")
        refusal = listener.ask(
            "config/set", {"request_id": "a", "occupancy": {"clear_after_s": 1, "sensitivity": 101}}
        )
        assert refusal == {
            "request_id": "a",
            "ok": False,
            "error": "occupancy.sensitivity: must be at most 100",
        }
        assert "mqtt.snapshots" in listener.ask("config/set/mqtt.snapshots", "true")["error"]
        assert listener.last_json("config")["occupancy"]["clear_after_s"] == 10
        patch = {"request_id": 2, "occupancy": {"clear_after_s": 0}, "zones": {"Küche 1": WHOLE}}
        assert listener.ask("config/set", patch) == {"request_id": 2, "ok": True}
        assert listener.last_json("config")["occupancy"]["clear_after_s"] == 0
        listener.wait("zone/Küche 1/occupancy", "ON")
        assert listener.history("zone/all/occupancy") == ["OFF", "ON"]
        assert listener.ask("command/clear", {"request_id": 3}) == {"request_id": 3, "ok": True}
        until(lambda: listener.events(event_type="occupancy_off", zone="all"))
        assert "relearn" in listener.ask("command/explode")["error"]
        assert listener.ask("command/reset_tuning")["ok"]
        assert witness.control.settings.occupancy.clear_after_s == 10
        assert "mqtt.snapshots" in listener.ask("command/snapshot")["error"]
    assert not listener.history("snapshot")


def test_entities_and_topics_follow_zones_even_across_a_restart(broker, tmp_path):
    zones = [f"zones.{name}.polygon={WHOLE['polygon']}" for name in ("door", "hall", "bed")]
    with watching(Stage(), tmp_path, *zones, broker=broker):
        listener = online(broker)
        assert listener.ask("config/set", {"zones": {"door": None}})["ok"]
        first = json.loads(listener.history(DISCOVERY)[0])["components"]
        assert removals(listener) == {name for name in first if "door" in name} > {"zone_door_count"}
        listener.client.publish("homeassistant/status", "offline")
        assert listener.ask("config/set", {"zones": {"hall": None}})["ok"]
        assert "zone_hall_motion" not in removals(listener)
        listener.client.publish("homeassistant/status", "online")
        until(lambda: "zone_hall_motion" in removals(listener), "the removal, once Home Assistant is back")
    listener.wait("availability", "offline")
    with watching(Stage(), tmp_path, broker=broker):
        listener.wait("availability", "online")
    assert "zone_bed_occupancy" in removals(listener)
    retained = broker.retained(ROOT)
    assert {topic.split("/")[1] for topic in retained if topic.startswith("zone/")} == {"all"}
    assert "zone_bed" not in retained[DISCOVERY]


@pytest.mark.parametrize("protocol", [MQTTProtocolVersion.MQTTv5, MQTTProtocolVersion.MQTTv311])
def test_a_retained_request_is_not_replayed_and_a_group_is_obeyed(broker, tmp_path, monkeypatch, protocol):
    monkeypatch.setattr(connector, "_NEW", protocol)
    listener = broker.listen(ROOT)
    listener.publish("config/set/occupancy.sensitivity", "1", retain=True)
    listener.publish("command/clear", "PRESS", retain=True)
    listener.catch_up()
    with watching(Stage(), tmp_path, broker=broker) as witness:
        listener.wait("availability", "online")
        if protocol == MQTTProtocolVersion.MQTTv5:  # Only it tells the deletion of a command from a command.
            listener.publish("command/clear", "", retain=True)
        listener.client.publish("edgewatch/group/other/config/set/occupancy.sensitivity", "2")
        listener.client.publish("edgewatch/group/all/config/set/occupancy.clear_after_s", "3")
        assert listener.last_json("config/result")["ok"]
        rules = witness.control.settings.occupancy
        assert (rules.sensitivity, rules.clear_after_s, listener.history("command_result")) == (50, 3, [])


def test_remote_configuration_can_be_switched_off(broker, tmp_path):
    with watching(Stage(), tmp_path, "mqtt.remote_config=false", broker=broker):
        listener = online(broker)
        assert "mqtt.remote_config" in listener.ask("config/set/detector.enabled", "OFF")["error"]
        assert "mqtt.remote_config" in listener.ask("command/relearn")["error"]
        assert "command_topic" not in listener.last(DISCOVERY)


def test_an_alert_carries_a_picture_with_privacy_areas_black(broker, tmp_path):
    stage, private = Stage(), "privacy.right.polygon=[[0.7, 0], [1, 0], [1, 1], [0.7, 1]]"
    with watching(stage, tmp_path, "mqtt.snapshots=true", private, broker=broker):
        listener = online(broker)
        stage.enter()
        until(lambda: listener.history("snapshot"))
        assert listener.ask("command/snapshot")["ok"]
        until(lambda: len(listener.history("snapshot")) == 2)
    for message in listener.messages:
        if message.topic == "snapshot":
            picture = cv2.imdecode(np.frombuffer(message.payload, np.uint8), cv2.IMREAD_GRAYSCALE)
            assert picture[40:200, 240:310].max() < 10 < picture[:, :200].mean()
    assert "snapshot" not in broker.retained(ROOT)


def test_each_of_many_requests_for_a_picture_is_answered(broker, tmp_path, monkeypatch):
    release = threading.Event()
    monkeypatch.setattr(pictures, "encode_jpeg", lambda _: release.wait(PATIENCE_S) and b"picture")
    with watching(Stage(), tmp_path, "mqtt.snapshots=true", broker=broker) as witness:
        listener = online(broker)
        witness.wait_frames(1)
        for number in range(30):
            listener.publish("command/snapshot", {"request_id": number})
        assert listener.ask("config/set", {})["ok"]
        release.set()
        until(lambda: len(listener.history("command_result")) == 30)
        assert all(json.loads(text)["ok"] for text in listener.history("command_result"))
        until(lambda: listener.history("snapshot"))


def test_a_picture_being_made_when_a_privacy_area_is_drawn_is_not_sent(broker, tmp_path, monkeypatch):
    begun, release = threading.Event(), threading.Event()
    monkeypatch.setattr(
        pictures, "encode_jpeg", lambda _: begun.set() or (release.wait(PATIENCE_S) and b"old")
    )
    with watching(Stage(), tmp_path, "mqtt.snapshots=true", broker=broker) as witness:
        listener = online(broker)
        witness.wait_frames(1)
        listener.publish("command/snapshot")
        until(begun.is_set)
        witness.control.configure({"privacy": {"window": WHOLE}}, privacy=True).result(PATIENCE_S)
        release.set()
        until(lambda: listener.history("command_result"))
        witness.wait_frames(3)
    listener.wait("availability", "offline")
    assert not listener.history("snapshot")


def test_a_flood_is_refused_and_the_next_request_served(broker, tmp_path):
    with watching(Stage(), tmp_path, broker=broker) as witness:
        listener = online(broker)
        assert "limit is 256 kB" in listener.ask("config/set", b" " * 3_000_000)["error"]
        for _ in range(900):
            listener.publish("config/set", "{")
        until(lambda: any("too many" in text for text in listener.history("config/result")))
        listener.catch_up()
        while witness.control.settings.occupancy.sensitivity != 9:
            listener.publish("config/set/occupancy.sensitivity", "9")
            witness.wait_frames(1)
            assert len(witness.times) < 1000
        assert len(listener.history("config/result")) < 450


def test_forget_removes_only_a_stopped_device(broker, tmp_path):
    broker.listen().publish("edgewatch/other/availability", "online", retain=True)
    with watching(Stage(), tmp_path, broker=broker):
        listener = online(broker)
        with pytest.raises(InputError, match="stop it first"):
            forget_device(Mqtt(broker=broker.url), DEVICE)
    listener.wait("availability", "offline")
    assert forget_device(Mqtt(broker=broker.url), DEVICE) > 10
    assert list(broker.retained()) == ["edgewatch/other/availability"]
