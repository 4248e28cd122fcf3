"""What can be told without booting systemd. scripts/prove-systemd boots it."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest

from edge.install.service import Service

PACKAGING = Path(__file__).parents[2] / "packaging"


def test_the_template_differs_only_in_its_files():
    first, further = ((PACKAGING / f"edgewatch{at}.service").read_text() for at in ("", "@"))
    assert further.replace("%i.toml", "config.toml").replace("/cameras/%i", "").replace(" (%i)", "") == first


@pytest.mark.parametrize("service", [Service(), Service("porch")])
def test_setup_and_the_units_agree_on_paths(service):
    unit = (PACKAGING / service.unit.replace("porch", "")).read_text().replace("%i", "porch")
    assert f"run --config {service.config}\n" in unit
    assert f"\nStateDirectory={service.state.relative_to('/var/lib')}\n" in unit
    assert Service.of(service.config) == service


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="needs systemd")
@pytest.mark.parametrize("additions", [[], ["jetson.conf"]])
def test_the_sandbox_scores_3_or_lower(tmp_path, additions):
    unit = tmp_path / "edgewatch.service"
    unit.write_text("".join((PACKAGING / name).read_text() for name in [unit.name, *additions]))
    done = subprocess.run(
        ["systemd-analyze", "security", "--offline=true", unit], capture_output=True, text=True
    )
    if "--offline" in done.stderr:
        pytest.skip("needs systemd 250")
    assert float(re.search(r"exposure level for \S+ ([\d.]+)", done.stdout)[1]) <= 3


@pytest.mark.parametrize(("home", "deleted"), [("/var/lib/edgewatch", True), ("/home/edgewatch", False)])
def test_purging_deletes_the_services_user_and_never_a_login(tmp_path, home, deleted):
    """The script finds no command on its path but `cut` and these, which only print."""
    commands = {name: f'echo {name} "$@"' for name in ("rm", "userdel", "groupdel", "systemctl")}
    for name, line in (commands | {"getent": f"echo edgewatch:x:999:999::{home}:/bin/sh"}).items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{line}\n")
        (tmp_path / name).chmod(0o755)
    (tmp_path / "cut").symlink_to(shutil.which("cut"))
    said = subprocess.check_output([PACKAGING / "debian/postrm", "purge"], env={"PATH": tmp_path}, text=True)
    assert "rm -rf /etc/edgewatch" in said
    assert ("userdel edgewatch" in said) == ("groupdel edgewatch" in said) == deleted


@pytest.mark.parametrize(("system", "numpy"), [("bookworm", "1.24."), ("trixie", "2.2.")])
def test_pi_os_gets_the_numpy_of_its_camera_libraries(system, numpy):
    pins = subprocess.check_output([PACKAGING / "pins", system], text=True).splitlines()
    (pin,) = [line for line in pins if line.startswith("numpy")]
    assert pin.startswith(f"numpy=={numpy}")
    assert sum(line.startswith("opencv") for line in pins) == 1


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        (["build-deb", "--system", "bookworm", "--arch", "armhf"], "64-bit"),
        (["build-deb", "--system", "bullseye"], "bookworm or trixie"),
        (["build-deb", "--fast"], "unknown option"),
        (["install", "missing.deb"], "no such file"),
    ],
)
def test_a_mistake_is_named_before_anything_is_done(command, cause):
    done = subprocess.run([PACKAGING / command[0], *command[1:]], capture_output=True, text=True)
    assert done.returncode == 2 and cause in done.stderr
