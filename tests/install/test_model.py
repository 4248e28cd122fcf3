import hashlib
import os
import pwd
import re
import subprocess
import sys
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import click
import pytest

from edge.capture.simulated.households import FAMILIES
from edge.errors import InputError
from edge.evaluation.scorecard import trial
from edge.install import access, download, model, service
from edge.install.checks import check_permissions
from edge.install.recognition import check_model, offer_model
from edge.service.changes import write_changes
from edge.service.folder import check_new_id
from edge.settings.load import load_settings
from edge.settings.model import NAME, locate
from tests.background.test_learned import network
from tests.support.broker import free_port
from tests.support.command import invoke
from tests.support.network import network_bytes, write_network

MODEL = network_bytes()
OK = b"HTTP/1.0 200 OK\r\n\r\n"
ANSWERS = {
    "/model": OK + MODEL,
    "/moved": b"HTTP/1.0 302 Found\r\nLocation: /model\r\n\r\n",
    "/loop": b"HTTP/1.0 302 Found\r\nLocation: /loop\r\n\r\n",
    "/gone": b"HTTP/1.0 404 Not Found\r\n\r\n",
    "/page": OK + b"<html>",
    "/changed": OK + MODEL[:-1] + b"!",
    "/cut": b"HTTP/1.0 200 OK\r\nContent-Length: 999\r\n\r\nabc",
    "/other": b"SSH-2.0\r\n\r\n",
    "/endless": OK,
    "/slow": OK,
}
as_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")


class Mirror(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        with suppress(OSError):
            self.wfile.write(ANSWERS[self.path])
            while self.path == "/endless":
                self.wfile.write(MODEL)
            while self.path == "/slow" and not threading.Event().wait(0.02):
                self.wfile.write(b".")


@pytest.fixture(autouse=True)
def mirror(tmp_path, monkeypatch):
    """Stands in for the makers too, whose model is here the tiny one."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Mirror) as server:
        server.asked, server.url = [], f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setattr(model, "URL", f"{server.url}/moved")
        monkeypatch.setattr(model, "SIZE", len(MODEL))
        monkeypatch.setattr(model, "DIGEST", hashlib.sha256(MODEL).hexdigest())
        monkeypatch.setenv("no_proxy", "*")
        monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


@pytest.fixture
def stored(tmp_path):
    return tmp_path / "state/edgewatch" / NAME


@pytest.fixture
def installed(machine, tmp_path, monkeypatch):
    """A running service, whose user is returned."""
    account = pwd.getpwuid(os.geteuid()) if os.geteuid() else pwd.getpwnam("nobody")
    machine("bin/systemctl", "LoadState=loaded\nActiveState=active")
    monkeypatch.setattr(service, "SERVICE_FILE", tmp_path / "config.toml")
    monkeypatch.setattr(service, "STATE", tmp_path / "lib/edgewatch")
    monkeypatch.setattr(model, "USER", account.pw_name)
    monkeypatch.setattr(access, "USER", account.pw_name)
    monkeypatch.setattr(os, "geteuid", lambda: 0)
    for name in ("config", "porch"):
        (tmp_path / f"{name}.toml").touch()
    return account


def settings(*overrides):
    return load_settings(None, overrides)


def test_it_is_fetched_once_and_serves_any_id_or_directory(mirror, stored, tmp_path):
    assert locate(settings()) is None
    assert f"Stored the model at {stored}" in invoke("model", "fetch")
    assert "already" in invoke("model", "fetch")
    assert mirror.asked == ["/moved", "/model"] and stored.read_bytes() == MODEL
    for later in "device.id=den", f"state.directory={tmp_path}/disk":
        assert locate(settings(later)) == stored
    assert locate(settings("recognition.enabled=false")) is None


def test_a_file_mends_a_damaged_model_with_no_download(mirror, stored, tmp_path):
    write_network(stored, columns=6)
    invoke("model", "fetch", write_network(tmp_path / "copy"))
    assert stored.read_bytes() == MODEL and not mirror.asked


def test_a_chosen_directory_gets_its_own_copy_with_no_download(mirror, stored, tmp_path):
    write_network(stored)
    invoke("model", "fetch", "--set", f"state.directory={tmp_path}/disk")
    assert (tmp_path / "disk" / NAME).read_bytes() == MODEL and not mirror.asked


def test_a_new_id_is_still_noticed(stored):
    area = {"key": ["privacy", "bed"], "value": {}, "was": None}
    write_changes(stored.with_name("old"), [area])
    invoke("model", "fetch", "--set", "device.id=new")
    with pytest.raises(InputError, match="new is new here"):
        check_new_id(settings("device.id=new"))


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("/gone", "status 404"),
        ("/loop", "redirects without end"),
        ("/page", "it has 6 of"),
        ("/changed", "SHA-256"),
        ("/cut", "cut short"),
        ("/other", "not HTTP"),
        ("/endless", "more than"),
        ("/slow", "took over"),
    ],
)
def test_a_bad_download_changes_nothing(mirror, stored, monkeypatch, path, cause):
    if path == "/slow":
        monkeypatch.setattr(download, "WHOLE_S", 0.2)
    before = write_network(stored, columns=6).read_bytes()
    with pytest.raises(InputError, match=cause) as error:
        invoke("model", "fetch", "--url", mirror.url.replace("//", "//me:hush@") + path)
    assert list(stored.parent.iterdir()) == [stored] and stored.read_bytes() == before
    assert "hush" not in str(error.value)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["missing.onnx"], "No such file"),
        (["."], "Is a directory"),
        (["large"], "more than"),
        (["large", "--url", "x"], "not both"),
        (["--url", ""], "must look like"),
        (["--url", "model.onnx"], "must look like"),
        (["--url", "http://127.0.0.1:port/"], "must look like"),
        (["--instance", "porch"], "needs the service"),
        (["good", "--set", "state.directory=large/state"], "cannot be written"),
    ],
)
def test_a_mistake_is_named(mirror, stored, tmp_path, monkeypatch, arguments, cause):
    monkeypatch.chdir(tmp_path)
    Path("large").write_bytes(MODEL * 2), Path("good").write_bytes(MODEL)
    with pytest.raises(InputError, match=cause):
        invoke("model", "fetch", *arguments)
    assert not stored.parent.exists() and not mirror.asked


def test_a_mirror_that_is_down_is_named():
    with pytest.raises(InputError, match=r"from 127\.0\.0\.1 failed: Cannot connect"):
        invoke("model", "fetch", "--url", f"http://127.0.0.1:{free_port()}/")


def test_a_named_model_is_not_overwritten(tmp_path):
    (own := tmp_path / "own.onnx").write_text("mine")
    assert "not used while recognition.model" in invoke("model", "fetch", "--set", f"recognition.model={own}")
    assert own.read_text() == "mine"


@pytest.mark.parametrize(("flags", "folder"), [([], ""), (["--instance", "porch"], "cameras/porch")])
def test_the_service_finds_and_owns_what_root_fetched(installed, monkeypatch, tmp_path, flags, folder):
    assert "sudo systemctl restart edgewatch" in invoke("model", "fetch", *flags)
    monkeypatch.setenv("STATE_DIRECTORY", str(service.STATE / folder))
    for overrides in [], [f"state.directory={tmp_path}/disk"]:
        assert locate(settings(*overrides)) == service.STATE / folder / NAME
    assert {path.stat().st_uid for path in [service.STATE, *service.STATE.rglob("*")]} == {installed.pw_uid}


def test_beside_the_service_a_plain_user_fetches_for_themselves(installed, stored, monkeypatch):
    monkeypatch.setattr(os, "geteuid", lambda: 1000)
    with pytest.raises(InputError, match="sudo edgewatch model fetch --instance porch"):
        invoke("model", "fetch", "--instance", "porch")
    assert "For the service, run: sudo" in invoke("model", "fetch")
    assert stored.exists() and not service.STATE.exists()
    assert next(check_model(service.Service(), settings())).verdict == "warning"


@as_root
def test_in_a_container_it_goes_to_the_volume_and_its_owner(tmp_path, monkeypatch):
    (volume := tmp_path / "data").mkdir()
    os.chown(volume, 4321, 4321)
    monkeypatch.setenv("STATE_DIRECTORY", str(volume / "state"))
    invoke("model", "fetch")
    assert locate(settings()) == volume / "state" / NAME
    assert {path.stat().st_uid for path in volume.rglob("*")} == {4321}


def test_setup_downloads_only_when_told(mirror, stored):
    for flags in [], ["--yes"], ["--no-fetch-model"]:
        assert "`edgewatch model fetch` is recommended" in invoke("setup", "--no-check", *flags)
    assert not mirror.asked
    assert f"Model: {stored}" in invoke("setup", "--no-check", "--fetch-model")
    assert stored.read_bytes() == MODEL


@pytest.mark.parametrize("answer", [True, False])
def test_setup_asks_until_there_is_a_model(stored, monkeypatch, answer):
    questions = []
    monkeypatch.setattr(click, "confirm", lambda question, *_, **__: questions.append(question) or answer)
    for _ in range(2):
        offer_model(settings(), None, wanted=None, asks=True)
    assert stored.exists() == answer and len(questions) == 2 - answer


def test_a_failed_download_does_not_lose_the_setup(mirror, monkeypatch):
    monkeypatch.setattr(model, "URL", f"{mirror.url}/gone")
    with pytest.raises(InputError, match="all else is set up"):
        invoke("setup", "--no-check", "--fetch-model", "--name", "Den")
    assert 'name = "Den"' in invoke("config", "--changed")


def test_setup_and_doctor_refuse_a_model_that_the_service_cannot_see(installed):
    named = "recognition.model=/home/pi/model.onnx"
    assert "sandbox hides" in next(check_model(service.Service(), settings(named))).detail
    with pytest.raises(InputError, match="sandbox hides"):
        invoke("setup", "--set", named)


def test_doctor_tells_how_the_model_is(stored, tmp_path):
    def told(*overrides):
        (finding,) = check_model(None, settings(*overrides))
        return " | ".join(finding[1:])

    assert re.match("warning .* none.*model fetch", told())
    assert re.match("ok .* turned off", told("recognition.enabled=false"))
    assert re.match("failed .* No such file", told(f"recognition.model={tmp_path}/missing"))
    write_network(stored, columns=6)
    assert re.match("failed .* damaged.*model fetch", told())
    write_network(stored)
    assert re.match(r"ok .* takes \d+ ms a look", told())


def test_the_scorecard_uses_a_model_only_if_it_is_named(stored, monkeypatch):
    write_network(stored)
    found = []
    monkeypatch.setattr(
        trial, "replay_pipeline", lambda settings: found.append(locate(settings)) or sys.exit()
    )
    for overrides in [], [f"recognition.model={stored}"]:
        with pytest.raises(SystemExit):
            trial.run(next(iter(FAMILIES)), 0, settings(*overrides))
    assert found == [None, stored]


def test_looking_for_a_model_imports_nothing_of_recognition():
    script = "import sys, edge.cli.main, edge.settings.model; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert "edge.cli.model" in loaded and "edge.recognition" not in loaded and "aiohttp" not in loaded


def test_setup_and_doctor_refuse_a_network_that_the_service_cannot_see(installed, tmp_path, monkeypatch):
    (home := tmp_path / "home").mkdir()
    monkeypatch.setattr(access, "_HIDDEN", [home])
    method, named = "detector.method=convnet", f"detector.options.model={network(home, 'convnet')}"
    findings = check_permissions(service.Service(), settings(method, named))
    assert any(f"sandbox hides {home}" in finding.detail for finding in findings)
    with pytest.raises(InputError, match=f"sandbox hides {home}"):
        invoke("setup", "--set", method, "--set", named)
