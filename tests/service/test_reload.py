"""A reload loses no privacy area and no event. The real command, with a camera and a broker on loopback."""

import gc
import time
import weakref

import pytest

from edge.errors import InputError
from edge.outputs.pictures.convert import to_bgr
from edge.service.changes import Ground, write_changes
from edge.service.folder import Lock, check_move, left_behind, note_folder
from edge.settings.load import load_settings
from tests.support.broker import Broker, free_port
from tests.support.cameras import MjpegCamera
from tests.support.daemon import ROOT, Running, run_daemon
from tests.support.following import PANE
from tests.support.page import Site, decode, serving
from tests.support.secret import PRIVATE, facing, shows_window
from tests.support.stage import Stage
from tests.support.waiting import until

RECORD = {"key": ["privacy", "pane", "polygon"], "value": PANE, "was": None}
CORNER = "[privacy.pane]\npolygon = [[0, 0], [0.1, 0], [0, 0.1]]\n"


def test_an_area_moved_on_the_page_stays_on_the_window_through_every_kind_of_reload(tmp_path):
    site, file, starts = Site(free_port(), None), tmp_path / "home.toml", [1]

    def rewrite(text, *, afresh):
        reloads = daemon.log.count("Reloaded")
        file.write_text(f"[web]\nenabled = true\nport = {site.port}\n{text}")
        daemon.reload()
        daemon.wait_for_log("Reloaded", reloads + 1)
        starts[0] += afresh
        daemon.wait_for_log("Watching", starts[0])
        until(lambda: site.get("/health").status == 200)
        # The camera is reported well just before its first frame reaches the page.
        until(lambda: b"the camera has no picture" not in site.get("/still.jpg").body)
        still = site.get("/still.jpg")
        assert still.status == 503 or not shows_window(decode(still.body))
        return still.status

    file.write_text(f"[web]\nenabled = true\nport = {site.port}\n{CORNER}")
    with MjpegCamera(fps=5) as camera:
        camera.picture = to_bgr(facing(0))
        with Running(tmp_path, "run", "--config", file, "--source", camera.url) as daemon:
            daemon.wait_for_log("Watching")
            until(lambda: site.get("/still.jpg").status == 200)
            assert shows_window(decode(site.get("/still.jpg").body))
            site.configure(PRIVATE)
            camera.picture = to_bgr(facing(20))
            file.write_text("")
            daemon.reload()
            daemon.wait_for_log("holds no settings")
            assert rewrite("", afresh=False) == rewrite(CORNER, afresh=False) == 200
            moved = f"{CORNER}[state]\ndirectory = 'elsewhere'\n"
            assert rewrite(moved, afresh=True) == 200
            assert rewrite(f"{moved}[source]\nrotate = 90\n", afresh=True) == 503
            assert rewrite(f"{moved}[pantilt]\nenabled = false\n", afresh=True) == 200
            with Running(tmp_path, "run", "--config", file, "--source", "simulated") as second:
                assert second.wait() == 2
            assert "elsewhere is in use by another edgewatch" in second.log
            assert rewrite(CORNER, afresh=True) == 200
            Lock(tmp_path / "elsewhere").release()


def test_a_first_start_in_a_chosen_folder_takes_the_areas_along(tmp_path, monkeypatch):
    monkeypatch.setenv("STATE_DIRECTORY", str(tmp_path / "old"))
    write_changes(tmp_path / "old", [RECORD])
    settings = load_settings(None, [f"state.directory={tmp_path / 'new'}"])
    assert left_behind(settings).records == [RECORD]
    lock = Lock(tmp_path / "old")
    assert left_behind(settings) is None
    lock.release()
    write_changes(tmp_path / "new", [RECORD | {"key": ["zones", "pane", "polygon"]}])
    assert left_behind(settings) is None


def test_a_restart_takes_the_areas_from_the_last_folder_and_with_them_any_doubt(tmp_path, monkeypatch):
    monkeypatch.setenv("STATE_DIRECTORY", str(tmp_path / "default"))
    (file := tmp_path / "home.toml").touch()
    places = tmp_path / "a", tmp_path / "b", ""
    first, second, default = (load_settings(None, [f"state.directory={place}"]) for place in places)
    write_changes(tmp_path / "default", [RECORD | {"key": ["zones", "pane", "polygon"]}])
    write_changes(tmp_path / "a", [RECORD], {"camera": Ground(home=1)})
    note_folder(first, file)
    assert left_behind(first, file) is left_behind(second, None) is None
    assert left_behind(second, file).records == left_behind(default, file).records == [RECORD]
    (tmp_path / "a/privacy.unsaved").touch()
    assert left_behind(second, file).grounds == {"camera": Ground(home=1, confirmed=False)}
    write_changes(tmp_path / "b", [RECORD | {"was": PANE}], {"camera": Ground(home=2)})
    assert left_behind(second, file) is None


def test_no_reload_is_lost_and_neither_a_slow_writer_nor_a_restart_uncovers_the_window(tmp_path):
    site, file = Site(free_port(), None), tmp_path / "home.toml"
    start = f"[web]\nenabled = true\nport = {site.port}\n[state]\ndirectory = 'a'\n"
    file.write_text(start + CORNER)
    with MjpegCamera(fps=5) as camera:
        camera.picture, arguments = to_bgr(facing(0)), ("run", "--config", file, "--source", camera.url)
        with Running(tmp_path, *arguments) as daemon:
            daemon.wait_for_log("Watching")
            until(lambda: site.get("/still.jpg").status == 200)
            site.configure({"privacy": {"window": {"polygon": PANE}}})
            file.write_text(start)
            daemon.reload()
            time.sleep(0.3)
            file.write_text(start + CORNER)
            daemon.wait_for_log("Reloaded")
            assert daemon.log.count("Changed privacy") == 1
            for reloads, more in enumerate(["", "[occupancy]\nmin_size = 0.01"], 2):
                file.write_text(f"{start}{CORNER}[source]\ntimeout_s = 9\n{more}")
                daemon.reload()
                daemon.wait_for_log("Reloaded", reloads)
            assert "Changed occupancy.min_size" in daemon.log
        file.write_text(start.replace("'a'", "'b'"))
        camera.picture = to_bgr(facing(20))
        with Running(tmp_path, *arguments) as daemon:
            daemon.wait_for_log("Watching")
            until(lambda: site.get("/still.jpg").status == 200)
            assert not shows_window(decode(site.get("/still.jpg").body))


def test_a_daemon_does_not_move_in_on_another_cameras_areas(tmp_path):
    write_changes(tmp_path / "old", [], {"camera": Ground(home=1)})
    write_changes(tmp_path / "new", [RECORD], {"camera": Ground(home=2)})
    with pytest.raises(InputError, match="drawn on another view"):
        check_move(tmp_path / "old", tmp_path / "new")


def test_events_wait_through_reloads_for_the_one_that_mends_the_password(tmp_path):
    (file := tmp_path / "password").write_text("wrong\n")
    with Broker(tmp_path, logins={"den": "right"}) as broker, MjpegCamera() as camera:
        listener = broker.listen(ROOT, login=("den", "right"))
        camera.drop()
        login = "mqtt.username=den", f"mqtt.password_file={file}"
        with run_daemon(tmp_path, camera.url, broker.url, *login) as daemon:
            daemon.wait_for_log("refused the login")
            for losses, password in enumerate(["still wrong\n", "right\n"], 1):
                daemon.wait_for_log("No camera", losses)
                file.write_text(password)
                daemon.reload()
            until(lambda: len(listener.events(type="camera")) == 3)
    events = listener.events(type="camera")
    assert len({event["id"] for event in events}) == 3
    assert events[0]["delayed"]


def test_a_daemon_that_served_its_page_is_freed(tmp_path):
    with serving(Stage(), tmp_path, "recording.enabled=true") as site:
        assert site.get("/still.jpg").status == 200
        control = weakref.ref(site.witness.control)
    del site
    gc.unfreeze()
    until(lambda: gc.collect() >= 0 and control() is None, "the daemon to be freed", timeout_s=20)
