"""Privacy areas drawn on the page outlive damage to the state directory, or else no picture leaves."""

import pytest

from edge.outputs.contract import Output
from edge.outputs.pictures import is_withheld
from edge.service.changes import read_changes, write_changes
from tests.support.broker import Broker, free_port
from tests.support.command import invoke
from tests.support.daemon import ROOT, run_daemon
from tests.support.stage import Stage, watching
from tests.support.waiting import PATIENCE_S, until

CORNERS = [[0.7, 0], [1, 0], [1, 1]]
WINDOW = {"key": ["privacy", "window", "polygon"], "value": CORNERS, "was": None}


def test_either_copy_mends_the_other(tmp_path):
    with watching(Stage(), tmp_path) as witness:
        drawn = {"privacy": {"window": {"polygon": CORNERS}}}
        witness.control.configure(drawn, privacy=True).result(PATIENCE_S)
    for name in ("remote.json", "privacy.json", "remote.json"):
        (tmp_path / name).write_bytes(b"\0" * 100)
        with watching(Stage(), tmp_path) as witness:
            assert list(witness.control.settings.privacy) == ["window"]


def test_a_deleted_area_does_not_come_back(tmp_path):
    write_changes(tmp_path, [WINDOW])
    write_changes(tmp_path, [])
    (tmp_path / "remote.json").write_text("{")
    stored = read_changes(tmp_path)
    assert (stored.records, stored.privacy_lost) == ([], False)


@pytest.fixture
def ruined(tmp_path):
    write_changes(tmp_path / "state", [WINDOW])
    for file in (tmp_path / "state").iterdir():
        file.write_bytes(b"")
    return tmp_path / "state"


def test_with_both_copies_damaged_no_picture_leaves_until_the_user_says_so(ruined, tmp_path):
    pictures = [
        "mqtt.snapshots=true",
        "recording.enabled=true",
        "web.enabled=true",
        f"web.port={free_port()}",
    ]
    with Broker(tmp_path) as broker:
        listener = broker.listen(ROOT)
        with run_daemon(tmp_path, "simulated", broker.url, *pictures) as daemon:
            listener.wait("zone/all/occupancy", "ON")
            assert "privacy.json is damaged" in daemon.log
            assert listener.ask("config/set/occupancy.sensitivity", "60")["ok"]
            daemon.reload()
            daemon.wait_for_log("Reloaded")
            assert not listener.ask("command/snapshot")["ok"]
            in_force = listener.last_json("config")
            assert (in_force["web"]["enabled"], in_force["recording"]["enabled"]) == (False, False)
            assert not listener.history("snapshot")
            (ruined / "privacy.json").unlink()
            daemon.reload()
            daemon.wait_for_log("Watching", times=2)
            listener.wait("availability", "online")
            assert listener.last_json("config")["mqtt"]["snapshots"]


def test_config_tells_why_pictures_are_off(ruined):
    shown = invoke("config", "--set", f"state.directory={ruined}", "--set", "mqtt.snapshots=true")
    assert "snapshots = false # privacy.json is damaged" in " ".join(shown.split())


class Onlooker(Output):
    def __init__(self):
        self.withheld = []

    def frame(self, moment):
        self.withheld.append(is_withheld(moment.report, moment.settings))


def test_with_the_home_view_lost_pictures_wait_until_the_zones_are_confirmed(tmp_path):
    (tmp_path / "memory.npz").write_bytes(b"\0" * 100)
    private, onlooker = f"privacy.window.polygon={CORNERS}", Onlooker()
    with watching(Stage(), tmp_path, private, outputs=[onlooker]) as witness:
        witness.wait_frames(3)
    with watching(Stage(), tmp_path, private, outputs=[onlooker]) as witness:
        witness.wait_frames(3)
        assert all(onlooker.withheld)
        witness.control.command("confirm_zones").result(PATIENCE_S)
        until(lambda: not onlooker.withheld[-1])
    assert [event.state for event in witness.events if event.type == "tracking"] == ["check_zones", "ok"]
    with watching(Stage(), tmp_path, private) as witness:
        assert witness.now.tracking == "ok"


def test_with_nothing_private_a_lost_home_view_needs_no_confirming(tmp_path):
    (tmp_path / "memory.npz").write_bytes(b"\0" * 100)
    with watching(Stage(), tmp_path) as witness:
        assert witness.now.tracking == "ok"
