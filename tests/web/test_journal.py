"""The history outlasts a kill or a power cut, at little cost to the SD card."""

import shutil
import time

import pytest

from edge.occupancy.events import Event, ZoneState
from edge.outputs.contract import Notice
from edge.outputs.web import journal as journal_module
from edge.outputs.web.history import History
from edge.outputs.web.journal import Journal
from edge.outputs.web.timeline import MAX_CHANGES
from tests.support.page import serving
from tests.support.stage import Stage
from tests.support.waiting import until


class Run:
    def __init__(self, folder):
        self.history, self.journal, self.count = History(), Journal(folder), 0

    def happen(self):
        self.count += 1
        self.history.timeline.note({"all": ZoneState(occupancy=bool(self.count % 2))}, self.count)
        self.history.events.add(Notice(Event("occupancy", "on", 0, "all"), self.count), None)

    def alert(self, **how):
        self.happen()
        self.journal.write(record := self.history.record(), **how)
        return record


def test_an_alert_is_on_disk_while_the_daemon_still_runs(tmp_path, monkeypatch):
    monkeypatch.setattr("edge.outputs.web.output.STORE_S", float("inf"))

    def alerts():
        record = Journal(tmp_path).read()
        return record and [entry for entry in record.events if entry.type == "occupancy"]

    stage, killed = Stage(), tmp_path / "as a kill leaves it"
    killed.mkdir()
    with serving(stage, tmp_path, "recording.enabled=true"):
        stage.enter()
        (alert,) = until(alerts, "the alert on disk")
        for name in ("timeline.json", "timeline.jsonl"):
            shutil.copy(tmp_path / name, killed)
        monkeypatch.setattr("edge.outputs.web.output.STORE_S", 0)
        until(lambda: Journal(tmp_path).read().now > alert.time + 1.5, "word that it is still occupied")
    assert not (tmp_path / "timeline.jsonl").exists()
    with serving(Stage(), killed, "recording.enabled=true") as site:
        history = site.get("/api/history").json
    assert alert.id in [event["id"] for event in history["events"]]
    words = [word for _, word in history["timeline"]["all"]]
    assert words[words.index("on") + 1] == "unknown"


def test_an_alert_costs_a_line_however_long_the_history_and_the_journal_is_bounded(tmp_path, monkeypatch):
    monkeypatch.setattr(journal_module, "MAX_JOURNAL_BYTES", 2000)
    run, sizes = Run(tmp_path), []
    for _ in range(MAX_CHANGES):
        run.happen()
    run.alert()
    for _ in range(12):
        assert run.alert() == Journal(tmp_path).read()
        sizes.append(sum(path.stat().st_size for path in tmp_path.glob("*.jsonl")))
    assert 0 < sizes[0] < 400 and max(sizes) < 2400 and sizes.count(0) == 1
    assert {path.stat().st_mode & 0o077 for path in tmp_path.iterdir()} == {0}


@pytest.mark.parametrize("tail", [b"", bytes(500)])
def test_a_torn_line_loses_only_itself(tmp_path, tail):
    run, file = Run(tmp_path), tmp_path / "timeline.jsonl"
    records = [run.alert() for _ in range(4)]
    file.write_bytes(file.read_bytes()[:-20] + tail)
    assert Journal(tmp_path).read() == records[-2]


def test_a_journal_that_outlived_its_snapshot_is_not_replayed(tmp_path):
    run, file = Run(tmp_path), tmp_path / "timeline.jsonl"
    for _ in range(3):
        run.alert()
    old, record = file.read_bytes(), run.alert(whole=True)
    file.write_bytes(old)
    assert Journal(tmp_path).read() == record


def test_a_clock_that_is_set_and_a_zone_that_is_deleted_are_stored_too(tmp_path, monkeypatch):
    run, date = Run(tmp_path), time.time
    run.history.timeline.note({"hall": ZoneState()}, 0)
    run.alert()
    monkeypatch.setattr(time, "time", lambda: date() + 8 * 86400)
    assert run.alert() == Journal(tmp_path).read()
    run.history.timeline.keep_only({"all"})
    assert run.alert() == Journal(tmp_path).read()


def test_what_a_failing_disk_missed_is_stored_once_it_works(tmp_path, caplog):
    run, file = Run(tmp_path), tmp_path / "timeline.jsonl"
    run.alert()
    file.mkdir()
    run.alert()
    run.alert()
    assert run.journal.failing and caplog.text.count("Cannot store") == 1
    file.rmdir()
    assert run.alert() == Journal(tmp_path).read()


@pytest.mark.parametrize("content", ["", '{"format": 2, "now": 0, "timeline": {}, "events": []}'])
def test_a_damaged_snapshot_is_set_aside(tmp_path, content):
    (tmp_path / "timeline.json").write_text(content)
    assert Journal(tmp_path).read() is None
    assert (tmp_path / "timeline.json.damaged").read_text() == content
