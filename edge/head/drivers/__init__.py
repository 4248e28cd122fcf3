"""The heads that edgewatch can drive. Each driver is imported only when it is used."""

from collections.abc import Callable
from functools import partial

from edge.head.contract import Driver
from edge.settings.head import Head

Opener = Callable[[tuple[float, float] | None], Driver]
"""Takes the servos' last position, if it is known. It may block, and raise as a driver's methods do."""


def opener(settings: Head) -> Opener:
    """For any head but the simulated one. It touches no device, and raises InputError for bad settings."""
    if settings.driver == "onvif":
        from edge.head.drivers.onvif import Onvif, address_of

        address = address_of(settings)
        return lambda _: Onvif(address)
    if settings.driver == "pwm":
        from edge.head.drivers.pwm import Pwm

        return partial(Pwm, settings)
    from edge.head.drivers.i2c import Pca9685, Pimoroni

    return partial(Pimoroni if settings.driver == "pimoroni" else Pca9685, settings)
