"""Servo boards on I2C: Pimoroni's Pan-Tilt HAT, and those with NXP's PCA9685."""

import fcntl
import struct
import time
from pathlib import Path

from edge.head.contract import HeadError
from edge.head.drivers.servos import PERIOD_US, Servos
from edge.settings.head import Head

DEVICES = Path("/dev")
_I2C_SLAVE = 0x0703


class Chip:
    """One address on a bus. With Linux's i2c-dev, each write is one transfer."""

    def __init__(self, bus: int, address: int) -> None:
        path = DEVICES / f"i2c-{bus}"
        self._name = f"address {address:#x} on {path}"
        try:
            self._file = path.open("r+b", buffering=0)
        except FileNotFoundError:
            raise HeadError(
                f"there is no {path}; turn I2C on with `sudo raspi-config nonint do_i2c 0`"
            ) from None
        fcntl.ioctl(self._file, _I2C_SLAVE, address)

    def write(self, register: int, layout: str, *values: int) -> None:
        # The Pi's controller mishandles a chip that stretches the clock, so a transfer fails now and then.
        for _ in range(5):
            try:
                self._file.write(struct.pack(f"<B{layout}", register, *values))
                return
            except OSError as error:
                cause = error.strerror
                time.sleep(0.005)
        raise HeadError(f"nothing answers at {self._name} ({cause}); check the board and its wires")

    def close(self) -> None:
        self._file.close()


class Pimoroni(Servos):
    ADDRESS = 0x15
    _CONFIG, _PAN, _TILT = 0x00, 0x01, 0x03
    _BOTH_SERVOS = 0b11

    def __init__(self, settings: Head, position: tuple[float, float] | None) -> None:
        self._chip, self._powered = Chip(settings.i2c_bus, self.ADDRESS), False
        super().__init__(settings, position)

    def _pulse(self, pan_us: float, tilt_us: float) -> None:
        self._chip.write(self._PAN, "H", round(pan_us))
        self._chip.write(self._TILT, "H", round(tilt_us))
        if not self._powered:
            self._chip.write(self._CONFIG, "B", self._BOTH_SERVOS)
            self._powered = True

    def rest(self) -> None:
        self._chip.write(self._CONFIG, "B", 0)
        self._powered = False

    def close(self) -> None:
        self._chip.close()


class Pca9685(Servos):
    _MODE, _FIRST_CHANNEL, _PRESCALE = 0x00, 0x06, 0xFE
    _SLEEP, _AUTO_INCREMENT, _FULL_OFF = 0x10, 0x20, 0x1000
    _CLOCK_MHZ, _STEPS = 25, 4096
    _DIVIDER = round(_CLOCK_MHZ * PERIOD_US / _STEPS)

    def __init__(self, settings: Head, position: tuple[float, float] | None) -> None:
        self._chip, self._channels = Chip(settings.i2c_bus, settings.i2c_address), settings.channels
        self._powered = False
        super().__init__(settings, position)

    def _pulse(self, pan_us: float, tilt_us: float) -> None:
        if not self._powered:
            # Each time, since the board may have lost power. It takes a prescale only while asleep.
            self._chip.write(self._MODE, "B", self._SLEEP)
            self._chip.write(self._PRESCALE, "B", self._DIVIDER - 1)
            self._chip.write(self._MODE, "B", self._AUTO_INCREMENT)
            time.sleep(0.001)  # Its oscillator needs 500 µs.
            self._powered = True
        self._set(*(round(pulse * self._CLOCK_MHZ / self._DIVIDER) for pulse in (pan_us, tilt_us)))

    def rest(self) -> None:
        self._set(self._FULL_OFF, self._FULL_OFF)
        self._powered = False

    def close(self) -> None:
        self._chip.close()

    def _set(self, *off_at: int) -> None:
        for channel, step in zip(self._channels, off_at, strict=True):
            self._chip.write(self._FIRST_CHANNEL + 4 * channel, "HH", 0, step)
