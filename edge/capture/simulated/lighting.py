"""Parts that change the light."""

import math
from dataclasses import dataclass, replace

from edge.capture.simulated.light import Glow, Light
from edge.capture.simulated.part import Part, Spell, progress
from edge.capture.simulated.room import FRONT, LAMP


@dataclass(frozen=True)
class LightsOff(Spell):
    """The main light is switched off, leaving `level` of the brightness, and on again at `until`."""

    level: float = 0.4

    def illuminate(self, t: float, light: Light) -> Light:
        return light.scaled(self.level) if self.during(t) else light


@dataclass(frozen=True)
class Darkness(LightsOff):
    """Nothing is left but the sensor's noise."""

    level: float = 0.015


@dataclass(frozen=True)
class Dusk(Part):
    """The light fades to `level`, and stays there."""

    at: float = 0
    seconds: float = 60
    level: float = 0.2

    def illuminate(self, t: float, light: Light) -> Light:
        return light.scaled(self.level ** progress(t, self.at, self.seconds))


@dataclass(frozen=True)
class Lamp(Spell):
    """The lamp beside the sofa is on."""

    strength: float = 0.5

    def illuminate(self, t: float, light: Light) -> Light:
        warm = 0.55 * self.strength, 0.85 * self.strength, self.strength
        return light.plus(Glow(LAMP, 1.7, warm), Glow(LAMP, 0.6, warm)) if self.during(t) else light


@dataclass(frozen=True)
class Infrared(Spell):
    """The camera is in night mode: grey, and lit from where it stands."""

    def illuminate(self, t: float, light: Light) -> Light:
        return replace(light, infrared=True) if self.during(t) else light


@dataclass(frozen=True)
class Clouds(Spell):
    """Patches of shade drift through the room."""

    depth: float = 0.35

    def illuminate(self, t: float, light: Light) -> Light:
        if not self.during(t):
            return light
        shade = -self.depth * light.level * progress(min(t - self.at, self.until - t), 0, 2)
        colour = 0.85 * shade, shade, shade
        return light.plus(
            Glow((4 * math.sin(0.31 * t), 1.4, FRONT), 1.6, colour, 1.5),
            Glow((4 * math.sin(0.23 * t + 2), 0, 3.2), 1.4, colour, 1.5),
        )


@dataclass(frozen=True)
class Headlights(Part):
    """A passing car's two beams sweep along the far wall."""

    at: float = 0
    seconds: float = 3
    strength: float = 0.7

    def illuminate(self, t: float, light: Light) -> Light:
        if not 0 <= t - self.at < self.seconds:
            return light
        x = 5 - 10 * progress(t, self.at, self.seconds)
        colour = self.strength, self.strength, 0.9 * self.strength
        return light.plus(*(Glow((x + side, 1.1, FRONT), 0.75, colour, 2.5) for side in (-0.7, 0.7)))
