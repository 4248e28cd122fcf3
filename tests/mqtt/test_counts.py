"""Counts, lines and labels, against a real Mosquitto."""

import json

from edge.service import daemon
from tests.mqtt.test_output import DISCOVERY, WHOLE, online, removals
from tests.support.daemon import ROOT
from tests.support.household import recognising, two_arrivals
from tests.support.page import Directed, serving
from tests.support.stage import Stage, watching
from tests.support.waiting import until


def test_a_second_arrival_is_counted_and_pictured_until_the_camera_is_lost(broker, tmp_path):
    stage = Directed()
    with serving(stage, tmp_path, "mqtt.snapshots=true", broker=broker) as site:
        listener = online(broker)
        assert listener.ask("config/set", {"lines": {"Tür": {"points": [[0.3, 0], [0.3, 1]]}}})["ok"]
        entities = json.loads(listener.last(DISCOVERY))["components"].values()
        assert f"{ROOT}line/Tür/crossing" in [entity.get("state_topic") for entity in entities]
        stage.play(two_arrivals())
        until(lambda: len(listener.history("snapshot")) == 2, "a picture of each arrival")
        until(lambda: len(listener.history("line/Tür/crossing")) == 2, "both crossings")
        assert list(map(json.loads, listener.history("line/Tür/crossing"))) == listener.events(
            event_type="crossing_in"
        )
        (arrival,) = listener.events(event_type="count_changed", count=2)
        assert len({track["id"] for track in arrival["tracks"] if track["size"] > 0}) == 2
        listed = [one for one in site.get("/api/history").json["events"] if one["type"] == "count"]
        assert [(one["count"], len(one["tracks"])) for one in listed] == [(2, 2)]

        assert listener.ask("config/set", {"zones": {"hall": WHOLE}})["ok"]
        listener.wait("zone/hall/count", "2")
        assert listener.ask("config/set", {"zones": {"hall": None}, "occupancy": {"out_of_view_s": 0}})["ok"]
        stage.plugged_in = False
        until(lambda: listener.events(type="count", zone="all", count=0, reason="the camera is lost"))
        assert listener.history("zone/all/count") == ["0", "1", "2", "0"]
    assert "zone/hall/count" not in broker.retained(ROOT)


def test_the_count_holds_through_a_restart(broker, tmp_path):
    stage = Stage()
    with watching(stage, tmp_path, broker=broker) as witness:
        listener = online(broker)
        stage.enter()
        listener.wait("zone/all/count", "1")
        witness.wait_frames(30)
    with watching(stage, tmp_path, broker=broker):
        until(lambda: len(listener.events(event_type="count_changed", count=1)) == 2)
    assert listener.history("zone/all/count") == ["0", "1", "1"]
    assert [event["type"] for event in listener.events(event_type="occupancy_restored")] == ["occupancy"]


def test_animals_and_vehicles_exist_just_while_there_is_a_model(broker, tmp_path, monkeypatch):
    monkeypatch.setattr(daemon, "TICK_S", 0.05)
    listener, unplugged = broker.listen(ROOT), Stage()
    with recognising(), watching(Stage(), tmp_path, broker=broker):
        listener.wait("zone/all/animal", "ON")
        listener.wait("zone/all/vehicle", "OFF")
        assert "zone_all_vehicle" in listener.last(DISCOVERY)

    unplugged.plugged_in = False
    with watching(unplugged, tmp_path, "occupancy.out_of_view_s=0", broker=broker):
        listener.wait("zone/all/animal", "OFF")
        assert not removals(listener), "without a frame, nothing is known of the model"
        unplugged.plugged_in = True
        until(lambda: removals(listener) == {"zone_all_animal", "zone_all_vehicle"})
    retained = broker.retained(ROOT)
    assert not {"zone/all/animal", "zone/all/vehicle"} & set(retained)
    assert "zone_all_animal" not in retained[DISCOVERY]
