"""`setup` with an ONVIF camera. Every probe is sent to a port on loopback."""

import sys
from urllib.parse import quote

import click
import pytest
from click.testing import CliRunner

from edge.errors import InputError
from edge.install import discovery
from edge.install.draft import Draft
from edge.install.wizard import Wizard
from edge.settings.load import load_settings
from tests.support.broker import free_port
from tests.support.cameras import MjpegCamera, RtspCamera
from tests.support.command import invoke
from tests.support.onvif import Onvif

PASSWORD = "p@ss/w#rd 1"
SMALLEST = "?channel=1&profile=sub"


@pytest.fixture
def camera():
    with RtspCamera(PASSWORD) as camera:
        yield camera


@pytest.fixture(autouse=True)
def onvif(camera, monkeypatch):
    with Onvif(camera) as onvif:
        monkeypatch.setattr(discovery, "GROUP", onvif.discovery)
        monkeypatch.setattr(discovery, "ROUNDS", 1)
        yield onvif


def test_on_a_terminal_a_camera_is_chosen_and_its_smallest_stream_taken(tmp_path, camera, onvif):
    draft = Draft(tmp_path / "config.toml")
    ask = click.command()(lambda: Wizard(draft, {}, None, asks=True, tries=True).run())
    answers = ["find", "", "", "wrong", "find", "1", "admin", PASSWORD, "", "", "", ""]
    result = CliRunner().invoke(ask, input="\n".join(answers) + "\n", catch_exceptions=False)
    assert draft.get("source.url") == camera.url + SMALLEST
    assert "refused the user name or password" in result.output
    assert "gives 64x48" in result.output
    assert "w#rd" not in result.output and quote("w#rd") not in result.output


def test_without_a_terminal_cameras_are_only_listed(tmp_path, onvif, monkeypatch):
    listed = invoke("setup", "--find").splitlines()
    assert listed[0].split() == ["1", f"onvif://127.0.0.1:{onvif.port}", "Porch", "cam", "X1"]
    assert len(listed) == 2 and not (tmp_path / "home").exists()
    monkeypatch.setattr(discovery, "GROUP", ("127.0.0.1", free_port()))
    with pytest.raises(InputError, match="No camera answered"):
        invoke("setup", "--find")


def test_a_password_that_is_in_a_file_stays_there(tmp_path, camera, onvif):
    (file := tmp_path / "password").write_text(PASSWORD)
    source = f"onvif://admin@127.0.0.1:{onvif.port}"
    assert "gives 64x48" in invoke("setup", "--source", source, "--set", f"source.password_file={file}")
    saved = load_settings(tmp_path / "home/edgewatch/config.toml", [])
    assert saved.source.url == f"rtsp://admin@127.0.0.1:{camera.port}/video{SMALLEST}"


def test_what_is_not_onvif_is_named(camera, monkeypatch):
    with pytest.raises(InputError, match="cannot be reached"):
        invoke("setup", "--source", f"onvif://127.0.0.1:{free_port()}")
    with MjpegCamera() as web, pytest.raises(InputError, match="not ONVIF"):
        web._refusal = lambda *_: "404 Not Found"
        invoke("setup", "--source", f"onvif://127.0.0.1:{web.port}")
    monkeypatch.setitem(sys.modules, "onvif", None)
    with pytest.raises(InputError, match=r"\[onvif\]"):
        invoke("setup", "--source", f"onvif://127.0.0.1:{camera.port}")
