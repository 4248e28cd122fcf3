"""Whether the daemon could drive the head. Nothing here moves it."""

import os
from pathlib import Path

from edge.errors import InputError
from edge.head.drivers import opener
from edge.install import access, board
from edge.install.checks import Finding, Findings
from edge.install.service import Service
from edge.settings.head import Head

_TURN_ON = {
    "i2c": "Run `sudo raspi-config nonint do_i2c 0`, or set head.i2c_bus.",
    "gpio": "Add dtoverlay=pwm-2chan to /boot/firmware/config.txt and reboot, or set head.pwm_chip.",
}
"""By the group to which Pi OS gives the device."""


def check_head(service: Service | None, head: Head) -> Findings:
    if not head.driven:
        return
    # A second login beside the service's would bring a lockout nearer.
    status = service.facts()["StatusText"] if service and service.running else None
    if head.driver in ("pimoroni", "pca9685"):
        finding = _check_device(service, Path(f"/dev/i2c-{head.i2c_bus}"), "i2c")
    elif head.driver == "pwm":
        finding = _check_device(service, Path(f"/sys/class/pwm/pwmchip{head.pwm_chip}/export"), "gpio")
    elif head.driver == "onvif" and status is None:
        finding = _check_login(head)
    else:
        finding = Finding("head", "ok", f"the driver is {head.driver}")
    if finding.verdict == "ok" and status and "head: " in status:
        finding = Finding(
            "head", "failed", status, "Check its power and wires. The service's log has the cause."
        )
    yield finding


def _check_device(service: Service | None, device: Path, group: str) -> Finding:
    path, user = board.ROOT / device.relative_to("/"), access.user(service)
    if not path.exists():
        return Finding("head", "failed", f"there is no {device}", _TURN_ON[group])
    if not (access.service_may if service else os.access)(path, os.W_OK):
        remedy = f"Run `sudo usermod -aG {group} {user}`, and then restart the service or log in again."
        return Finding("head", "failed", f"{user} may not open {device}", remedy)
    return Finding("head", "ok", f"{user} may open {device}")


def _check_login(head: Head) -> Finding:
    try:
        opener(head)(None).close()
    except InputError as error:
        return Finding(
            "head", "failed", str(error), "Correct head.url. Its port is ONVIF's, not the stream's."
        )
    return Finding("head", "ok", "the camera accepts the login, and has a head")
