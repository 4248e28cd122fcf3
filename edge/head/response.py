"""How the head answers to an effort, as learned from the picture. This is what is stored."""

from typing import Annotated

import numpy as np
from pydantic import Field, field_validator

from edge.settings.declare import Section

Gear = tuple[Annotated[float, Field(gt=0, le=1)], Annotated[float, Field(gt=0, le=1000)]]


class Response(Section):
    """Of one axis."""

    reversed: bool
    gears: tuple[Gear, ...] = Field(min_length=1)
    """Efforts, rising from the least that is known to move it, each with its degrees a second."""
    delay_s: float = Field(ge=0, le=10)
    """From a command until the picture shows it."""
    backlash_deg: float = Field(ge=0, le=20)

    def gear(self, deg_s: float) -> tuple[float, float]:
        """The effort that comes nearest to a speed, and the speed that it gives."""
        efforts, speeds = zip(*self.gears, strict=True)
        deg_s = min(max(deg_s, speeds[0]), speeds[-1])
        return float(np.interp(deg_s, speeds, efforts)), deg_s

    def scaled(self, factor: float) -> "Response":
        return self.model_copy(update={"gears": tuple((e, speed * factor) for e, speed in self.gears)})


class Calibration(Section):
    responses: tuple[Response | None, Response | None] = (None, None)
    pan_axis: tuple[float, float, float] = (0, 1, 0)

    @field_validator("pan_axis")
    @classmethod
    def _crosses_the_view(cls, axis: tuple[float, float, float]) -> tuple[float, float, float]:
        if abs(axis[0]) + abs(axis[1]) < 1e-3:
            raise ValueError("lies along the line of sight")
        return axis
