"""The light in the room at one moment, and what it does to a picture."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from edge.capture.simulated.camera import EYE, Camera
from edge.capture.simulated.room import surface_points
from edge.capture.simulated.surfaces import Colour, multiply, stretch
from edge.frame import Bytes

_GRID = 64, 48
_INFRARED_RESPONSE = np.tile([-0.15, 0.25, 0.62, 52], (3, 1))
"""Dyes are pale in infrared, so things change their brightness relative to one another."""


@dataclass(frozen=True)
class Glow:
    """A pool of light, or of shade if its colour is negative. A higher `edge` is sharper."""

    centre: tuple[float, float, float]
    radius: float
    colour: Colour
    edge: float = 1


@dataclass(frozen=True)
class Light:
    level: float = 1
    glows: tuple[Glow, ...] = ()
    infrared: bool = False

    def scaled(self, gain: float) -> "Light":
        return replace(self, level=self.level * gain)

    def plus(self, *glows: Glow) -> "Light":
        return replace(self, glows=self.glows + glows)

    @property
    def noise_gain(self) -> float:
        """A camera turns its gain up in poor light."""
        return 1.5 if self.infrared else float(np.clip(max(self.level, 1e-3) ** -0.35, 1, 2.5))

    def gains(self, camera: Camera, picture: Bytes) -> Bytes | None:
        """What `shine` needs for this view. It is worth keeping while neither changes."""
        if self == Light():
            return None
        points = surface_points(camera.rays(*_GRID))
        if self.infrared:
            gain = np.repeat(1.4 - 0.11 * np.linalg.norm(points - EYE, axis=-1, keepdims=True), 3, axis=-1)
        else:
            # What is left when the main light goes is daylight: bluer, and from the windows' side.
            slope = min(max(1 - self.level, 0), 1)
            gain = self.level * (1 + slope * (0.07 * points[..., :1] + np.array([0.14, 0, -0.1])))
        for glow in self.glows:
            distance = ((points - glow.centre) ** 2).sum(axis=-1, keepdims=True) / glow.radius**2
            colour = np.mean(glow.colour) if self.infrared else np.array(glow.colour)
            gain = gain + np.exp(-(distance**glow.edge)) * colour
        return stretch(gain, picture)

    def shine(self, picture: Bytes, gains: Bytes | None) -> None:
        if self.infrared:
            picture[:] = cv2.transform(picture, _INFRARED_RESPONSE)
        if gains is not None:
            multiply(picture, gains)
