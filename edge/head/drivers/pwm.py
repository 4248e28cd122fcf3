"""Servos on a Raspberry Pi's own PWM outputs, through Linux's sysfs interface."""

import os
import time
from pathlib import Path

from edge.head.contract import HeadError
from edge.head.drivers.servos import PERIOD_US, Servos
from edge.settings.head import Head

CHIPS = Path("/sys/class/pwm")
_UDEV_S = 2


class Pwm(Servos):
    def __init__(self, settings: Head, position: tuple[float, float] | None) -> None:
        chip = CHIPS / f"pwmchip{settings.pwm_chip}"
        if not chip.is_dir():
            raise HeadError(f"there is no {chip}; add dtoverlay=pwm-2chan to config.txt, and reboot")
        self._outputs, self._powered = [_export(chip, channel) for channel in settings.channels], False
        super().__init__(settings, position)

    def _pulse(self, pan_us: float, tilt_us: float) -> None:
        for output, pulse_us in zip(self._outputs, (pan_us, tilt_us), strict=True):
            _write(output / "duty_cycle", round(1000 * pulse_us))
            if not self._powered:
                _write(output / "enable", 1)
        self._powered = True

    def rest(self) -> None:
        # Disabling an output could cut a pulse short, which the servo would obey.
        for output in self._outputs:
            _write(output / "duty_cycle", 0)


def _export(chip: Path, channel: int) -> Path:
    output, deadline = chip / f"pwm{channel}", time.monotonic() + _UDEV_S
    if not output.is_dir():
        _write(chip / "export", channel)
    # The new files are root's until udev has given them to the group.
    while not os.access(output / "enable", os.W_OK) and time.monotonic() < deadline:
        time.sleep(0.02)
    if int((output / "period").read_text()):
        _write(output / "duty_cycle", 0)  # It may never exceed the period, and is refused without one.
    _write(output / "period", 1000 * PERIOD_US)
    return output


def _write(path: Path, value: int) -> None:
    try:
        path.write_text(f"{value}\n")
    except OSError as error:
        raise HeadError(f"{path} does not take {value}: {error.strerror}") from None
