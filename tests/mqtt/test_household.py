"""A zone's own controls, the light level, and the picture of an arrival."""

import json
from dataclasses import replace

import numpy as np
import pytest

from edge.occupancy.events import Event, TrackView
from edge.outputs.contract import Notice
from edge.outputs.mqtt.arrival import Arrival
from edge.outputs.mqtt.output import MqttOutput
from edge.outputs.mqtt.snapshots import Snapshots
from edge.service import daemon
from edge.settings.load import load_settings
from tests.mqtt.test_output import DISCOVERY, WHOLE, online
from tests.recording.test_clips import at
from tests.support.daemon import ROOT
from tests.support.stage import Stage, watching
from tests.support.waiting import until

ZONE = "Tom's desk"


def test_a_zone_that_is_off_claims_nothing_and_has_its_own_rules(broker, tmp_path):
    stage = Stage()
    with watching(stage, tmp_path, broker=broker):
        listener = online(broker)
        assert listener.ask("config/set", {"zones": {ZONE: WHOLE}, "occupancy": {"clear_after_s": 7}})["ok"]
        entities = {one["name"]: one for one in json.loads(listener.last(DISCOVERY))["components"].values()}
        switch, delay = entities[f"{ZONE} detection"], entities[f"{ZONE} clear after"]
        assert switch["enabled_by_default"] and not delay["enabled_by_default"]

        def command(entity, payload):
            assert listener.ask(entity["command_topic"].removeprefix(ROOT), payload)["ok"]

        def rules():
            return listener.last_json(f"zone/{ZONE}/rules")

        stage.enter()
        listener.wait(f"zone/{ZONE}/occupancy", "ON")
        command(delay, "99")
        command(switch, "OFF")
        for topic, payload in (("available", "OFF"), ("occupancy", "OFF"), ("count", "0")):
            listener.wait(f"zone/{ZONE}/{topic}", payload)
        until(lambda: listener.events(event_type="occupancy_off", reason="the zone was switched off"))
        assert (rules()["enabled"], rules()["clear_after_s"]) == (False, 99)
        assert listener.history("zone/all/occupancy") == ["OFF", "ON"]

        assert "no such zone" in listener.ask("command/reset_tuning", {"zone": ["hall"]})["error"]
        assert listener.ask("command/reset_tuning", {"zone": ZONE})["ok"]
        assert (rules()["enabled"], rules()["clear_after_s"]) == (True, 7)
        listener.wait(f"zone/{ZONE}/occupancy", "ON")
        assert listener.ask("config/set", {"zones": {ZONE: None}})["ok"]
    assert not [topic for topic in broker.retained(ROOT) if ZONE in topic]


class Dimmed(Stage):
    gain = 1

    def frame(self):
        frame = super().frame()
        return replace(frame, y=np.uint8(frame.y * (self.gain + 0.01 * (self.taken % 3))))


def test_the_light_level_follows_a_dimmer_but_not_a_flicker(broker, tmp_path, monkeypatch):
    monkeypatch.setattr(daemon, "TICK_S", 0.05)
    stage = Dimmed()
    stage.gain = 0.9
    with watching(stage, tmp_path, broker=broker) as witness:
        listener = online(broker)
        witness.wait_frames(8)
        (lit,) = map(int, listener.history("light"))
        stage.gain = 0.45
        until(lambda: 0.4 * lit < int(listener.last("light")) < 0.6 * lit, "half the light")


def seen(t, box):
    moment, bystander = at(t), TrackView(2, (0.1, 0.1, 0.1 + t / 2, 0.9), True, 0)
    return moment._replace(report=replace(moment.report, tracks=(TrackView(1, box, True, 0), bystander)))


def test_an_arrival_is_pictured_when_wholly_in_view_and_nearest():
    boxes = [(0, 0.2, 0.3, 1), (0.1, 0.2, 0.3, 0.9), (0.3, 0.2, 0.55, 1), (0.5, 0.4, 0.6, 0.8)]
    moments = [seen(index / 2, box) for index, box in enumerate(boxes)]
    arrival = Arrival(Event("occupancy", "on", 0, "all", tracks=moments[0].report.tracks[:1]), moments[0])
    assert [arrival.consider(moment) for moment in moments] == [False, False, False, True]
    assert arrival.best is moments[2]


@pytest.mark.parametrize(
    "kinds", [["animal"], ["vehicle"], ["occupancy", "occupancy"], ["animal", "occupancy"]]
)
def test_the_first_picture_after_an_event_is_of_that_event(kinds, monkeypatch):
    settings = load_settings(None, ["mqtt.broker=127.0.0.1", "mqtt.snapshots=true"])
    output, pictured = MqttOutput(settings), []
    monkeypatch.setattr(Snapshots, "_paint", lambda _, moment: pictured.append(moment.frame.t))
    for t in range(4):
        moment = seen(t, (0.1, 0.1, 0.9 - t / 4.5, 0.9))._replace(settings=settings)
        if t < len(kinds):
            event = Event(kinds[t], "on", t, "all", tracks=moment.report.tracks[t : t + 1])
            output.event(Notice(event, 0), moment)
        output.frame(moment)
    until(lambda: pictured)
    output.stop()
    assert len(pictured) == 1 and pictured[0] >= len(kinds) - 1


def test_a_head_that_is_no_longer_driven_leaves_no_topic(broker, tmp_path):
    broker.listen().publish(f"{ROOT}head", "jammed", retain=True)
    until(lambda: broker.retained(ROOT))
    with watching(Stage(), tmp_path, broker=broker):
        online(broker)
    assert not [topic for topic in broker.retained(ROOT) if topic.endswith("head")]
