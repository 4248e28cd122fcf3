import json
import pwd
import subprocess
from itertools import count
from types import SimpleNamespace

import pytest
from click.testing import CliRunner

from edge.cli.main import edgewatch
from edge.errors import InputError
from edge.install import access, checks, service
from edge.settings.schema import Settings
from tests.support.broker import Broker, free_port
from tests.support.command import invoke
from tests.support.daemon import COMMAND

HEALTHY = {"ActiveState": "active", "UnitFileState": "enabled", "NRestarts": "0", "StatusText": "Clear"}


def doctor(*settings):
    arguments = ["doctor", "--json", *(f"--set={setting}" for setting in settings)]
    result = CliRunner().invoke(edgewatch, arguments, catch_exceptions=False)
    findings = [json.loads(line) for line in result.stdout.splitlines()]
    assert all(finding["remedy"] for finding in findings if finding["verdict"] != "ok")
    assert result.exit_code == any(finding["verdict"] == "failed" for finding in findings)
    return {finding["check"]: finding for finding in findings}


@pytest.fixture
def unit(machine, tmp_path, monkeypatch):
    monkeypatch.setattr(service, "SERVICE_FILE", tmp_path / "config.toml")
    service.SERVICE_FILE.touch()

    def arrange(**facts):
        facts = {"LoadState": "loaded", "Result": "exit-code"} | HEALTHY | facts
        machine("bin/systemctl", "\n".join(f"{name}={value}" for name, value in facts.items()))
        return service.Service()

    return arrange


def test_a_sound_installation_passes(machine, tmp_path):
    machine("proc/device-tree/model", "Raspberry Pi 4 Model B\0")
    with Broker(tmp_path) as broker:
        found = doctor("source.url=simulated", f"mqtt.broker={broker.url}")
    assert {check for check, finding in found.items() if finding["verdict"] == "ok"} == {
        *(
            "board",
            "system",
            "libraries",
            "vectors",
            "settings",
            "permissions",
            "camera",
            "broker",
            "throttling",
        )
    }
    assert (
        found["board"]["detail"].startswith("Raspberry Pi 4 Model B, ")
        and "numba" in found["libraries"]["detail"]
    )


def test_a_lost_camera_and_a_wrong_login_fail_and_show_no_password(tmp_path):
    with Broker(tmp_path, logins={"pi": "right"}) as broker:
        found = doctor(
            f"source.url=rtsp://me:hush@127.0.0.1:{free_port()}/",
            f"mqtt.broker=mqtt://pi:hush@127.0.0.1:{broker.port}",
        )
    assert found["camera"]["verdict"] == "failed" and "refused the login" in found["broker"]["detail"]
    assert "hush" not in json.dumps(found)


def test_a_broken_file_does_not_stop_the_other_checks(tmp_path):
    (tmp_path / "home/edgewatch").mkdir(parents=True)
    (tmp_path / "home/edgewatch/config.toml").write_text("[sorce]")
    found = doctor()
    assert "sorce" in found["settings"]["detail"] and found["vectors"]["verdict"] == "ok"


def test_vectors_are_measured_without_numbas_private_parts(monkeypatch):
    monkeypatch.delattr("numba.core.codegen.CPUCodegen.magic_tuple")
    assert [finding.verdict for finding in checks.check_vectors()] == ["ok"]


def test_a_compiler_that_does_not_vectorise_is_found(monkeypatch):
    monkeypatch.setenv("NUMBA_OPT", "0")
    done = subprocess.run(
        [COMMAND, "doctor", "--set", "source.url=simulated"], capture_output=True, text=True
    )
    assert done.returncode == 1 and "not vectorised" in done.stdout and "NUMBA_OPT" in done.stdout


def test_an_old_library_is_found(monkeypatch):
    real = checks.metadata.version
    monkeypatch.setattr(
        checks.metadata, "version", lambda name: "1.6.1" if name == "paho-mqtt" else real(name)
    )
    (failure,) = [finding for finding in checks.check_libraries() if finding.verdict == "failed"]
    assert failure.detail == "paho-mqtt is 1.6.1, and must be 2.1 or later"


def test_a_32_bit_system_is_found(monkeypatch):
    monkeypatch.setattr(checks.struct, "calcsize", lambda _: 4)
    assert next(checks.check_system()).verdict == "failed"


@pytest.mark.parametrize(
    ("word", "temperature", "details"),
    [
        ("0x0", "48312", ["none since boot, 48 °C"]),
        ("0x50005", "50000", ["under-voltage now", "throttling now"]),
        ("0x20000", "83000", ["a capped frequency since boot", "the processor is at 83 °C"]),
    ],
)
def test_throttling(machine, word, temperature, details):
    machine("bin/vcgencmd", f"throttled={word}")
    machine("sys/class/thermal/thermal_zone0/temp", temperature + "\n")
    assert [finding.detail for finding in checks.check_throttling()] == details


@pytest.mark.parametrize(
    ("facts", "verdict", "words"),
    [
        ({}, "ok", "runs: Clear"),
        ({"ActiveState": "inactive"}, "failed", "enable --now"),
        ({"ActiveState": "activating"}, "failed", "journalctl"),
        ({"UnitFileState": "disabled"}, "warning", "not start at boot"),
        ({"NRestarts": "3"}, "warning", "restart 3 times"),
    ],
)
def test_the_service(unit, facts, verdict, words):
    (finding,) = checks.check_service(unit(**facts))
    assert finding.verdict == verdict and words in finding.detail + finding.remedy


def test_advice_about_a_further_camera_names_it(unit):
    unit(StatusText="No camera: busy")
    porch = service.Service("porch")
    findings = [*checks.check_camera(porch, Settings()), *checks.check_broker(porch, Settings())]
    findings += checks.check_service(porch)
    assert ["`sudo edgewatch setup --instance porch`" in found.remedy for found in findings] == [True] * 3


def test_config_shows_a_further_camera(unit, tmp_path, monkeypatch):
    unit()
    monkeypatch.setenv("STATE_DIRECTORY", str(tmp_path))
    with pytest.raises(InputError, match="no camera called porch"):
        invoke("config", "--instance", "porch")
    service.Service("porch").config.write_text('device.name = "Porch"')
    assert 'name = "Porch"' in invoke("config", "--instance", "porch")


def test_the_services_file_is_said_to_need_sudo(unit, monkeypatch):
    unit()
    monkeypatch.setattr(service.os, "geteuid", lambda: 1000)
    monkeypatch.setattr(service.os, "access", lambda *_: False)
    with pytest.raises(InputError, match="run this with sudo"):
        invoke("config")


def test_a_running_service_speaks_for_its_camera(unit):
    assert next(checks.check_camera(unit(), Settings())).verdict == "ok"
    assert next(checks.check_camera(unit(StatusText="No camera: busy"), Settings())).verdict == "failed"


def test_a_service_that_has_just_started_is_given_time(unit, monkeypatch):
    starting = unit(StatusText="Waiting for the camera")
    monkeypatch.setattr(checks, "time", SimpleNamespace(monotonic=count().__next__, sleep=lambda _: None))
    assert next(checks.check_camera(starting, Settings())).verdict == "failed"
    checks.time.sleep = lambda _: unit()
    assert next(checks.check_camera(starting, Settings())).verdict == "ok"


def test_footage_that_the_sandbox_hides_is_found(unit, monkeypatch):
    monkeypatch.setattr(access, "USER", "nobody")
    found = checks.check_permissions(unit(), Settings(source={"url": "/home/pi/clip.mp4"}))
    assert "the service's sandbox hides /home/pi/clip.mp4" in [finding.detail for finding in found]


def test_a_device_that_the_service_may_not_open_is_found(unit, machine, monkeypatch):
    nobody = pwd.getpwnam("nobody")
    monkeypatch.setattr(access, "USER", nobody.pw_name)
    node = machine("dev/video0", "")
    node.chmod(0o600)
    assert next(checks.check_permissions(unit(), None)).detail == f"nobody may not open {node}"
    node.chmod(0o666)
    assert next(checks.check_permissions(unit(), None)).verdict == "ok"
