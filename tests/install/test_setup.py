import os
import pty
import select
import subprocess

import cv2
import pytest

from edge.errors import InputError
from edge.install import access, board, service
from edge.install.draft import Draft
from edge.install.wizard import Wizard
from edge.settings.load import load_settings, profiles
from tests.support.broker import Broker
from tests.support.command import invoke
from tests.support.daemon import COMMAND
from tests.support.videos import chart
from tests.support.waiting import PATIENCE_S

PASSWORD = 'p"a\\ss #wörd 1'


@pytest.fixture
def config(tmp_path):
    return tmp_path / "home/edgewatch/config.toml"


@pytest.fixture
def broker(tmp_path):
    with Broker(tmp_path, logins={"pi": PASSWORD}) as broker:
        yield broker


def test_flags_alone_set_everything_up(tmp_path, config, broker):
    secret = tmp_path / "secret"
    secret.write_bytes(f"\ufeff{PASSWORD}\r\n".encode())
    said = invoke(
        *("setup", "--name", 'Zoë\'s "den"', "--source", "simulated", "--broker", broker.url),
        *("--username", "pi", "--password-from", secret, "--page-password-from", secret),
    )
    settings = load_settings(config, [])
    assert settings.device.name == 'Zoë\'s "den"'
    assert settings.mqtt.password.get_secret_value() == settings.web.required_password() == PASSWORD
    assert settings.web.enabled and settings.web.host == "0.0.0.0"
    assert config.stat().st_mode & 0o777 == 0o600
    assert "accepts the login" in said and "gives 640x480" in said and PASSWORD not in said
    assert f"Topics: edgewatch/{settings.device.id}/#" in said


def test_config_and_forget_read_what_setup_wrote(broker):
    login = "--username", "pi", "--set", f"mqtt.password={PASSWORD}"
    invoke("setup", "--source", "simulated", "--broker", broker.url, *login, "--set", "device.id=den")
    assert 'id = "den"' in invoke("config", "--changed")
    with pytest.raises(InputError, match="holds nothing of a device called den"):
        invoke("forget")
    with pytest.raises(InputError, match="refused the login"):
        invoke("forget", "--broker", broker.url)  # The saved login goes to no broker that a flag names.


def test_with_no_password_the_page_stays_off(config):
    invoke("setup", "--no-check")
    assert not load_settings(config, []).web.enabled


def test_a_second_run_keeps_the_rest_of_the_file(config):
    config.parent.mkdir(parents=True)
    config.write_text(
        '\ufeff# Mine\r\nsource.url = "simulated"\r\nmqtt = { snapshots = true }\r\n'
        "[zones.sofa]\r\npolygon = [[0, 0], [1, 0], [1, 1]] # by the window\r\n"
    )
    before = load_settings(config, [])
    invoke("setup", "--name", "Den", "--set", "mqtt.discovery=false", "--set", "source.rotate=180")
    after = load_settings(config, [])
    assert after.zones == before.zones and after.source.url == "simulated" and after.mqtt.snapshots
    assert after.device.name == "Den" and after.source.rotate == 180 and not after.mqtt.discovery
    assert "# Mine" in config.read_text() and "# by the window" in config.read_text()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--username", "pi", "--set", "mqtt.password=wrong"], "refused the login"),
        (["--source", "picamra"], "picamra: No such file"),
        (["--profile", "pi9"], "must be a .toml file or one of"),
        (["--set", "source.rotate=45"], "source.rotate"),
        (["--broker", "", "--set", "web.enabled=true", "--set", "web.host=0.0.0.0"], "needs a password"),
        (["--page-password-from", os.devnull], "no password on its first line"),
        (["--instance", "../x"], "--instance: must be"),
        (["--instance", "porch"], "needs the service"),
    ],
)
def test_a_mistake_changes_nothing(config, broker, arguments, cause):
    config.parent.mkdir(parents=True)
    config.write_text(text := f'source.url = "simulated"\nmqtt.broker = "{broker.url}"\n')
    with pytest.raises(InputError, match=cause):
        invoke("setup", *arguments)
    assert config.read_text() == text and list(config.parent.iterdir()) == [config]


def test_a_camera_that_is_away_is_saved(config):
    invoke("setup", "--source", "/dev/v4l/by-id/unplugged")
    assert load_settings(config, []).source.url == "/dev/v4l/by-id/unplugged"


@pytest.mark.parametrize(
    ("chosen", "profile"), [([], "pi-zero2w"), (["--profile", "pi-pantilt"], "pi-pantilt")]
)
def test_the_profile_follows_a_change_of_camera_unless_it_was_chosen(machine, config, chosen, profile):
    machine("proc/device-tree/model", "Raspberry Pi Zero 2 W")
    invoke("setup", "--no-check", "--source", "/dev/video0", *chosen)
    invoke("setup", "--no-check", "--source", "picamera")
    assert load_settings(config, []).device.profile == profile


def test_a_recording_is_saved_by_its_full_path(tmp_path, config, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "clip.mp4").touch()
    invoke("setup", "--source", "clip.mp4", "--no-check")
    assert load_settings(config, []).source.url == str(tmp_path / "clip.mp4")


@pytest.mark.parametrize(
    ("model", "source", "profile"),
    [
        ("Raspberry Pi Zero 2 W Rev 1.0", "picamera", "pi-zero2w"),
        ("Raspberry Pi 4 Model B Rev 1.4", "picamera", "pi4"),
        ("Raspberry Pi 5 Model B Rev 1.0", "picamera:1", "pi5"),
        ("NVIDIA Jetson Orin Nano Developer Kit", "jetson", "jetson-orin-nano"),
        ("Raspberry Pi 5 Model B Rev 1.0", "/dev/video0", "usb-webcam"),
        ("Raspberry Pi 5 Model B Rev 1.0", "RTSP://camera/", "rtsp-camera"),
        ("", "auto", "usb-webcam"),
    ],
)
def test_the_profile_fits_the_board(machine, model, source, profile):
    machine("proc/device-tree/model", model + "\0")
    assert board.suggest_profile(source) == profile in profiles()


def test_further_cameras_get_their_own_id_and_port(tmp_path, monkeypatch):
    monkeypatch.setattr(service, "SERVICE_FILE", tmp_path / "config.toml")
    for instance in (None, "porch", "yard", "porch"):
        draft = Draft((one := service.Service(instance)).config)
        Wizard(draft, {"source": {"url": "simulated"}}, one, asks=False, tries=False).run()
        draft.save(None)
    cameras = [load_settings(path, []) for path in service.configured()]
    assert len({camera.device.id for camera in cameras}) == 3
    assert [camera.web.port for camera in cameras] == [8470, 8471, 8472]


@pytest.mark.parametrize("key", ["source.url", "mqtt.password_file"])
def test_a_file_that_the_service_cannot_see_is_refused(tmp_path, monkeypatch, key):
    monkeypatch.setattr(access, "_HIDDEN", [tmp_path])
    cv2.imwrite(str(tmp_path / "1.png"), chart())
    draft = Draft(tmp_path / "config.toml")
    draft.set(key, str(tmp_path))
    with pytest.raises(InputError, match=f"sandbox hides {tmp_path}. Move it"):
        Wizard(draft, {}, service.Service(), asks=False, tries=True).run()


def test_on_a_terminal_it_asks_and_asks_again(config, broker):
    dialogue = [
        ("Camera (", "192.0.2.1"),
        ("Camera (", "'simulated'"),
        ("Profile (", "pi9"),
        ("Camera (", ""),
        ("Profile (", "pi4"),
        ("A name for it", "Hall"),
        ("MQTT broker", "http://wrong"),
        ("MQTT broker", broker.url),
        ("user name", "pi"),
        ("Its password", "wrong"),
        ("MQTT broker", ""),
        ("user name", ""),
        ("Its password", PASSWORD),
        ("live page", "one"),
        ("Once more", "two"),
        ("live page", "page-secret"),
        ("Once more", "page-secret"),
        ("Download YOLOX-Nano", "n"),
        ("Model: none", ""),
    ]
    ours, theirs = pty.openpty()
    terminal = {"stdin": theirs, "stdout": theirs, "stderr": theirs, "start_new_session": True}
    screen, seen = b"", 0
    with subprocess.Popen([COMMAND, "setup"], **terminal) as process:
        try:
            for question, answer in dialogue:
                ending = b"\n" if question == "Model: none" else b": "
                while ending not in screen[seen:].partition(question.encode())[2]:
                    assert select.select([ours], [], [], PATIENCE_S)[0], screen.decode()
                    screen += os.read(ours, 4096)
                seen = len(screen)
                os.write(ours, answer.encode() + b"\n")
            assert process.wait(PATIENCE_S) == 0
        finally:
            process.kill()
            os.close(ours), os.close(theirs)
    settings = load_settings(config, [])
    assert (settings.device.name, settings.device.profile, settings.mqtt.username) == ("Hall", "pi4", "pi")
    assert settings.web.required_password() == "page-secret"
    assert b"refused the login" in screen and b"must look like" in screen
    assert PASSWORD.encode() not in screen and b"page-secret" not in screen
