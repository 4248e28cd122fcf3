import json
import time
from datetime import datetime

import pytest

from edge.occupancy.events import Event
from edge.outputs.contract import Notice
from edge.outputs.mqtt.outbox import Outbox


def notice(t, age_s=0):
    return Notice(Event("occupancy", "on", t, "all"), time.monotonic() - age_s)


def drain(outbox):
    events = []
    while event := outbox.next(outage_ended=0):
        events.append(json.loads(event))
        outbox.delivered()
    return events


def test_a_full_outbox_drops_the_oldest_and_says_so():
    outbox = Outbox(limit=3)
    for t in range(10):
        outbox.add(notice(t))
    gap, *kept = drain(outbox)
    assert (gap["type"], gap["count"], outbox.dropped) == ("dropped", 7, 7)
    assert [event["t"] for event in kept] == [7, 8, 9]


def test_an_unacknowledged_event_is_sent_again_as_delayed():
    outbox = Outbox()
    outbox.add(notice(1))
    first, again = json.loads(outbox.next(0)), json.loads(outbox.next(outage_ended=time.monotonic()))
    assert (first["id"], first["delayed"], again["delayed"]) == (again["id"], False, True)


def test_an_event_from_before_the_clock_was_set_gets_its_true_time(monkeypatch):
    outbox, truth = Outbox(), time.time()
    monkeypatch.setattr(time, "time", lambda: 0.0)
    outbox.add(notice(1, age_s=600))
    monkeypatch.setattr(time, "time", lambda: truth)
    (event,) = drain(outbox)
    assert datetime.fromisoformat(event["time"]).timestamp() == pytest.approx(truth - 600, abs=30)
    assert event["delayed"]
