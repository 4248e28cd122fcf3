"""Settings of the pan-tilt head that edgewatch drives, and of the views that it can be sent to."""

from typing import Annotated, Literal

from pydantic import Field, field_validator

from edge.settings.areas import Bearing
from edge.settings.declare import Section, setting

Pan = Annotated[float, Field(ge=-175, le=175)]
Tilt = Annotated[float, Field(ge=-90, le=90)]
Channel = Annotated[int, Field(ge=0, le=15)]
Pulse = Annotated[int, Field(ge=400, le=2600)]


class Head(Section):
    driver: Literal["none", "pimoroni", "pca9685", "pwm", "onvif", "simulated"] = setting(
        "none", "What turns the camera. With `none`, edgewatch moves nothing."
    )
    mode: Literal["still", "patrol", "follow"] = setting(
        "still",
        "`still` moves only on command, `patrol` visits the presets, and `follow` keeps a person in view.",
        remote=True,
    )
    url: str = setting("", "For `onvif`: `http://user:password@host:port`.", max_length=4096)
    password_file: str = setting(
        "",
        "A file that holds the password of the user in `url`. "
        "By default, the systemd credential `head-password`.",
        path=True,
    )
    pan_range_deg: tuple[Pan, Pan] = setting(
        (-120, 120), "How far it may pan, left and right of home.", unit="°"
    )
    tilt_range_deg: tuple[Tilt, Tilt] = setting(
        (-30, 45), "How far it may tilt, above and below home. `[0, 0]` for a head that only pans.", unit="°"
    )
    max_speed_deg_s: float = setting(60, "How fast each axis may turn.", unit="°/s", ge=2, le=120)
    dwell_s: float = setting(10, "How long a patrol stays at each preset.", unit="s", ge=1, le=86400)
    return_after_s: float = setting(
        10, "How long `follow` waits with nobody in view before it goes home.", unit="s", ge=1, le=86400
    )
    i2c_bus: int = setting(1, "For `pimoroni` and `pca9685`: the N of /dev/i2c-N.", ge=0, le=255)
    i2c_address: int = setting(0x40, "The address of a PCA9685.", ge=0x40, le=0x7F)
    pwm_chip: int = setting(0, "For `pwm`: the N of /sys/class/pwm/pwmchipN.", ge=0, le=255)
    channels: tuple[Channel, Channel] = setting((0, 1), "The outputs of the pan servo and the tilt servo.")
    pulse_range_us: tuple[Pulse, Pulse] = setting(
        (575, 2325), "The shortest and longest pulse that a servo gets.", unit="µs"
    )

    @field_validator("pan_range_deg", "tilt_range_deg")
    @classmethod
    def _holds_home(cls, limits: tuple[float, float]) -> tuple[float, float]:
        if not limits[0] <= 0 <= limits[1]:
            raise ValueError("must be [lowest, highest] with home, which is 0, between them")
        return limits

    @field_validator("pulse_range_us")
    @classmethod
    def _rises(cls, pulses: tuple[int, int]) -> tuple[int, int]:
        if pulses[0] >= pulses[1]:
            raise ValueError("must be [shortest, longest]")
        return pulses

    @field_validator("channels")
    @classmethod
    def _differ(cls, channels: tuple[int, int]) -> tuple[int, int]:
        if channels[0] == channels[1]:
            raise ValueError("must be two different outputs")
        return channels

    @property
    def driven(self) -> bool:
        return self.driver != "none"


class Preset(Section):
    view: Bearing = setting(..., "Where the head looks, as [yaw, pitch] from home.", unit="°", remote=True)
