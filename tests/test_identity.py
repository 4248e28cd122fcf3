"""What text, pictures and stored settings make of counts, lines and tracks."""

import json
import sys
from dataclasses import replace

import numpy as np
import pytest
import tomlkit

from edge.errors import InputError
from edge.occupancy.events import ANOTHER, Event, Rejection, Report, TrackView, ZoneState
from edge.outputs.contract import Notice, State
from edge.outputs.pictures.overlays import draw_lines
from edge.outputs.printer import Printer
from edge.outputs.recording.replay import replay_settings
from edge.pantilt.view import View
from edge.replay.timeline import Timeline
from edge.service.news import reconciled
from edge.service.systemd import EventJournal
from edge.settings.validate import validate
from tests.support.waiting import until

DOG = TrackView(7, (0.1, 0.2, 0.3, 0.4), True, 0, 0.0123, "animal")
CROSSING = Event("crossing", "in", 2, None, "someone went in", (DOG,), line="door")
DOWNWARDS = validate({"lines": {"door": {"points": [[0.5, 0.2], [0.5, 0.8]]}}})


def count(number, reason=""):
    return Event("count", "changed", 1, "all", reason, count=number)


def analyze(as_json):
    timeline = Timeline([], ["door", "gate"], as_json=as_json, rejections=True)
    first = Report(1, (Event("occupancy", "on", 1, "all"), count(1)), {}, False, False, "ok", View(), (), ())
    later = (CROSSING, count(2, ANOTHER)), (count(1, "someone left"),)
    reports = [first, *(replace(first, events=events) for events in later)]
    reports.append(replace(first, events=(), rejections=(Rejection(1, "too small", DOG.box, DOG),)))
    return [*(line for report in reports for line in timeline.add(report)), *timeline.summary()]


def test_analyze_leaves_out_only_counts_that_repeat_occupancy_and_totals_crossings():
    text = "\n".join(" ".join(line.split()) for line in analyze(as_json=False))
    assert "count 2 someone else came in\n0:01.0 all count 1 someone left" in text
    assert text.count(" count ") == 2
    assert "door crossing in someone went in (#7 animal, size 0.0123)" in text
    assert "by up to 2 at once" in text and "door 1 in, 0 out\ngate 0 in, 0 out" in text
    assert text.endswith("(at 0.20, 0.30) #7 animal, size 0.0123")
    told = list(map(json.loads, analyze(as_json=True)))
    assert [one["count"] for one in told if "count" in one] == [1, 2, 1]
    assert told[-1]["tracks"] == [DOG.as_json()]


def test_the_journal_and_the_terminal_name_lines_and_skip_echoes(monkeypatch, capsys):
    entries = []
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    journal, printer = EventJournal(lambda message, **fields: entries.append((message, fields))), Printer()
    for output in (journal, printer):
        output.event(Notice(count(1), 0, echo=True), None)
        output.event(Notice(CROSSING, 0), None)
    ((message, fields),) = until(lambda: entries)
    assert message == "crossing in at door: someone went in (#7 animal, size 0.0123)"
    assert fields["EDGEWATCH_LINE"] == "door"
    assert until(lambda: capsys.readouterr().out).split()[2:5] == ["door", "crossing", "in"]
    journal.stop()
    printer.stop()


def test_after_an_outage_counts_and_animals_catch_up_and_no_crossing_is_lost():
    old = State(zones={"all": ZoneState(True, count=1, animal=True)})
    new = State(zones={"all": ZoneState(True, count=3, animal=False)})
    events = reconciled([CROSSING, CROSSING, count(1), count(2)], old, new, 2, "back")
    assert [(one.type, one.count or one.state) for one in events] == [
        *[("crossing", "in")] * 2,
        ("count", 2),
        ("animal", "off"),
        ("count", 3),
    ]


def test_a_line_stays_on_the_scene_with_its_arrow_pointing_in():
    def columns(view):
        picture = np.zeros((240, 320, 3), np.uint8)
        draw_lines(picture, view, DOWNWARDS)
        return np.flatnonzero(picture[100:140].any(axis=(0, 2)))

    assert 157 < columns(View()).min() < 161 and columns(View()).max() > 170
    assert columns(View(yaw_deg=10)).min() < 140
    assert not len(columns(View(yaw_deg=170)))


@pytest.mark.parametrize("yaw_deg", [10, 170])
def test_a_clip_that_starts_turned_keeps_its_lines(yaw_deg):
    stored = validate(tomlkit.loads(replay_settings("clip", DOWNWARDS, View(yaw_deg))).unwrap())
    expected = View(yaw_deg).corners(DOWNWARDS.lines["door"].outline)
    assert View().corners(stored.lines["door"].outline) == pytest.approx(expected, abs=0.001)


@pytest.mark.parametrize(
    ("tree", "error"),
    [
        ({"lines": {"points": [[0, 0], [1, 1]]}}, r"the line needs a name, as in \[lines.door\]"),
        ({"lines": {"a": {"polygon": [[0, 0], [1, 1]]}}}, "lines.a.polygon: a line has no polygon"),
        ({"zones": {"a": {"points": [[0, 0], [1, 1]]}}}, "zones.a.points: an area has a polygon"),
        ({"lines": {"a": {}}}, "lines.a.points: is missing"),
        ({"lines": {"a": {"points": [[0, 0], [0, 0]]}}}, "has no length"),
        *(
            ({"lines": {"a": {"points": points}}}, "lines.a.points: must be the line's two ends")
            for points in ([[0, 0]], [[0, 0], [1, 1], [0, 1]], [0, 0, 1, 1], [[0, 0], [320, 240]], "door")
        ),
    ],
)
def test_a_slip_in_a_line_is_named(tree, error):
    with pytest.raises(InputError, match=error):
        validate(tree)
