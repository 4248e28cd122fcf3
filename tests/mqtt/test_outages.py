"""Faults of the broker and the clock, against a real Mosquitto."""

import time
from datetime import datetime

import pytest

from edge.outputs.mqtt import outbox, session
from tests.support.broker import Broker
from tests.support.daemon import ROOT
from tests.support.stage import Stage, watching
from tests.support.waiting import PATIENCE_S, until


def come_and_go(stage, witness):
    stage.enter()
    witness.wait_occupancy(True)
    witness.control.configure({"detector": {"enabled": False}}).result(PATIENCE_S)
    witness.wait_occupancy(False)
    witness.wait_frames(3)


def assert_caught_up(broker, listener, witness):
    raised = [(event.type, event.state, round(event.t, 3)) for event in witness.events]
    until(lambda: len(listener.events()) >= len(raised), "the delayed events")
    assert [(event["type"], event["state"], event["t"]) for event in listener.events()] == raised
    assert all(event["delayed"] for event in listener.events())
    retained = broker.retained(ROOT)
    assert (retained["availability"], retained["zone/all/occupancy"]) == ("online", "OFF")


def test_a_broker_that_is_absent_at_the_start_gets_the_events_later(tmp_path, monkeypatch, caplog):
    stage, broker = Stage(), Broker(tmp_path)
    monkeypatch.setattr(session, "REJOIN_S", 2)
    with watching(stage, tmp_path, broker=broker) as witness:
        come_and_go(stage, witness)
        returned = time.time()
        with broker:
            listener = broker.listen(ROOT)
            assert_caught_up(broker, listener, witness)
    assert all(datetime.fromisoformat(event["time"]).timestamp() < returned for event in listener.events())
    assert caplog.text.count("cannot be reached") == 1


def test_a_restarted_broker_is_told_everything_again(broker, tmp_path):
    stage = Stage()
    with watching(stage, tmp_path, broker=broker):
        stage.enter()
        broker.listen(ROOT).wait("zone/all/occupancy", "ON")
        before = broker.retained(ROOT)
        broker.stop()
        broker.start()
        listener = broker.listen(ROOT)
        listener.wait("availability", "online")
        after = broker.retained(ROOT)
        assert set(before) <= set(after)
        assert after["zone/all/occupancy"] == "ON"
        assert listener.ask("config/set/occupancy.sensitivity", "60")["ok"]


@pytest.mark.parametrize("outlasts_keepalive", [False, True])
def test_a_stalled_broker_holds_nothing_up(broker, tmp_path, monkeypatch, caplog, outlasts_keepalive):
    monkeypatch.setattr(outbox, "DELAYED_S", 0.1)
    monkeypatch.setattr("edge.outputs.mqtt.connector.KEEPALIVE_S", 1 if outlasts_keepalive else 600)
    stage = Stage()
    with watching(stage, tmp_path, broker=broker) as witness:
        listener = broker.listen(ROOT)
        listener.wait("availability", "online")
        broker.stall()
        come_and_go(stage, witness)
        until(lambda: not outlasts_keepalive or "Lost the broker" in caplog.text)
        broker.resume()
        assert_caught_up(broker, listener, witness)


def test_a_stepped_wall_clock_upsets_no_timer(broker, tmp_path, monkeypatch):
    stage, clock = Stage(), time.time
    with watching(stage, tmp_path, broker=broker) as witness:
        listener = broker.listen(ROOT)
        monkeypatch.setattr(time, "time", lambda: clock() - 1e6)
        stage.enter()
        (event,) = until(lambda: listener.events(type="occupancy"))
        monkeypatch.setattr(time, "time", lambda: clock() + 1e6)
        witness.wait_frames(5)
        assert broker.retained(ROOT)["zone/all/occupancy"] == "ON"
        assert listener.history("availability") == ["online"]
    assert datetime.fromisoformat(event["time"]).timestamp() == pytest.approx(clock() - 1e6, abs=600)
