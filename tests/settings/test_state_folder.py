import re
import subprocess

import pytest

from edge.service.changes import write_changes
from edge.settings.service import Device, State
from tests.support.daemon import Running

WINDOW = {"key": ["privacy", "window", "polygon"], "value": [[0, 0], [1, 0], [1, 1]], "was": None}


def test_the_state_folder_outlasts_a_new_host_name_and_is_apart_for_each_id(monkeypatch):
    monkeypatch.delenv("STATE_DIRECTORY", raising=False)
    ids, folders = set(), set()
    for host in ("raspberrypi", "kitchen"):
        monkeypatch.setattr("socket.gethostname", lambda host=host: host)
        ids.add(Device().id)
        folders.add(State().folder(Device()))
    assert (len(ids), len(folders)) == (2, 1)
    assert State().folder(Device(id="porch")).name == "porch"


@pytest.mark.parametrize(("advice", "private"), [("mv", True), ("mkdir", False)])
def test_a_new_id_does_not_start_without_the_privacy_areas_until_told(tmp_path, advice, private):
    write_changes(tmp_path / "home/edgewatch/default", [WINDOW])
    renamed = "--set", "device.id=Ann's den", "--set", "source.url=simulated"
    with Running(tmp_path, "run", *renamed) as refused:
        assert refused.wait() == 2
    subprocess.run(re.search(f"`({advice} .*?)`", refused.log)[1], shell=True, check=True)
    with Running(tmp_path, "run", *renamed) as daemon:
        daemon.wait_for_log("Watching")
    with Running(tmp_path, "config", *renamed) as shown:
        assert shown.wait() == 0
    assert ("[privacy.window]" in shown.out) == private
