from edge.settings.service import Device, State


def test_the_state_folder_outlasts_a_new_host_name_and_is_apart_for_each_id(monkeypatch):
    monkeypatch.delenv("STATE_DIRECTORY", raising=False)
    ids, folders = set(), set()
    for host in ("raspberrypi", "kitchen"):
        monkeypatch.setattr("socket.gethostname", lambda host=host: host)
        ids.add(Device().id)
        folders.add(State().folder(Device()))
    assert (len(ids), len(folders)) == (2, 1)
    assert State().folder(Device(id="porch")).name == "porch"
