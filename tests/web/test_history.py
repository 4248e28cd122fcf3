"""The timeline and the events."""

import time

import pytest

from edge.occupancy.events import Event, ZoneState
from edge.outputs.contract import Notice
from edge.outputs.web.events import KEPT
from edge.outputs.web.history import History
from edge.outputs.web.timeline import MAX_CHANGES
from tests.support.page import serving
from tests.support.stage import Stage


def test_it_is_bounded_and_motion_cannot_push_an_alert_out():
    history = History()
    history.events.add(Notice(Event("tamper", "on", 0, reason="covered"), 0), None)
    for number in range(2 * MAX_CHANGES):
        history.timeline.note({"all": ZoneState(occupancy=bool(number % 2))}, number)
        history.events.add(Notice(Event("motion", "on", number, "all"), number), None)
    record = history.record()
    assert len(record.timeline["all"]) == MAX_CHANGES
    assert [event.type for event in record.events] == ["tamper"] + ["motion"] * KEPT["motion"]


def test_times_follow_a_clock_that_is_set_late(monkeypatch):
    history = History()
    history.timeline.note({"all": ZoneState(occupancy=True)}, time.monotonic() - 100)
    monkeypatch.setattr(time, "time", lambda: 2e9)
    assert history.record().timeline["all"] == [(pytest.approx(2e9 - 100, abs=30), "on")]


def test_with_recording_on_it_outlasts_a_restart(tmp_path):
    stage = Stage()
    with serving(stage, tmp_path, "recording.enabled=true") as site:
        stage.enter()
        site.witness.wait_occupancy(True)
    with serving(Stage(), tmp_path, "recording.enabled=true") as site:
        history = site.get("/api/history").json
    words = [word for _, word in history["timeline"]["all"]]
    assert words[words.index("on") + 1] == "unknown"
    assert any(event["type"] == "occupancy" and event["reason"] for event in history["events"])


def test_with_recording_off_nothing_of_it_is_stored(tmp_path):
    with serving(Stage(), tmp_path) as site:
        assert site.get("/api/history").json["timeline"]["all"]
    assert not {"timeline.json", "clips"} & {path.name for path in tmp_path.iterdir()}
